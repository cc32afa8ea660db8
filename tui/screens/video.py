"""A screen with the player on it, and the player's keys."""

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
from cfgtui.engine.video.library import open_file
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.dataset.events import Span
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.results import Result
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import pluralize
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.screens import external_viewers
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.viewers.position import SeekRequest
from cfgtui.tui.widgets.player import Player

_PAN = 0.25  # of what shows


class VideoScreen(BaseScreen):
    ALLOW_IN_MAXIMIZED_VIEW = "KeyLine, TitleBar, MessageLine"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("video.play", "play", "play"),
        bind("video.next", "step(1)", "frame"),
        bind("video.previous", "step(-1)"),
        bind("video.next_ten", "step(10)"),
        bind("video.previous_ten", "step(-10)"),
        bind("video.first", "end(0)"),
        bind("video.last", "end(-1)"),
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
        bind("video.fill", "fill"),
        bind("video.filmstrip", "filmstrip"),
        bind("video.renderer", "renderer"),
        bind("video.mpv", "mpv"),
        bind("video.browser", "browser"),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self.player = Player(app_context.frames, app_context.viewers.follow)
        self._video: Video | str | None = None
        self._expected: tuple[Video, VideoFile] | None = None
        self._filmstrip_of: int | None = None

    def on_mount(self) -> None:
        self.listen_to_viewers()

    def listen_to_viewers(self) -> None:
        loop = asyncio.get_running_loop()

        def from_any_thread(request: SeekRequest) -> None:
            with suppress(RuntimeError):  # the app has ended
                loop.call_soon_threadsafe(self._obey, request)

        self.app_context.viewers.on_request = from_any_thread

    def picture_region(self) -> Region | None:
        return self.player.picture_region()

    def answers_in_view(self) -> Sequence[Result]:
        """The selected one first."""
        return ()

    async def show_video(self, video: Video | str, clip: Span | None = None) -> None:
        """Show a video, or say why there is none. The same one keeps its position."""
        if video != self._video:
            self._video = video
            try:
                file = video if isinstance(video, str) else await self._file_of(video)
            except UserError as error:
                file = str(error)
            if video == self._video:
                self.player.open(file, clip)
        self.player.bound(clip)
        if self._filmstrip_of not in (None, *(each.answer_id for each in self.answers_in_view())):
            self._close_filmstrip()

    async def show_answer_context(self, answer_context: AnswerContext) -> None:
        self.player.mark(answer_context.span)
        clip = answer_context.question.clip if answer_context.question else None
        await self.show_video(
            answer_context.video or "The project does not hold this question.", clip
        )

    async def expect_video(self, video: Video, clip: Span | None) -> None:
        if video != self._video:
            with suppress(UserError):  # it is told when the person gets there
                self._expected = (video, await self._file_of(video))
                self.player.expect(self._expected[1], clip)

    def action_play(self) -> None:
        self.player.toggle()

    def action_step(self, frames: int) -> None:
        self.player.step(frames)

    def action_end(self, which: int) -> None:
        self.player.seek(self.player.presenter.playback.frames[which])

    def action_speed(self, by: int) -> None:
        self.player.change_speed(by)

    def action_loop(self) -> None:
        self.player.toggle_loop()

    def action_zoom(self, by: int) -> None:
        self.player.zoom(by)
        pan = " ".join(key_label(f"video.pan_{way}") for way in ("left", "right", "up", "down"))
        self.message.say(f"{pan} or a click pans." * (self.player.presenter.zoom.factor > 1))

    def action_pan(self, across: int, down: int) -> None:
        self.player.pan(across * _PAN, down * _PAN)

    def action_fill(self) -> None:
        if self.maximized:
            self.minimize()
        else:
            self.maximize(self.player, container=False)

    def action_renderer(self) -> None:
        self.message.say(self.player.canvas.next_renderer())

    async def action_go_to(self) -> None:
        index = self.player.presenter.playback.index

        async def submit(values: Fields) -> str:
            self.player.seek(positions.parse_position(index, values["place"]))
            return ""

        field = Field("place", "A frame (131), or a time (4.5, 4s, 1:04)")
        await FormScreen(self, "Go to", [field], {}, submit).open()

    async def action_filmstrip(self) -> None:
        """Turn to the next run's frames, and after the last, back to the whole video."""
        answers = list(self.answers_in_view())
        if not answers:
            raise UserError("No model's answer is in view.")
        ids = [each.answer_id for each in answers]
        later = (
            answers[ids.index(self._filmstrip_of) + 1 :] if self._filmstrip_of in ids else answers
        )
        was_open, problem = self._filmstrip_of is not None, None
        self._close_filmstrip()
        for answer in later:
            try:
                frames = await self.app_context.run_action(
                    frames_seen, self.app_context.project.db, answer
                )
            except UserError as error:
                problem = problem or error
                continue
            self._filmstrip_of = answer.answer_id
            self.player.show_filmstrip(frames)
            self.message.say(
                f"{answer.run} saw {pluralize(len(frames), 'frame')}. Step through them."
            )
            return
        if problem and not was_open:
            raise problem
        self.message.say("")

    async def action_mpv(self) -> None:
        await external_viewers.toggle_mpv(self, self.player)

    async def action_browser(self) -> None:
        await external_viewers.offer_browser(self)

    async def _file_of(self, video: Video) -> VideoFile:
        if self._expected and self._expected[0] == video:
            return self._expected[1]
        return await self.app_context.run_action(open_file, self.app_context.project, video.id)

    def _close_filmstrip(self) -> None:
        self._filmstrip_of = None
        self.player.show_filmstrip(())

    def _obey(self, request: SeekRequest) -> None:
        if (position := self.player.position) and position.video is request.video:
            self.player.seek(request.frame)
            if request.playing:
                self.player.toggle()
