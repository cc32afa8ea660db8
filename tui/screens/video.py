"""The base of the screens that show a video."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

from textual.binding import BindingType
from textual.geometry import Region

from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.review.answer_context import AnswerContext
from cfgtui.engine.services.model_frames import frames_seen
from cfgtui.engine.video import positions
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.dataset.events import Span
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.results import Result
from cfgtui.tui import advice_log
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import pluralize
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.screens import external_viewers
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.viewers.position import SeekRequest
from cfgtui.tui.widgets.player import Player

_SECONDS_FOR_REPLIES = 3  # By then the terminal has said what it can draw.
_PAN_FRACTION = 0.25  # Each key press moves the zoomed view by this much of its size.
_PAN_KEY_IDS = ("video.pan_left", "video.pan_right", "video.pan_up", "video.pan_down")


class VideoScreen(BaseScreen):
    """A screen with a player and its keys. A subclass places `player` and calls `show_video`."""

    ALLOW_IN_MAXIMIZED_VIEW = "KeyLine, TitleBar, MessageLine"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("video.play", "play", "play"),
        bind("video.next", "step(1)", "frame"),
        bind("video.previous", "step(-1)"),
        bind("video.next_ten", "step(10)"),
        bind("video.previous_ten", "step(-10)"),
        bind("video.next_second", "jump(1)"),
        bind("video.previous_second", "jump(-1)"),
        bind("video.next_five_seconds", "jump(5)"),
        bind("video.previous_five_seconds", "jump(-5)"),
        bind("video.first", "first_frame"),
        bind("video.last", "last_frame"),
        bind("video.go_to", "go_to"),
        bind("video.faster", "speed(1)"),
        bind("video.slower", "speed(-1)"),
        bind("video.loop", "loop"),
        bind("video.zoom_in", "zoom(1)"),
        bind("video.zoom_out", "zoom(-1)"),
        bind("video.pan_left", "pan(-1, 0)"),
        bind("video.pan_right", "pan(1, 0)"),
        bind("video.pan_up", "pan(0, -1)"),
        bind("video.pan_down", "pan(0, 1)"),
        bind("video.view", "next_view"),
        bind("video.fill", "fill"),
        bind("video.filmstrip", "filmstrip"),
        bind("video.renderer", "renderer"),
        bind("video.mpv", "mpv"),
        bind("video.browser", "browser"),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self.player = Player(app_context.frame_cache, app_context.viewers.follow)
        self._video: Video | str | None = None
        self._prefetched_files: dict[Video, VideoFile] = {}
        """The file of the one video that is expected next."""
        self._filmstrip_answer_id: int | None = None
        self._file: VideoFile | None = None
        """The video on screen, with all its views."""
        self._clip: Span | None = None
        self._view_name = ""
        """The view to show by itself, in each video that has it."""

    def on_mount(self) -> None:
        """Take over the external viewers' requests."""
        self.listen_to_viewers()
        if not self.app.is_headless:
            self.set_timer(_SECONDS_FOR_REPLIES, self._advise_on_pictures)

    def listen_to_viewers(self) -> None:
        """Make this screen's player the one that moves when a person seeks in mpv or a browser."""
        loop = asyncio.get_running_loop()

        def forward_to_event_loop(request: SeekRequest) -> None:
            with suppress(RuntimeError):  # The app has ended.
                loop.call_soon_threadsafe(self._apply_seek_request, request)

        self.app_context.viewers.on_seek_request = forward_to_event_loop

    def picture_region(self) -> Region | None:
        """Return the cells in which the player's picture shows."""
        return self.player.picture_region()

    def answers_in_view(self) -> Sequence[Result]:
        """Return the models' answers on screen, with the selected one first, for the filmstrip."""
        return ()

    async def show_video(self, video: Video | str, clip: Span | None = None) -> None:
        """Show a video, or a message in its place. A video already showing keeps its position."""
        self._clip = clip
        if video != self._video:
            self._video = video
            try:
                file_or_message = video if isinstance(video, str) else await self._open_file(video)
            except UserError as error:
                file_or_message = str(error)
            if video == self._video:  # Another video may have been asked for in the meantime.
                self._file = None
                if isinstance(file_or_message, VideoFile):
                    self._file = file_or_message
                    file_or_message = self._chosen_view(file_or_message)
                self.player.open(file_or_message, clip)
        self.player.set_clip(clip)
        answer_ids = [answer.answer_id for answer in self.answers_in_view()]
        if self._filmstrip_answer_id is not None and self._filmstrip_answer_id not in answer_ids:
            self._close_filmstrip()

    async def show_answer_context(self, answer_context: AnswerContext) -> None:
        """Show the video, the clip and the evidence span of an answer's question."""
        self.player.set_span(answer_context.span)
        clip = answer_context.question.clip if answer_context.question else None
        await self.show_video(
            answer_context.video or "The project does not hold this question.", clip
        )

    async def prefetch_video(self, video: Video, clip: Span | None) -> None:
        """Start decoding the video that is likely to be shown next."""
        if video != self._video:
            with suppress(UserError):  # The error is shown when the person gets to that video.
                file = await self._open_file(video)
                self._prefetched_files = {video: file}
                self.player.prefetch(self._chosen_view(file), clip)

    def action_play(self) -> None:
        """Play or pause."""
        self.player.toggle_play()

    def action_step(self, frames: int) -> None:
        """Move forwards or backwards by that many frames."""
        self.player.step(frames)

    def action_jump(self, seconds: int) -> None:
        """Move forwards or backwards by that many seconds."""
        self.player.jump(seconds)

    def action_first_frame(self) -> None:
        """Go to the start of the clip."""
        self.player.seek(self.player.presenter.playback.frames[0])

    def action_last_frame(self) -> None:
        """Go to the end of the clip."""
        self.player.seek(self.player.presenter.playback.frames[-1])

    def action_speed(self, levels: int) -> None:
        """Play faster or slower."""
        self.player.change_speed(levels)

    def action_loop(self) -> None:
        """Start or stop looping the evidence span."""
        self.player.toggle_loop()

    def action_zoom(self, levels: int) -> None:
        """Zoom in or out, and while zoomed in, say how to pan."""
        self.player.zoom(levels)
        hint = ""
        if self.player.presenter.zoom.factor > 1:
            pan_keys = " ".join(key_label(key_id) for key_id in _PAN_KEY_IDS)
            hint = f"{pan_keys} or a click pans."
        self.message.show_message(hint)

    def action_pan(self, dx: int, dy: int) -> None:
        """Move the zoomed view by one step."""
        self.player.pan(dx * _PAN_FRACTION, dy * _PAN_FRACTION)

    def action_next_view(self) -> None:
        """Show each view by itself in turn, and then all side by side."""
        if self._file is None or not self._file.tiles:
            raise UserError("This video has one view.")
        names = ["", *(view.name for view in self._file.views)]
        shown = self._chosen_view(self._file).name
        self._view_name = names[(names.index(shown) + 1) % len(names)]
        self._close_filmstrip()
        self.player.switch_view(self._chosen_view(self._file), self._clip)
        self.message.show_message(
            f"The view {self._view_name}." if self._view_name else "All views."
        )

    def action_fill(self) -> None:
        """Let the player fill the screen, or return it to its place."""
        if self.maximized:
            self.minimize()
        else:
            self.maximize(self.player, container=False)

    def action_renderer(self) -> None:
        """Switch to the next way of drawing pictures."""
        self.message.show_message(self.player.canvas.cycle_renderer())

    async def action_go_to(self) -> None:
        """Ask for a frame or a time, and go there."""
        index = self.player.presenter.playback.index

        async def submit(values: Fields) -> str:
            self.player.seek(positions.parse_position(index, values["position"]))
            return ""

        field = Field("position", "A frame (131), or a time (4.5, 4s, 1:04)")
        await FormScreen(self, "Go to", [field], {}, submit).open()

    async def action_filmstrip(self) -> None:
        """Show the frames that the next run's model saw. After the last run, close the filmstrip.

        A run whose frames are not known is skipped. If that leaves nothing to open, say why.
        """
        answers = self._answers_after_filmstrip()
        was_open = self._filmstrip_answer_id is not None
        self._close_filmstrip()
        shown_view = self._chosen_view(self._file).name if self._file else ""
        errors = []
        for answer in answers:
            try:
                frames = await self.app_context.run_action(
                    frames_seen, self.app_context.project, answer, shown_view
                )
            except UserError as error:
                errors.append(error)
                continue
            self._filmstrip_answer_id = answer.answer_id
            self.player.show_filmstrip(frames)
            self.message.show_message(
                f"{answer.run} saw {pluralize(len(frames), 'frame')}. Step through them."
            )
            return
        if errors and not was_open:
            raise errors[0]
        self.message.show_message("")

    async def action_mpv(self) -> None:
        """Open the video in mpv, or close mpv's window."""
        await external_viewers.toggle_mpv(self, self.player)

    async def action_browser(self) -> None:
        """Start the browser viewer, and show how to reach it."""
        await external_viewers.open_browser_viewer(self)

    def _advise_on_pictures(self) -> None:
        """Say how to get better pictures, once for each kind of terminal that a person uses."""
        advice = self.player.canvas.advice
        if advice and self._file and self.message.is_empty and advice_log.is_first_time(advice):
            browser_key = key_label("video.browser")
            self.message.show_message(
                f"For sharp pictures, {advice}. Or {browser_key} opens a browser."
            )

    def _chosen_view(self, file: VideoFile) -> VideoFile:
        return next((view for view in file.tiles if view.name == self._view_name), file)

    async def _open_file(self, video: Video) -> VideoFile:
        if video in self._prefetched_files:
            return self._prefetched_files[video]
        return await self.app_context.run_action(open_file, self.app_context.project, video.id)

    def _answers_after_filmstrip(self) -> Sequence[Result]:
        """Return the answers that come after the filmstrip's own, or all if it is closed."""
        answers = self.answers_in_view()
        if not answers:
            raise UserError("No model's answer is in view.")
        answer_ids = [answer.answer_id for answer in answers]
        if self._filmstrip_answer_id in answer_ids:
            return answers[answer_ids.index(self._filmstrip_answer_id) + 1 :]
        return answers

    def _close_filmstrip(self) -> None:
        self._filmstrip_answer_id = None
        self.player.show_filmstrip(())

    def _apply_seek_request(self, request: SeekRequest) -> None:
        position = self.player.position
        if position and position.video is request.video:
            self.player.seek(request.frame)
            if request.playing:
                self.player.toggle_play()
