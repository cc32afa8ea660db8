"""A workbook's sheets, whichever format they were saved in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.grids import GridRow

FilledCells = dict[int, dict[int, str]]
"""The text of the cells that are not blank, by row number and then by column number."""


@dataclass(frozen=True)
class SheetGrid:
    """What a sheet holds, without its empty rows and columns."""

    rows: list[GridRow]
    problems: Mapping[str, str] = field(default_factory=dict)
    """For the location of each row with a cell that cannot be read, what is wrong."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sheet:
    """A sheet that may not have been read yet."""

    name: str
    hidden: bool
    read: Callable[[int | None], SheetGrid]
    """Reads that many of the first rows that are not empty, or with None all of them."""


def row_location(number: int) -> str:
    """Return how a message names a sheet's row."""
    return f"row {number}"


def to_grid_rows(path: Path, cells: FilledCells) -> list[GridRow]:
    """Line up the filled rows and columns, so that a stray cell far away costs nothing."""
    columns = sorted({column for row in cells.values() for column in row})
    text_bytes = sum(len(text) for row in cells.values() for text in row.values())
    limits.TableBudget(path).spend(cells=len(cells) * len(columns), text_bytes=text_bytes)
    return [
        (row_location(number), [row.get(column, "") for column in columns])
        for number, row in cells.items()
    ]
