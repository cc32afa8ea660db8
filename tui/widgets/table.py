"""A table that is given only the rows in view, and draws them itself."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from cfgtui.store.browsing.ordering import Sort
from cfgtui.tui.formatting import escape_control_characters, one_line
from cfgtui.tui.widgets.panel import Panel, apply_widget_style, scroll_bar

_MARKER_WIDTH = 2
_GAP = 2
_ROWS_PER_WHEEL_STEP = 3
_MAX_CACHED_LINES = 500


@dataclass(frozen=True)
class Column:
    """A column, with its least width. Spare room is shared out by `stretch`."""

    name: str
    heading: str
    width: int
    stretch: int = 0
    is_number: bool = False
    is_name: bool = False
    """Whether a text that is too long keeps its end, by which names often differ."""
    optional: int = 0
    """Where room is short, columns are left out from the highest of these down. 0 always shows."""


@dataclass(frozen=True)
class Cell:
    """A cell's text and style. It sorts by `value`, or else by its text."""

    text: str
    style: str = ""
    value: float | None = None


@dataclass(frozen=True, eq=False)
class Row:
    """One row's cells by column, and the record that they show."""

    key: Hashable
    cells: Mapping[str, Cell]
    record: Any = None


@dataclass(frozen=True)
class Window:
    """The part of a list that is in view."""

    rows: Sequence[Row] = ()
    top: int = 0
    total: int = 0
    cursor: int = 0
    """The position in the whole list."""
    selected: Collection[Hashable] = ()
    sort: Sort = Sort()  # noqa: RUF009
    title: str = ""
    subtitle: str = ""
    empty_text: str = ""


