"""The list of imports and bulk changes, each of which can be looked at and undone."""

import time
from collections.abc import Sequence
from functools import partial

from cfgtui.engine.annotation.effects import ChangeOptions, ChangeReport
from cfgtui.engine.services.changes import UndoRequest, list_changes, undo
from cfgtui.store.dataset.changes import Change
from cfgtui.tui.app_context import AppContext, Tab
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.reports.changes import count_things
from cfgtui.tui.reports.tables import labelled_rows
from cfgtui.tui.screens.bulk_forms import preview_change
from cfgtui.tui.screens.menu import Entries
from cfgtui.tui.screens.workspace.short_table import ShortTableScreen
from cfgtui.tui.widgets.table import Cell, Column, Row


class ChangesScreen(ShortTableScreen):
    """The newest change comes first."""

    TAB = Tab.ITEMS
    TABLE_TITLE = "Changes"
    DESCRIPTION = "Every import, bulk change, drafting job and balance. Open one to undo it."
    COLUMNS = (
        Column("id", "id", 4, is_number=True),
        Column("when", "when", 16, optional=2),
        Column("who", "who", 8, optional=1),
        Column("what", "what", 20, stretch=4),
        Column("changed", "changed", 12, stretch=1),
    )

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self.state.cursor = 0

    async def read_rows(self) -> Sequence[Row]:
        """List the changes."""
        changes = await self.app_context.run_listing(list_changes, self.app_context.project)
        return [_row(change) for change in reversed(changes)]

    async def show_preview(self, row: Row | None) -> None:
        """Show the change's description in full."""
        cells = row.cells if row else {}
        lines = labelled_rows([(name, plain_text(cell.text)) for name, cell in cells.items()])
        self.preview.show(lines, "Change" if row else "")

    async def actions(self) -> tuple[str, Entries]:
        """Offer to undo the current change, and to list its items."""
        change: Change = self.require_row().record

        def undo_it(options: ChangeOptions) -> ChangeReport:
            return undo(self.app_context.project, UndoRequest(change=change.id, **vars(options)))

        return f"Change {change.id}: {change.description}", {
            "undo it": partial(preview_change, self, undo_it),
            "list its items": partial(self.open_items, f"change:{change.id}"),
        }

    async def action_back(self) -> None:
        """Clear the search or, if there is none, return to the items."""
        if self.focused or self.state.search or self.state.selected:
            await super().action_back()
        else:
            await self.run_action("app.dashboard")


def _row(change: Change) -> Row:
    undone = f"(undone by {change.undone_by}) " if change.undone_by else ""
    cells = {
        "id": Cell(str(change.id), value=change.id),
        "when": Cell(time.strftime("%Y-%m-%d %H:%M", time.localtime(change.created_at)), "dim"),
        "who": Cell(change.person),
        "what": Cell(undone + change.description, "dim" if undone else ""),
        "changed": Cell(count_things(change), value=change.items),
    }
    return Row(change.id, cells, change)
