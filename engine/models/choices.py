"""Read which option a reply picks."""

import re
from collections.abc import Mapping, Sequence

from cfgtui.store.dataset.content import OPTION_LETTERS

# A marked final answer: <answer>B</answer>, \boxed{B} or \boxed{\text{B}}.
_TAGGED_ANSWER = re.compile(r"<answer>(.*?)</answer>|\\boxed\{(?:\\text\{)?([^{}]*)\}", re.DOTALL)

# A reply that is only a letter: "b", "(B)", "B." or "Option B".
_LETTER_ALONE = re.compile(r"(?i:option\s+)?[(\[]?([A-Za-z])[)\].:]*")

# A letter that is announced: "The answer is B", "I pick (b)" or "Answer: option B".
_STATED_LETTER = re.compile(
    r"""
    (?i: \b (?:answer|option|choice) (?:[ ]is|[ ]would[ ]be|[ ]must[ ]be|:|[ ]is:)
       | \b (?:pick|choose|select|go[ ]with) )
    \s* (?i:option\s+)?
    (?: [(\[] ([A-Za-z]) [)\]]                              # any letter in brackets
      | ([AI]) (?![\w'’-]|[ ]+(?!because|since|is\b)[a-z])  # not the word, as in "A cup"
      | ([B-HJ-Z]) (?![\w'’-]) )                            # another capital on its own
    (?P<second> \s* (?:or|and|/|,) \s* \(? [A-Z] \b (?![ ]+[a-z]) )?  # as in "B or C"
    """,
    re.VERBOSE,
)

# A letter that opens the reply: "B. The cup", "(B) The cup", "B - the cup" or "B is correct".
_LEADING_LETTER = re.compile(
    r"(?i:option\s+)?[(\[]?([A-Z])(?:[)\].:]\s|\n| - | is (?:the )?(?:correct|right))"
)

# A letter that is marked as a label, anywhere in the reply.
_LABELLED_LETTER = re.compile(
    r"""
      (?: (?<!\w) \( | (?i:option)[ ] ) (?P<inline>[A-Z]) \b  # "(B" or "option B"
    | (?: ^ | \n | :[ ] ) (?P<listed>[A-Z]) [.)] (?:\s|$)     # "B." or "B)", after a break or colon
    """,
    re.VERBOSE,
)

# "C. " or "C) " inside a sentence. It counts only if that option's text follows.
_INLINE_LETTER = re.compile(r"(?<![\w.])([A-Z])[.)] ")

# The space between two sentences, with any closing quotation mark.
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])[\"”]?\s+")

# Punctuation or a conjunction that begins a new clause.
_CLAUSE_BREAK = re.compile(r"(?i)[.!?;:]\s|\b(?:but|so|instead|therefore)\b")

# A sign that a sentence only considers something: "It might be ...", or a question.
_HEDGE = re.compile(r"(?i)\b(?:might|may|could|if|whether|consider\w*|at first|initially)\b|\?")

# The first word of a sentence that concludes, or changes course: "However, ..." or "So ...".
_CONCLUSION = re.compile(r"(?i)\b(?:so|therefore|thus|hence|however|but|actually|instead|answer)\b")

# A negation in the clause that leads up to an option's text.
_NEGATED_CLAUSE = re.compile(
    r"""
      \b (?:no|nor|neither|nothing|rather[ ]than|as[ ]opposed[ ]to) \b  # "no sign that ..."
      (?!,|[ ]doubt)                           # but not "No, ..." or "no doubt"
    | (?:\bnot|n['’]t|\bnever) \b [^,]* $      # "I don't think that ...", with no comma since
    """,
    re.VERBOSE | re.IGNORECASE,
)

# Text that ends in a negation and at most one more word: "It is not " or "I wouldn't pick ".
_TRAILING_NEGATION = re.compile(r"(?i)(?:\bnot|n['’]t|\bnever|\bneither|\bnor)\s+(?:\w+\s+)?$")

_MARKDOWN_EMPHASIS = re.compile(r"[*_`]")


