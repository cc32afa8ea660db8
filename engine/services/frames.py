"""Find a video by a file's or a project's name for it."""

from pathlib import Path

from cfgtui.engine.projects import open_project
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.library import open_file
from cfgtui.engine.video.names import find_videos
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.errors import UserError
from cfgtui.store.folder import project as folders


def find_video(folder: Path | None, name: str) -> VideoFile:
    """A file, else one of the project's videos."""
    if (path := Path(name)).is_file():
        return VideoFile(path.resolve(), build_index(path))
    if folders.locate(folder) is None:
        raise UserError(f"{name} is not a file, and there is no project here to hold such a video.")
    with open_project(folder) as project:
        first, *more = find_videos(project.db, [name])
        if more:
            raise UserError(f"{name!r} matches {len(more) + 1} videos. Name one.")
        return open_file(project, first.id)
