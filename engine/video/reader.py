"""Decode frames by their number in the index."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from cfgtui.engine.video.display import to_picture
from cfgtui.engine.video.index import decode, open_video
from cfgtui.store.dataset.videos import FrameIndex
from cfgtui.store.errors import UserError

Size = tuple[int, int]
"""A width and a height, in pixels."""

_TIME_TOLERANCE_SECONDS = 1e-6
_MIN_SEEK_FRAMES = 60  # To reach a nearer frame, decoding onward is faster than seeking.


@dataclass(frozen=True)
class VideoFile:
    """A video on disk, with its frame index."""

    path: Path
    index: FrameIndex
    fingerprint: str = ""

    def size_within(self, max_pixels: int) -> Size:
        """Return the displayed size, shrunk in proportion to at most that many pixels."""
        scale = min(1, math.sqrt(max_pixels / (self.index.width * self.index.height)))
        return max(1, int(self.index.width * scale)), max(1, int(self.index.height * scale))


class FrameReader:
    """Reads a video's frames with PyAV, in any order. Ascending order is the fastest."""

    def __init__(self, video: VideoFile, size: Size) -> None:
        self._video = video
        self._size = size
        self._scaler = VideoReformatter()  # Each frame's own scaler would be set up from scratch.
        self._open_file = ExitStack()
        self._container: InputContainer | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] | None = None
        self._last_decoded = -1
        self._skip_before = 0
        """Before this frame, the decoder leaves out the frames that no other depends on."""

    def read(self, number: int) -> Image.Image:
        """Return a frame as displayed, at the reader's size. Raise UserError if it is damaged."""
        picture = self.read_while(number, lambda: True)
        assert picture is not None
        return picture

    def read_while(self, number: int, should_continue: Callable[[], bool]) -> Image.Image | None:
        """Read a frame, but give up and return None once `should_continue` returns False."""
        far_ahead = self._video.index.seekable and number > self._last_decoded + _MIN_SEEK_FRAMES
        passed_or_skipped = number <= self._last_decoded or number < self._skip_before
        if self._frames is None or far_ahead or passed_or_skipped:
            self._skip_before = number
            self._frames = self._decode_from(number)
        with suppress(av.FFmpegError):
            for decoded_number, frame in self._frames:
                self._last_decoded = decoded_number
                if decoded_number == number:
                    return to_picture(frame, self._size, self._scaler)
                if decoded_number > number:
                    break
                if not should_continue():
                    return None
        self.close()
        raise UserError(f"{self._video.path}: frame {number} is damaged and cannot be decoded.")

    def close(self) -> None:
        """Close the file. A later read opens it again."""
        self._frames = None
        self._container = None
        self._open_file.close()

    def _decode_from(self, number: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield frames with their numbers, starting at this frame or an earlier one."""
        # In an open group of pictures, a seek can land on a key frame just after its target.
        # The seek is then tried again from further back.
        for start in (number, number - _MIN_SEEK_FRAMES, 0):
            frames = self._seek_and_decode(start)
            first = next(frames, None)
            if first is not None and first[0] <= number:
                yield first
                yield from frames
                return

    def _seek_and_decode(self, number: int) -> Iterator[tuple[int, av.VideoFrame]]:
        index = self._video.index
        seeking = index.seekable and number > 0
        # Not every file can seek to its very start, so the way back there is to reopen it.
        if self._container is None or not seeking:
            self._open_file.close()
            self._container = self._open_file.enter_context(open_video(self._video.path))
        stream = self._container.streams.video[0]
        if not index.seekable:
            yield from enumerate(decode(self._container))
            return
        if seeking and stream.time_base:
            self._container.seek(round(index.times[number] / stream.time_base), stream=stream)
        skip_before = index.times[self._skip_before] - _TIME_TOLERANCE_SECONDS
        for frame in decode(self._container, skip_before):
            yield bisect_left(index.times, frame.time - _TIME_TOLERANCE_SECONDS), frame
