"""Work out which frames of its source a view has: all of them, or those of a clip."""

from bisect import bisect_left
from dataclasses import replace

from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.dataset.sources import Source, View
from cfgtui.store.errors import UserError

_ROUNDING_SECONDS = 1e-4
_END_TOLERANCE_SECONDS = 0.1


def whole_view(name: str, source: Source, offset: float = 0) -> View:
    """Return a view of a whole source, whose camera began `offset` seconds after the video."""
    index = source.index
    if index.seconds + offset <= 0 < -offset:
        raise UserError(f"The view {name} lasts {index.seconds:.2f} s, less than its offset.")
    first = index.frame_at(-offset)
    # Adding 0.0 turns -0.0 into 0.0, which has another hash.
    return View(
        name, source.fingerprint, first, len(index) - first, -offset + 0.0, index.seconds + offset
    )


def view_of_frames(name: str, source: Source, frames: range) -> View:
    """Return a view of exactly these frames."""
    start = source.index.time_of(frames.start)
    seconds = source.index.end_of(frames[-1]) - start
    return View(name, source.fingerprint, frames.start, len(frames), start, seconds)


def nearest_edge(index: FrameIndex, seconds: float) -> int:
    """Return the frame that begins nearest to a time. The end counts as one past the last frame."""
    frame = index.frame_at(seconds)
    is_nearer_its_end = index.end_of(frame) - seconds < seconds - index.time_of(frame) - 1e-9
    return frame + is_nearer_its_end


def snap_to_frames(index: FrameIndex, start: float, end: float) -> tuple[float, float]:
    """Move a clip's start and end to the nearest edges of frames, or refuse the clip."""
    if not 0 <= start < end:
        raise UserError(f"A clip must end after it starts, and this is {start:g} to {end:g} s.")
    if end > index.seconds + _END_TOLERANCE_SECONDS:
        raise UserError(
            f"The clip from {start:g} to {end:g} s passes the end of its recording, which lasts "
            f"{index.seconds:.2f} s. Times are seconds, and not frames or milliseconds."
        )
    first, stop = nearest_edge(index, start), nearest_edge(index, end)
    if first == stop:
        raise UserError(f"The clip from {start:g} to {end:g} s holds no frame.")
    return index.time_of(first), index.end_of(stop - 1)


def cut_view(file: VideoFile, start: float, end: float) -> View:
    """Return the part of a view that shows between two times of its video."""
    index = file.index
    whole = file.view or View("", file.fingerprint, 0, len(index), 0.0, index.seconds)
    if start >= index.seconds - _ROUNDING_SECONDS or end <= file.begins_at + _ROUNDING_SECONDS:
        raise UserError(
            f"The view {whole.name} has no picture from {start:g} to {end:g} s. It covers "
            f"{file.begins_at:g} to {index.seconds:.2f} s."
        )
    first = index.frame_at(start)
    stop = bisect_left(index.times, index.times[0] + end - _ROUNDING_SECONDS)
    return replace(
        whole,
        first_frame=whole.first_frame + first,
        frame_count=max(1, stop - first),
        start=whole.start + start,
        seconds=min(end, index.seconds) - start,
    )
