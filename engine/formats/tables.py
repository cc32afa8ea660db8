"""Read JSON, JSON Lines, CSV, Parquet or xlsx as one kind of table."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.text import read_text
from cfgtui.store.errors import UserError

_HEADER_WITHIN = 20
_SEPARATORS = ",;\t|"
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Row:
    place: str
    """Where a person finds it, such as "line 7"."""
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    path: Path
    rows: Sequence[Row]
    typed: bool = True
    """Whether numbers arrive as numbers, and not as text."""
    separator: str | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row.values))


def plain_name(column: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", column.casefold())


def read_table(path: Path, expected: Collection[str]) -> Table:
    """`expected` holds plain names, by which a header is told from the title lines above it."""
    if not path.is_file():
        raise UserError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        table = _parquet(path)
    elif magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        table = _spreadsheet(path, expected)
    else:
        text = read_text(path)
        is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
        if is_json or re.match(r"\s*(\[\s*)?\{", text):
            table = _records(path, _json_values(path, text))
        else:
            table = _delimited(path, text, expected)
    if not table.rows:
        raise UserError(f"{path} holds no rows.")
    return table


def flatten(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested objects become dotted columns, and every value one that JSON can hold."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[_clean(f"{prefix}{key}")] = _clean(value)
    return flat


def _clean(value: Any) -> Any:
    if isinstance(value, str):
        return _LONE_SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return [_clean(each) for each in value]
    if isinstance(value, dict):
        return {_clean(key): _clean(each) for key, each in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, int | float) else str(value)


def _records(path: Path, records: Iterable[tuple[str, Any]]) -> Table:
    rows = []
    for place, record in records:
        if not isinstance(record, dict):
            raise UserError(f"{path}, {place}: expected an object with named fields.")
        rows.append(Row(place, flatten(record)))
    return Table(path, rows)


def _json_values(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """The items of an array, or the values that follow one another as in JSON Lines."""
    decoder, gap = json.JSONDecoder(), re.compile(r"\S")
    position, line = 0, 1
    while start := gap.search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise UserError(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
            ) from error
        except (RecursionError, ValueError) as error:
            raise UserError(f"{path}, line {line}: a value is too long or too deep.") from error
        if isinstance(value, list):
            yield from ((f"item {number}", each) for number, each in enumerate(value, 1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start.start(), position)


def _parquet(path: Path) -> Table:
    import polars as pl

    try:
        records = pl.read_parquet(path.read_bytes()).to_dicts()
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{path} cannot be read as Parquet: {error}") from error
    return _records(path, ((f"row {number}", each) for number, each in enumerate(records, 1)))


def _spreadsheet(path: Path, expected: Collection[str]) -> Table:
    """The first sheet that has a header with known columns."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars().rows()
            for name in book.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"{path} cannot be read as a spreadsheet: {cause}") from error
    grids = [
        [(f"row {number}", [cell or "" for cell in cells]) for number, cells in enumerate(sheet, 1)]
        for sheet in sheets
    ]
    grid = next((each for each in grids if _header(each, expected)[0]), grids[0])
    return Table(path, _under_header(path, grid, expected), typed=False)


def _delimited(path: Path, text: str, expected: Collection[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))

    def fit(separator: str) -> tuple[int, int]:
        top = list(islice(_lines(path, text, separator, strict=False), _HEADER_WITHIN))
        known, at = _header(top, expected)
        return known, len(top[at][1]) if top else 0

    separator = max(_SEPARATORS, key=fit)
    grid = list(_lines(path, text, separator, strict=True))
    return Table(path, _under_header(path, grid, expected), typed=False, separator=separator)


def _lines(
    path: Path, text: str, separator: str, *, strict: bool
) -> Iterator[tuple[str, list[str]]]:
    source = io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: a quotation mark is unpaired ({error}).") from error


def _header(grid: Sequence[tuple[str, list[str]]], expected: Collection[str]) -> tuple[int, int]:
    """How many known names the likeliest header has, and its position."""
    fits = [
        (sum(plain_name(cell) in expected for cell in cells), sum(map(bool, cells)))
        for _, cells in grid[:_HEADER_WITHIN]
    ]
    best = max(range(len(fits)), key=lambda at: fits[at], default=0)
    return (fits[best][0] if fits else 0), best


def _under_header(
    path: Path, grid: Sequence[tuple[str, list[str]]], expected: Collection[str]
) -> list[Row]:
    grid = [(place, cells) for place, cells in grid if any(cell.strip() for cell in cells)]
    if not grid:
        return []
    _, at = _header(grid, expected)
    names = [cell.strip() for cell in grid[at][1]]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise UserError(f"{path}, {grid[at][0]}: two columns are named {twice[0]!r}.")
    rows = []
    for place, cells in grid[at + 1 :]:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise UserError(
                f"{path}, {place}: {len(cells)} cells under a header of {len(names)}. "
                "Put quotation marks around text that holds the separator."
            )
        if [cell.strip() for cell in cells] != names:  # files that were joined repeat it
            rows.append(Row(place, {n: c for n, c in zip(names, cells, strict=False) if n}))
    return rows
