"""A table whose rows are few, and are searched and sorted in memory."""

from collections.abc import Hashable, Sequence
from typing import Any

from cfgtui.store.browsing.ordering import Sort
from cfgtui.tui.screens.workspace.table_screen import TableScreen
from cfgtui.tui.widgets.table import Row


class ShortTableScreen(TableScreen):
    """A subclass reads all its rows at once."""

    _all_rows: Sequence[Row] = ()

    async def read_rows(self) -> Sequence[Row]:
        """Return all the rows, as far as they are quick to read."""
        raise NotImplementedError

    async def start(self) -> None:
        """Show the rows."""
        self._all_rows = await self.read_rows()
        await super().start()

    async def reload_reports(self) -> None:
        """Read the rows again."""
        self._all_rows = await self.read_rows()
        await super().reload_reports()

    def list_keys(self, search: str, sort: Sort, limit: int | None) -> Sequence[Hashable]:
        """Keep the rows that have the text in a cell. Those with no figure to sort by come last."""
        rows = [
            row
            for row in self._all_rows
            if any(search.casefold() in cell.text.casefold() for cell in row.cells.values())
        ]
        if not sort.column:
            return [row.key for row in (rows[::-1] if sort.descending else rows)][:limit]
        cells = {row.key: row.cells.get(sort.column) for row in rows}
        values = {
            key: (cell.value or 0, cell.text.casefold())
            for key, cell in cells.items()
            if cell and cell.text
        }
        keys = sorted(values, key=values.__getitem__, reverse=sort.descending)
        return [*keys, *(key for key in cells if key not in values)][:limit]

    def load_rows(self, keys: Sequence[Any]) -> Sequence[Row]:
        """Return these rows."""
        return [row for row in self._all_rows if row.key in keys]
