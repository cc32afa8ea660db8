"""An item's history, from which an earlier revision can be restored."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from rich.console import Group
from textual.binding import BindingType

from cfgtui.engine.workflow.history import Chapter
from cfgtui.tui.keys import bind
from cfgtui.tui.reports.history import chapter_text
from cfgtui.tui.screens.page import PageScreen


class HistoryScreen(PageScreen):
    """The selected revision is at the top, with the earlier ones below it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("work.next", "move(-1)", "earlier"),
        bind("work.previous", "move(1)", "later"),
        bind("history.restore", "restore", "restore ▸"),
    ]

    def __init__(
        self, chapters: Sequence[Chapter], restore: Callable[[Chapter], Awaitable[str]]
    ) -> None:
        super().__init__("History")
        self._chapters = chapters
        self._restore = restore
        self._selected = len(chapters) - 1
        self.action_move(0)

    def action_move(self, by: int) -> None:
        self._selected = at = min(max(self._selected + by, 0), len(self._chapters) - 1)
        texts = (chapter_text(self._chapters[n], selected=n == at) for n in range(at, -1, -1))
        where = f"revision {at + 1} of {len(self._chapters)}"
        self.panel.show(Group(*texts), subtitle=where, subject=at)

    async def action_restore(self) -> None:
        await self._restore(self._chapters[self._selected])
        self.dismiss()
