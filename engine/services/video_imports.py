"""Import videos. This stands apart from the other imports, which need no video library."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, isfinite
from pathlib import Path

from cfgtui.engine.annotation.forms import parse_tag
from cfgtui.engine.formats.imports import lerobot
from cfgtui.engine.formats.readers.lerobot import INFO_FILE
from cfgtui.engine.services.imports import as_paths
from cfgtui.engine.video import library
from cfgtui.engine.video.library import VideoImport
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project


@dataclass(frozen=True, kw_only=True)
class ImportVideosRequest:
    """The videos to add to a project."""

    paths: str | Path | Sequence[str | Path]
    """Video files, or folders to search for them."""
    tags: Sequence[str] = ()
    """Tags to give these videos, each as "NAME" or "NAME=VALUE"."""
    episodes: bool = False
    """Make each folder one video, whose files are its views."""
    fps: float | None = None
    """Make each folder of numbered pictures a video, or a view, at this rate."""
    offsets: Mapping[str, float] = field(default_factory=dict)
    """By a view's name, how many seconds after the others its camera began."""


def import_videos(
    project: Project,
    request: ImportVideosRequest,
    progress: Callable[[Sequence[Path]], Iterable[Path]] = iter,
) -> VideoImport:
    """Index the videos and add them to the project. The files stay where they are, unchanged.

    A file that cannot be read is listed in the report, and the others are still added. `progress`
    wraps the list of files to show how far indexing has come, as `tqdm` does.
    """
    tags = dict(parse_tag(tag) for tag in request.tags)
    paths = as_paths(request.paths)
    if request.fps is not None and not 0 < request.fps < inf:
        raise UserError("--fps is a rate above 0.")
    if request.offsets and not (request.episodes and all(map(isfinite, request.offsets.values()))):
        raise UserError("--offset is a number of seconds, for a view of --episodes.")
    if request.episodes and (file := next(filter(Path.is_file, paths), None)):
        raise UserError(f"{file} is a file. With --episodes, give the episodes' folders.")
    offsets = request.offsets if request.episodes else None
    report = library.import_videos(project, paths, progress, tags, fps=request.fps, offsets=offsets)
    for path in paths:
        if os.path.isfile(path / INFO_FILE):  # noqa: PTH113
            report.warnings.append(
                f"{path} looks like a LeRobot dataset, in which a file can hold many episodes. To "
                "get those, undo this, and use `cfgtui import lerobot`."
            )
    return report


def import_lerobot(
    project: Project,
    folder: str | Path,
    tags: Sequence[str] = (),
    progress: Callable[[Sequence[Path]], Iterable[Path]] = iter,
) -> VideoImport:
    """Add each episode of a LeRobot dataset as a video, with its cameras as views."""
    return lerobot.import_lerobot(project, Path(folder), progress, dict(map(parse_tag, tags)))
