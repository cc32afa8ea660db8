"""The index that says which picture is frame N."""

import struct
from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

from cfgtui.store.database.connection import Row


@dataclass(frozen=True)
class FrameIndex:
    """Which picture is frame N, and when it shows."""

    times: tuple[float, ...]
    """Each frame's timestamp in the file, in seconds."""
    width: int
    height: int
    """The size as displayed: upright, with square pixels."""
    seekable: bool
    """Whether timestamps identify frames. If not, frames are counted from the start."""
    plain: bool
    """Whether the file has no edit list or open group, and its frames show just as stored."""
    length: float | None = None
    """The seconds of a span of a source. Those of a whole source follow from its times."""

    @classmethod
    def from_row(cls, row: Row) -> Self:
        """Read an index from a row that has the columns of `to_columns`."""
        times = struct.unpack(f"<{len(row['times']) // 8}d", row["times"])
        return cls(times, row["width"], row["height"], bool(row["seekable"]), bool(row["plain"]))

    def to_columns(self) -> tuple[object, ...]:
        """Return the width, height, seekable, plain and times that a table stores."""
        times = struct.pack(f"<{len(self)}d", *self.times)
        return self.width, self.height, self.seekable, self.plain, times

    def __len__(self) -> int:
        return len(self.times)

    @property
    def seconds(self) -> float:
        """The video's length. The last frame is taken to last as long as an average one."""
        if self.length is not None:
            return self.length
        return self.time_of(len(self) - 1) * len(self) / max(1, len(self) - 1)

    def time_of(self, frame: int) -> float:
        """Return a frame's time, in seconds after the first frame."""
        return self.times[frame] - self.times[0]

    def end_of(self, frame: int) -> float:
        """Return the time at which a frame stops showing."""
        return self.time_of(frame + 1) if frame + 1 < len(self) else self.seconds

    def frame_at(self, seconds: float) -> int:
        """Return the frame that is showing that many seconds after the first."""
        rounding = 1e-6
        return max(0, bisect_left(self.times, self.times[0] + seconds + rounding) - 1)

    def frames_in(self, clip: tuple[float, float] | None) -> range:
        """Return the frames between two times, or all of them if `clip` is None."""
        if clip is None:
            return range(len(self))
        return range(self.frame_at(clip[0]), self.frame_at(clip[1]) + 1)
