"""Frames for the player, decoded around the playhead by a thread of their own."""

import io
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from PIL import Image

from cfgtui.engine.video.cache import FrameCache
from cfgtui.engine.video.reader import FrameReader, VideoFile
from cfgtui.store.errors import UserError

_PIXELS = 640 * 360
_KEPT = 600  # JPEGs of about 50 KB
_NEAR = 12
_AHEAD = 60
_BEHIND = 60
_DRAWING_SECONDS = 0.03  # decoding on would take the cores from drawing the frame that is awaited

_Frame = Image.Image | bytes | UserError
"""Just decoded, or a JPEG, or why there is none."""


@dataclass(frozen=True)
class Focus:
    """Where a person is, and so which frames to have ready."""

    playhead: int
    playing: bool = False
    also: Sequence[int] = ()
    sharp: bool = False
    """Whether the frame at the playhead is wanted at the source's full size."""
    only_near: bool = False
    """For a video that nobody is looking at yet."""


class Preview:
    """Asking never blocks. `on_ready` is called, from the thread, when an awaited frame is in."""

    def __init__(self, video: VideoFile, cache: FrameCache, focus: Focus) -> None:
        self.video = video
        self.size = video.size_within(_PIXELS)
        self.on_ready: Callable[[], object] = lambda: None
        self._cache = cache
        self._frames: OrderedDict[int, _Frame] = OrderedDict()
        self._sharp: tuple[int, Image.Image | None] = (-1, None)
        self._focus = focus
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._fill, daemon=True)
        self._thread.start()

    def look_at(self, focus: Focus) -> None:
        with self._changed:
            if focus != self._focus:
                self._focus = focus
                self._changed.notify()

    def has(self, number: int) -> bool:
        return number in self._frames

    def picture(self, number: int) -> Image.Image | None:
        """None if it is not ready. Raises UserError for a frame that cannot be decoded."""
        with self._changed:
            if (found := self._frames.get(number)) is None:
                return None
            self._frames.move_to_end(number)
        if isinstance(found, UserError):
            raise UserError(str(found))
        return Image.open(io.BytesIO(found)) if isinstance(found, bytes) else found

    def sharp(self, number: int) -> Image.Image | None:
        held, picture = self._sharp
        return picture if held == number else None

    def close(self, *, wait: bool = False) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        if wait:
            self._thread.join()

    def _fill(self) -> None:
        whole = (self.video.index.width, self.video.index.height)
        with (
            closing(FrameReader(self.video, self.size)) as small,
            closing(FrameReader(self.video, whole)) as large,
        ):
            while work := self._wait_for_work():
                number, sharp = work
                if sharp:
                    self._load_sharp(large, number)
                else:
                    self._load(small, number)

    def _load(self, reader: FrameReader, number: int) -> None:
        try:
            found = self._cache.get(self.video.fingerprint, number) or reader.read_while(
                number, self._still_due(number)
            )
        except UserError as error:
            self._keep(number, error)
        else:
            if found is None:
                return
            self._keep(number, found)
        self._announce(number)
        if isinstance(picture := self._frames.get(number), Image.Image):
            picture.save(jpeg := io.BytesIO(), "JPEG", quality=90)
            self._keep(number, jpeg.getvalue())
            self._cache.put(self.video.fingerprint, number, jpeg.getvalue())

    def _keep(self, number: int, frame: _Frame) -> None:
        with self._changed:
            self._frames[number] = frame
            if len(self._frames) > _KEPT:
                self._frames.popitem(last=False)

    def _load_sharp(self, reader: FrameReader, number: int) -> None:
        try:
            if picture := reader.read_while(number, self._still_due(number)):
                self._sharp = (number, picture)
        except UserError:
            self._sharp = (number, None)  # the small frame tells of it
        self._announce(number)

    def _announce(self, number: int) -> None:
        with self._changed:
            focus = self._focus
            if number in (focus.playhead, *focus.also) or (
                focus.playing and number < focus.playhead
            ):
                self.on_ready()
            if number == focus.playhead and not (focus.playing or self._closed):
                self._changed.wait(_DRAWING_SECONDS)

    def _still_due(self, number: int) -> Callable[[], bool]:
        """A long way to one frame gives way when a person asks for another that is not ready."""
        began = self._focus

        def due() -> bool:
            now = self._focus
            if began.playing and now.playing and now.playhead >= began.playhead:
                return not self._closed  # starting again would never catch up
            return not self._closed and (now.playhead == number or self.has(now.playhead))

        return due

    def _wait_for_work(self) -> tuple[int, bool] | None:
        with self._changed:
            while not self._closed:
                focus = self._focus
                if focus.sharp and self.has(focus.playhead) and self._sharp[0] != focus.playhead:
                    return focus.playhead, True
                missing = (number for number in self._wanted(focus) if not self.has(number))
                if (number := next(missing, None)) is not None:
                    return number, False
                self._changed.wait()
        return None

    def _wanted(self, focus: Focus) -> Iterator[int]:
        """The window behind moves in whole blocks, so that stepping back seldom costs a seek."""
        at, end = focus.playhead, len(self.video.index)
        yield from (at, *focus.also, *range(at, min(end, at + _NEAR)))
        if not focus.only_near:
            if not focus.playing:
                yield from range(max(0, (at // _BEHIND - 1) * _BEHIND), at)
            yield from range(at, min(end, at + _AHEAD))
