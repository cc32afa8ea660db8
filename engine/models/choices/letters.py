"""Find the letters by which a reply refers to its options."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from cfgtui.engine.models.choices import stance
from cfgtui.engine.models.choices.quotes import QuotedText
from cfgtui.store.dataset.content import OPTION_LETTERS

OPTION_NOUN = r"option|choice|letter|opci[oó]n|opção|opzione|вариант|选项|選項"

# A letter that is no part of a word or of an abbreviation such as "e.g.".
_LETTER = re.compile(
    r"(?<![\dA-Za-zÀ-ɏ'°])(?<![A-Za-z]\.)(?<!\w-)[A-Za-z](?![\dA-Za-zÀ-ɏ'+#]|-\w|\.[A-Za-z]\.)"
)

# "A" and "I" are words before most other words, and so are small letters before any.
_NOT_A_NOUN = r"because|since|as|is|was|seems|or|and|for|which|with|ist|es|est|oder|porque|car"
_WORD_FOLLOWS = re.compile(rf" (?!(?:{_NOT_A_NOUN})\b)[a-zà-ɏ\d]")
_NAMED_AS_OPTION = re.compile(rf"(?i)(?:{OPTION_NOUN}) ?$")

# What joins two letters as alternatives: "B or C", "(B), (C)" or "B, and maybe option C".
_JOINER = re.compile(
    rf"""
    [)\]".]? [ ]? (?: [,/&] | (?:[,(][ ]?)? (?:or|and|and/or|o|y|ou|et|oder|und|или|或者?|和|与) )
    [ ]? (?:(?:maybe|possibly|perhaps|also)[ ])? (?:(?:{OPTION_NOUN})[ ]?)? [(\["]?
    """,
    re.VERBOSE | re.IGNORECASE,
)

_END_OF_QUOTE = re.compile(r"(?m) ?(?:[^\w -]|$)| - | (?:because|since)\b")


@dataclass(frozen=True, slots=True)
class Letter:
    """A letter in a reply that may stand for an option."""

    name: str
    """The letter, as a capital."""
    start: int
    end: int
    """Where it ends, together with its option's text if that follows."""
    option: str | None
    """None if no option has it, another option's text follows, or it is one of two alternatives."""
    is_quoted: bool
    """Whether its option's text follows."""


def find_letters(reply: QuotedText) -> list[Letter]:
    """The letters in a reply that are not words, in order."""
    letters = list(_single_letters(reply))
    alternatives = set()
    for first, second in pairwise(letters):
        if (
            first.name != second.name
            and _JOINER.fullmatch(reply.text, first.end, second.start)
            and not stance.is_denied_after(reply.text, second.end)
        ):
            alternatives |= {first, second}
    return [
        replace(letter, option=None) if letter in alternatives else letter for letter in letters
    ]


def _single_letters(reply: QuotedText) -> Iterator[Letter]:
    text = reply.text
    by_letter = dict(zip(OPTION_LETTERS, reply.options, strict=False))
    quoted_until = 0
    for match in _LETTER.finditer(text):
        start, end = match.span()
        if start < quoted_until:
            continue
        name = match[0].upper()
        option = by_letter.get(name)
        quote = reply.quote_after(end)
        is_quoted = quote is not None and quote.option == option
        is_word = (name in "AI" or match[0].islower()) and _WORD_FOLLOWS.match(text, end)
        if is_word and not _NAMED_AS_OPTION.search(text[max(0, start - 10) : start]):
            continue
        if quote and is_quoted:
            end = quoted_until = quote.end
        elif (
            quote
            and _END_OF_QUOTE.match(text, quote.end)
            and not stance.is_denied_after(text, quote.end)
            and not _LETTER.fullmatch(text, quote.start, quote.end)
        ):
            option = None
        yield Letter(name, start, end, option, is_quoted)
