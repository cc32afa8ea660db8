"""Read the sheets of an xlsx file with openpyxl.

This uses the parser below openpyxl's worksheets. Those either fill in every empty cell up to the
last one, or cannot tell merged cells and formulas without a value from empty cells.
"""

import io
import re
import warnings
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.workbooks.number_formats import (
    GENERAL,
    built_in_format,
    format_number,
)
from cfgtui.engine.formats.readers.workbooks.sheets import (
    FilledCells,
    Sheet,
    SheetGrid,
    row_location,
    to_grid_rows,
)
from cfgtui.store.errors import UserError

_PARSING_ERRORS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)
"""openpyxl has no error of its own for XML that it does not expect."""
_ESCAPED_CHARACTER = re.compile(r"_x([0-9A-Fa-f]{4})_")
_UNCALCULATED = "uncalculated"


def open_sheets(path: Path, data: bytes) -> list[Sheet]:
    """Return the worksheets of an xlsx file, or none if openpyxl cannot open the workbook."""
    if not data.startswith(b"PK"):
        return []
    try:
        with _without_warnings():
            return _Workbook(path, data).sheets()
    except _PARSING_ERRORS:
        return []


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Silence openpyxl's warnings of features that it would lose if it saved the workbook."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        yield


class _CellParser(WorkSheetParser):
    """Marks the formulas that were never calculated, as those written by a script are not."""

    zero_is_placeholder = False

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if element.find(FORMULA_TAG) is not None and element.get("t", "n") == "n":
            value = element.findtext(VALUE_TAG)
            if not value or (value == "0" and self.zero_is_placeholder):
                cell["data_type"] = _UNCALCULATED
        return cell


class _Workbook:
    def __init__(self, path: Path, data: bytes) -> None:
        self._path = path
        self._reader: Any = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
        self._reader.read_manifest()
        self._reader.read_workbook()
        self._archive = self._reader.archive
        self._strings = list(self._read_shared_strings())
        self._formats = self._read_number_formats()
        workbook_xml = self._archive.read(self._reader.parser.workbook_part_name)
        # XlsxWriter gives each formula the value 0, and asks Excel to calculate them on loading.
        self._zero_is_placeholder = b'fullCalcOnLoad="1"' in workbook_xml

    def sheets(self) -> list[Sheet]:
        return [
            Sheet(
                sheet.name, sheet.state != "visible", partial(self._read, sheet.name, part.target)
            )
            for sheet, part in self._reader.parser.find_sheets()
            if part.Type.endswith("/worksheet")
        ]

    def _read_shared_strings(self) -> Iterator[str]:
        """Yield the strings with their escapes intact, some of which openpyxl would remove."""
        if not (part := self._reader.package.find(SHARED_STRINGS)):
            return
        with self._archive.open(part.PartName.lstrip("/")) as source:
            for _, element in ElementTree.iterparse(source):
                if element.tag.endswith("}si"):
                    runs = [*element.iterfind("{*}t"), *element.iterfind("{*}r/{*}t")]
                    yield "".join(run.text or "" for run in runs)
                    element.clear()

    def _read_number_formats(self) -> dict[int, str]:
        """Return each style's number format. An odd font or fill cannot stand in the way."""
        if ARC_STYLE not in self._archive.namelist():
            return {}
        styles = ElementTree.fromstring(self._archive.read(ARC_STYLE))
        custom = {
            int(entry.attrib["numFmtId"]): entry.get("formatCode")
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        ids = (int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {index: custom.get(id_) or built_in_format(id_) for index, id_ in enumerate(ids)}

    def _read(self, name: str, member: str, max_rows: int | None) -> SheetGrid:
        try:
            with _without_warnings(), self._archive.open(member) as source:
                parser = _CellParser(source, self._strings, data_only=True)
                parser.zero_is_placeholder = self._zero_is_placeholder
                cells, problems = self._read_cells(parser, max_rows)
                _fill_merged_cells(self._path, cells, parser.merged_cells)
        except _PARSING_ERRORS as error:
            raise UserError(f"{self._path}: the sheet {name!r} is damaged ({error}).") from error

        hidden = [
            number
            for number in cells
            if parser.row_dimensions.get(str(number), {}).get("hidden") in ("1", "true")
        ]
        notes = []
        if hidden:
            notes.append(
                f"Rows that the sheet {name!r} hides or filters out were read too: {len(hidden)}, "
                f"the first being row {hidden[0]}."
            )
        return SheetGrid(to_grid_rows(self._path, cells), problems, tuple(notes))

    def _read_cells(
        self, parser: _CellParser, max_rows: int | None
    ) -> tuple[FilledCells, dict[str, str]]:
        """Return the filled cells, and what is wrong in each row that has an unreadable one."""
        budget = limits.TableBudget(self._path)
        cells: FilledCells = {}
        problems: dict[str, list[str]] = {}
        for number, row in parser.parse():
            for cell in row:
                try:
                    text = self._show(cell)
                except ValueError as error:
                    text = "#"
                    problem = f"the cell {get_column_letter(cell['column'])}{number} {error}"
                    problems.setdefault(row_location(number), []).append(problem)
                budget.spend(text_bytes=len(text))
                if text.strip():
                    cells.setdefault(number, {})[cell["column"]] = text
            if len(cells) == max_rows:
                break
        return cells, {location: "; ".join(causes) for location, causes in problems.items()}

    def _show(self, cell: dict[str, Any]) -> str:
        """Return a cell's text. Raises ValueError, with the rest of a sentence, if it has none."""
        value, kind = cell["value"], cell["data_type"]
        if kind == _UNCALCULATED:
            raise ValueError(
                "holds a formula that was never calculated (save the file from a spreadsheet "
                "program, or write the cell as text)"
            )
        if value is None:
            return ""
        if kind == "e":
            raise ValueError(f"holds the error {value} in place of a value")
        if isinstance(value, str):
            return _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), value)
        if isinstance(value, bool):
            return str(value).upper()
        epoch = self._reader.wb.epoch
        number = to_excel(value, epoch) if kind == "d" else value
        return format_number(number, self._formats.get(cell["style_id"] or 0, GENERAL), epoch)


def _fill_merged_cells(path: Path, cells: FilledCells, merged: Any) -> None:
    """Give a cell that is merged over several rows to each of them."""
    row_numbers = sorted(cells)
    budget = limits.TableBudget(path)
    for area in merged.mergeCell if merged else ():
        if text := cells.get(area.min_row, {}).get(area.min_col):
            start, end = bisect(row_numbers, area.min_row), bisect(row_numbers, area.max_row)
            budget.spend(cells=end - start)
            for number in row_numbers[start:end]:
                cells[number][area.min_col] = text
