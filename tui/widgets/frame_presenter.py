"""Keep the canvas showing the playhead's frame, as fast as the decoder and the link allow."""

import time
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from cfgtui.engine.video.preview import Focus, Preview
from cfgtui.tui.terminal.canvas import Canvas
from cfgtui.tui.widgets.frame_layout import THUMBNAILS, Zoom, above_filmstrip
from cfgtui.tui.widgets.playback import Playback

_SETTLE_SECONDS = 0.25
_FURTHEST_BEHIND = 240  # frames


@dataclass(frozen=True)
class _Look:
    """All that decides what is on the canvas."""

    frame: int
    epoch: int
    zoom: Zoom
    thumbnails: tuple[tuple[int, bool], ...]
    exact: bool
    sharp: bool


class FramePresenter:
    """Keys only move the playhead, and frames that it passes over are dropped.

    A picture goes out at once as cheaply as need be. Once it has stood still for a moment it is
    drawn exactly, and from the source if that has more to show.
    """

    def __init__(self, preview: Preview, playback: Playback, canvas: Canvas) -> None:
        self.preview = preview
        self.playback = playback
        self.zoom = Zoom()
        self.shown: int | None = None
        self._canvas = canvas
        self._drawn: _Look | None = None
        self._moved: tuple[object, float] = (None, 0.0)

    async def project(self) -> float | None:
        """Draw what is due. Return the seconds after which to come back, if any."""
        playback, canvas = self.playback, self._canvas
        next_frame = playback.tick()
        unsettled = self._seconds_to_settle()
        still = not (playback.playing or unsettled)
        stops = self._stops_in_view()
        focus = Focus(playback.playhead, playback.playing, stops, still and self._wants_source())
        self.preview.look_at(focus)
        waits = [wait for wait in (next_frame, unsettled) if wait]
        if (frame := self._frame_due()) is None or canvas.region is None:
            return min(waits, default=None)
        ready = tuple((stop, self.preview.has(stop)) for stop in stops)
        sharp = self.preview.sharp(frame) if focus.sharp else None
        look = _Look(frame, canvas.epoch, self.zoom, ready, still, sharp is not None)
        if look == self._drawn:
            return min(waits, default=None)
        if wait := canvas.link.wait():
            return min([wait, *waits])
        self._drawn = look
        try:
            picture = sharp or self.preview.picture(frame)
        finally:
            self.shown = frame  # also one that is damaged, so that the timeline names it
        if picture:
            await canvas.show(self._framed(picture, stops, frame), exact=still)
        return 0

    def _frame_due(self) -> int | None:
        """While playing, the latest that is ready, which a slow decoder leaves behind."""
        at = self.playback.playhead
        behind = _FURTHEST_BEHIND if self.playback.playing else 0
        oldest = self.shown if self.shown is not None and self.shown <= at else at
        frames = range(at, max(oldest, at - behind) - 1, -1)
        return next((frame for frame in frames if self.preview.has(frame)), None)

    def _seconds_to_settle(self) -> float:
        now, place = time.monotonic(), (self.playback.playhead, self.playback.playing, self.zoom)
        if place != self._moved[0]:
            self._moved = (place, now)
        return max(0.0, self._moved[1] + _SETTLE_SECONDS - now)

    def _wants_source(self) -> bool:
        size = self.preview.size
        larger = self.preview.video.index.width > size[0]
        return self.zoom.factor > 1 or (larger and self._canvas.pixels_for(size) > size[0])

    def _stops_in_view(self) -> Sequence[int]:
        stops = self.playback.stops
        middle = bisect_left(stops, self.playback.playhead) - THUMBNAILS // 2
        start = max(0, min(middle, len(stops) - THUMBNAILS))
        return tuple(stops[start : start + THUMBNAILS])

    def _framed(self, picture: Image.Image, stops: Sequence[int], frame: int) -> Image.Image:
        picture = self.zoom.crop(picture)
        if not stops:
            return picture
        return above_filmstrip(picture, {stop: self.preview.picture(stop) for stop in stops}, frame)
