"""A table whose preview shows a video above its text."""

from contextlib import suppress
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.geometry import Region

from cfgtui.engine.video.locating import open_file
from cfgtui.store.errors import UserError
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.keys import bind
from cfgtui.tui.screens.workspace.table_screen import TableScreen
from cfgtui.tui.widgets.player import Player


class VideoTableScreen(TableScreen):
    """The picture is left out where the screen is too narrow for it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("table.later", "jump(1)"),
        bind("table.earlier", "jump(-1)"),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self.player = Player(app_context.frame_cache, lambda _: None)
        self._video_id: int | None = None

    def compose_preview(self) -> ComposeResult:
        """Put the video above the text."""
        yield self.player
        yield self.preview

    def picture_region(self) -> Region | None:
        """Return the cells in which the picture shows."""
        return self.player.picture_region() if self.player.display else None

    def action_jump(self, seconds: int) -> None:
        """Move the preview's video by a second."""
        with suppress(UserError):  # No video is showing.
            self.player.jump(seconds)

    async def show_video(self, video_id: int | None) -> None:
        """Show a video's first frame, or why there is none."""
        if video_id == self._video_id or not self.player.display:
            return
        self._video_id = video_id
        context = self.app_context
        try:
            self.player.open(
                await context.run_action(open_file, context.project, video_id) if video_id else ""
            )
        except UserError as error:
            self.player.open(str(error))
