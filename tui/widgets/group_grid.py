"""The audit's groups as a grid of counts, with a cursor that chooses a cell."""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widget import Widget

from cfgtui.engine.analysis.pairs import CostChange, PairOutcome
from cfgtui.engine.review.comparison import Comparison, GroupCell
from cfgtui.tui.reports.audit import GROUP_ROWS, axis_name, group_columns, left_out_text
from cfgtui.tui.widgets.panel import plain_title

# Each row's label, and the outcomes that it counts. In a row or a column, None stands for all.
_ROWS: dict[str, tuple[PairOutcome, ...] | None] = {**GROUP_ROWS, "not scored": (), "all": None}
_LABEL_WIDTH = max(map(len, _ROWS))


def cell_name(cell: GroupCell) -> str:
    """Return a cell's row and column in words, such as "fixed, fewer"."""
    row = next(label.strip() for label, outcomes in _ROWS.items() if outcomes == cell.outcomes)
    return f"{row}, {cell.cost}" if cell.cost else row


class GroupGrid(Widget, can_focus=True):
    """A row for each outcome, and a column for each change in cost."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1, 0)", "cell", id="grid.up", key_display="↑↓←→"),
        Binding("down", "move(1, 0)", "cell below", id="grid.down", show=False),
        Binding("left", "move(0, -1)", "cell to the left", id="grid.left", show=False),
        Binding("right", "move(0, 1)", "cell to the right", id="grid.right", show=False),
    ]

    class Chosen(Message):
        """The cursor is on another cell."""

    def __init__(self) -> None:
        super().__init__()
        self.cell = GroupCell()
        self._columns: list[CostChange | None] = [None]
        self._counts: dict[GroupCell, int] = {}

    def show(self, comparison: Comparison) -> None:
        """Show a comparison's counts. The cursor stays on its cell, if that is still there."""
        overview = comparison.counts.overview
        self._columns = [*group_columns(overview), None]
        if self.cell.cost not in self._columns:
            self.cell = GroupCell(self.cell.outcomes)
        cells = (GroupCell(outcomes, cost) for outcomes in _ROWS.values() for cost in self._columns)
        self._counts = {cell: comparison.count(cell) for cell in cells}
        margin = f" (same: ±{overview.tolerance:.0%})" if overview.tolerance else ""
        self.border_title = plain_title(f"B's {axis_name(overview)}{margin}")
        self.border_subtitle = plain_title(left_out_text(overview))
        self.refresh()

    def pin(self, pinned: bool) -> None:
        """Keep the cursor on all the pairs, as a cell would tell a blind reviewer their group."""
        self.disabled = pinned
        if pinned:
            self.cell = GroupCell()
        self.refresh()

    def render(self) -> Text:
        """Draw the counts, with an ellipsis for those that have not arrived."""
        width = self._column_width
        text = Text(" " * _LABEL_WIDTH, no_wrap=True, overflow="crop")
        for cost in self._columns:
            text.append(f"{(cost or 'all')[: width - 1]:>{width}}", "bold")
        for label, outcomes in _ROWS.items():
            text.append(f"\n{label:{_LABEL_WIDTH}}")
            for cell in (GroupCell(outcomes, cost) for cost in self._columns):
                count = f"{self._counts[cell]:,}" if cell in self._counts else "…"
                count = f"▸{count}" if cell == self.cell else count
                text.append(" " * (width - len(count)))
                text.append(count, "reverse" if cell == self.cell else "")
        return text

    def action_move(self, down: int, across: int) -> None:
        """Move the cursor, which wraps around at the edges."""
        row = list(_ROWS.values()).index(self.cell.outcomes) + down
        column = self._columns.index(self.cell.cost) + across
        self._choose(row % len(_ROWS), column % len(self._columns))

    def on_click(self, event: events.Click) -> None:
        """Choose the clicked cell. A click on a row's label chooses the whole row."""
        if (offset := event.get_content_offset(self)) and 0 < offset.y <= len(_ROWS):
            column = (offset.x - _LABEL_WIDTH) // self._column_width
            if not 0 <= column < len(self._columns):
                column = self._columns.index(None)
            self._choose(offset.y - 1, column)

    @property
    def _column_width(self) -> int:
        return min(10, max(4, (self.size.width - _LABEL_WIDTH) // len(self._columns)))

    def _choose(self, row: int, column: int) -> None:
        self.cell = GroupCell(list(_ROWS.values())[row], self._columns[column])
        self.refresh()
        self.post_message(self.Chosen())
