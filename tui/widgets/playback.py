"""Where in a video a person is, by the clock while it plays."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from cfgtui.store.dataset.events import Span
from cfgtui.store.dataset.videos import FrameIndex

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)


class Playback:
    def __init__(self, index: FrameIndex, clip: Span | None, speed: float = 1.0) -> None:
        self.index = index
        self.frames = index.frames_in(clip)
        self.playhead = self.frames.start
        self.speed = speed
        self.loop: range | None = None
        self.stops: Sequence[int] = ()
        """If there are any, stepping goes from one of these frames to the next."""
        self._began: tuple[float, float] | None = None
        """The clock and the video's time when play began."""

    @property
    def playing(self) -> bool:
        return self._began is not None

    def seek(self, frame: int) -> None:
        self._began = None
        self.playhead = min(max(frame, self.frames[0]), self.frames[-1])

    def step(self, by: int) -> None:
        if not (stops := self.stops):
            self.seek(self.playhead + by)
            return
        at = bisect_right(stops, self.playhead) - 1 if by > 0 else bisect_left(stops, self.playhead)
        self.seek(stops[min(max(at + by, 0), len(stops) - 1)])

    def play(self) -> None:
        played = self.loop or self.frames
        if not played[0] <= self.playhead < played[-1]:
            self.playhead = played[0]
        self._began = (time.monotonic(), self.index.time_of(self.playhead))

    def change_speed(self, by: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + by, 0), len(SPEEDS) - 1)]
        if self.playing:
            self.play()

    def tick(self) -> float | None:
        """Move the playhead to the present. Return the seconds to the next frame, if playing."""
        if self._began is None:
            return None
        index, played = self.index, self.loop or self.frames
        seconds = self._began[1] + (time.monotonic() - self._began[0]) * self.speed
        start, end = index.time_of(played[0]), self._end_of(played[-1])
        if seconds >= end:
            if self.loop is None:
                self.seek(played[-1])
                return None
            seconds = start + (seconds - start) % max(end - start, 0.04)
        self.playhead = min(index.frame_at(seconds), played[-1])
        return max(0.001, (self._end_of(self.playhead) - seconds) / self.speed)

    def _end_of(self, frame: int) -> float:
        index = self.index
        return index.time_of(frame + 1) if frame + 1 < len(index) else index.seconds
