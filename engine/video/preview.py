"""Frames for the player, which a background thread decodes around the playhead."""

import io
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from PIL import Image

from cfgtui.engine.video.cache import FrameCache
from cfgtui.engine.video.reader import FrameReader, open_reader
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.errors import UserError

_MAX_PIXELS = 640 * 360
_JPEG_QUALITY = 90
_MAX_FRAMES_IN_MEMORY = 600  # Each is a JPEG of about 50 KB.
_NEARBY_FRAMES = 12
_FRAMES_AHEAD = 60
_FRAMES_BEHIND = 60
_DRAWING_PAUSE_SECONDS = 0.03

_Frame = Image.Image | bytes | UserError
"""A freshly decoded picture, a JPEG, or the reason why the frame cannot be decoded."""


@dataclass(frozen=True)
class FrameRequest:
    """The state of the player, which decides the frames to decode next."""

    playhead: int
    playing: bool = False
    thumbnails: Sequence[int] = ()
    """The frames in the visible part of the filmstrip."""
    full_size: bool = False
    """Whether to decode the frame at the playhead at the source's full size too."""
    nearby_only: bool = False
    """Whether to stop after a few frames, for a video that nobody is looking at yet."""


class Preview:
    """Decodes small frames of one video in the background, so that asking for one never blocks.

    The decoding thread calls `on_ready` when a frame that the player is waiting for is ready.
    """

    def __init__(self, video: VideoFile, cache: FrameCache, request: FrameRequest) -> None:
        self.video = video
        self.size = video.size_within(_MAX_PIXELS)
        self.on_ready: Callable[[], object] = lambda: None
        self._cache = cache
        self._frames: OrderedDict[int, _Frame] = OrderedDict()
        """The least recently used comes first."""
        self._full_size_frame: tuple[int, Image.Image | None] = (-1, None)
        """Its number and its picture, in one tuple so that another thread sees both change."""
        self._request = request
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._decode_until_closed, daemon=True)
        self._thread.start()

    def request_frames(self, request: FrameRequest) -> None:
        """Tell the decoding thread which frames the player needs now."""
        with self._changed:
            if request != self._request:
                self._request = request
                self._changed.notify()

    def is_ready(self, number: int) -> bool:
        """Return whether a frame has been decoded, or found to be damaged."""
        return number in self._frames

    def picture(self, number: int) -> Image.Image | None:
        """Return a frame, or None if it is not ready. Raise UserError if it cannot be decoded."""
        with self._changed:
            frame = self._frames.get(number)
            if frame is None:
                return None
            self._frames.move_to_end(number)
        if isinstance(frame, UserError):
            raise UserError(str(frame))
        return Image.open(io.BytesIO(frame)) if isinstance(frame, bytes) else frame

    def full_size_picture(self, number: int) -> Image.Image | None:
        """Return a frame at the source's full size, or None if that is not ready."""
        ready_number, picture = self._full_size_frame
        return picture if ready_number == number else None

    def close(self, *, wait: bool = False) -> None:
        """Stop the decoding thread, and with `wait`, block until it has ended."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        if wait:
            self._thread.join()

    def _decode_until_closed(self) -> None:
        source_size = (self.video.index.width, self.video.index.height)
        with (
            closing(open_reader(self.video, self.size)) as small_reader,
            closing(open_reader(self.video, source_size)) as full_size_reader,
        ):
            while work := self._wait_for_work():
                number, full_size = work
                if full_size:
                    self._load_full_size(full_size_reader, number)
                else:
                    self._load(small_reader, number)

    def _wait_for_work(self) -> tuple[int, bool] | None:
        """Return the next frame to decode and whether at full size, or None once closed."""
        with self._changed:
            while not self._closed:
                request = self._request
                playhead = request.playhead
                has_full_size = self._full_size_frame[0] == playhead
                if request.full_size and self.is_ready(playhead) and not has_full_size:
                    return playhead, True
                for number in self._frames_by_priority(request):
                    if not self.is_ready(number):
                        return number, False
                self._changed.wait()
        return None

    def _frames_by_priority(self, request: FrameRequest) -> Iterator[int]:
        playhead = request.playhead
        end = len(self.video.index)
        yield playhead
        yield from request.thumbnails
        yield from range(playhead, min(end, playhead + _NEARBY_FRAMES))
        if request.nearby_only:
            return
        if not request.playing:
            # This window moves a block at a time, so that stepping back seldom costs a seek.
            previous_block = playhead // _FRAMES_BEHIND - 1
            yield from range(max(0, previous_block * _FRAMES_BEHIND), playhead)
        yield from range(playhead, min(end, playhead + _FRAMES_AHEAD))

    def _load(self, reader: FrameReader, number: int) -> None:
        """Bring a small frame into memory, from the disk cache or by decoding it."""
        frame: _Frame | None = self._cache.get(self.video.fingerprint, number)
        if frame is None:
            try:
                frame = reader.read_while(number, self._make_continue_check(number))
            except UserError as error:
                frame = error
        if frame is None:
            return
        self._store(number, frame)
        self._notify_player(number)
        # Compressing comes last, so that it does not delay the picture.
        if isinstance(frame, Image.Image):
            buffer = io.BytesIO()
            frame.save(buffer, "JPEG", quality=_JPEG_QUALITY)
            jpeg = buffer.getvalue()
            self._store(number, jpeg)
            self._cache.put(self.video.fingerprint, number, jpeg)

    def _load_full_size(self, reader: FrameReader, number: int) -> None:
        try:
            if picture := reader.read_while(number, self._make_continue_check(number)):
                self._full_size_frame = (number, picture)
        except UserError:
            self._full_size_frame = (number, None)  # The small frame reports the error.
        self._notify_player(number)

    def _store(self, number: int, frame: _Frame) -> None:
        with self._changed:
            self._frames[number] = frame
            if len(self._frames) > _MAX_FRAMES_IN_MEMORY:
                self._frames.popitem(last=False)

    def _notify_player(self, number: int) -> None:
        """Call `on_ready` if the player can show this frame now."""
        with self._changed:
            request = self._request
            at_playhead = number == request.playhead
            catching_up = request.playing and number < request.playhead
            if at_playhead or catching_up or number in request.thumbnails:
                self.on_ready()
            if at_playhead and not request.playing and not self._closed:
                # Decoding further frames now would take the cores away from drawing this one.
                self._changed.wait(_DRAWING_PAUSE_SECONDS)

    def _make_continue_check(self, number: int) -> Callable[[], bool]:
        """Return a function that says whether to keep decoding towards this frame.

        Reaching a frame can take long. It is abandoned when the player moves to another frame
        that is not ready.
        """
        initial = self._request

        def should_continue() -> bool:
            if self._closed:
                return False
            current = self._request
            if initial.playing and current.playing and current.playhead >= initial.playhead:
                return True  # Restarting for each new playhead would never catch up.
            return current.playhead == number or self.is_ready(current.playhead)

        return should_continue
