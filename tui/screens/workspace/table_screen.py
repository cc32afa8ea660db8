"""A tab that is a table beside a preview: it searches, sorts, selects and loads rows as needed."""

import asyncio
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.widgets import Input

from cfgtui.store.browsing.ordering import Sort
from cfgtui.store.errors import UserError
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import escape_control_characters
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.screens.menu import Entries, open_menu
from cfgtui.tui.screens.workspace.tab import TabScreen
from cfgtui.tui.widgets.panel import Panel
from cfgtui.tui.widgets.table import Column, Row, Table, Window

_FIRST_ROWS = 60
_PREVIEW_DELAY_SECONDS = 0.06  # A key that is held down passes over rows without previewing them.


class TableScreen(TabScreen):
    """A subclass lists its rows' keys, loads rows by key, and previews the current one.

    The first keys of a search or a sort are listed at once, and the rest in the background.
    """

    COLUMNS: ClassVar[Sequence[Column]]
    TABLE_TITLE: ClassVar[str]
    SEARCH_HINT: ClassVar[str] = "search"
    EMPTY_TEXT: ClassVar[str] = "There are none yet."
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("table.open", "open", "open"),
        bind("table.select", "select", "select"),
        bind("table.act", "act", "act on them"),
        bind("table.sort", "sort", "sort"),
        bind("table.search", "search", "search"),
        bind("table.reverse", "reverse"),
        bind("table.select_all", "select_all"),
        bind("table.page_down", "page(1)"),
        bind("table.page_up", "page(-1)"),
        bind("table.first", "go_to(0)"),
        bind("table.last", "go_to(-1)"),
        bind("table.preview_down", "scroll_preview(1)"),
        bind("table.preview_up", "scroll_preview(-1)"),
        bind("app.down", "move(1)"),
        bind("app.up", "move(-1)"),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self.state = app_context.table_states[self.TABLE_TITLE]
        self.table = Table(self.COLUMNS)
        self.preview = Panel("preview")
        hint = f"{key_label('table.search')} {self.SEARCH_HINT}"
        self._search_line = Input(self.state.search, hint, compact=True, select_on_focus=False)
        self._search_line.can_focus = self._search_line.cursor_blink = False
        self._keys: Sequence[Hashable] = ()
        self._has_all_keys = asyncio.Event()
        self._listed: tuple[str, Sort] | None = None
        """The search and the sort that `_keys` are of."""
        self._rows: dict[Hashable, Row] = {}
        self._lock = asyncio.Lock()
        self._needs_preview = asyncio.Event()

    def list_keys(self, search: str, sort: Sort, limit: int | None) -> Sequence[Hashable]:
        """Return the keys of the first matching rows, or of all. It runs off the event loop."""
        raise NotImplementedError

    def load_rows(self, keys: Sequence[Any]) -> Sequence[Row]:
        """Return these rows. It runs off the event loop."""
        raise NotImplementedError

    async def show_preview(self, row: Row | None) -> None:
        """Fill the preview."""
        raise NotImplementedError

    async def open_row(self, row: Row) -> None:
        """Open a row. By default, that offers what can be done to it."""
        await self.action_act()

    async def actions(self) -> tuple[str, Entries]:
        """Return the title and the entries of the menu for the selected rows."""
        raise NotImplementedError

    def compose_preview(self) -> ComposeResult:
        """Yield the preview's widgets."""
        yield self.preview

    def compose_body(self) -> ComposeResult:
        """Put the search line above the table, and the preview beside or below it."""
        yield self._search_line
        with Container(id="split"):
            yield self.table
            yield Vertical(*self.compose_preview(), id="side")

    async def start(self) -> None:
        """Show the first rows."""
        await self._apply_query()
        self.run_worker(self.poll_forever(self._preview_when_needed, 0))

    async def reload_reports(self) -> None:
        """List and read the rows again, and keep the cursor on its row."""
        await self._list_all_keys(reread=True)

    @property
    def current_row(self) -> Row | None:
        """The row under the cursor."""
        cursor = self.state.cursor
        return self._rows.get(self._keys[cursor]) if cursor < len(self._keys) else None

    async def chosen_rows(self) -> Sequence[Row]:
        """Return the selected rows, in the order of their selection, or else the current one."""
        keys = list(self.state.selected)
        if not keys:
            return [self.require_row()]
        rows = {row.key: row for row in await self.app_context.run_listing(self.load_rows, keys)}
        return [rows[key] for key in keys if key in rows]

    def require_row(self) -> Row:
        """Return the current row, or raise a `UserError` in an empty table."""
        if self.current_row is None:
            raise UserError("The table is empty.")
        return self.current_row

    async def search_for(self, search: str) -> None:
        """Put a search in the search line, and show its rows."""
        self._search_line.value = escape_control_characters(search)
        await self._apply_query()

    async def action_move(self, rows: int) -> None:
        """Move the cursor down, or for a negative number, up."""
        if self.state.cursor + rows >= len(self._keys):
            await self._has_all_keys.wait()
        self.state.cursor += rows
        await self._show_window()

    async def action_page(self, pages: int) -> None:
        """Move the cursor by a page."""
        await self.action_move(pages * self.table.rows_in_view)

    async def action_go_to(self, position: int) -> None:
        """Put the cursor on a position, where -1 is the last."""
        if position < 0:
            await self._has_all_keys.wait()
            position = len(self._keys)
        await self.action_move(position - self.state.cursor)

    def action_scroll_preview(self, step: int) -> None:
        """Scroll the preview's text."""
        self.preview.scroll_lines(3 * step)

    async def action_open(self) -> None:
        """Open the current row."""
        await self.open_row(self.require_row())

    async def action_act(self) -> None:
        """Offer what can be done to the selected rows."""
        await open_menu(self, *await self.actions())

    async def action_select(self, rows_down: int = 1) -> None:
        """Select the current row or let it go, and move on."""
        key = self.require_row().key
        if self.state.selected.pop(key, False) is False:
            self.state.selected[key] = None
        await self.action_move(rows_down)

    async def action_select_all(self) -> None:
        """Select every row that matches the search, or none if all are selected."""
        await self._has_all_keys.wait()
        is_all = len(self.state.selected) == len(self._keys)
        self.state.selected = {} if is_all else dict.fromkeys(self._keys)
        await self._show_window()

    async def action_sort(self) -> None:
        """Ask for the column to sort by."""
        columns = {column.heading: column.name for column in self.COLUMNS} | {"unsorted": ""}
        entries = {label: partial(self.action_sort_by, name) for label, name in columns.items()}
        await open_menu(self, "Sort by", entries)

    async def action_sort_by(self, column: str) -> None:
        """Sort by a column, or the other way if the table is sorted by it already."""
        sort = self.state.sort
        self.state.sort = Sort(column, column == sort.column != "" and not sort.descending)
        await self._apply_query()

    async def action_reverse(self) -> None:
        """Reverse the order."""
        self.state.sort = Sort(self.state.sort.column, not self.state.sort.descending)
        await self._apply_query()

    def action_search(self) -> None:
        """Start typing in the search line."""
        self._search_line.can_focus = True
        self._search_line.cursor_position = len(self._search_line.value)
        self.set_focus(self._search_line)

    async def action_finish_search(self) -> None:
        """Leave the search line, unless it holds a mistake."""
        await self._apply_query()
        self._leave_search_line()

    async def action_back(self) -> None:
        """Let the selection go or, if there is none, clear the search."""
        if self.state.selected and not self.focused:
            self.state.selected = {}
            await self._show_window()
        else:
            self._leave_search_line()
            await self.search_for("")

    async def on_input_submitted(self) -> None:
        """Keep the search."""
        await self.run_action("finish_search")

    def on_input_changed(self) -> None:
        """Search while the person types."""
        self.run_worker(self._search_while_typing())

    def on_mouse_down(self) -> None:
        """Let a click on the search line start a search."""
        if self._search_line.is_mouse_over:
            self.action_search()

    def on_table_row_clicked(self, event: Table.RowClicked) -> None:
        """Move to a row. A click on its marker selects it, and a double click opens it."""
        self._leave_search_line()
        actions = [f"go_to({event.position})"]
        if event.on_marker or event.twice:
            actions.append("select(0)" if event.on_marker else "open")
        for action in actions:
            self.app.call_later(self.app.run_action, action, self)

    async def on_table_heading_clicked(self, event: Table.HeadingClicked) -> None:
        """Sort by the column."""
        await self.run_action(f"sort_by({event.column!r})")

    def on_table_scrolled(self, event: Table.Scrolled) -> None:
        """Follow the mouse wheel."""
        if self._listed:
            self.run_worker(self.action_move(event.rows))

    def _leave_search_line(self) -> None:
        self.set_focus(None)
        self._search_line.can_focus = False

    async def _search_while_typing(self) -> None:
        try:
            await self._apply_query()
        except UserError as error:
            self.message.show_message(str(error))  # The word may be unfinished.

    async def _apply_query(self) -> None:
        """Show the first rows of the search and the sort, if these have changed."""
        state = self.state
        async with self._lock:
            query = (self._search_line.value, state.sort)
            if query == self._listed:
                return
            is_first = self._listed is None
            is_same = query[0] == state.search
            cursor = state.cursor if is_first else 0
            limit = cursor + max(_FIRST_ROWS, self.table.rows_in_view)
            self._keys = await self.app_context.run_listing(self.list_keys, *query, limit)
            self._listed, state.search, state.cursor = query, query[0], cursor
            if not is_same:
                state.selected = {}  # A change must never reach a row that cannot be seen.
            if len(self._keys) < limit:
                self._has_all_keys.set()
            else:
                self._has_all_keys.clear()
            self.message.show_message("")
        await self._show_window()
        if not (is_first or self._has_all_keys.is_set()):  # At first, `reload_reports` does it.
            self.run_worker(self._list_all_keys(reread=False), group="keys", exclusive=True)

    async def _list_all_keys(self, *, reread: bool) -> None:
        query = self._listed
        assert query
        # That thread is idle on a table's tab, so this waits for no report and holds up no key.
        keys = await self.app_context.run_comparison(self.list_keys, *query, None)
        async with self._lock:
            if query == self._listed:
                current = self.current_row
                self._keys = keys
                self._has_all_keys.set()
                if current and current.key in keys:
                    self.state.cursor = keys.index(current.key)
                if self.state.selected:
                    listed = set(keys)
                    self.state.selected = {
                        key: None for key in self.state.selected if key in listed
                    }
        await self._show_window(reread=reread)

    async def _show_window(self, *, reread: bool = False) -> None:
        state, height = self.state, self.table.rows_in_view
        async with self._lock:
            total = len(self._keys)
            state.cursor = max(0, min(state.cursor, total - 1))
            state.top = max(
                0, min(state.top, state.cursor, total - height), state.cursor - height + 1
            )
            top = state.top
            in_view = self._keys[top : top + height]
            if reread or any(key not in self._rows for key in in_view):
                wanted = self._keys[max(0, top - height) : top + max(2 * height, _FIRST_ROWS)]
                rows = await self.app_context.run_listing(self.load_rows, wanted)
                self._rows = {row.key: row for row in rows}
            counts = f"{total:,}" if self._has_all_keys.is_set() else "counting…"
            if state.selected:
                counts += f" · {len(state.selected):,} selected"
            empty_text = "Nothing matches this search." if state.search else self.EMPTY_TEXT
            window = Window(
                rows=[self._rows[key] for key in in_view if key in self._rows],
                top=top,
                total=total,
                cursor=state.cursor,
                selected={key for key in in_view if key in state.selected},
                sort=state.sort,
                title=f"{self.TABLE_TITLE} · {counts}",
                empty_text="" if total else empty_text,
            )
            self.table.show_window(window)
        self._needs_preview.set()

    async def _preview_when_needed(self) -> None:
        await self._needs_preview.wait()
        while self._needs_preview.is_set():
            self._needs_preview.clear()
            await asyncio.sleep(_PREVIEW_DELAY_SECONDS)
        await self.show_preview(self.current_row)
