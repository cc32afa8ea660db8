"""Read a column of times, which may be seconds or the readings of a clock."""

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.numbers import FormattedNumber, read_number
from cfgtui.engine.video.positions import parse_seconds


def read_times(columns: Columns, field: str) -> list[float | None]:
    """Read 64.5, "64,5", "64.5 s", "1:04.5" and "00:01:04.500" all as seconds."""
    cells = columns.cells(field)
    mark = columns.decimal_mark(cells)

    def convert(cell: object) -> float | None:
        text = str(cell).strip()
        if not isinstance(cell, FormattedNumber) and (":" in text or text.endswith("s")):
            if (seconds := parse_seconds(text)) is None:
                raise ValueError(f"{text!r} is no time, such as 64.5 or 1:04.5")
            return seconds
        return read_number(cell, mark)

    return columns.map_rows(convert, cells, label=field)
