"""Add video files to a project, and find them again."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cfgtui.engine.video.clips import describe_overruns
from cfgtui.engine.video.file_search import absolute_path, find_video_files
from cfgtui.engine.video.index import build_index, fingerprint, is_cut_off
from cfgtui.engine.video.matching import match_files, rename_namesakes
from cfgtui.engine.video.names import bare_name, paths_agree
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.dataset import changes, probes, videos
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.videos import FrameIndex, Video
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import unchecked_videos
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
    warnings: list[str] = field(default_factory=list)
    """Doubts about which file belongs to which questions, and what a new file has undone."""
    skipped: list[str] = field(default_factory=list)
    """Files in the folders that are hidden or lack a video's extension, and links to folders."""
    change: int | None = None
    """The id with which `undo` takes it back. It is None if nothing was changed."""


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
    """Look for a video's file under the video root, and then where it was imported from."""
    if video.path is None or video.path_at_import is None:
        return None
    for path in (absolute_path(project.video_root / video.path), Path(video.path_at_import)):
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
    found = find_video_files(paths)
    report = VideoImport(unreadable=found.problems, skipped=found.skipped)
    # Indexing is slow, so it is done before the database is locked.
    indexed_files = _index_changed_files(project, track(found.videos), report)

    description = f"import videos {', '.join(absolute_path(path).name for path in paths[:3])}"
    if len(paths) > 3:
        description += f" and {len(paths) - 3:,} more"
    with changes.recording(project.db, ChangeKind.IMPORT, description, project.person) as change:
        _store_files(project, indexed_files, report)
        if tags:
            _tag_videos(project, set(found.videos), tags)
    report.change = change.id
    return report


def _index_changed_files(
    project: Project, paths: Iterable[Path], report: VideoImport
) -> list[_IndexedFile]:
    """Index the files that are new or have changed, and note the others in the report."""
    video_by_path = {
        locate_file(project, video): video
        for video in videos.list_all(project.db, with_archived=True)
    }
    files = []
    for path in paths:
        if path in video_by_path and video_by_path[path].archived:
            report.warnings.append(f"{video_by_path[path].name} is archived, and stays so.")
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


def _store_files(project: Project, files: list[_IndexedFile], report: VideoImport) -> None:
    """Store each file, and then rename the videos so that their names tell them apart.

    A file replaces or relocates an existing video's file, goes to the video that questions have
    named, or becomes a new video.
    """
    db = project.db
    bare_names = {bare_name(file.path.name) for file in files}
    existing = [
        video
        for video in videos.list_all(db, with_archived=True)
        if bare_name(video.name) in bare_names
    ]
    video_by_path = _match_replaced_and_moved(project, files, existing, report)
    relinked = set(video_by_path.values())
    new_paths = [file.path for file in files if file.path not in video_by_path]
    report.added = len(new_paths)
    named = match_files(new_paths, [video for video in existing if video not in relinked])
    report.warnings += _describe_doubtful_matches(named)
    for video in named.values():
        if video.path_at_import:  # The file that it had becomes a video of its own.
            videos.move_file(db, video.id, videos.add(db, video.path_at_import).id)
    video_by_path |= named
    report.warnings += _discard_outdated_probes(project, files, video_by_path)

    cut_off = set(report.cut_off)
    video_ids = set()
    for file in files:
        video = replace(
            video_by_path.get(file.path) or videos.add(db, str(file.path)),
            path=os.path.relpath(file.path, project.video_root),
            path_at_import=str(file.path),
            fingerprint=file.fingerprint,
        )
        videos.link_file(db, video, file.index)
        video_ids.add(video.id)
        # None removes the tag, which a repaired file must lose.
        videos.add_tags(db, video.id, {CUT_OFF_TAG: "" if str(file.path) in cut_off else None})
    rename_namesakes(db, bare_names)
    report.warnings += describe_overruns(db, video_ids)


def _match_replaced_and_moved(
    project: Project, files: list[_IndexedFile], existing: list[Video], report: VideoImport
) -> dict[Path, Video]:
    """Match a file to the video at its path, or to one with its content whose file is gone."""
    located: dict[Path, Video] = {}
    lost = defaultdict[tuple[str, str | None], list[Video]](list)
    for video in existing:
        if path := locate_file(project, video):
            located[path] = video
        else:
            lost[bare_name(video.name), video.fingerprint].append(video)
    video_by_path = {}
    for file in files:
        if file.path in located:
            video_by_path[file.path] = located[file.path]
            report.replaced += 1
        elif same_content := lost[bare_name(file.path.name), file.fingerprint]:
            video_by_path[file.path] = same_content.pop(0)
            report.moved += 1
    return video_by_path


def _discard_outdated_probes(
    project: Project, files: list[_IndexedFile], video_by_path: Mapping[Path, Video]
) -> list[str]:
    """Undo the filtering that rests on a frame of a video's earlier file, and say so."""
    restored = sum(
        probes.discard_single_frame(project.db, video.id)
        for file in files
        if (video := video_by_path.get(file.path))
        and video.fingerprint not in (None, file.fingerprint)
    )
    if not restored:
        return []
    return [
        "Questions that were filtered out on a frame of an earlier file, and are drafts again: "
        f"{restored:,}."
    ]


def _describe_doubtful_matches(video_by_path: Mapping[Path, Video]) -> list[str]:
    warnings = [
        f"The questions and the caption of {video.listed_path} now belong to {path}, and no "
        f"longer to {video.path_at_import}. Their answers so far are stale."
        for path, video in video_by_path.items()
        if video.path_at_import
    ]
    in_other_folders = [
        f"{path} for {video.listed_path}"
        for path, video in video_by_path.items()
        if video.listed_path and not paths_agree(video.listed_path, str(path))
    ]
    if in_other_folders:
        warnings.append(
            "Files that were taken for videos which questions or captions name in another "
            f"folder: {len(in_other_folders):,}, such as {in_other_folders[0]}."
        )
    return warnings


def _tag_videos(project: Project, paths: set[Path], tags: Mapping[str, str]) -> None:
    for video in videos.list_all(project.db, with_archived=True):
        if locate_file(project, video) in paths:
            videos.add_tags(project.db, video.id, tags)
