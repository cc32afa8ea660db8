"""The inline video player: room for the canvas, above a timeline."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from textwrap import wrap
from typing import cast

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from cfgtui.engine.video.cache import FrameCache
from cfgtui.engine.video.preview import Focus, Preview
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.dataset.events import Span
from cfgtui.store.errors import UserError
from cfgtui.tui.formatting import escape_control_characters
from cfgtui.tui.terminal.canvas import Canvas
from cfgtui.tui.terminal.canvas_app import CanvasApp
from cfgtui.tui.viewers.position import Position
from cfgtui.tui.widgets.frame_presenter import FramePresenter
from cfgtui.tui.widgets.playback import Playback
from cfgtui.tui.widgets.timeline import Timeline


class Player(Widget):
    ALLOW_MAXIMIZE = True
    ALLOW_SELECT = False

    def __init__(self, cache: FrameCache, tell: Callable[[Position | None], None]) -> None:
        """`tell` hears of each change of position."""
        super().__init__()
        self._cache = cache
        self._tell = tell
        self._presenter: FramePresenter | None = None
        self._expected: Preview | None = None
        self._retired: list[Preview] = []
        self._problem = ""
        self._span: Span | None = None
        self._due = asyncio.Event()
        self._line = ""

    @property
    def canvas(self) -> Canvas:
        return cast(CanvasApp, self.app).canvas

    @property
    def presenter(self) -> FramePresenter:
        if self._presenter is None:
            raise UserError("There is no video here.")
        return self._presenter

    @property
    def position(self) -> Position | None:
        if self._presenter is None:
            return None
        video, playback = self._presenter.preview.video, self._presenter.playback
        return Position(video, playback.playhead, playback.playing, playback.speed, playback.frames)

    def picture_region(self) -> Region | None:
        if self._presenter is None or self._problem:
            return None
        region = self.content_region.shrink((0, 0, 1, 0))
        return region if region.area else None

    def on_mount(self) -> None:
        self.canvas.on_change = self._due.set
        self.run_worker(self._keep_up())

    def on_unmount(self) -> None:
        shown = self._presenter.preview if self._presenter else None
        for preview in filter(None, [shown, self._expected, *self._retired]):
            preview.close(wait=True)  # a decoder that outlives Python can crash its exit
        self._tell(None)

    def open(self, video: VideoFile | str, clip: Span | None = None) -> None:
        """Show a video, or the reason why there is none."""
        before, self._presenter = self._presenter, None
        self._retire(before.preview if before else None)
        if before is None or self._problem or isinstance(video, str):
            self.refresh()
        self._problem = video if isinstance(video, str) else ""
        if isinstance(video, VideoFile):
            playback = Playback(video.index, clip, before.playback.speed if before else 1)
            preview, self._expected = self._preview_of(video, playback.playhead), None
            loop = asyncio.get_running_loop()
            preview.on_ready = lambda: loop.call_soon_threadsafe(self._due.set)
            self._presenter = FramePresenter(preview, playback, self.canvas)
            if not preview.has(playback.playhead):
                self.canvas.wipe()  # or the last video would stand beside this one's question
        self.call_after_refresh(self._due.set)

    def expect(self, video: VideoFile, clip: Span | None) -> None:
        """Decode the first frames of the video that is likely to be opened next."""
        self._expected = self._preview_of(video, video.index.frames_in(clip).start)

    def bound(self, clip: Span | None) -> None:
        """Keep to a question's clip range."""
        if self._presenter and (old := self._presenter.playback).frames != old.index.frames_in(
            clip
        ):
            self._presenter.playback = Playback(old.index, clip, old.speed)
            self._due.set()

    def mark(self, span: Span | None) -> None:
        """Show an evidence span on the timeline. A loop follows it."""
        if span != self._span:
            self._span = span
            if self._presenter and self._presenter.playback.loop:
                self._presenter.playback.loop = self._loop()
            self._due.set()

    def span_with(self, *, start: bool) -> Span:
        """The marked span, with its start or its end moved to the playhead."""
        self.pause()
        playback = self.presenter.playback
        frames = (playback.frames[0], playback.playhead, playback.frames[-1])
        first, here, last = map(playback.index.time_of, frames)
        begins, ends = self._span or (first, last)
        if start:
            return here, ends if ends >= here else last
        return begins if begins <= here else first, here

    def pause(self) -> None:
        """On the frame that the person sees."""
        presenter = self.presenter
        if presenter.playback.playing:
            shown = presenter.shown
            presenter.playback.seek(presenter.playback.playhead if shown is None else shown)
        self._due.set()

    def seek(self, frame: int) -> None:
        self.presenter.playback.seek(frame)
        self._due.set()

    def step(self, frames: int) -> None:
        self.pause()
        self.presenter.playback.step(frames)

    def toggle(self) -> None:
        playback = self.presenter.playback
        if playback.playing:
            self.pause()
        else:
            playback.play()
        self._due.set()

    def toggle_loop(self) -> None:
        playback = self.presenter.playback
        playback.loop = None if playback.loop else self._loop()
        if playback.loop or playback.playing:
            playback.play()
        self._due.set()

    def change_speed(self, by: int) -> None:
        self.presenter.playback.change_speed(by)
        self._due.set()

    def zoom(self, by: int) -> None:
        self.presenter.zoom = self.presenter.zoom.stepped(by)
        self._due.set()

    def pan(self, across: float, down: float) -> None:
        self.presenter.zoom = self.presenter.zoom.panned(across, down)
        self._due.set()

    def show_filmstrip(self, frames: Sequence[int]) -> None:
        if self._presenter and frames != self._presenter.playback.stops:
            self._presenter.playback.stops = frames
            if frames:
                self.seek(frames[0])
            self._due.set()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """On the timeline it seeks, and on the picture it zooms to that place."""
        at, timeline = event.get_content_offset(self), self._timeline()
        if at and timeline and at.y == self.size.height - 1:
            if (frame := timeline.frame_at(at.x)) is not None:
                self.seek(frame)
        elif self._presenter and (share := self.canvas.share_at(*event.screen_offset)):
            closer = 2 if self._presenter.zoom.factor == 1 else 1
            self.zoom(closer - 1)
            self.pan(closer * (share[0] - 0.5), closer * (share[1] - 0.5))

    def render_line(self, y: int) -> Strip:
        width, height = self.size
        lines = (
            wrap(escape_control_characters(self._problem), max(1, width)) if self._problem else []
        )
        row = y - max(0, height - 1 - len(lines)) // 2
        text = lines[row].center(width) if 0 <= row < len(lines) else ""
        if y == height - 1:
            timeline = self._timeline()
            text = timeline.text(self._span) if timeline else ""
        return Strip([Segment(text, self.rich_style)]).adjust_cell_length(width, self.rich_style)

    async def _keep_up(self) -> None:
        wait: float | None = None
        while True:
            if wait != 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._due.wait()
            self._due.clear()
            wait = await self._project(self._presenter) if self._presenter else None
            timeline = self._timeline()
            if (line := timeline.text(self._span) if timeline else "") != self._line:
                self._line = line
                self.refresh(Region(0, self.size.height - 1, self.size.width, 1))
            self._tell(self.position)

    async def _project(self, presenter: FramePresenter) -> float | None:
        if self._problem and presenter.playback.playhead != presenter.shown:
            self._problem = ""
            self.refresh()
        try:
            return await presenter.project()
        except UserError as error:
            self._problem = str(error)
            self.refresh()
            return 0

    def _timeline(self) -> Timeline | None:
        if (presenter := self._presenter) is None or presenter.shown is None:
            return None
        return Timeline(presenter.playback, presenter.shown, presenter.zoom.factor, self.size.width)

    def _loop(self) -> range:
        playback = self.presenter.playback
        frames, span = playback.frames, playback.index.frames_in(self._span)
        return range(max(frames.start, span.start), min(frames.stop, span.stop)) or frames

    def _preview_of(self, video: VideoFile, start: int) -> Preview:
        if (expected := self._expected) and expected.video.fingerprint == video.fingerprint:
            return expected
        self._retire(expected)
        return Preview(video, self._cache, Focus(start, only_near=True))

    def _retire(self, preview: Preview | None) -> None:
        if preview:
            preview.close()
            self._retired = [*self._retired[-3:], preview]
