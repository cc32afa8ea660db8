"""Read the letters that a reply uses as labels, as in "B. The cup", "(B)" or "option B"."""

import re
from collections.abc import Sequence

from cfgtui.engine.models.choices import stance
from cfgtui.engine.models.choices.letters import OPTION_NOUN, Letter
from cfgtui.engine.models.choices.quotes import QuotedText

_NOUN = rf"(?:{OPTION_NOUN}|answer|choose|select|pick|go with|antwort|réponse|cevap|उत्तर|选择|选)"
_BEFORE_LEADING = re.compile(rf"(?i)(?:{_NOUN} ?)?[(\[\"'<]{{0,2}}")
_AFTER_LEADING = re.compile(r"(?m)[)\].:,;\"'>]|$| (?:[-(]|because|since|as\b)|(?:です|입니다)")

_BEFORE_LISTED = re.compile(r"(?i)(?:\n|: )(?:\d\. )?(?:option )?\(?\Z")
_AFTER_LISTED = re.compile(r"[.):]| - ")

_NAMED = re.compile(rf"(?i)(?:{_NOUN} ?[(\"]?|(?<![A-Za-z\d])[(\[])\Z")

# A letter that ends a sentence, as in "The right order is A." or "Therefore, B."
_BEFORE_PREDICATE = re.compile(
    r"(?i)(?:\b(?:is|be|it's|therefore|thus|hence|so)[,:]?\s|[.!] )\"?\Z"
)
_AFTER_PREDICATE = re.compile(r"(?m)\"?(?:[.!](?:\s|$)|$|,? because)")


def affirmed_letters(text: str, letters: Sequence[Letter]) -> list[Letter]:
    """The letters that are called right, as in "Option B is correct"."""
    return [
        letter
        for letter in letters
        if text[letter.start].isupper()
        and stance.is_affirmed_after(text, letter.end)
        and not stance.is_letter_denied(text, letter.start, letter.end)
        and not stance.is_hedged(text, letter.start)
    ]


def leading_letter(reply: QuotedText, letters: Sequence[Letter]) -> Letter | None:
    """The letter that opens the reply, unless it only begins a list of the options."""
    text = reply.text
    if not letters or not _BEFORE_LEADING.fullmatch(text, 0, letters[0].start):
        return None
    first = letters[0]
    if not (first.is_quoted or _AFTER_LEADING.match(text, first.end)):
        return None
    if (first.name == "I" and first.option is None) or stance.is_denied_after(text, first.end):
        return None
    listed = [letter for letter in letters[1:] if _is_listed(text, letter)]
    others = [letter for letter in listed if letter.name != first.name]
    if not others:
        return first
    if len(others) < len(listed) and listed[0].name == "A":
        return first  # The answer, and then a review of every option.
    # What the reply says about each label is the text up to the next one.
    ends = [*(letter.start for letter in listed), len(text)]
    if first.name == "A" and stance.has_negation(text[first.end : ends[0]]):
        return None
    for letter, end in zip(listed, ends[1:], strict=True):
        comment = text[letter.end : end]
        could_be_chosen = first.name == "A" or letter.is_quoted or len(comment.strip()) < 2
        if letter.name != first.name and could_be_chosen and not stance.has_negation(comment):
            return None
    return first


def labelled_letters(text: str, letters: Sequence[Letter]) -> list[Letter]:
    """The letters that are marked as labels anywhere in the reply, and are not denied."""
    return [
        letter
        for letter in letters
        if _is_label(text, letter) and not stance.is_letter_denied(text, letter.start, letter.end)
    ]


def _is_listed(text: str, letter: Letter) -> bool:
    """Whether the letter labels an item of a list, on its own line or within one."""
    follows = _AFTER_LISTED.match(text, letter.start + 1)
    if letter.is_quoted and follows:
        return True
    before = _before(text, letter)
    if before.endswith("\n") and text[letter.end : letter.end + 1] in ("", "\n"):
        return True
    return bool(follows and _BEFORE_LISTED.search(before))


def _is_label(text: str, letter: Letter) -> bool:
    if text[letter.start].islower():
        return letter.is_quoted and _is_listed(text, letter)
    before = _before(text, letter)
    if _is_listed(text, letter) or _NAMED.search(before):
        return letter.name != "I" or letter.option is not None
    return bool(_BEFORE_PREDICATE.search(before) and _AFTER_PREDICATE.match(text, letter.end))


def _before(text: str, letter: Letter) -> str:
    """The few characters before a letter. The reply begins as a line does."""
    return (
        text[letter.start - 20 : letter.start] if letter.start > 20 else f"\n{text[: letter.start]}"
    )
