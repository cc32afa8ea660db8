"""An item's history, from which an earlier revision can be restored."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from rich.console import Group
from textual.binding import BindingType

from cfgtui.engine.annotation.history import RevisionHistory
from cfgtui.tui.keys import bind
from cfgtui.tui.reports.history import revision_text
from cfgtui.tui.screens.page import PageScreen


class HistoryScreen(PageScreen):
    """The selected revision is at the top, with the earlier ones below it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("work.next", "move(-1)", "earlier"),
        bind("work.previous", "move(1)", "later"),
        bind("history.restore", "restore", "restore ▸"),
    ]

    def __init__(
        self,
        revision_histories: Sequence[RevisionHistory],
        restore: Callable[[RevisionHistory], Awaitable[str]],
    ) -> None:
        super().__init__("History")
        self._revision_histories = revision_histories
        self._restore = restore
        self._selected = len(revision_histories) - 1
        self.action_move(0)

    def action_move(self, by: int) -> None:
        self._selected = at = min(max(self._selected + by, 0), len(self._revision_histories) - 1)
        texts = (
            revision_text(self._revision_histories[n], selected=n == at) for n in range(at, -1, -1)
        )
        where = f"revision {at + 1} of {len(self._revision_histories)}"
        self.panel.show(Group(*texts), subtitle=where, subject=at)

    async def action_restore(self) -> None:
        await self._restore(self._revision_histories[self._selected])
        self.dismiss()