class Table(Panel):
    """Shows a `Window`. When only the cursor moves, only two lines are sent to the terminal."""

    class RowClicked(Message):
        """A click on the row at this position in the whole list."""

        def __init__(self, position: int, *, on_marker: bool, twice: bool) -> None:
            super().__init__()
            self.position, self.on_marker, self.twice = position, on_marker, twice

    class HeadingClicked(Message):
        """A click on a column's heading."""

        def __init__(self, column: str) -> None:
            super().__init__()
            self.column = column

    class Scrolled(Message):
        """The mouse wheel has turned by this many rows, or with 0, the table has been resized."""

        def __init__(self, rows: int) -> None:
            super().__init__()
            self.rows = rows

    def __init__(self, columns: Sequence[Column]) -> None:
        super().__init__("table")
        self._columns = columns
        self._window = Window()
        self._line_cache: dict[object, Strip] = {}

    @property
    def rows_in_view(self) -> int:
        """How many rows fit below the headings."""
        return max(1, self.size.height - 1)

    def show_window(self, window: Window) -> None:
        """Show these rows."""
        before = self._line_keys()
        self._window = window
        width = self.outer_size.width
        for y, (old, new) in enumerate(zip(before, self._line_keys(), strict=True)):
            if old != new:
                # A region to refresh is given from the corner of the content.
                self.refresh(Region(-self.gutter.left, y - self.gutter.top, width, 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        """Draw the lines that Textual asks for, border included."""
        if len(self._line_cache) > _MAX_CACHED_LINES:
            self._line_cache.clear()
        appearance = (self.size, self.styles.border_top, self.app.theme)
        lines = []
        for y, key in list(enumerate(self._line_keys()))[crop.y : crop.bottom]:
            if (appearance, key) not in self._line_cache:
                (line,) = apply_widget_style(self, [self._draw_line(y)])
                self._line_cache[appearance, key] = line
            lines.append(self._line_cache[appearance, key].crop(crop.x, crop.right))
        return lines

    def on_resize(self) -> None:
        """Ask for as many rows as now fit."""
        self.post_message(self.Scrolled(0))

    def scroll_lines(self, count: int) -> None:
        """Follow the mouse wheel."""
        self.post_message(self.Scrolled(_ROWS_PER_WHEEL_STEP * (1 if count > 0 else -1)))

    def on_click(self, event: events.Click) -> None:
        """Report a click on a heading or a row."""
        offset = event.get_content_offset(self)
        if offset is None or offset.y > len(self._window.rows):
            return
        if offset.y:
            position = self._window.top + offset.y - 1
            on_marker = offset.x < _MARKER_WIDTH
            self.post_message(self.RowClicked(position, on_marker=on_marker, twice=event.chain > 1))
            return
        right_edge = _MARKER_WIDTH
        for column, width in self._widths().items():
            right_edge += width + _GAP
            if offset.x < right_edge:
                self.post_message(self.HeadingClicked(column.name))
                return

    def _line_keys(self) -> list[tuple[object, ...]]:
        """Return for each line all that decides how it looks."""
        window = self._window
        keys: list[tuple[object, ...]] = [("title", window.title), ("headings", window.sort)]
        for index, bar in enumerate(scroll_bar(window.total, window.top, self.rows_in_view)):
            if index < len(window.rows):
                row = window.rows[index]
                is_current = window.top + index == window.cursor
                keys.append(
                    (tuple(row.cells.values()), is_current, row.key in window.selected, bar)
                )
            else:
                keys.append(("blank", window.empty_text if index == 1 else "", bar))
        return [*keys, ("subtitle", window.subtitle)]

    def _draw_line(self, y: int) -> Strip:
        window = self._window
        box, border_style = self.border()
        if y == 0:
            return self.top_border(window.title)
        if y == self.rows_in_view + 2:
            return self.bottom_border(window.subtitle)
        index = y - 2
        if y == 1:
            segments = self._headings()
        elif index < len(window.rows):
            segments = self._cells(
                window.rows[index], is_current=window.top + index == window.cursor
            )
        else:
            segments = [Segment(f"  {window.empty_text}" if index == 1 else "", Style(dim=True))]
        bar = scroll_bar(window.total, window.top, self.rows_in_view)[index] if y > 1 else " "
        line = Strip(segments).adjust_cell_length(self.size.width)
        left, right = (
            Segment(f"{box.vertical} ", border_style),
            Segment(bar + box.vertical, border_style),
        )
        return Strip([left, *line, right])

    def _headings(self) -> list[Segment]:
        sort = self._window.sort
        texts = []
        for column, width in self._widths().items():
            heading = column.heading
            if column.name == sort.column:
                heading = heading[: width - 1] + ("▼" if sort.descending else "▲")
            texts.append(_fit(heading, width, column))
        return [Segment(" " * _MARKER_WIDTH + (" " * _GAP).join(texts), Style(bold=True))]

    def _cells(self, row: Row, *, is_current: bool) -> list[Segment]:
        is_selected = row.key in self._window.selected
        row_style = Style(bold=is_selected, reverse=is_current)
        segments = [Segment("✔ " if is_selected else "▸ " if is_current else "  ", row_style)]
        for column, width in self._widths().items():
            cell = row.cells.get(column.name) or Cell("")
            style = (
                row_style if is_current or not cell.style else Style.parse(cell.style) + row_style
            )
            segments.append(Segment(_fit(cell.text, width, column) + " " * _GAP, style))
        return segments

    def _widths(self) -> dict[Column, int]:
        columns = list(self._columns)

        def spare() -> int:
            needed = _MARKER_WIDTH + sum(column.width + _GAP for column in columns) - _GAP
            return self.size.width - needed

        while spare() < 0 and any(column.optional for column in columns):
            columns.remove(max(columns, key=lambda column: column.optional))
        left_over, shares = max(0, spare()), sum(column.stretch for column in columns)
        widths = {}
        for column in columns:
            extra = left_over * column.stretch // shares if column.stretch else 0
            widths[column] = column.width + extra
            left_over, shares = left_over - extra, shares - column.stretch
        return widths


def _fit(text: str, width: int, column: Column) -> str:
    end = escape_control_characters(one_line(text[-(width // 3) :])) if column.is_name else ""
    text = escape_control_characters(one_line(text[: 4 * width]))
    if (length := cell_len(text)) > width:
        return set_cell_size(text, width - 1 - cell_len(end)) + "…" + end
    padding = " " * (width - length)
    return padding + text if column.is_number else text + padding
