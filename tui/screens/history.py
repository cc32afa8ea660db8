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
    """Shows the selected revision at the top, with the earlier ones below it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("work.next", "move(-1)", "earlier"),
        bind("work.previous", "move(1)", "later"),
        bind("history.restore", "restore", "restore ▸"),
    ]

    def __init__(
        self,
        revisions: Sequence[RevisionHistory],
        restore: Callable[[RevisionHistory], Awaitable[str]],
    ) -> None:
        super().__init__("History")
        self._revisions = revisions
        self._restore = restore
        self._select_revision(len(revisions) - 1)

    def action_move(self, step: int) -> None:
        """Select the next later (1) or earlier (-1) revision, if there is one."""
        index = self._selected_index + step
        if 0 <= index < len(self._revisions):
            self._select_revision(index)

    async def action_restore(self) -> None:
        """Restore the selected revision, and close the history."""
        await self._restore(self._revisions[self._selected_index])
        self.dismiss()

    def _select_revision(self, index: int) -> None:
        self._selected_index = index
        selected = revision_text(self._revisions[index], selected=True)
        earlier = [revision_text(revision) for revision in reversed(self._revisions[:index])]
        subtitle = f"revision {index + 1} of {len(self._revisions)}"
        self.panel.show(Group(selected, *earlier), subtitle=subtitle, subject=index)
