"""Read the workbooks that openpyxl cannot: xls, xlsb, ods and Strict Open XML.

calamine reads them, but allocates every cell up to the last filled one, and aborts the process if
that fails. So it runs in a child process, whose memory is limited.
"""

import json
import subprocess
import sys
from functools import partial
from itertools import islice
from pathlib import Path

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.workbooks.number_formats import plain_number
from cfgtui.engine.formats.readers.workbooks.sheets import (
    FilledCells,
    Sheet,
    SheetGrid,
    to_grid_rows,
)
from cfgtui.store.errors import UserError

_CHILD_SCRIPT = Path(__file__).with_name("calamine_process.py")
_BYTES_FOR_PYTHON = 64 * 2**20
_ENCRYPTED_MARK = "EncryptedPackage".encode("utf-16-le")


def open_sheets(path: Path, data: bytes) -> list[Sheet]:
    """Return a workbook's sheets, with the values that their cells store."""
    if _ENCRYPTED_MARK in data:
        raise UserError(f"{path} is protected by a password. Save a copy without one.")
    memory_limit = _BYTES_FOR_PYTHON + limits.TableBudget(path).bytes_left
    command = [sys.executable, "-P", str(_CHILD_SCRIPT), str(memory_limit)]
    child = subprocess.run(command, input=data, capture_output=True, check=False)
    if child.returncode:
        message = child.stderr.decode(errors="replace").strip()
        if child.returncode < 0 or "memory" in message.lower():
            raise UserError(
                f"{path} holds a table that takes more than the limit of "
                f"{limits.MAX_TABLE_RATIO:,} times the file's size. Save it as xlsx or CSV."
            )
        cause = message.rpartition("\n")[2]
        raise UserError(f"{path} cannot be read as a spreadsheet: {cause}")
    sheets = []
    for name, hidden, filled_cells in json.loads(child.stdout):
        cells: FilledCells = {}
        for row, column, value in filled_cells:
            cells.setdefault(row, {})[column] = _as_text(value)
        sheets.append(Sheet(name, hidden, partial(_read_sheet, path, cells)))
    return sheets


def _as_text(value: str | float) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return value if isinstance(value, str) else plain_number(value)


def _read_sheet(path: Path, cells: FilledCells, max_rows: int | None) -> SheetGrid:
    warning = (
        f"The cells of {path.name} were read without their formats, so 25% became 0.25, and an "
        "error became an empty cell. To have them read as shown, save it as an ordinary xlsx file."
    )
    return SheetGrid(to_grid_rows(path, dict(islice(cells.items(), max_rows))), warnings=(warning,))
