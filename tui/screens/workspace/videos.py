"""The Videos tab: each video's length, views, states and holder."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from rich.console import Group

from cfgtui.engine.annotation.queues import QueuePosition
from cfgtui.engine.annotation.search_syntax import search_term
from cfgtui.engine.services import browsing
from cfgtui.store.browsing.ordering import Sort
from cfgtui.store.browsing.video_rows import VideoRow
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.errors import UserError
from cfgtui.tui.app_context import Tab
from cfgtui.tui.formatting import plain_text, pluralize
from cfgtui.tui.keys import key_label
from cfgtui.tui.reports.items import STATE_SYMBOLS
from cfgtui.tui.reports.tables import labelled_rows
from cfgtui.tui.screens.annotate import AnnotateScreen
from cfgtui.tui.screens.commands import open_command
from cfgtui.tui.screens.menu import Entries
from cfgtui.tui.screens.workspace.video_preview import VideoTableScreen
from cfgtui.tui.widgets.table import Cell, Column, Row

_STATES = (ItemState.DRAFT, ItemState.AWAITING, ItemState.VERIFIED, ItemState.DISPUTED)


class VideosScreen(VideoTableScreen):
    """The counts are of questions."""

    TAB = Tab.VIDEOS
    TABLE_TITLE = "Videos"
    DESCRIPTION = (
        "Every video, with the state of its caption and the number of its questions in each state. "
        "The holder is whoever works on it now. Search by name, tag or person; "
        f"{browsing.ARCHIVED_TERM} lists the archived ones."
    )
    SEARCH_HINT = f"search by name, tag or person, or for {browsing.ARCHIVED_TERM}"
    NEW_COMMANDS = ("import videos", "import lerobot", "import clips", "clips add")
    COLUMNS = (
        Column("name", "video", 16, stretch=6, is_name=True),
        Column("seconds", "length", 7, is_number=True),
        Column("views", "views", 5, is_number=True, optional=4),
        Column("caption", "caption", 8, optional=2),
        Column("draft", "draft", 5, is_number=True),
        Column("awaiting", "awaiting", 8, is_number=True, optional=3),
        Column("verified", "verified", 8, is_number=True),
        Column("disputed", "disputed", 8, is_number=True, optional=5),
        Column("holder", "holder", 7, stretch=1),
        Column("assigned", "assigned", 8, stretch=1, optional=1),
    )

    def list_keys(self, search: str, sort: Sort, limit: int | None) -> Sequence[Hashable]:
        """Return the videos' ids."""
        return browsing.video_ids(self.app_context.project, search, sort, limit)

    def load_rows(self, keys: Sequence[Any]) -> Sequence[Row]:
        """Read these videos."""
        return [_row(video) for video in browsing.read_videos(self.app_context.project, keys)]

    async def reload(self) -> None:
        """Follow the claims, which change no result."""
        await self.reload_reports()

    async def show_preview(self, row: Row | None) -> None:
        """Show the video, its counts and its tags."""
        if row is None:
            self.preview.show("", "")
            await self.show_video(None)
            return
        video: VideoRow = row.record
        facts = [(column.heading, row.cells[column.name].text) for column in self.COLUMNS[1:]]
        facts += [(name, str(value)) for name, value in video.tags.items()]
        lines = labelled_rows(
            [(name, plain_text(text)) for name, text in facts if text != "·" and text]
        )
        self.preview.show(Group(lines), video.name, subject=video.id)
        await self.show_video(video.id)

    async def open_row(self, row: Row) -> None:
        """Open the video on the annotate screen."""
        if browsing.ARCHIVED_TERM in self.state.search:
            raise UserError(f"It is archived. {key_label('table.act')} can restore it.")
        await AnnotateScreen(self.app_context, start=QueuePosition(row.record.id)).replace(self)

    async def action_clips(self, video_name: str | None = None) -> None:
        """Cut clips from the current video."""
        await super().action_clips(self.require_row().record.name)

    async def actions(self) -> tuple[str, Entries]:
        """Offer the commands that take videos."""
        names = [row.record.name for row in await self.chosen_rows()]
        title = names[0] if len(names) == 1 else pluralize(len(names), "video")
        command = partial(partial, open_command, self)
        if browsing.ARCHIVED_TERM in self.state.search:
            return title, {"restore": command("videos restore", names=names)}
        return title, {
            "assign to a person": command("assign", videos=names, count=[]),
            "free the claims and assignments": command(
                "unclaim", videos=names, person=[], everyone=[]
            ),
            "cut clips": partial(self.run_action, "clips"),
            "draft captions": command("draft captions", videos=names),
            "draft questions": command("draft qa", videos=names),
            "filter the easy questions": command("filter", videos=names),
            "list the items": partial(self.open_items, search_term("video", names[0])),
            "archive": command("videos archive", names=names),
        }


def _row(video: VideoRow) -> Row:
    minutes, seconds = divmod(video.seconds or 0, 60)
    length = (
        Cell("no file", "red") if video.seconds is None else Cell(f"{minutes:.0f}:{seconds:04.1f}")
    )
    cells = {
        "name": Cell(video.name),
        "seconds": length,
        "views": Cell(str(video.views)),
        "caption": Cell(video.caption or "none", "green" if video.caption == "verified" else "dim"),
        "holder": Cell(video.holder, "yellow"),
        "assigned": Cell(video.assigned),
    }
    for state in _STATES:
        count = getattr(video, state)
        cells[state] = Cell(f"{count:,}", STATE_SYMBOLS[state][1]) if count else Cell("·", "dim")
    return Row(video.id, cells, video)
