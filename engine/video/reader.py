"""Decode frames by their number in the index."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from cfgtui.engine.video.index import decode, open_video
from cfgtui.store.dataset.videos import FrameIndex
from cfgtui.store.errors import UserError

Size = tuple[int, int]

_SAME_TIME = 1e-6
_SEEK_BEYOND = 60  # frames; nearer than this, decoding onward beats a seek


@dataclass(frozen=True)
class VideoFile:
    path: Path
    index: FrameIndex
    fingerprint: str = ""

    def size_within(self, max_pixels: int) -> Size:
        """The displayed size, shrunk in proportion to at most that many pixels."""
        scale = min(1, math.sqrt(max_pixels / (self.index.width * self.index.height)))
        return max(1, int(self.index.width * scale)), max(1, int(self.index.height * scale))


class FrameReader:
    """Reads frames in any order; ascending order is the quickest."""

    def __init__(self, video: VideoFile, size: Size) -> None:
        self._video = video
        self._size = size
        self._scaler = VideoReformatter()  # a frame's own would be set up anew each time
        self._file = ExitStack()
        self._container: InputContainer | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] | None = None
        self._position = -1
        self._skip_before = 0
        """Before this frame, the decoder leaves out those that no other depends on."""

    def read(self, number: int) -> Image.Image:
        """The frame, upright and at the reader's size."""
        picture = self.read_while(number, lambda: True)
        assert picture is not None
        return picture

    def read_while(self, number: int, wanted: Callable[[], bool]) -> Image.Image | None:
        """None if the frame ceases to be wanted on the way to it."""
        index = self._video.index
        far = index.seekable and number > self._position + _SEEK_BEYOND
        try:
            if self._frames is None or far or number < max(self._position + 1, self._skip_before):
                self._frames, self._skip_before = self._decode_from(number), number
            for self._position, frame in self._frames:  # noqa: B020
                if self._position == number:
                    return self._picture(frame)
                if self._position > number:
                    break
                if not wanted():
                    return None
        except av.FFmpegError:
            pass
        self.close()
        raise UserError(f"{self._video.path}: frame {number} is damaged and cannot be decoded.")

    def close(self) -> None:
        self._frames = self._container = None
        self._file.close()

    def _decode_from(self, number: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Numbered frames, from this one or an earlier one."""
        # In an open group of pictures, a seek can land on a key frame just after its target.
        for start in (number, number - _SEEK_BEYOND, 0):
            frames = self._seek_and_decode(start)
            first = next(frames, None)
            if first is not None and first[0] <= number:
                yield first
                yield from frames
                return

    def _seek_and_decode(self, number: int) -> Iterator[tuple[int, av.VideoFrame]]:
        index = self._video.index
        seeking = index.seekable and number > 0
        if self._container is None or not seeking:  # not every file can seek to its very start
            self._file.close()
            self._container = self._file.enter_context(open_video(self._video.path))
        stream = self._container.streams.video[0]
        if not index.seekable:
            yield from enumerate(decode(self._container))
            return
        if seeking and stream.time_base:
            self._container.seek(round(index.times[number] / stream.time_base), stream=stream)
        for frame in decode(self._container, index.times[self._skip_before] - _SAME_TIME):
            yield bisect_left(index.times, frame.time - _SAME_TIME), frame

    def _picture(self, frame: av.VideoFrame) -> Image.Image:
        width, height = self._size[::-1] if frame.rotation % 180 else self._size
        scaled = self._scaler.reformat(frame, width, height, "rgb24", interpolation="AREA")
        return Image.fromarray(scaled.to_ndarray()).rotate(frame.rotation, expand=True)
