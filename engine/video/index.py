"""Probe a video file: its fingerprint, and the index that says which picture is frame N."""

import hashlib
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from av.container import InputContainer

from cfgtui.store.dataset.videos import FrameIndex
from cfgtui.store.errors import UserError

# In these containers each packet is one frame and carries its true time, so the index needs no
# decoding. Others, AVI above all, give packets in decoding order with made-up times.
_TIMED_CONTAINERS = {"mov", "matroska"}
_FINGERPRINT_BYTES = 1 << 18


def fingerprint(path: Path) -> str:
    """A hash of the file's size and both its ends, which is quick on any length of video."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        head = file.read(_FINGERPRINT_BYTES)
        file.seek(max(0, size - _FINGERPRINT_BYTES))
        return hashlib.blake2b(b"%d" % size + head + file.read(), digest_size=8).hexdigest()


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    try:
        # Without the prefix, FFmpeg reads a name such as "concat:a.mp4" as a protocol.
        with av.open(f"file:{path}", metadata_errors="ignore") as container:
            if not container.streams.video:
                raise UserError(f"{path} has no video stream.")
            container.streams.video[0].thread_type = "AUTO"
            yield container
    except av.FFmpegError as error:
        raise UserError(f"{path} cannot be read as video: {error.strerror}.") from error


def decode(container: InputContainer, wanted_from: float | None = None) -> Iterator[av.VideoFrame]:
    """The frames from the current position on, passing over damaged packets.

    Before the time `wanted_from`, frames that no other depends on may be left out.
    """
    stream = container.streams.video[0]
    # In other codecs, a frame that is marked so can still serve a higher layer.
    can_skip = stream.codec_context.name == "h264"
    for packet in container.demux(stream):
        if can_skip and wanted_from is not None:
            early = packet.pts is not None and packet.pts * (packet.time_base or 0) < wanted_from
            stream.codec_context.skip_frame = "NONREF" if early else "DEFAULT"
        if not packet.is_corrupt:
            with suppress(av.InvalidDataError):
                yield from packet.decode()


def build_index(path: Path) -> FrameIndex:
    with open_video(path) as container:
        stream = container.streams.video[0]
        first = next(decode(container), None)
        if first is None:
            raise UserError(f"{path} holds no frame that can be decoded.")
        aspect = stream.sample_aspect_ratio or 1
        timed = container.format.name.split(",")[0] in _TIMED_CONTAINERS
    width, height = round(first.width * aspect), first.height
    if first.rotation % 180:
        width, height = height, width

    times, awkward = _packet_times(path) if timed else ([], False)
    seekable = bool(times) and len(set(times)) == len(times) and times[0] == first.time
    return FrameIndex(
        times=tuple(times if seekable else _decoded_times(path)),
        width=width,
        height=height,
        seekable=seekable,
        plain=seekable and not awkward and not first.rotation and aspect == 1,
    )


def is_cut_off(path: Path, index: FrameIndex) -> bool:
    """Whether the header promises clearly more video than the file holds."""
    with open_video(path) as container:
        stream = container.streams.video[0]
        if container.format.name == "avi" and stream.time_base:
            promised = float(stream.frames * stream.time_base)  # its duration is an estimate
        elif stream.duration and stream.time_base:
            promised = float(stream.duration * stream.time_base)
        elif container.duration and len(container.streams) == 1:
            promised = container.duration / av.time_base - index.times[0]
        else:
            return False
    return promised - index.seconds > max(0.25, 3 * index.seconds / len(index))


def _packet_times(path: Path) -> tuple[list[float], bool]:
    """The sorted times of the frames that show, and whether a seek needs care.

    It does if the file hides frames, or if some show before the key frame that they follow.
    """
    times, awkward, key_time = [], False, -math.inf
    with open_video(path) as container:
        for packet in container.demux(container.streams.video[0]):
            if not packet.size:
                continue
            if packet.is_discard or packet.is_corrupt:
                awkward = True
            elif packet.pts is None or packet.time_base is None:
                return [], awkward
            else:
                base = packet.time_base
                times.append(float(packet.pts) * base.numerator / base.denominator)
                key_time = times[-1] if packet.is_keyframe else key_time
                awkward |= times[-1] < key_time
    return sorted(times), awkward


def _decoded_times(path: Path) -> list[float]:
    with open_video(path) as container:
        rate = container.streams.video[0].guessed_rate or 25
        times = [frame.time for frame in decode(container)]
    if None in times or len(set(times)) < len(times):
        return [float(frame / rate) for frame in range(len(times))]
    return sorted(times)
