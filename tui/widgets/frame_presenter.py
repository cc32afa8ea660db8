"""Keep the canvas showing the playhead's frame, as fast as the decoder and the link allow."""

import time
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from cfgtui.engine.video.preview import FrameRequest, Preview
from cfgtui.tui.terminal.canvas import Canvas
from cfgtui.tui.widgets.frame_layout import THUMBNAIL_COUNT, Zoom, add_filmstrip
from cfgtui.tui.widgets.playback import Playback

_SECONDS_UNTIL_STILL = 0.25
_MAX_LAG_FRAMES = 240


@dataclass(frozen=True)
class _DrawState:
    """Everything that decides what is on the canvas. While it stays equal, nothing is drawn."""

    frame: int
    clear_count: int
    zoom: Zoom
    thumbnails_ready: dict[int, bool]
    exact: bool
    full_size: bool


class FramePresenter:
    """Decides which frame to draw and when, for one video.

    Keys only move the playhead, and the frames that it passes over are dropped. A picture is first
    drawn at once, as cheaply as the link demands. When it has stood still for a moment it is drawn
    again exactly, and at the source's full size if that shows more.
    """

    def __init__(self, preview: Preview, playback: Playback, canvas: Canvas) -> None:
        self.preview = preview
        self.playback = playback
        self.zoom = Zoom()
        self.shown_frame: int | None = None
        """The frame on screen, which may lag behind the playhead."""
        self._canvas = canvas
        self._last_drawn: _DrawState | None = None
        self._last_view: tuple[int, bool, Zoom] | None = None
        self._view_changed_at = 0.0

    async def update(self) -> float | None:
        """Draw a picture if one is due, and return the seconds after which to call this again.

        None means that there is nothing to do until something changes.
        """
        playback = self.playback
        canvas = self._canvas
        seconds_to_next_frame = playback.tick()
        seconds_until_still = self._seconds_until_still()
        delays = [delay for delay in (seconds_to_next_frame, seconds_until_still) if delay]
        still = not playback.playing and not seconds_until_still
        thumbnails = self._visible_thumbnails()
        request = FrameRequest(
            playback.playhead,
            playback.playing,
            thumbnails,
            full_size=still and self._needs_full_size(),
        )
        self.preview.request_frames(request)

        frame = self._frame_to_draw()
        if frame is None or canvas.region is None:
            return min(delays, default=None)
        full_size_picture = self.preview.full_size_picture(frame) if request.full_size else None
        state = _DrawState(
            frame=frame,
            clear_count=canvas.clear_count,
            zoom=self.zoom,
            thumbnails_ready={number: self.preview.is_ready(number) for number in thumbnails},
            exact=still,
            full_size=full_size_picture is not None,
        )
        if state == self._last_drawn:
            return min(delays, default=None)
        if link_delay := canvas.flow_control.seconds_until_ready():
            return min([link_delay, *delays])

        self._last_drawn = state
        # This is set before the picture is read, so that the timeline names a damaged frame too.
        self.shown_frame = frame
        picture = full_size_picture or self.preview.picture(frame)
        if picture:
            await canvas.show(self._compose(picture, thumbnails, frame), exact=still)
        return 0

    def _frame_to_draw(self) -> int | None:
        """Return the playhead's frame if it is ready.

        While playing, a slow decoder lags behind, so the latest frame that is ready will do.
        """
        playhead = self.playback.playhead
        earliest = playhead
        if self.playback.playing and self.shown_frame is not None and self.shown_frame <= playhead:
            earliest = max(self.shown_frame, playhead - _MAX_LAG_FRAMES)
        for frame in range(playhead, earliest - 1, -1):
            if self.preview.is_ready(frame):
                return frame
        return None

    def _seconds_until_still(self) -> float:
        """Return how much longer the view must stay as it is, to count as standing still."""
        now = time.monotonic()
        view = (self.playback.playhead, self.playback.playing, self.zoom)
        if view != self._last_view:
            self._last_view = view
            self._view_changed_at = now
        return max(0.0, self._view_changed_at + _SECONDS_UNTIL_STILL - now)

    def _needs_full_size(self) -> bool:
        """Return whether the source frame would show more than the preview's small one."""
        if self.zoom.factor > 1:
            return True
        preview_width = self.preview.size[0]
        return (
            self.preview.video.index.width > preview_width
            and self._canvas.display_width(self.preview.size) > preview_width
        )

    def _visible_thumbnails(self) -> Sequence[int]:
        """Return as many of the filmstrip's frames as fit, centred on the playhead."""
        filmstrip = self.playback.filmstrip
        centred_start = bisect_left(filmstrip, self.playback.playhead) - THUMBNAIL_COUNT // 2
        start = max(0, min(centred_start, len(filmstrip) - THUMBNAIL_COUNT))
        return tuple(filmstrip[start : start + THUMBNAIL_COUNT])

    def _compose(self, picture: Image.Image, thumbnails: Sequence[int], frame: int) -> Image.Image:
        picture = self.zoom.crop(picture)
        if not thumbnails:
            return picture
        pictures = {number: self.preview.picture(number) for number in thumbnails}
        return add_filmstrip(picture, pictures, frame)
