"""The inline video player: room for the canvas, above a timeline."""

import asyncio
from collections import deque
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
from cfgtui.engine.video.preview import FrameRequest, Preview
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.dataset.events import Span
from cfgtui.store.errors import UserError
from cfgtui.tui.formatting import escape_control_characters
from cfgtui.tui.terminal.canvas import Canvas
from cfgtui.tui.terminal.canvas_app import CanvasApp
from cfgtui.tui.viewers.position import Position
from cfgtui.tui.widgets.frame_presenter import FramePresenter
from cfgtui.tui.widgets.playback import Playback
from cfgtui.tui.widgets.timeline import Timeline

_MAX_CLOSING_PREVIEWS = 4
_ROUNDING_SECONDS = 1e-3


class Player(Widget):
    """Shows a video, or a message in its place.

    Its methods only change state and wake a worker, which does the drawing. So a key never waits
    for a picture.
    """

    ALLOW_MAXIMIZE = True
    ALLOW_SELECT = False

    def __init__(
        self, cache: FrameCache, report_position: Callable[[Position | None], None]
    ) -> None:
        super().__init__()
        self._frame_cache = cache
        self._report_position = report_position
        self._presenter: FramePresenter | None = None
        self._prefetched: Preview | None = None
        self._closing_previews: deque[Preview] = deque(maxlen=_MAX_CLOSING_PREVIEWS)
        """The previews closed most recently, whose threads may still be running."""
        self._placeholder = ""
        """The message that shows instead of a picture, if any."""
        self._span: Span | None = None
        self._needs_update = asyncio.Event()
        self._last_timeline_text = ""

    @property
    def canvas(self) -> Canvas:
        """The app's canvas, on which the pictures are drawn."""
        return cast(CanvasApp, self.app).canvas

    @property
    def presenter(self) -> FramePresenter:
        """The open video's presenter. Without a video, this raises UserError."""
        if self._presenter is None:
            raise UserError("There is no video here.")
        return self._presenter

    @property
    def position(self) -> Position | None:
        """The open video and the playhead's place in it, if a video is open."""
        if self._presenter is None:
            return None
        video = self._presenter.preview.video
        playback = self._presenter.playback
        return Position(video, playback.playhead, playback.playing, playback.speed, playback.frames)

    def picture_region(self) -> Region | None:
        """Return the cells above the timeline, or None while there is no picture to show."""
        if self._presenter is None or self._placeholder:
            return None
        region = self.content_region.shrink((0, 0, 1, 0))
        return region if region.area else None

    def on_mount(self) -> None:
        """Start the worker that draws."""
        self.canvas.on_change = self._needs_update.set
        self.run_worker(self._update_forever())

    def on_unmount(self) -> None:
        """Wait for the decoding threads, because one that outlives Python can crash its exit."""
        current = self._presenter.preview if self._presenter else None
        for preview in (current, self._prefetched, *self._closing_previews):
            if preview:
                preview.close(wait=True)
        self._report_position(None)

    def open(self, video: VideoFile | str, clip: Span | None = None) -> None:
        """Show a video, or a message that says why there is none. The speed carries over."""
        previous = self._presenter
        self._presenter = None
        if previous:
            self._close_preview(previous.preview)
        if previous is None or self._placeholder or isinstance(video, str):
            self.refresh()
        if isinstance(video, str):
            self._placeholder = video
        else:
            self._placeholder = ""
            speed = previous.playback.speed if previous else 1
            self._start_video(video, Playback(video.index, clip, speed))
        self.call_after_refresh(self._needs_update.set)

    def switch_view(self, video: VideoFile, clip: Span | None) -> None:
        """Show another view of the same video, at the same moment."""
        playback = self.presenter.playback
        seconds = playback.index.time_of(playback.playhead)
        self.open(video, clip)
        self.seek(video.index.frame_at(seconds + _ROUNDING_SECONDS))
        if playback.playing:
            self.toggle_play()

    def prefetch(self, video: VideoFile, clip: Span | None) -> None:
        """Decode the first frames of the video that is likely to be opened next."""
        self._prefetched = self._preview_for(video, video.index.frames_in(clip).start)

    def set_clip(self, clip: Span | None) -> None:
        """Limit playback to a question's clip range. If that has changed, go to its start."""
        if self._presenter is None:
            return
        playback = self._presenter.playback
        if playback.frames != playback.index.frames_in(clip):
            self._presenter.playback = Playback(playback.index, clip, playback.speed)
            self._needs_update.set()

    def set_span(self, span: Span | None) -> None:
        """Show an evidence span on the timeline. A loop that is on moves to the new span."""
        if span != self._span:
            self._span = span
            if self._presenter and self._presenter.playback.loop:
                self._presenter.playback.loop = self._frames_to_loop()
            self._needs_update.set()

    def span_moved_to_playhead(self, *, start: bool) -> Span:
        """Pause, and return the evidence span with its start or its end moved to the playhead.

        If that would pass the span's other edge, the other edge moves to the limit of the clip.
        """
        self.pause()
        playback = self.presenter.playback
        clip_start = playback.index.time_of(playback.frames[0])
        clip_end = playback.index.time_of(playback.frames[-1])
        playhead = playback.index.time_of(playback.playhead)
        span_start, span_end = self._span or (clip_start, clip_end)
        if start:
            return playhead, (span_end if span_end >= playhead else clip_end)
        return (span_start if span_start <= playhead else clip_start), playhead

    def pause(self) -> None:
        """Pause on the frame that the person sees, which may be behind the playhead."""
        playback = self.presenter.playback
        if playback.playing:
            shown_frame = self.presenter.shown_frame
            playback.seek(playback.playhead if shown_frame is None else shown_frame)
        self._needs_update.set()

    def seek(self, frame: int) -> None:
        """Pause at that frame."""
        self.presenter.playback.seek(frame)
        self._needs_update.set()

    def step(self, frames: int) -> None:
        """Pause, and move forwards or backwards by that many frames."""
        self.pause()
        self.presenter.playback.step(frames)

    def jump(self, seconds: float) -> None:
        """Move forwards or backwards by that many seconds. A video that is playing plays on."""
        playback = self.presenter.playback
        was_playing = playback.playing
        target = playback.index.time_of(playback.playhead) + seconds + _ROUNDING_SECONDS
        self.seek(playback.index.frame_at(max(0, target)))
        if was_playing and playback.playhead < playback.frames[-1]:
            playback.play()

    def toggle_play(self) -> None:
        """Pause if playing, and play if paused."""
        playback = self.presenter.playback
        if playback.playing:
            self.pause()
        else:
            playback.play()
        self._needs_update.set()

    def toggle_loop(self) -> None:
        """Start or stop looping the evidence span, or the whole clip if there is no span."""
        playback = self.presenter.playback
        playback.loop = None if playback.loop else self._frames_to_loop()
        if playback.loop or playback.playing:
            playback.play()
        self._needs_update.set()

    def change_speed(self, levels: int) -> None:
        """Play faster, or for a negative number, slower."""
        self.presenter.playback.change_speed(levels)
        self._needs_update.set()

    def zoom(self, levels: int) -> None:
        """Zoom in, or for a negative number, out."""
        self.presenter.zoom = self.presenter.zoom.step(levels)
        self._needs_update.set()

    def pan(self, dx: float, dy: float) -> None:
        """Move the zoomed view right and down, by fractions of its own size."""
        self.presenter.zoom = self.presenter.zoom.pan(dx, dy)
        self._needs_update.set()

    def show_filmstrip(self, frames: Sequence[int]) -> None:
        """Show these frames as thumbnails and go to the first. No frames closes the filmstrip."""
        if self._presenter and frames != self._presenter.playback.filmstrip:
            self._presenter.playback.filmstrip = frames
            if frames:
                self.seek(frames[0])
            self._needs_update.set()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """Seek to a point on the timeline, or zoom to a point in the picture."""
        offset = event.get_content_offset(self)
        timeline = self._timeline()
        if offset and timeline and offset.y == self.size.height - 1:
            frame = timeline.frame_at(offset.x)
            if frame is not None:
                self.seek(frame)
        elif self._presenter and (point := self.canvas.fraction_at(*event.screen_offset)):
            # Panning is in fractions of the visible part, which zooming in makes smaller.
            magnification = 1
            if self._presenter.zoom.factor == 1:
                self.zoom(1)
                magnification = self._presenter.zoom.factor
            x, y = point
            self.pan(magnification * (x - 0.5), magnification * (y - 0.5))

    def render_line(self, y: int) -> Strip:
        """Return the timeline for the last line, and blanks or the message for the others."""
        width, height = self.size
        text = ""
        if y == height - 1:
            text = self._timeline_text()
        elif self._placeholder:
            lines = wrap(escape_control_characters(self._placeholder), max(1, width))
            top = max(0, height - 1 - len(lines)) // 2
            if top <= y < top + len(lines):
                text = lines[y - top].center(width)
        return Strip([Segment(text, self.rich_style)]).adjust_cell_length(width, self.rich_style)

    def _start_video(self, video: VideoFile, playback: Playback) -> None:
        preview = self._preview_for(video, playback.playhead)
        self._prefetched = None
        loop = asyncio.get_running_loop()
        preview.on_ready = lambda: loop.call_soon_threadsafe(self._needs_update.set)
        self._presenter = FramePresenter(preview, playback, self.canvas)
        if not preview.is_ready(playback.playhead):
            self.canvas.clear()  # Otherwise the previous video would show beside the new question.

    async def _update_forever(self) -> None:
        """Update the picture, the timeline and the viewers, whenever one of them may be stale."""
        delay: float | None = None
        while True:
            if delay != 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(delay):
                        await self._needs_update.wait()
            self._needs_update.clear()
            delay = await self._update_picture(self._presenter) if self._presenter else None
            timeline_text = self._timeline_text()
            if timeline_text != self._last_timeline_text:
                self._last_timeline_text = timeline_text
                self.refresh(Region(0, self.size.height - 1, self.size.width, 1))
            self._report_position(self.position)

    async def _update_picture(self, presenter: FramePresenter) -> float | None:
        """Draw, and return the seconds until the next update, or None to wait for a change.

        A damaged frame's error shows in place of the picture until the playhead moves on.
        """
        if self._placeholder and presenter.playback.playhead != presenter.shown_frame:
            self._placeholder = ""
            self.refresh()
        try:
            return await presenter.update()
        except UserError as error:
            self._placeholder = str(error)
            self.refresh()
            return 0

    def _timeline(self) -> Timeline | None:
        presenter = self._presenter
        if presenter is None or presenter.shown_frame is None:
            return None
        view = presenter.preview.video.name
        return Timeline(
            presenter.playback, presenter.shown_frame, presenter.zoom.factor, self.size.width, view
        )

    def _timeline_text(self) -> str:
        timeline = self._timeline()
        return timeline.text(self._span) if timeline else ""

    def _frames_to_loop(self) -> range:
        """Return the evidence span's frames within the clip, or the clip if there are none."""
        clip = self.presenter.playback.frames
        span = self.presenter.playback.index.frames_in(self._span)
        return range(max(clip.start, span.start), min(clip.stop, span.stop)) or clip

    def _preview_for(self, video: VideoFile, first_frame: int) -> Preview:
        """Return the prefetched preview if it is of this video, and otherwise start a new one."""
        if self._prefetched:
            if self._prefetched.video.fingerprint == video.fingerprint:
                return self._prefetched
            self._close_preview(self._prefetched)
        return Preview(video, self._frame_cache, FrameRequest(first_frame, nearby_only=True))

    def _close_preview(self, preview: Preview) -> None:
        preview.close()
        self._closing_previews.append(preview)
