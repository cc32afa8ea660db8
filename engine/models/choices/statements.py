"""Find where a reply announces its answer, as in "The answer is B" or "Final answer: 4"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cfgtui.engine.models.choices import stance
from cfgtui.engine.models.choices.letters import OPTION_NOUN, Letter
from cfgtui.engine.models.choices.quotes import QuotedText, only

_ANSWER_NOUN = (
    r"answer|option|choice|respuesta|opci[oó]n|resposta|opção|réponse|risposta|antwort|antwoord"
    r"|odpowiedź|ответ|jawaban(?:nya)?|cevap|đáp[ ]án|उत्तर|الإجابة|الجواب"
)
_ADJECTIVE = r"correcta|correta|correcte|corretta|final|finale|đúng|الصحيحة|here"
_VERB = r"is|(?:would|must|should|will|has[ ]to)[ ]be|(?:seems|appears)[ ]to[ ]be"
_FOREIGN_VERB = r"es|é|est|è|ist|lautet|to|это|adalah|là|هي|هو"
_ADVERB = r"clearly|definitely|probably|(?:most[ ])?likely|therefore|thus|still|actually|indeed"

_ANNOUNCEMENT = re.compile(
    rf"""
    (?: \b (?:{_ANSWER_NOUN}) (?:[ ](?:{_ADJECTIVE}|to[ ](?:the|this|your)[ ]question))?
        (?: [ ](?:{_VERB}|{_FOREIGN_VERB})\b (?:,?[ ](?:{_ADVERB}),?)? | (?=[ ]?[-:=]) )
      | ^ (?:(?:final|correct|best)[ ])? answer $
      | \b (?:I|we) (?:'d|'ll|[ ]would|[ ]will|[ ]must|[ ]should)? [ ]
        (?:(?:{_ADVERB})[ ])? (?:pick|choose|chose|select|go[ ]with|say)\b (?![ ]up)
      | (?:答案|正确选项|正確選項) (?:应该|應該|应)? (?:是|为|為|选|(?=:))
      | (?:故|应|我|所以|因此)(?:选择|选)
      | (?:答え|正解|回答) (?:は|(?=:)) | (?:정답|답) (?:은|(?=:))
    )
    [ ]? (?:[:=]|-[ ])? \s? (?:(?:the|la|l'|a|die)[ ]?(?=(?:{OPTION_NOUN})|(?-i:[B-Z]\b)))?
    (?:(?:{OPTION_NOUN})[ ]?)? [(\["'<]{{0,2}} [ ]?
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)

_REST_OF_SENTENCE = re.compile(r"(?:(?![.!?;]\s|\b(?:because|since)\b).){0,200}")
_CHANGE_OF_COURSE = re.compile(r"(?i)\b(?:but|however|actually|instead|wait)\b")
_RETRACTION = re.compile(r"(?i)[)\]\"]?(?:\?|[.,]{0,3} ?(?:wait, )?no[,.!])")
_BEFORE_LONE_LETTER = re.compile(
    r"(?i)\n(?:(?:so|therefore|thus|hence),? )?(?:option )?[(\[\"]{0,2}$"
)
_AFTER_LONE_LETTER = re.compile(r"[)\]\".!]{0,4}(?:\n|$)")


@dataclass(frozen=True)
class Statement:
    """An announced answer."""

    option: str | None
    """None if what it announces is not exactly one of the options."""
    is_hedged: bool = False
    """Whether it comes after a word such as "if" or "maybe"."""


def final_statement(reply: QuotedText, letters: Sequence[Letter]) -> Statement | None:
    """The last answer that the reply announces firmly, or failing that, with a hedge."""
    statements = list(_statements(reply, letters))
    if last_line := _letter_on_last_line(reply.text, letters):
        statements.append(Statement(last_line.option))
    firm = [statement for statement in statements if not statement.is_hedged]
    return (firm or statements)[-1] if statements else None


def _statements(reply: QuotedText, letters: Sequence[Letter]) -> Iterator[Statement]:
    text = reply.text
    letter_at = {letter.start: letter for letter in letters}
    last_change = max((match.start() for match in _CHANGE_OF_COURSE.finditer(text)), default=0)
    for match in _ANNOUNCEMENT.finditer(text):
        letter = letter_at.get(match.end())
        quote = reply.quote_after(match.end())
        word = reply.word_after(match.end())
        if letter and not (quote and quote.end > letter.end):
            option, end = letter.option, letter.end
        elif quote:
            rest = _REST_OF_SENTENCE.match(text, quote.end)
            assert rest
            option, end = only(reply.asserted(quote.start, rest.end())), quote.end
        elif word and word.is_number and text[word.end - 1].isdigit() and _is_last(text, word.end):
            option, end = None, word.end
        else:
            continue
        if stance.is_letter_denied(text, match.start(), end) or _RETRACTION.match(text, end):
            continue
        is_hedged = stance.is_hedged(text, match.start()) or text.startswith(" if ", end)
        if not (is_hedged and last_change > end):
            yield Statement(option, is_hedged)


def _is_last(text: str, end: int) -> bool:
    """Whether little more than a unit follows in the text."""
    return len(text[end : end + 100].split()) <= 2


def _letter_on_last_line(text: str, letters: Sequence[Letter]) -> Letter | None:
    """The letter that the last line consists of, unless that line only ends a list."""
    alone = [
        letter
        for letter in letters
        if _BEFORE_LONE_LETTER.search("\n" + text[max(0, letter.start - 25) : letter.start])
        and _AFTER_LONE_LETTER.match(text, letter.end)
    ]
    if not alone or "\n" in text[alone[-1].end :]:
        return None
    last = alone[-1]
    if last.start < text.find("\n") or stance.is_letter_denied(text, last.start, last.end):
        return None
    if last.is_quoted:
        # A list names each letter once, so a letter that comes again is the conclusion.
        earlier = [letter for letter in letters if letter.start < last.start]
        is_repeated = any(letter.name == last.name and letter.is_quoted for letter in earlier)
        return last if is_repeated and not _continues_list(earlier[-1], last, alone) else None
    bare = {letter.name for letter in alone if not letter.is_quoted}
    return last if len(bare) == 1 else None


def _continues_list(previous: Letter, last: Letter, alone: Sequence[Letter]) -> bool:
    return previous in alone and ord(previous.name) + 1 == ord(last.name)
