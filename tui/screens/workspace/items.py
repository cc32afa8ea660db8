"""The Items tab: every question and caption, beside a preview."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.console import Group
from textual.binding import BindingType

from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.queues import QueuePosition
from cfgtui.engine.services import browsing
from cfgtui.store.browsing.item_rows import ItemRow
from cfgtui.store.browsing.ordering import Sort
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.errors import UserError
from cfgtui.tui.app_context import Tab
from cfgtui.tui.formatting import pluralize
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.reports import answers, items
from cfgtui.tui.screens import bulk_forms, request_forms
from cfgtui.tui.screens.annotate import AnnotateScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.menu import Entries, open_menu
from cfgtui.tui.screens.workspace.video_preview import VideoTableScreen
from cfgtui.tui.widgets.table import Cell, Column, Row


class ItemsScreen(VideoTableScreen):
    """A change or an export applies to the selected items, or else to all that the search finds."""

    TAB = Tab.ITEMS
    TABLE_TITLE = "Items"
    DESCRIPTION = (
        "Every question and caption, with how many runs got it right. A search takes words, and "
        "task:, state:, tag:, person:, video: and change:. "
        "A bulk change or an export applies to the selected items, or else to "
        "all that the search finds. The preview shows the right answer, so your later verdicts on "
        f"that video do not count as blind.\n{items.LEGEND}"
    )
    SEARCH_HINT = 'search, as in: task:CIA state:draft "left hand"'
    NEW_COMMANDS = ("import qa", "import captions", "draft captions", "draft qa", "filter")
    COLUMNS = (
        Column("key", "key", 12, stretch=1, optional=1, is_name=True),
        Column("video", "video", 14, stretch=1, optional=3, is_name=True),
        Column("task", "task", 7),
        Column("state", "state", 10),
        Column("right", "right", 5, is_number=True, optional=2),
        Column("text", "text", 28, stretch=8),
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("table.act", "act", "bulk change"),
        bind("table.views", "views", "views"),
        bind("dashboard.export", "export", "export"),
        bind("dashboard.changes", "changes", "undo"),
    ]

    def list_keys(self, search: str, sort: Sort, limit: int | None) -> Sequence[Hashable]:
        """Return the items' ids."""
        return browsing.item_ids(self.app_context.project, search, sort, limit)

    def load_rows(self, keys: Sequence[Any]) -> Sequence[Row]:
        """Read these items."""
        return [_row(item) for item in browsing.read_items(self.app_context.project, keys)]

    async def show_preview(self, row: Row | None) -> None:
        """Show the item in full, with each run's answer."""
        if row is None:
            self.preview.show("", "")
            await self.show_video(None)
            return
        context = self.app_context
        item: ItemRow = row.record
        view = await context.run_action(
            browsing.preview_item, context.project, context.person, item.id
        )
        body = Group(items.item_body(view, {}), "", answers.answer_list(view.answers, None))
        title = item.key if item.task else "Caption"
        self.preview.show(
            body, f"{title} · {item.video}", items.origin_label(view), subject=item.id
        )
        await self.show_video(item.video_id)

    async def open_row(self, row: Row) -> None:
        """Open the item on the annotate screen, among those that the search finds."""
        item: ItemRow = row.record
        if item.state is ItemState.ARCHIVED:
            raise UserError(f"It is archived. {key_label('table.act')} can restore it.")
        position = QueuePosition(item.video_id, item.id if item.task else None)
        await AnnotateScreen(self.app_context, await self._search_filter(), position).replace(self)

    async def actions(self) -> tuple[str, Entries]:
        """Offer the bulk changes."""
        self.require_row()
        selected = len(self.state.selected)
        subject = pluralize(selected, "selected item") if selected else "all the items listed"
        return f"Change {subject}", bulk_forms.bulk_entries(self, await self._chosen_filter())

    async def action_export(self) -> None:
        """Export the selected items, or those that the search finds."""
        await request_forms.open_export_form(self, await self._chosen_filter())

    async def action_views(self) -> None:
        """Offer the saved searches, and to save this one."""
        views = await self.app_context.run_action(browsing.list_views, self.app_context.project)
        entries = {
            f"{name:30}{search}": partial(self.search_for, search) for name, search in views.items()
        }
        await open_menu(self, "Views", {**entries, "save this search…": self._ask_for_view_name})

    async def _ask_for_view_name(self) -> None:
        context = self.app_context

        async def submit(values: Fields) -> str:
            name = values["name"].strip()
            return await context.run_action(
                browsing.save_view, context.project, name, self.state.search
            )

        field = Field("name", "Its name. Saving an empty search forgets the view of that name")
        await FormScreen(self, "Save the view", [field], {}, submit).open()

    async def _search_filter(self) -> ItemFilter:
        context = self.app_context
        return await context.run_action(browsing.filter_of, context.project, self.state.search)

    async def _chosen_filter(self) -> ItemFilter:
        item_filter = await self._search_filter()
        selected = tuple(key for key in self.state.selected if isinstance(key, int))
        return replace(item_filter, ids=selected) if selected else item_filter


def _row(item: ItemRow) -> Row:
    symbol, style = items.STATE_SYMBOLS[item.state]
    is_flagged = item.flagged and item.state.live
    cells = {
        "key": Cell(item.key if item.task else "", "dim"),
        "video": Cell(item.video),
        "task": Cell(item.task or "caption", "cyan"),
        "state": Cell("⚑ flagged", "yellow")
        if is_flagged
        else Cell(f"{symbol} {item.state}", style),
        "right": Cell(f"{item.runs_right}/{item.runs_scored}" if item.runs_scored else ""),
        "text": Cell(item.text),
    }
    return Row(item.id, cells, item)
