"""Probe a video file for its fingerprint, and for the index that says which picture is frame N."""

import hashlib
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from av.container import InputContainer

from cfgtui.engine.video.display import can_show, needs_correction
from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.errors import UserError

# In these containers each packet is one frame and carries its true time, so the index needs no
# decoding. Others, AVI above all, give packets in decoding order with made-up times.
_CONTAINERS_WITH_TIMESTAMPS = {"mov", "matroska"}
_FINGERPRINT_BYTES = 256 * 1024
_DEFAULT_FPS = 25
# A header's duration is not exact, so a file may fall short by the larger of these.
_TOLERATED_MISSING_SECONDS = 0.25
_TOLERATED_MISSING_FRAMES = 3


def fingerprint(path: Path) -> str:
    """Hash the file's size and its first and last bytes, which is quick for any length of video."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        head = file.read(_FINGERPRINT_BYTES)
        file.seek(max(0, size - _FINGERPRINT_BYTES))
        tail = file.read()
    return hashlib.blake2b(b"%d" % size + head + tail, digest_size=8).hexdigest()


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    """Open a video with PyAV. An FFmpeg error, also inside the block, becomes a UserError."""
    try:
        # Without the prefix, FFmpeg reads a name such as "concat:a.mp4" as a protocol.
        with av.open(f"file:{path}", metadata_errors="ignore") as container:
            if not container.streams.video:
                raise UserError(f"{path} has no video stream.")
            container.streams.video[0].thread_type = "AUTO"
            yield container
    except av.FFmpegError as error:
        raise UserError(f"{path} cannot be read as video: {error.strerror}.") from error


def decode(container: InputContainer, skip_before: float | None = None) -> Iterator[av.VideoFrame]:
    """Yield the frames from the current position on, passing over damaged packets.

    Before the time `skip_before`, frames that no other frame depends on may be left out, which
    makes a seek faster.
    """
    stream = container.streams.video[0]
    # In other codecs, a higher layer can still depend on a frame that is marked as non-reference.
    can_skip = stream.codec_context.name == "h264"
    for packet in container.demux(stream):
        if can_skip and skip_before is not None:
            early = packet.pts is not None and packet.pts * (packet.time_base or 0) < skip_before
            stream.codec_context.skip_frame = "NONREF" if early else "DEFAULT"
        if not packet.is_corrupt:
            with suppress(av.InvalidDataError):
                yield from packet.decode()


def read_first_frame(path: Path) -> av.VideoFrame:
    """Return the first frame of a file as it is decoded, with its tags."""
    with open_video(path) as container:
        return _first_frame(container, path)


def build_index(path: Path) -> FrameIndex:
    """Find the time of every frame, and the size at which the video is displayed.

    The times come from the packets where those can be trusted. Otherwise the whole file is decoded.
    """
    with open_video(path) as container:
        stream = container.streams.video[0]
        first_frame = _first_frame(container, path)
        pixel_aspect = stream.sample_aspect_ratio or 1
        has_timestamps = container.format.name.split(",")[0] in _CONTAINERS_WITH_TIMESTAMPS
    if not can_show(first_frame):
        raise UserError(
            f"{path} has a colour matrix that cannot be converted to RGB, such as YCgCo or ICtCp. "
            "Convert it to BT.709."
        )
    width = round(first_frame.width * pixel_aspect)
    height = first_frame.height
    if first_frame.rotation % 180:
        width, height = height, width

    times, irregular = _packet_times(path) if has_timestamps else ([], False)
    seekable = bool(times) and len(set(times)) == len(times) and times[0] == first_frame.time
    shown_as_stored = pixel_aspect == 1 and not (
        first_frame.rotation or needs_correction(first_frame)
    )
    return FrameIndex(
        times=tuple(times if seekable else _decoded_times(path)),
        width=width,
        height=height,
        seekable=seekable,
        plain=seekable and not irregular and shown_as_stored,
    )


def is_cut_off(path: Path, index: FrameIndex) -> bool:
    """Return whether the header declares clearly more video than the file contains."""
    with open_video(path) as container:
        stream = container.streams.video[0]
        if container.format.name == "avi" and stream.time_base:
            # An AVI's duration is only FFmpeg's estimate, so its frame count is used.
            declared_seconds = float(stream.frames * stream.time_base)
        elif stream.duration and stream.time_base:
            declared_seconds = float(stream.duration * stream.time_base)
        elif container.duration and len(container.streams) == 1:
            declared_seconds = container.duration / av.time_base - index.times[0]
        else:
            return False
    tolerance = max(
        _TOLERATED_MISSING_SECONDS, _TOLERATED_MISSING_FRAMES * index.seconds / len(index)
    )
    return declared_seconds - index.seconds > tolerance


def _first_frame(container: InputContainer, path: Path) -> av.VideoFrame:
    frame = next(decode(container), None)
    if frame is None:
        raise UserError(f"{path} holds no frame that can be decoded.")
    return frame


def _packet_times(path: Path) -> tuple[list[float], bool]:
    """Return the sorted times of the visible frames, and whether the file is irregular.

    A file is irregular if it hides frames (an edit list) or has damaged ones, or if some frames
    show before the key frame that they follow (an open group of pictures). Seeks then need care.
    There are no times if any packet lacks one.
    """
    times = []
    irregular = False
    key_frame_time = -math.inf
    with open_video(path) as container:
        for packet in container.demux(container.streams.video[0]):
            if not packet.size:
                continue
            if packet.is_discard or packet.is_corrupt:
                irregular = True
                continue
            time_base = packet.time_base
            if packet.pts is None or time_base is None:
                return [], irregular
            seconds = float(packet.pts) * time_base.numerator / time_base.denominator
            times.append(seconds)
            if packet.is_keyframe:
                key_frame_time = seconds
            elif seconds < key_frame_time:
                irregular = True
    return sorted(times), irregular


def _decoded_times(path: Path) -> list[float]:
    """Decode every frame for its time. If times are missing or repeat, space the frames evenly."""
    with open_video(path) as container:
        fps = container.streams.video[0].guessed_rate or _DEFAULT_FPS
        times = [frame.time for frame in decode(container)]
    if None in times or len(set(times)) < len(times):
        return [float(number / fps) for number in range(len(times))]
    return sorted(times)
