"""Read numbers as people and spreadsheets write them, without guessing the decimal mark."""

import math
import re
from collections.abc import Iterable

MISSING_VALUES = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "-"})
"""The ways in which a cell says that its value is unknown, in lower case."""
FULL_WIDTH = {ord(character) + 0xFEE0: character for character in "0123456789.,+-$"}
"""Translates the digits and signs of East Asian keyboards. NFKC would also turn "2²" into 22."""

# Spaces and apostrophes group digits in some locales, and a dollar sign may stand at either end.
_IGNORED_CHARACTERS = re.compile(r"[\s'’]|^\$|\$$")
_NUMBER = r"[+-]?(\d{{1,3}}({thousands}\d{{3}})+|\d*)({decimal}\d*)?([eE][+-]?\d+)?"
_NUMBER_BY_DECIMAL_MARK = {
    ".": re.compile(_NUMBER.format(thousands=",", decimal=r"\.")),
    ",": re.compile(_NUMBER.format(thousands=r"\.", decimal=",")),
}


class FormattedNumber(str):
    """A spreadsheet's text for a number, such as "25%", with the exact number that it shows."""

    number: float


def possible_values(text: str) -> dict[str, float]:
    """Return the text's value under each decimal mark that makes it a valid number.

    "1,5" gives {",": 1.5}, and "1,500" gives {".": 1500, ",": 1.5}.
    """
    text = _IGNORED_CHARACTERS.sub("", text.translate(FULL_WIDTH)).replace("−", "-")
    values = {}
    for decimal, thousands in ((".", ","), (",", ".")):
        if not _NUMBER_BY_DECIMAL_MARK[decimal].fullmatch(text):
            continue
        if text.lstrip("+-").startswith(f"0{thousands}"):  # Nobody writes 125 as "0,125".
            continue
        try:
            value = float(text.replace(thousands, "").replace(decimal, "."))
        except ValueError:
            continue
        if math.isfinite(value):
            values[decimal] = value
    return values


def infer_decimal_mark(cells: Iterable[object]) -> str | None:
    """Return the decimal mark that the unambiguous cells agree on, or None if there is none."""
    marks: set[str] = set()
    for cell in cells:
        if isinstance(cell, str):
            values = possible_values(cell)
            if len(values) == 1:
                marks.update(values)
    return marks.pop() if len(marks) == 1 else None


def read_number(cell: object, decimal_mark: str | None, *, is_count: bool = False) -> float | None:
    """Convert a cell to a number, or to None if its value is unknown.

    Text such as "1,500" is settled by `is_count`, which prefers the integer, or else by
    `decimal_mark`. Raises ValueError if neither settles it, or if the cell is not a number.
    """
    if isinstance(cell, FormattedNumber):
        return cell.number
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    if cell is None or (isinstance(cell, str) and cell.strip().casefold() in MISSING_VALUES):
        return None
    value_by_mark = possible_values(str(cell)) if isinstance(cell, str | int) else {}
    if not value_by_mark:
        raise ValueError(f"{cell!r} is not a number")
    if not isinstance(cell, str):
        return value_by_mark["."]
    candidates = set(value_by_mark.values())
    if len(candidates) == 1:
        return candidates.pop()
    integers = {number for number in candidates if number.is_integer()}
    if is_count and len(integers) == 1:
        return integers.pop()
    if decimal_mark is None:
        raise ValueError(
            f"{cell!r} could be {min(candidates):g} or {max(candidates):g}. "
            "Write numbers with a decimal point and no thousands separator"
        )
    return value_by_mark[decimal_mark]
