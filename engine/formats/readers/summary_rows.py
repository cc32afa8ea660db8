"""Find the rows of a spreadsheet that describe its columns: the units above, the totals below."""

import re
from collections.abc import Container

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.numbers import MISSING_VALUES, possible_values
from cfgtui.engine.formats.readers.rows import Row

_TOTALS_LABEL = re.compile(
    r"((grand |sub)?totals?|sum|average|avg|mean|median|overall|accuracy|合计|总计|平均)[.:]?",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"""[(\[]? (units? | s | secs? | seconds | tokens? | calls | turns | count | n | usd | mb
        | points | bool(ean)? | text | yes/no | true/false | 0/1 | 0-10
        | [%$\#\u2013\u2014]) [)\]]?""",
    re.IGNORECASE | re.VERBOSE,
)


def drop_summary_rows(columns: Columns, question_keys: Container[str]) -> list[str]:
    """Remove a first row of units and the last rows of totals, and return a remark on each."""
    rows = columns.table.rows
    if columns.table.typed:
        return []
    kinds = {0: "units"} if len(rows) > 1 and _holds_units(rows[0]) else {}
    for index in range(len(rows) - 1, 0, -1):
        if not _holds_totals(rows[index], question_keys):
            break
        kinds[index] = "totals"
    columns.drop_rows(kinds)
    return [
        f"The row of {kind} at {rows[index].location} is no result, and was left out."
        for index, kind in sorted(kinds.items())
    ]


def _filled_cells(row: Row) -> list[str]:
    texts = (str(cell or "").strip() for cell in row.values.values())
    return [text for text in texts if text.casefold() not in MISSING_VALUES]


def _holds_units(row: Row) -> bool:
    return all(map(_UNIT.fullmatch, _filled_cells(row)))


def _holds_totals(row: Row, question_keys: Container[str]) -> bool:
    """A row of totals has a label such as "Total", and apart from that only numbers."""
    cells = _filled_cells(row)
    texts = [cell for cell in cells if not possible_values(cell.removesuffix("%"))]
    if len(texts) != 1 or texts[0] != cells[0]:
        return False
    return bool(_TOTALS_LABEL.fullmatch(texts[0])) and texts[0] not in question_keys
