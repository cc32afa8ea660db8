"""Read one sheet of a workbook, with its cells as the sheet shows them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from cfgtui.engine.formats.readers.grids import HEADER_SEARCH_ROWS, find_header, table_below_header
from cfgtui.engine.formats.readers.rows import Table
from cfgtui.engine.formats.readers.workbooks.sheets import Sheet
from cfgtui.store.errors import UserError

# A sheet of notes can name one column by chance, and a table of items has at least two.
_KNOWN_COLUMNS_OF_A_TABLE = 2


def read_workbook(
    path: Path, data: bytes, known_names: Collection[str], sheet_name: str | None
) -> Table:
    """Read the sheet of that name, or else the only visible sheet that holds such a table."""
    from cfgtui.engine.formats.readers.workbooks import other_formats, xlsx

    sheets = xlsx.open_sheets(path, data) or other_formats.open_sheets(path, data)
    warnings = []
    if sheet_name:
        sheet = _find_sheet(path, sheets, sheet_name)
    else:
        filled_sheets = [sheet for sheet in sheets if sheet.read(1).rows]
        if not filled_sheets:
            raise UserError(f"{path} holds no rows.")
        sheet = _default_sheet(path, filled_sheets, known_names)
        if others := [other for other in filled_sheets if other is not sheet]:
            warnings.append(
                f"Only the sheet {sheet.name!r} of {path.name} was read, and not "
                f"{_list_sheets(others)}. Choose another with --sheet."
            )
    grid = sheet.read(None)
    table = table_below_header(path, grid.rows, known_names, grid.problems)
    return replace(table, sheet=sheet.name, warnings=(*warnings, *grid.warnings, *table.warnings))


def _find_sheet(path: Path, sheets: Sequence[Sheet], name: str) -> Sheet:
    """Find a sheet by its name. As in Excel, the case of letters does not matter."""
    matches = [sheet for sheet in sheets if sheet.name == name] or [
        sheet for sheet in sheets if sheet.name.strip().casefold() == name.strip().casefold()
    ]
    if not matches:
        raise UserError(
            f"{path} has no sheet {name!r}. Give --sheet one of {_list_sheets(sheets)}."
        )
    return matches[0]


def _default_sheet(path: Path, sheets: Sequence[Sheet], known_names: Collection[str]) -> Sheet:
    visible = [sheet for sheet in sheets if not sheet.hidden]
    tables = [sheet for sheet in sheets if _holds_a_table(sheet, known_names)]
    candidates = [sheet for sheet in tables if not sheet.hidden] if tables else visible
    if len(candidates) == 1:
        return candidates[0]
    cause = "several sheets that could be meant" if candidates else "its table in a hidden sheet"
    raise UserError(f"{path} has {cause}. Give --sheet one of {_list_sheets(sheets)}.")


def _holds_a_table(sheet: Sheet, known_names: Collection[str]) -> bool:
    top_rows = sheet.read(HEADER_SEARCH_ROWS + 1).rows
    header = find_header(top_rows, known_names)
    has_rows = header.position + 1 < len(top_rows)
    return has_rows and header.known_columns >= _KNOWN_COLUMNS_OF_A_TABLE


def _list_sheets(sheets: Sequence[Sheet]) -> str:
    return ", ".join(f"{sheet.name!r}{' (hidden)' if sheet.hidden else ''}" for sheet in sheets)
