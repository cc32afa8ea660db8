"""Choose and decode the frames that a model is given."""

import os
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from PIL import Image

from cfgtui.engine.video import decord_process
from cfgtui.engine.video.reader import FrameReader, VideoFile
from cfgtui.store.dataset.videos import FrameIndex
from cfgtui.store.errors import UserError

MAX_FRAMES_BY_RATE = 256

_decoders = threading.Semaphore(min(8, os.cpu_count() or 1))  # the engine has many videos in hand


@dataclass(frozen=True)
class Frames:
    pictures: tuple[Image.Image, ...]
    times: tuple[float, ...]
    """Seconds from the start of the clip."""
    seconds: float
    start: float = 0
    """Of the clip, in the video."""

    @property
    def times_in_video(self) -> tuple[float, ...]:
        return tuple(self.start + seconds for seconds in self.times)


def choose_frames(index: FrameIndex, clip: tuple[float, float] | None, count: int) -> list[int]:
    """The frames at the middles of `count` equal spans of time, without repeats."""
    start, end = _bounds(index, clip)
    step = (end - start) / count
    return sorted({index.frame_at(start + (part + 0.5) * step) for part in range(count)})


def count_at_rate(index: FrameIndex, clip: tuple[float, float] | None, fps: float) -> int:
    start, end = _bounds(index, clip)
    return min(MAX_FRAMES_BY_RATE, max(1, round((end - start) * fps)))


def sample_frames(
    video: VideoFile, clip: tuple[float, float] | None, count: int, max_pixels: int
) -> Frames:
    numbers = choose_frames(video.index, clip, count)
    start, end = _bounds(video.index, clip)
    times = tuple(max(0, video.index.time_of(number) - start) for number in numbers)
    with _decoders:
        return Frames(decode_frames(video, numbers, max_pixels), times, end - start, start)


def decode_frames(
    video: VideoFile, numbers: Sequence[int], max_pixels: int
) -> tuple[Image.Image, ...]:
    """Decode with decord where it agrees with the index, and with PyAV elsewhere."""
    size = video.size_within(max_pixels)
    pixels = None
    if video.index.plain:
        pixels = decord_process.read_frames(video.path, video.index.times, numbers, size)
    if pixels is not None:
        return tuple(Image.fromarray(frame) for frame in pixels)
    with closing(FrameReader(video, size)) as reader:
        return tuple(reader.read(number) for number in numbers)


def _bounds(index: FrameIndex, clip: tuple[float, float] | None) -> tuple[float, float]:
    if clip is None:
        return 0, index.seconds
    if clip[0] > index.seconds:
        raise UserError(
            f"A question's clip starts at {clip[0]:g} s, in a video of {index.seconds:.1f} s."
        )
    return clip[0], min(clip[1], index.seconds)
