"""Write frames of a video as pictures, exactly as a model would get them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.models.settings import DEFAULT_MAX_PIXELS
from cfgtui.engine.models.video_input import frame_count
from cfgtui.engine.services.projects import locate_project, open_project
from cfgtui.engine.video import positions, sampling
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.names import find_video
from cfgtui.engine.video.stills import Still, write_stills
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.errors import UserError
from cfgtui.store.folder.protection import check_outputs


@dataclass(frozen=True, kw_only=True)
class FramesRequest:
    """Which frames of a video to write. By default, those that a run with no options samples."""

    video: str | Path
    """A video file, or the name of one of the project's videos."""
    out: str | Path
    """The folder to write the pictures into."""
    indices: Sequence[int] = ()
    """Write the frames with these indices, counted from 0."""
    times: Sequence[float] = ()
    """Write the frames that are on screen at these times, in seconds."""
    frames: int | None = None
    """Sample this many frames, as a run does."""
    fps: float | None = None
    """Sample this many frames per second, as a run does."""
    max_pixels: int | None = None
    """The largest size of each picture, in pixels. The default is that of a run."""
    views: Sequence[str] = ()
    """The views to write, by default all. Several each get a folder of their own."""


@dataclass(frozen=True)
class FramesReport:
    """The pictures that were written, and the length of the whole video."""

    frame_count: int
    seconds: float
    frames: list[Still]


def write_frames(request: FramesRequest, project_folder: Path | None = None) -> FramesReport:
    """Write the requested frames as INDEX.png. A project is opened only if `video` is no file."""
    if request.fps is not None and (request.frames or not 0 < request.fps < math.inf):
        raise UserError("--fps is a rate above 0, and is given instead of --frames.")
    video = _find_video(project_folder, str(request.video)).choose_views(request.views)
    sampled: list[list[int]] = [[] for _ in video.views]
    if request.frames or request.fps or not (request.indices or request.times):
        limit = sampling.MAX_FRAMES_BY_RATE // len(video.views)
        count = frame_count(video.index, None, request.frames, request.fps, limit)
        sampled = sampling.choose_frames_of_views(video, None, count)
    numbers_by_folder = {}
    for view, numbers in zip(video.views, sampled, strict=True):
        numbers += [positions.frame_by_number(view.index, number) for number in request.indices]
        numbers += [positions.frame_by_time(view.index, seconds) for seconds in request.times]
        folder = Path(request.out, view.name.replace("/", "_").lstrip(".") if video.tiles else "")
        if view.picture_names and folder.resolve() == view.path.resolve():
            raise UserError(f"{folder} holds the video's own pictures. Give another folder.")
        check_outputs({folder / f"{number}.png" for number in numbers}, inputs=[view.path])
        numbers_by_folder[folder] = (view, numbers)
    stills = []
    for folder, (view, numbers) in numbers_by_folder.items():
        stills += write_stills(view, numbers, folder, request.max_pixels or DEFAULT_MAX_PIXELS)
    return FramesReport(len(video.index), video.index.seconds, stills)


def _find_video(project_folder: Path | None, name: str) -> VideoFile:
    """Open the file of that name if there is one, or else the project's video of that name."""
    path = Path(name)
    if path.is_file():
        return VideoFile(path.resolve(), build_index(path))
    if locate_project(project_folder) is None:
        raise UserError(f"{name} is not a file, and there is no project here to hold such a video.")
    with open_project(project_folder) as project:
        return open_file(project, find_video(project.db, name).id)
