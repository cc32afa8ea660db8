"""Add video files to a project, and find them again."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cfgtui.engine.video.index import build_index, fingerprint, is_cut_off
from cfgtui.engine.video.names import (
    EXTENSIONS,
    bare_name,
    count_matching_parts,
    group_by_bare_name,
    path_parts,
    shortest_names,
)
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.dataset import videos
from cfgtui.store.dataset.videos import FrameIndex, Video
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

CUT_OFF_TAG = "video_cut_off"


@dataclass
class VideoImport:
    """What an import of video files did."""

    added: int = 0
    unchanged: int = 0
    moved: int = 0
    replaced: int = 0
    unreadable: list[str] = field(default_factory=list)
    """An error message for each file that could not be read."""
    cut_off: list[str] = field(default_factory=list)
    """Files that end before their header says. They are added with the frames that they have."""


@dataclass(frozen=True)
class _IndexedFile:
    path: Path
    fingerprint: str
    index: FrameIndex


def open_file(project: Project, video_id: int) -> VideoFile:
    """Return a video's file and index, after checking that the file is the one imported."""
    video = videos.get(project.db, video_id)
    remedy = "Run `cfgtui import videos` on it."
    if video.path is None:
        raise UserError(
            f"The file of {video.name} is not imported. {remedy} "
            "If the name is a slip, reject its questions."
        )
    path = locate_file(project, video)
    if path is None:
        raise UserError(f"{video.name} is no longer at {video.path_at_import}. {remedy}")
    try:
        if fingerprint(path) != video.fingerprint:
            raise UserError(f"{path} has changed since it was imported. {remedy}")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    return VideoFile(path, videos.frame_index(project.db, video_id), video.fingerprint or "")


def locate_file(project: Project, video: Video) -> Path | None:
    """Look for a video's file under the video root, and then where it was imported from."""
    if video.path is None or video.path_at_import is None:
        return None
    for path in (_absolute_path(project.video_root / video.path), Path(video.path_at_import)):
        # Path.is_file would raise for a folder that this user may not read.
        if os.path.isfile(path):  # noqa: PTH113
            return path
    return None


def import_videos(
    project: Project,
    paths: Sequence[Path],
    track: Callable[[Sequence[Path]], Iterable[Path]] = iter,
    tags: Mapping[str, str] | None = None,
) -> VideoImport:
    """Add video files, and the videos inside folders, to the project.

    A file that cannot be read is reported, and the others are still imported. `track` wraps the
    list of files, for example in a progress bar.
    """
    report = VideoImport()
    file_paths = _list_video_files(paths)
    # Indexing is slow, so it is done before the database is locked.
    indexed_files = _index_changed_files(project, track(file_paths), report)

    files_by_name: dict[str, list[_IndexedFile]] = defaultdict(list)
    for file in indexed_files:
        files_by_name[bare_name(file.path.name)].append(file)
    with project.db.write():
        videos_by_name = group_by_bare_name(videos.list_all(project.db))
        for name, files in files_by_name.items():
            _store_files(project, files, videos_by_name[name], report)
        if tags:
            _tag_videos(project, set(file_paths), tags)
    return report


def _index_changed_files(
    project: Project, paths: Iterable[Path], report: VideoImport
) -> list[_IndexedFile]:
    """Index the files that are new or have changed, and note the others in the report."""
    video_by_path = {locate_file(project, video): video for video in videos.list_all(project.db)}
    files = []
    for path in paths:
        try:
            file_fingerprint = fingerprint(path)
            if path in video_by_path and video_by_path[path].fingerprint == file_fingerprint:
                report.unchanged += 1
                continue
            index = build_index(path)
            files.append(_IndexedFile(path, file_fingerprint, index))
            if is_cut_off(path, index):
                report.cut_off.append(str(path))
        except UserError as error:
            report.unreadable.append(str(error))
        except OSError as error:
            report.unreadable.append(f"{path}: {error.strerror}.")
    return files