def read_choice(reply: str, options: Sequence[str], *, lettered: bool = True) -> str | None:
    """The option that a reply names by letter or by text, or None if that would be a guess."""
    if tagged := _TAGGED_ANSWER.findall(reply):
        reply = "".join(tagged[-1])
    reply_words = _normalize(reply)
    identical = [option for option in options if _normalize(option) == reply_words]
    if len(identical) == 1 and reply_words.strip():
        return identical[0]
    reply = _MARKDOWN_EMPHASIS.sub("", reply).strip()
    by_letter = dict(zip(OPTION_LETTERS, options, strict=False))
    letters = _explicit_letters(reply) or _letters_before_their_text(reply, by_letter)
    if letters and lettered:
        return by_letter.get(letters.pop()) if len(letters) == 1 else None
    asserted = _asserted_options(reply, options)
    if len(asserted) == 1:
        return asserted[0]
    return _option_of_first_sentence(reply, options)


def _explicit_letters(reply: str) -> set[str]:
    """The letters that the reply puts forward, by the most explicit wording that it uses."""
    if alone := _LETTER_ALONE.fullmatch(reply):
        return {alone[1].upper()}
    if statements := _matches_not_negated(_STATED_LETTER, reply):
        last = statements[-1]
        letter = (last[1] or last[2] or last[3]).upper()
        # Whichever the second letter is, it makes the choice ambiguous.
        return {letter, "?"} if last["second"] else {letter}
    labels = _matches_not_negated(_LABELLED_LETTER, reply)
    if leading := _LEADING_LETTER.match(reply):
        # Lettered lines that follow are a list of the options, not a choice among them.
        return {leading[1]} | {label["listed"] for label in labels if label["listed"]}
    return {label["inline"] or label["listed"] for label in labels}


def _letters_before_their_text(reply: str, by_letter: Mapping[str, str]) -> set[str]:
    """The letters that their option's text follows, as in "The speed is C. time-lapse"."""
    letters = set()
    for match in _INLINE_LETTER.finditer(reply):
        letter = match[1]
        if (
            letter in by_letter
            and _normalize(reply[match.end() :]).startswith(_normalize(by_letter[letter]))
            and not _is_negated(match)
        ):
            letters.add(letter)
    return letters


def _matches_not_negated(pattern: re.Pattern[str], reply: str) -> list[re.Match[str]]:
    return [match for match in pattern.finditer(reply) if not _is_negated(match)]


def _is_negated(match: re.Match[str]) -> bool:
    return _TRAILING_NEGATION.search(match.string[: match.start()]) is not None


def _option_of_first_sentence(reply: str, options: Sequence[str]) -> str | None:
    """The option that the first sentence states, unless a later one concludes with another."""
    first, *rest = _SENTENCE_BREAK.split(reply)
    stated = _asserted_options(first, options)
    if len(stated) != 1 or _HEDGE.search(first):
        return None
    for sentence in rest:
        if _CONCLUSION.match(sentence):
            concluded = _asserted_options(sentence, options)
            if concluded and stated[0] not in concluded:
                return None
    return stated[0]


def _asserted_options(reply: str, options: Sequence[str]) -> list[str]:
    """The options that the reply quotes without denying them, except any that is inside another."""
    asserted = [option for option in options if _asserts(reply, option)]
    return [
        option
        for option in asserted
        if not any(
            option != other and _normalize(option) in _normalize(other) for other in asserted
        )
    ]


def _asserts(reply: str, option: str) -> bool:
    """Whether the option's words occur in the reply, the first time in a clause not negated."""
    words = _normalize(option).split()
    if not words:
        return False
    text = reply.casefold()
    phrase = r"\W+".join(map(re.escape, words))  # the words, with any punctuation between them
    match = re.search(rf"\b{phrase}\b", text)
    if match is None:
        return False
    clause = _CLAUSE_BREAK.split(text[: match.start()])[-1]
    return not _NEGATED_CLAUSE.search(clause)


def _normalize(text: str) -> str:
    """Turn "A cup." into " a cup ", so that `in` matches only whole words."""
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
