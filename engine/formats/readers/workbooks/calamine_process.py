"""The child process that reads a workbook from its input, and prints the filled cells as JSON.

Its one argument is the most memory that it may take, in bytes.
"""

import json
import resource
import sys
from contextlib import suppress
from io import BytesIO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def main() -> None:
    """Print a list that has the name of each sheet, whether it is hidden, and its cells."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # A lower limit may be in force already.
        resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]), int(sys.argv[1])))
    workbook = CalamineWorkbook.from_filelike(BytesIO(sys.stdin.buffer.read()))
    sheets = []
    for entry in workbook.sheets_metadata:
        if entry.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(entry.name)
        first_row, _ = sheet.start or (0, 0)
        cells = [
            (row, column, value)
            for row, values in enumerate(sheet.to_python(), first_row + 1)
            for column, value in enumerate(values)
            if str(value).strip()
        ]
        sheets.append((entry.name, entry.visible != SheetVisibleEnum.Visible, cells))
    print(json.dumps(sheets, default=str))


if __name__ == "__main__":
    try:
        main()
    except CalamineError as error:
        sys.exit(str(error))