def _store_files(
    project: Project, files: list[_IndexedFile], existing: list[Video], report: VideoImport
) -> None:
    """Store files that share a bare name, given the existing videos with that bare name.

    A file fills in a video known only by name, replaces or relocates an existing video's file, or
    becomes a new video. The videos are then renamed so that their names tell them apart.
    """
    without_file = [video for video in existing if video.path is None]
    untouched = [video for video in existing if video.path is not None]
    video_by_path = _match_by_name(files, without_file)
    for file in files:
        if video := _find_replaced_video(project, file, untouched):
            report.replaced += 1
        elif video := _find_moved_video(project, file, untouched):
            report.moved += 1
        else:
            report.added += 1
            continue
        untouched.remove(video)
        video_by_path[file.path] = video

    untouched_by_path = {str(video.path_at_import): video for video in untouched}
    unmatched_names = [video.name for video in without_file if video not in video_by_path.values()]
    new_paths = [str(file.path) for file in files]
    names = shortest_names([*untouched_by_path, *unmatched_names, *new_paths])
    for path, video in untouched_by_path.items():
        videos.rename(project.db, video.id, names[path])
    for file in files:
        video = replace(
            video_by_path.get(file.path) or videos.add(project.db, str(file.path)),
            name=names[str(file.path)],
            path=os.path.relpath(file.path, project.video_root),
            path_at_import=str(file.path),
            fingerprint=file.fingerprint,
        )
        videos.link_file(project.db, video, file.index)
        # None removes the tag, which a repaired file must lose.
        tag_value = "" if str(file.path) in report.cut_off else None
        videos.add_tags(project.db, video.id, {CUT_OFF_TAG: tag_value})


def _find_replaced_video(
    project: Project, file: _IndexedFile, candidates: list[Video]
) -> Video | None:
    """Return the video whose file is at this file's path."""
    for video in candidates:
        if locate_file(project, video) == file.path:
            return video
    return None


def _find_moved_video(
    project: Project, file: _IndexedFile, candidates: list[Video]
) -> Video | None:
    """Return a video with this file's content, whose own file has disappeared."""
    for video in candidates:
        if video.fingerprint == file.fingerprint and locate_file(project, video) is None:
            return video
    return None


def _match_by_name(files: list[_IndexedFile], without_file: list[Video]) -> dict[Path, Video]:
    """Match each video that is known only by name to the one file whose path ends in that name.

    Names with more folders are more specific, so they are matched first.
    """
    video_by_path: dict[Path, Video] = {}
    for video in sorted(without_file, key=lambda video: -len(path_parts(video.name))):
        matches = [
            file.path
            for file in files
            if file.path not in video_by_path
            and count_matching_parts(video.name, str(file.path)) == len(path_parts(video.name))
        ]
        if len(matches) > 1:
            raise UserError(
                f"Questions name the video {video.name!r}, which could be {matches[0]} or "
                f"{matches[1]}. Import the right one first. Nothing was imported."
            )
        if matches:
            video_by_path[matches[0]] = video
    return video_by_path


def _tag_videos(project: Project, paths: set[Path], tags: Mapping[str, str]) -> None:
    for video in videos.list_all(project.db):
        if locate_file(project, video) in paths:
            videos.add_tags(project.db, video.id, tags)


def _list_video_files(paths: Sequence[Path]) -> list[Path]:
    """Expand folders into their video files, and return absolute paths without repeats."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            in_folder = sorted(file for file in path.rglob("*") if _is_video_file(file))
            if not in_folder:
                raise UserError(f"{path} holds no video files ({' '.join(sorted(EXTENSIONS))}).")
            files += in_folder
        elif path.exists():
            files.append(path)
        else:
            raise UserError(f"{path} does not exist.")
    return list(dict.fromkeys(_absolute_path(file) for file in files))


def _is_video_file(path: Path) -> bool:
    return path.suffix.lower() in EXTENSIONS and not path.name.startswith(".") and not path.is_dir()


def _absolute_path(path: Path) -> Path:
    """Resolve only the folder: in a model hub's cache, the file links to a nameless blob."""
    return path.parent.resolve() / path.name
