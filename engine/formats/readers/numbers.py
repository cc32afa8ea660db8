"""Read numbers as people and spreadsheets write them, without guessing."""

import math
import re
from collections.abc import Iterable

UNKNOWN = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "-"})

_ORNAMENT = re.compile(r"[\s'’]|^\$|\$$")
_NUMBER = r"[+-]?(\d{{1,3}}({group}\d{{3}})+|\d*)({mark}\d*)?([eE][+-]?\d+)?"
_WITH_MARK = {
    ".": re.compile(_NUMBER.format(group=",", mark=r"\.")),
    ",": re.compile(_NUMBER.format(group=r"\.", mark=",")),
}


def readings(text: str) -> dict[str, float]:
    """What the text means under each decimal mark by which it is a number."""
    text = _ORNAMENT.sub("", text).replace("−", "-")
    found = {}
    for mark, group in ((".", ","), (",", ".")):
        if _WITH_MARK[mark].fullmatch(text) and not text.lstrip("+-").startswith(f"0{group}"):
            try:
                value = float(text.replace(group, "").replace(mark, "."))
            except ValueError:
                continue
            if math.isfinite(value):
                found[mark] = value
    return found


def decimal_mark(cells: Iterable[object]) -> str | None:
    """The mark that these cells prove, if they prove one and only one."""
    each = (readings(cell) for cell in cells if isinstance(cell, str))
    proven = {next(iter(found)) for found in each if len(found) == 1}
    return proven.pop() if len(proven) == 1 else None


def read_number(value: object, mark: str | None, *, whole: bool = False) -> float | None:
    """Raises ValueError for what is not a number, or could be two. `whole` is for counts."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or (isinstance(value, str) and value.strip().casefold() in UNKNOWN):
        return None
    found = readings(str(value)) if isinstance(value, str | int | float) else {}
    if not found:
        raise ValueError(f"{value!r} is not a number")
    if not isinstance(value, str):
        return found["."]
    candidates = set(found.values())
    if len(candidates) == 1:
        return candidates.pop()
    counts = {number for number in candidates if number.is_integer()}
    if whole and len(counts) == 1:
        return counts.pop()
    if mark is None:
        raise ValueError(
            f"{value!r} could be {min(candidates):g} or {max(candidates):g}. "
            "Write numbers with a decimal point and no thousands separator"
        )
    return found[mark]
