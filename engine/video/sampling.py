"""Choose and decode the frames that a model is given.

A `clip` is a start and an end in seconds, or None for the whole video.
"""

import os
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from PIL import Image

from cfgtui.engine.video import decord_process
from cfgtui.engine.video.reader import open_reader
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.errors import UserError

MAX_FRAMES_BY_RATE = 256

# The engine works on many videos at once, but only a few should be decoding at any moment.
_decoder_slots = threading.Semaphore(min(8, os.cpu_count() or 1))


@dataclass(frozen=True)
class Frames:
    """The pictures sampled from a clip, with their times."""

    pictures: tuple[Image.Image, ...]
    times: tuple[float, ...]
    """Seconds from the start of the clip."""
    seconds: float
    """How much time the pictures span: the clip's length, unless they show only a part of it.

    Some models are told only the rate of their frames, which is their number divided by this.
    """
    start: float = 0
    """Where the clip starts in the video, in seconds."""
    views: tuple[str, ...] = ()
    """The name of each picture's view, if those have names. A view's pictures lie together."""

    def by_view(self) -> list[tuple[str, "Frames"]]:
        """Return each view's frames, after the line that tells a model which view they are."""
        if not self.views:
            return [("", self)]
        parts = []
        for name in dict.fromkeys(self.views):
            own = slice(self.views.index(name), self.views.index(name) + self.views.count(name))
            frames = replace(self, pictures=self.pictures[own], times=self.times[own], views=())
            parts.append((f'The view from the camera "{name}":', frames))
        return parts

    @property
    def times_in_video(self) -> tuple[float, ...]:
        """The pictures' times, in seconds from the start of the video."""
        return tuple(self.start + seconds for seconds in self.times)


def choose_frames(index: FrameIndex, clip: tuple[float, float] | None, count: int) -> list[int]:
    """Return the frames at the middles of `count` equal spans of the clip, without repeats."""
    start, end = _clip_bounds(index, clip)
    step = (end - start) / count
    return sorted({index.frame_at(start + (part + 0.5) * step) for part in range(count)})


def count_at_rate(
    index: FrameIndex, clip: tuple[float, float] | None, fps: float, limit: int = MAX_FRAMES_BY_RATE
) -> int:
    """Return how many frames to sample from the clip at `fps`, from 1 to `limit`."""
    start, end = _clip_bounds(index, clip)
    return min(limit, max(1, round((end - start) * fps)))


def sample_frames(
    video: VideoFile, clip: tuple[float, float] | None, count: int, max_pixels: int
) -> Frames:
    """Decode up to `count` evenly spaced frames of the clip, each of at most `max_pixels`.

    Each view gives that many, at the same moments as far as it has pictures of them.
    """
    if video.tiles or video.name:
        return _sample_views(video, clip, count, max_pixels)
    numbers = choose_frames(video.index, clip, count)
    start, end = _clip_bounds(video.index, clip)
    times = tuple(max(0, video.index.time_of(number) - start) for number in numbers)
    with _decoder_slots:
        pictures = decode_frames(video, numbers, max_pixels)
    return Frames(pictures, times, seconds=end - start, start=start)


def choose_frames_of_views(
    video: VideoFile, clip: tuple[float, float] | None, count: int
) -> list[list[int]]:
    """Return each view's frames at the middles of `count` equal spans of the clip."""
    start, end = _clip_bounds(video.index, clip)
    moments = [start + (part + 0.5) * (end - start) / count for part in range(count)]
    chosen = []
    for view in video.views:
        covered = [one for one in moments if view.begins_at <= one <= view.index.seconds]
        if not covered:
            raise UserError(f"The view {view.name} has no picture from {start:g} to {end:g} s.")
        chosen.append(sorted(set(map(view.index.frame_at, covered))))
    return chosen


def _sample_views(
    video: VideoFile, clip: tuple[float, float] | None, count: int, max_pixels: int
) -> Frames:
    start, end = _clip_bounds(video.index, clip)
    pictures: list[Image.Image] = []
    times: list[float] = []
    names: list[str] = []
    for view, numbers in zip(video.views, choose_frames_of_views(video, clip, count), strict=True):
        with _decoder_slots:
            pictures += decode_frames(view, numbers, max_pixels)
        times += (max(0, max(view.begins_at, view.index.time_of(n)) - start) for n in numbers)
        names += [view.name] * len(numbers)
    return Frames(tuple(pictures), tuple(times), end - start, start, tuple(names))


def pick_frames(
    video: VideoFile, numbers: Sequence[int], clip_start: float, max_pixels: int
) -> Frames:
    """Decode the numbered frames, given in order, of the clip that starts at `clip_start`."""
    index = video.index
    times = tuple(max(0, index.time_of(number) - clip_start) for number in numbers)
    # As in a sampled clip, each picture stands for the time from one picture to the next.
    if len(times) > 1:
        interval = (times[-1] - times[0]) / (len(times) - 1)
    else:
        interval = index.seconds / len(index.times)
    with _decoder_slots:
        pictures = decode_frames(video, numbers, max_pixels)
    return Frames(pictures, times, seconds=interval * len(times), start=clip_start)


def decode_frames(
    video: VideoFile, numbers: Sequence[int], max_pixels: int
) -> tuple[Image.Image, ...]:
    """Decode the numbered frames, with decord if it agrees with the index, and else with PyAV."""
    size = video.size_within(max_pixels)
    if video.index.plain:
        pixels = decord_process.read_frames(video.path, video.index.times, numbers, size)
        if pixels is not None:
            return tuple(Image.fromarray(frame) for frame in pixels)
    with closing(open_reader(video, size)) as reader:
        return tuple(reader.read(number) for number in numbers)


def _clip_bounds(index: FrameIndex, clip: tuple[float, float] | None) -> tuple[float, float]:
    """Return the clip's start and end, with the end limited to the length of the video."""
    if clip is None:
        return 0, index.seconds
    start, end = clip
    if start > index.seconds:
        raise UserError(
            f"A question's clip starts at {start:g} s, in a video of {index.seconds:.1f} s."
        )
    return start, min(end, index.seconds)
