"""Read files that are grids of text under a header: CSV and spreadsheets."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cfgtui.engine.formats.readers.rows import BadRow, Row, Table, describe_bad_rows, normalize_name
from cfgtui.engine.formats.writing import unescape_formula
from cfgtui.store.errors import UserError

_GridRow = tuple[str, list[str]]
"""A row's location, such as "line 7", and its cells."""

_HEADER_SEARCH_ROWS = 20
_SEPARATORS = ",;\t|"


class _Header(NamedTuple):
    position: int
    known_columns: int


def read_spreadsheet(path: Path, known_names: Collection[str]) -> Table:
    """Read the first sheet whose header has a known column, or else the first sheet."""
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
    grids = [_sheet_to_grid(sheet) for sheet in sheets]
    recognized = (grid for grid in grids if _find_header(grid, known_names).known_columns)
    return _table_below_header(path, next(recognized, grids[0]), known_names)


def _sheet_to_grid(sheet: Sequence[Sequence[str | None]]) -> list[_GridRow]:
    return [
        (f"row {number}", [cell or "" for cell in cells]) for number, cells in enumerate(sheet, 1)
    ]


def read_csv(path: Path, text: str, known_names: Collection[str]) -> Table:
    """Read delimited text, with the separator that gives the header the most known columns."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))

    def rate_separator(separator: str) -> tuple[int, int]:
        top_rows = list(
            islice(_parse_csv(path, text, separator, strict=False), _HEADER_SEARCH_ROWS)
        )
        if not top_rows:
            return 0, 0
        header = _find_header(top_rows, known_names)
        _, header_cells = top_rows[header.position]
        return header.known_columns, len(header_cells)

    separator = max(_SEPARATORS, key=rate_separator)
    grid = list(_parse_csv(path, text, separator, strict=True))
    return replace(_table_below_header(path, grid, known_names), separator=separator)


def _parse_csv(path: Path, text: str, separator: str, *, strict: bool) -> Iterator[_GridRow]:
    source = io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield f"line {line}", list(map(unescape_formula, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: a quotation mark is unpaired ({error}).") from error


def _find_header(grid: Sequence[_GridRow], known_names: Collection[str]) -> _Header:
    """Find the first of the top rows with the most known names, and then the most filled cells."""
    ratings = []
    for _, cells in grid[:_HEADER_SEARCH_ROWS]:
        known_columns = sum(normalize_name(cell) in known_names for cell in cells)
        filled_cells = sum(cell != "" for cell in cells)
        ratings.append((known_columns, filled_cells))
    if not ratings:
        return _Header(position=0, known_columns=0)
    best = max(ratings)
    return _Header(position=ratings.index(best), known_columns=best[0])


def _table_below_header(
    path: Path, grid: Sequence[_GridRow], known_names: Collection[str]
) -> Table:
    """Name the cells by the header. Blank rows and columns without a name are skipped."""
    grid = [(location, cells) for location, cells in grid if any(cell.strip() for cell in cells)]
    if not grid:
        return Table(path, [], typed=False)
    header_position = _find_header(grid, known_names).position
    header_location, header_cells = grid[header_position]
    names = [cell.strip() for cell in header_cells]
    for name, count in Counter(names).items():
        if name and count > 1:
            raise UserError(f"{path}, {header_location}: two columns are named {name!r}.")

    rows = []
    bad_rows = []
    for location, cells in grid[header_position + 1 :]:
        if any(cell.strip() for cell in cells[len(names) :]):
            cause = (
                f"{len(cells)} cells under a header of {len(names)}. "
                "Put quotation marks around text that holds the separator"
            )
            bad_rows.append(BadRow(str(path), location, cause))
            continue
        if [cell.strip() for cell in cells] == names:  # Concatenated files repeat their header.
            continue
        values = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        rows.append(Row(location, values))
    if bad_rows and not rows:
        raise UserError(describe_bad_rows(bad_rows))
    return Table(path, rows, typed=False, bad_rows=tuple(bad_rows))
