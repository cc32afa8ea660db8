"""Decode frames by their number in the index."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageDraw, ImageFont

from cfgtui.engine.video.display import to_picture
from cfgtui.engine.video.index import decode, open_video
from cfgtui.engine.video.pictures import read_picture
from cfgtui.engine.video.video_file import Size, VideoFile, grid_of
from cfgtui.store.errors import UserError

_TIME_TOLERANCE_SECONDS = 1e-6
_IN_STEP_SECONDS = 1e-3  # Some containers round their frames' times to this.
_MIN_FONT_SIZE = 10
_LINES_IN_A_TILE = 12
_MIN_SEEK_FRAMES = 60  # To reach a nearer frame, decoding onward is faster than seeking.


class FrameReader(ABC):
    """Reads a video's frames at one size, in any order. Ascending order is the fastest."""

    def __init__(self, video: VideoFile, size: Size) -> None:
        self._video = video
        self._size = size
        self._first_frame = video.view.first_frame if video.view else 0

    def read(self, number: int) -> Image.Image:
        """Return a frame as displayed. Raise UserError if it is damaged."""
        picture = self.read_while(number, lambda: True)
        assert picture is not None
        return picture

    @abstractmethod
    def read_while(self, number: int, should_continue: Callable[[], bool]) -> Image.Image | None:
        """Read a frame, but give up and return None once `should_continue` returns False."""

    def close(self) -> None:  # noqa: B027 - a folder has nothing to close
        """Close any file. A later read opens it again."""


def open_reader(video: VideoFile, size: Size) -> FrameReader:
    """Return the reader for this kind of video."""
    if video.tiles:
        return _SideBySideReader(video, size)
    return _FolderReader(video, size) if video.picture_names else _FileReader(video, size)


class _FolderReader(FrameReader):
    def read_while(self, number: int, should_continue: Callable[[], bool]) -> Image.Image:
        name = self._video.picture_names[self._first_frame + number]
        return read_picture(self._video.path / name).resize(self._size, Image.Resampling.BOX)


class _SideBySideReader(FrameReader):
    """Puts beside each frame of the first view what the others show at that time."""

    def __init__(self, video: VideoFile, size: Size) -> None:
        super().__init__(video, size)
        self._columns, rows = grid_of(len(video.tiles))
        self._tile = width, height = max(1, size[0] // self._columns), max(1, size[1] // rows)
        self._font = ImageFont.load_default(max(_MIN_FONT_SIZE, height // _LINES_IN_A_TILE))
        self._readers = []
        for view in video.tiles:
            scale = min(width / view.index.width, height / view.index.height)
            fitted = (
                max(1, round(view.index.width * scale)),
                max(1, round(view.index.height * scale)),
            )
            self._readers.append(open_reader(view, fitted))
        self._last_read: dict[int, tuple[int, Image.Image]] = {}
        """Each view's latest frame. A slower camera shows it again, which must not cost a seek."""

    def read_while(self, number: int, should_continue: Callable[[], bool]) -> Image.Image | None:
        seconds = self._video.index.time_of(number) + _IN_STEP_SECONDS
        width, height = self._tile
        grid = Image.new("RGB", self._size)
        draw = ImageDraw.Draw(grid)
        for place, view in enumerate(self._video.tiles):
            left, top = place % self._columns * width, place // self._columns * height
            label = view.name
            if place == 0 or view.begins_at <= seconds < view.index.seconds:
                frame = view.index.frame_at(seconds) if place else number
                picture = self._read_view(place, frame, should_continue)
                if picture is None:
                    return None
                margins = (width - picture.width) // 2, (height - picture.height) // 2
                grid.paste(picture, (left + margins[0], top + margins[1]))
            else:
                label += ": not begun" if seconds < view.begins_at else ": ended"
            corner = (left + 3, top + height - 3)
            line = " ".join(label.split())
            draw.rectangle(draw.textbbox(corner, line, self._font, "ld"), fill="black")
            draw.text(corner, line, font=self._font, anchor="ld")
        return grid

    def close(self) -> None:
        for reader in self._readers:
            reader.close()

    def _read_view(
        self, place: int, frame: int, should_continue: Callable[[], bool]
    ) -> Image.Image | None:
        if self._last_read.get(place, (None,))[0] != frame:
            picture = self._readers[place].read_while(frame, should_continue)
            if picture is None:
                return None
            self._last_read[place] = (frame, picture)
        return self._last_read[place][1]


class _FileReader(FrameReader):
    """Decodes with PyAV. Inside it, frames are numbered as in the whole source."""

    def __init__(self, video: VideoFile, size: Size) -> None:
        super().__init__(video, size)
        self._index = video.source_index or video.index
        self._scaler = VideoReformatter()  # Each frame's own scaler would be set up from scratch.
        self._open_file = ExitStack()
        self._container: InputContainer | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] | None = None
        self._last_decoded = -1
        self._skip_before = 0
        """Before this frame, the decoder leaves out the frames that no other depends on."""

    def read_while(self, number: int, should_continue: Callable[[], bool]) -> Image.Image | None:
        number += self._first_frame
        far_ahead = self._index.seekable and number > self._last_decoded + _MIN_SEEK_FRAMES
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
        index = self._index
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
