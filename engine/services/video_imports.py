"""Import videos. This stands apart from the other imports, which need no video library."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.annotation.forms import parse_tag
from cfgtui.engine.services.imports import as_paths
from cfgtui.engine.video import library
from cfgtui.engine.video.library import VideoImport
from cfgtui.store.folder.project import Project


@dataclass(frozen=True, kw_only=True)
class ImportVideosRequest:
    """The videos to add to a project."""

    paths: str | Path | Sequence[str | Path]
    """Video files, or folders to search for them."""
    tags: Sequence[str] = ()
    """Tags to give these videos, each as "NAME" or "NAME=VALUE"."""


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
    return library.import_videos(project, as_paths(request.paths), progress, tags)
