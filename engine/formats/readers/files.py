"""Read JSON, JSON Lines, CSV, Parquet or xlsx as one kind of table."""

import csv
import io
import json
import re
import sys
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.rows import Row, Table, plain_name
from cfgtui.engine.formats.readers.text import read_text
from cfgtui.engine.formats.writing import unescape_formula
from cfgtui.store.errors import UserError

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_HEADER_WITHIN = 20
_SEPARATORS = ",;\t|"


def read_table(path: Path, expected: Collection[str]) -> Table:
    """`expected` holds plain names, by which a header is told from the title lines above it.

    JSON's objects are left as they are. A zip file or a folder of them gives a row for each.
    """
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_dir():
        return _folder(path)
    if path.stat().st_size > limits.MAX_BYTES:
        raise UserError(f"{path}: {limits.TOO_LARGE}.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return _parquet(path)
    if magic == b"PK\x03\x04":
        return _archive(path) or _spreadsheet(path, expected)
    if magic == b"\xd0\xcf\x11\xe0":
        return _spreadsheet(path, expected)
    text = read_text(path)
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r"\s*(\[\s*)?\{", text):
        return _records(path, _json_values(path, text))
    return _delimited(path, text, expected)


def _folder(path: Path) -> Table:
    rows = [
        Row(name := file.relative_to(path).as_posix(), {**row.values, "@file": name})
        for file in sorted(path.rglob("episode_*_res.json"))
        for row in read_table(file, ()).rows
    ]
    if not rows:
        raise UserError(
            f"{path} is a folder, and not one of EmbodiedBench's episodes. Name a file."
        )
    return Table(path, rows)


def _archive(path: Path) -> Table | None:
    """The samples of an Inspect log. None for any other zip file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > limits.MAX_BYTES:
                raise UserError(f"{path}: unpacked, {limits.TOO_LARGE}.")
            names = sorted({name for name in archive.namelist() if name.startswith("samples/")})
            texts = ((name, archive.read(name).decode()) for name in names)
            samples = ((name, v) for name, text in texts for _, v in _json_values(path, text))
            return _records(path, samples) if names else None
    except (zipfile.BadZipFile, zlib.error, ZstdError, RuntimeError, EOFError, ValueError) as error:
        raise UserError(f"{path} is a damaged zip file or spreadsheet: {error}.") from error


def _records(path: Path, records: Iterable[tuple[str, Any]]) -> Table:
    rows = []
    for place, record in records:
        if not isinstance(record, dict):
            raise UserError(f"{path}, {place}: expected an object with named fields.")
        rows.append(Row(place, record))
    return Table(path, rows)


def _json_values(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """The items of an array, or the values that follow one another as in JSON Lines."""
    decoder, gap = json.JSONDecoder(object_pairs_hook=_json_object), re.compile(r"\S")
    position, line = 0, 1
    while start := gap.search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise UserError(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
            ) from error
        except KeyError as error:
            raise UserError(
                f"{path}, from line {line}: an object has the key {error} twice. Remove one."
            ) from error
        except RecursionError as error:
            raise UserError(f"{path}, line {line}: {limits.TOO_DEEP}.") from error
        except ValueError as error:
            raise UserError(f"{path}, line {line}: a number has too many digits.") from error
        if isinstance(value, list):
            yield from ((f"item {number}", each) for number, each in enumerate(value, 1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start.start(), position)


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left to itself, the parser keeps a repeated key's last value, and so can drop a row."""
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if value is not found[key] and value != found[key]:
                raise KeyError(key)
    return found


def _parquet(path: Path) -> Table:
    import polars as pl

    try:
        records = pl.read_parquet(path.read_bytes()).to_dicts()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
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
            yield f"line {line}", list(map(unescape_formula, cells))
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
