"""Split text into the words by which options are matched. A number is always one whole word."""

import re
from dataclasses import dataclass

_SMALL_NUMBERS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"
    "|fifteen|sixteen|seventeen|eighteen|nineteen|twenty"
)
_DIGITS_OF = {name: str(value) for value, name in enumerate(_SMALL_NUMBERS.split("|"))}
_END = r"(?![a-z\d])"  # Unlike \b, this also holds before a Chinese character.
_SPELLED = rf"(?:{_SMALL_NUMBERS}|thirty|forty|fifty|sixty|seventy|eighty|ninety){_END}"
_SCALE = r"hundred|thousand|[mb]illion|dozen|thirds?|quarters?|fifths?|tenths?|and[ ]a[ ]half"
_UNIT = rf"(?:[cmk]?m|[mk]?g|m?l|m?s|secs?|mins?|h|fps|hz|[ap]m|deg|x){_END}"

# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"

# A number with all that changes its value: a sign, decimals, a fraction, a range or a percentage.
_NUMBER = rf"""
    (?: (?<![a-z\d)]) [-+±√^][ ]? | (?:minus|negative)[ ] )?
    (?: (?: (?<![a-z\d.])\. )? \d++ | {_SPELLED} )
    (?>(?: [.,:'] \d++
      | (?: ,[ ]\d++ ){{2,}}
      | [ ] (?: \d{{3}}(?!\d) | \d++/\d++ )
      | (?: %?[ ]?[-~/×^+][ ]? | [ex] | %?[ ](?:to|or|out[ ]of|point|x)[ ] ) [-+]?\.? \d++
      | (?: [ -] | [ ](?:to|or|point|out[ ]of)[ ] ) {_SPELLED}
      | [ -] (?:{_SCALE}){_END} (?:[ ]and(?=[ ]{_SPELLED}))?
    )*)
    (?: [ ]?(?:%|per[ ]?cent{_END}) | [十百千万亿] | (?!{_UNIT}) {_LETTER}++ )?
"""

_WORD = re.compile(
    rf"(?P<number>{_NUMBER}) | {_LETTER}++ | [{_UNSPACED}<>≤≥≠°] | (?P<symbol>[^\s.,;:!?\"'()])",
    re.VERBOSE | re.IGNORECASE,
)

# Other ways to write the same number, and their replacements.
_SAME_NUMBER = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^(?:minus|negative) ", "-"),
        (r"^\+ ?", ""),
        (r", ", ","),
        (r" ?(?:%|per ?cent)", "%"),
        (r"(?<=[\d%])(?: ?[-~] ?| to )", "-"),
        (r"(?<=\d),(?=\d{3}(?!\d))(?<!\b0,)", ""),
        (r"(?<!\d)\.", "0."),
        (r"(?<=\d)\.0++(?![\d.])", ""),
        (r"(\.\d{0,20}[1-9])0++(?![\d.])", r"\1"),
    ]
]


@dataclass(frozen=True, slots=True)
class Word:
    """A word in the form in which it is compared, and its place in the text."""

    text: str
    start: int
    end: int
    is_number: bool


def split_words(text: str, *, with_symbols: bool) -> list[Word]:
    """The words of plain text. Punctuation is left out, and so are symbols unless asked for."""
    words = []
    for match in _WORD.finditer(text):
        word = match[0].casefold()
        if match["number"]:
            for pattern, replacement in _SAME_NUMBER:
                word = pattern.sub(replacement, word)
        elif word == "°":
            word = "degrees"
        if with_symbols or not match["symbol"]:
            words.append(Word(word, *match.span(), is_number=bool(match["number"])))
    return words


def in_digits(words: list[str]) -> list[str]:
    """The same words with "three" as "3". In a sentence this is unsafe, as in "the one"."""
    return [_DIGITS_OF.get(word, word) for word in words]
