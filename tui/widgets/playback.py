"""The playhead, which keys move and which follows the clock while a video plays."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from cfgtui.store.dataset.events import Span
from cfgtui.store.dataset.frame_index import FrameIndex

_SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
_MIN_LOOP_SECONDS = 0.04  # A video of one frame has no length to loop over.
_MIN_TICK_SECONDS = 0.001


class Playback:
    """The position, speed and loop within a video or a clip of it. It draws nothing."""

    def __init__(self, index: FrameIndex, clip: Span | None, speed: float = 1.0) -> None:
        self.index = index
        self.frames = index.frames_in(clip)
        self.playhead = self.frames.start
        self.speed = speed
        self.loop: range | None = None
        self.filmstrip: Sequence[int] = ()
        """If there are any, stepping goes from one of these frames to the next."""
        self._play_start: tuple[float, float] | None = None
        """The clock's time and the video's time when playing began, or None while paused."""

    @property
    def playing(self) -> bool:
        """Whether the playhead follows the clock."""
        return self._play_start is not None

    def seek(self, frame: int) -> None:
        """Pause at that frame, or at the nearest one in the clip."""
        self._play_start = None
        self.playhead = min(max(frame, self.frames[0]), self.frames[-1])

    def step(self, count: int) -> None:
        """Move forwards or backwards by that many frames, or by that many of the filmstrip's."""
        filmstrip = self.filmstrip
        if not filmstrip:
            self.seek(self.playhead + count)
            return
        # From between two of the filmstrip's frames, one step leads to the adjacent one.
        if count > 0:
            current = bisect_right(filmstrip, self.playhead) - 1
        else:
            current = bisect_left(filmstrip, self.playhead)
        self.seek(filmstrip[min(max(current + count, 0), len(filmstrip) - 1)])

    def play(self) -> None:
        """Play from the playhead, or from the start if it is at the end or outside the loop."""
        frames = self.loop or self.frames
        if not frames[0] <= self.playhead < frames[-1]:
            self.playhead = frames[0]
        self._play_start = (time.monotonic(), self.index.time_of(self.playhead))

    def change_speed(self, levels: int) -> None:
        """Move up or down the list of speeds."""
        level = _SPEEDS.index(self.speed) + levels
        self.speed = _SPEEDS[min(max(level, 0), len(_SPEEDS) - 1)]
        if self.playing:
            self.play()

    def tick(self) -> float | None:
        """Move the playhead to the present. Return the seconds to the next frame, if playing."""
        if self._play_start is None:
            return None
        clock_at_start, seconds_at_start = self._play_start
        seconds = seconds_at_start + (time.monotonic() - clock_at_start) * self.speed
        frames = self.loop or self.frames
        start = self.index.time_of(frames[0])
        end = self.index.end_of(frames[-1])
        if seconds >= end:
            if self.loop is None:
                self.seek(frames[-1])
                return None
            seconds = start + (seconds - start) % max(end - start, _MIN_LOOP_SECONDS)
        self.playhead = min(self.index.frame_at(seconds), frames[-1])
        return max(_MIN_TICK_SECONDS, (self.index.end_of(self.playhead) - seconds) / self.speed)
