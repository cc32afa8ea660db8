"""Read files that are grids of text under a header: CSV and spreadsheets."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.rows import BadRow, Row, Table, describe_bad_rows, normalize_name
from cfgtui.engine.formats.writing import unescape_formula
from cfgtui.store.errors import UserError

GridRow = tuple[str, list[str]]
"""A row's location, such as "line 7", and its cells."""

HEADER_SEARCH_ROWS = 20
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    """Which of a grid's rows is its header, and how many of its names are recognized."""

    position: int
    known_columns: int


def read_csv(path: Path, text: str, known_names: Collection[str]) -> Table:
    """Read delimited text, with the separator that gives the header the most known columns."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))

    def rate_separator(separator: str) -> tuple[int, int]:
        top_rows = list(islice(_parse_csv(path, text, separator, strict=False), HEADER_SEARCH_ROWS))
        if not top_rows:
            return 0, 0
        header = find_header(top_rows, known_names)
        _, header_cells = top_rows[header.position]
        return header.known_columns, len(header_cells)

    separator = max(_SEPARATORS, key=rate_separator)
    grid = list(_parse_csv(path, text, separator, strict=True))
    return replace(table_below_header(path, grid, known_names), separator=separator)


def _parse_csv(path: Path, text: str, separator: str, *, strict: bool) -> Iterator[GridRow]:
    source = io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield f"line {line}", list(map(unescape_formula, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: a quotation mark is unpaired ({error}).") from error


def find_header(grid: Sequence[GridRow], known_names: Collection[str]) -> Header:
    """Find the first of the top rows with the most known names, and then the most filled cells."""
    ratings = []
    for _, cells in grid[:HEADER_SEARCH_ROWS]:
        known_columns = sum(normalize_name(cell) in known_names for cell in cells)
        filled_cells = sum(cell != "" for cell in cells)
        ratings.append((known_columns, filled_cells))
    if not ratings:
        return Header(position=0, known_columns=0)
    best = max(ratings)
    return Header(position=ratings.index(best), known_columns=best[0])


def table_below_header(
    path: Path,
    grid: Sequence[GridRow],
    known_names: Collection[str],
    problems: Mapping[str, str] | None = None,
) -> Table:
    """Name the cells by the header. Blank rows and columns without a name are skipped.

    The rows whose locations are in `problems` are bad rows, with that cause.
    """
    grid = [(location, cells) for location, cells in grid if any(cell.strip() for cell in cells)]
    if not grid:
        return Table(path, [], typed=False)
    header_position = find_header(grid, known_names).position
    header_location, header_cells = grid[header_position]
    names = [cell.strip() for cell in header_cells]
    for name, count in Counter(names).items():
        if name and count > 1:
            raise UserError(f"{path}, {header_location}: two columns are named {name!r}.")

    rows = []
    bad_rows = []
    body = grid[header_position + 1 :]
    limits.TableBudget(path).spend(cells=len(body) * len(names))
    for location, cells in body:
        if problems and location in problems:
            bad_rows.append(BadRow(str(path), location, problems[location]))
            continue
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
    warnings = tuple(_warn_of_unnamed_columns(path, names, body))
    return Table(path, rows, typed=False, warnings=warnings, bad_rows=tuple(bad_rows))


def _warn_of_unnamed_columns(
    path: Path, names: Sequence[str], body: Sequence[GridRow]
) -> Iterator[str]:
    """Yield one warning if text is left out for want of a column name."""
    unnamed = [index for index, name in enumerate(names) if not name]
    for location, cells in body if unnamed else ():
        for index in unnamed:
            text = cells[index].strip() if index < len(cells) else ""
            # pandas writes its row numbers in a first column without a name.
            if text and not (index == 0 and text.isdigit()):
                yield (
                    f"{path.name} has cells under no column name, which were left out. "
                    f"The first is {text[:40]!r}, in {location}."
                )
                return
