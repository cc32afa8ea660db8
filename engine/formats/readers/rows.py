"""The table that every kind of file is read into, and conversions of its cells."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from cfgtui.engine.formats.readers import limits

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Row(NamedTuple):
    """One row of a file."""

    location: str
    """Where a person finds the row, such as "line 7"."""
    values: Mapping[str, Any]
    """The row's cells, by column name."""


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be imported, and why."""

    file: str
    location: str
    cause: str


def describe_bad_rows(rows: Iterable[BadRow]) -> str:
    """Return a line for each cause in each file, which names all the rows that have it."""
    locations = defaultdict(list)
    for row in rows:
        locations[row.file, row.cause].append(row.location)
    return "\n".join(
        f"{file}, {'; '.join(places)}: {cause}." for (file, cause), places in locations.items()
    )


@dataclass(frozen=True)
class Table:
    """The rows of one file. They need not all have the same columns."""

    path: Path
    rows: Sequence[Row]
    typed: bool = True
    """True for JSON and Parquet. In CSV and spreadsheets, every cell arrives as text."""
    separator: str | None = None
    """The separator of a CSV file."""
    sheet: str | None = None
    """The name of the sheet, if the file is a workbook."""
    encoding: str | None = None
    """The encoding of a text file, unless it is UTF-8."""
    warnings: tuple[str, ...] = ()
    """Doubts about how the file was read, to be shown to the user."""
    bad_rows: tuple[BadRow, ...] = ()
    """The rows that could not even be split into cells. They are not among `rows`."""
    joined: tuple["Table", ...] = ()
    """The other files whose columns were joined to these rows."""

    @cached_property
    def columns(self) -> list[str]:
        """The names of all rows' columns, in order of first appearance."""
        return list(dict.fromkeys(chain.from_iterable(row.values for row in self.rows)))

    def has_columns(self, *names: str) -> bool:
        """Return whether the table has all of these columns, spelled exactly so."""
        return set(names) <= set(self.columns)


@lru_cache(4096)
def normalize_name(column: str) -> str:
    """Return a column's name in lower case, without spaces or punctuation other than "@"."""
    return re.sub(r"[^\w@]+|_", "", column.casefold())


def as_text(value: object) -> str:
    """Convert a cell to stripped text. None, NaN and infinity become the empty string.

    Raises ValueError for a list, an object or text that is too long.
    """
    if type(value) is not str:
        if isinstance(value, list | dict):
            raise ValueError("expected text, and found a list or an object")
        if value is None or (isinstance(value, float) and not math.isfinite(value)):
            return ""
        if isinstance(value, bytes):  # Some writers of Parquet store text so.
            value = value.decode(errors="backslashreplace")
        value = str(value).lower() if isinstance(value, bool) else str(value)
    if len(value) > limits.MAX_CHARACTERS:
        raise ValueError(limits.TOO_LONG)
    if not value.isascii():
        # JSON can spell half of a surrogate pair, which cannot be stored as UTF-8.
        value = _LONE_SURROGATE.sub("\ufffd", value)
    return value.strip()


def to_json_value(value: Any, depth: int = 0) -> Any:
    """Convert a value to one that strict JSON can hold.

    NaN and infinity become None, and types that JSON lacks, such as dates, become text.
    """
    if depth > limits.MAX_NESTING:
        raise ValueError(limits.TOO_DEEP)
    if isinstance(value, list):
        return [to_json_value(element, depth + 1) for element in value]
    if isinstance(value, dict):
        return {as_text(key): to_json_value(child, depth + 1) for key, child in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, int | float):
        return value
    return as_text(value)
