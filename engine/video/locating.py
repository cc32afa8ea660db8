"""Find an imported video's files again, and check that they are the ones imported."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from cfgtui.engine.video import pictures
from cfgtui.engine.video.file_search import absolute_path
from cfgtui.engine.video.index import fingerprint
from cfgtui.engine.video.video_file import VideoFile, side_by_side
from cfgtui.store.dataset import sources, videos
from cfgtui.store.dataset.sources import View
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import unchecked_videos
from cfgtui.store.folder.project import Project


def open_file(project: Project, video_id: int) -> VideoFile:
    """Return a video with all its views, after checking that its files are the ones imported."""
    video = videos.get(project.db, video_id)
    if views := sources.views_of(project.db, video.fingerprint):
        return side_by_side([_open_source(project, video, view).as_view(view) for view in views])
    remedy = "Run `cfgtui import videos` on it."
    if video.path is None:
        raise UserError(
            f"The file of {video.name} is not imported. {remedy} "
            "If the name is a slip, archive it, or reject its questions."
        )
    path = locate_file(project, video)
    if path is None:
        raise UserError(f"{video.name} is no longer at {video.path_at_import}. {remedy}")
    try:
        if fingerprint(path) != video.fingerprint:
            raise UserError(f"{path} has changed since it was imported. {remedy}")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    index = videos.frame_index(project.db, video_id)
    if unchecked_videos.contains(project.db, video_id):
        index = replace(index, plain=False)  # It may need corrections that decord does not make.
    return VideoFile(path, index, video.fingerprint or "")


def locate_file(project: Project, video: Video) -> Path | None:
    """Return where a video is now, or None if it is not found.

    For a video with views this is only the path that it is known by, such as its folder.
    """
    if video.path is None or video.path_at_import is None:
        return None
    places = [(video.path, video.path_at_import)]
    if not video.has_views:
        # Path.is_file would raise for a folder that this user may not read.
        return next(filter(os.path.isfile, _candidates(project, places)), None)
    for view in sources.views_of(project.db, video.fingerprint):
        if not any(
            map(os.path.exists, _candidates(project, sources.places(project.db, view.source)))
        ):
            return None
    return next((path for path in _candidates(project, places) if path.parent.exists()), None)


def _candidates(project: Project, places: Iterable[tuple[str, str]]) -> Iterable[Path]:
    """Yield each place under the video root, and then as it was at its import."""
    for path, path_at_import in places:
        yield absolute_path(project.video_root / path)
        yield Path(path_at_import)


def _open_source(project: Project, video: Video, view: View) -> VideoFile:
    source = sources.find(project.db, view.source)
    assert source
    places = sources.places(project.db, view.source)
    problem = f"is no longer at {places[0][1]}"
    for path in filter(os.path.exists, _candidates(project, places)):
        try:
            if source.fps is None:
                if fingerprint(path) == source.fingerprint:
                    return VideoFile(path, source.index, source.fingerprint)
            else:
                names = pictures.list_pictures(path)
                if pictures.folder_fingerprint(path, names, source.fps) == source.fingerprint:
                    return VideoFile(path, source.index, source.fingerprint, names)
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}.") from error
        problem = f"is at {path}, which has changed since it was imported"
    subject = (
        f"The view {view.name} of {video.name}" if view.name else f"The source of {video.name}"
    )
    remedy = (
        "Import its recording again, and cut it again."
        if video.recording_id
        else "Import it again."
    )
    raise UserError(f"{subject} {problem}. {remedy}")
