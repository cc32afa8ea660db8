"""Write a video as an H.264 file, frame for frame, for programs that can only open whole files."""

import threading
from contextlib import closing
from fractions import Fraction
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import av
from av.container import OutputContainer
from av.video.reformatter import Colorspace

from cfgtui.engine.video.index import open_video
from cfgtui.engine.video.reader import open_reader
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.errors import UserError

_TIME_BASE = Fraction(1, 90000)
_BT709 = 1
_FOR_KEEPING = {"crf": "16", "preset": "fast"}
_FOR_VIEWING = {"crf": "20", "preset": "ultrafast"}
_MAX_VIEWING_FILES = 8

_viewing_lock = threading.Lock()


def write_video(video: VideoFile, path: Path, frames: range | None = None) -> None:
    """Write all the frames, or these, as displayed and with their times and their sound."""
    _write(video, path, frames or range(len(video.index)), _FOR_KEEPING)


def playable_file(video: VideoFile) -> Path:
    """Return a file that holds just this video: its own, or a copy that lasts until exit.

    A player that was given a shared file could be moved into the neighbouring episode.
    """
    if video.is_whole_file:
        return video.path
    with _viewing_lock:
        folder = Path(_viewing_folder().name)
        path = folder / f"{video.fingerprint}.mp4"
        if not path.exists():
            by_age = sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime)
            for old in by_age[:-_MAX_VIEWING_FILES]:
                old.unlink()
            _write(video, folder / "partial.mp4", range(len(video.index)), _FOR_VIEWING)
            (folder / "partial.mp4").replace(path)
    return path


@cache
def _viewing_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="cfgtui-")


def _write(video: VideoFile, path: Path, frames: range, options: dict[str, str]) -> None:
    index = video.index
    size = (index.width, index.height)
    start, end = index.time_of(frames[0]), index.end_of(frames[-1])
    rate = Fraction(len(frames) / (end - start or 1)).limit_denominator(1001)
    try:
        with (
            av.open(f"file:{path}", "w", "mp4", {"movflags": "+faststart"}) as container,
            closing(open_reader(video, size)) as reader,
        ):
            # Without B-frames the file needs no edit list, which some readers ignore.
            stream = container.add_stream("libx264", rate, options | {"bf": "0"})
            stream.width, stream.height = size
            stream.pix_fmt = "yuv444p" if index.width % 2 or index.height % 2 else "yuv420p"
            codec = stream.codec_context
            stream.time_base = codec.time_base = _TIME_BASE
            codec.gop_size = max(1, round(rate))
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            _copy_sound(video.views[0], container, start, end)
            for number in frames:
                frame = av.VideoFrame.from_image(reader.read(number))  # type: ignore[no-untyped-call]
                frame = frame.reformat(format=stream.pix_fmt, dst_colorspace=Colorspace.ITU709)
                frame.pts = round((index.time_of(number) - start) / _TIME_BASE)
                frame.time_base = _TIME_BASE
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    except av.FFmpegError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error


def _copy_sound(video: VideoFile, container: OutputContainer, start: float, end: float) -> None:
    """Add the source's sound between two of the video's times, if it has any."""
    if video.picture_names:
        return
    origin = video.index.times[0]
    with open_video(video.path) as source:
        if not source.streams.audio:
            return
        graph = av.filter.Graph()
        graph.link_nodes(
            graph.add_abuffer(template=source.streams.audio[0]),
            graph.add("atrim", start=f"{origin + start:f}", end=f"{origin + end:f}"),
            graph.add("asetpts", f"PTS-({origin + start:f})/TB"),
            graph.add("abuffersink"),
        ).configure()
        stream = container.add_stream("aac", 48000, layout="stereo")
        if origin + start > 1:
            source.seek(int((origin + start - 1) * av.time_base))
        for frame in source.decode(audio=0):
            if (frame.time or 0) >= origin + end:
                break
            graph.push(frame)
            try:
                trimmed = graph.pull()
            except (av.BlockingIOError, av.EOFError):
                continue
            assert isinstance(trimmed, av.AudioFrame)
            container.mux(stream.encode(trimmed))
        container.mux(stream.encode())
