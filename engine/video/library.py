"""Add video files, folders of pictures and episodes to a project."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cfgtui.engine.video import episodes, spans
from cfgtui.engine.video.clips import describe_overruns
from cfgtui.engine.video.episodes import ComposedVideo, SourceIndexer
from cfgtui.engine.video.file_search import FoundFiles, absolute_path, find_video_files
from cfgtui.engine.video.index import build_index, fingerprint, is_cut_off
from cfgtui.engine.video.locating import locate_file
from cfgtui.engine.video.matching import match_files, rename_namesakes
from cfgtui.engine.video.names import bare_name, paths_agree
from cfgtui.store.dataset import changes, probes, sources, videos
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.dataset.sources import View
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

CUT_OFF_TAG = "video_cut_off"
_MAX_NAMES = 3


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
    content: FrameIndex | Sequence[View]
    """A plain file's index, or else the views of the video that is known by this path."""


def import_videos(
    project: Project,
    paths: Sequence[Path],
    track: Callable[[Sequence[Path]], Iterable[Path]] = iter,
    tags: Mapping[str, str] | None = None,
    *,
    fps: float | None = None,
    offsets: Mapping[str, float] | None = None,
) -> VideoImport:
    """Add video files, and the videos inside folders, to the project.

    With `fps`, a folder of numbered pictures is a video. With `offsets`, which may be empty, each
    folder is an episode whose files are its views. A file that cannot be read is reported, and the
    others are still imported. `track` wraps the list of files, for example in a progress bar.
    """
    found = find_video_files(paths, with_pictures=fps is not None)
    report = VideoImport(unreadable=found.problems, skipped=found.skipped)
    # Indexing is slow, so it is done before the database is locked.
    indexer = SourceIndexer(project)
    plain_paths = found.videos if offsets is None else []
    files = _index_changed_files(project, track(plain_paths), report)
    composed = [
        replace(video, tags=tags or {})
        for video in _compose(found, indexer, fps, offsets, track, report)
    ]
    names = [absolute_path(path).name for path in paths]
    description = f"import videos {', '.join(names[:_MAX_NAMES])}"
    if len(names) > _MAX_NAMES:
        description += f" and {len(names) - _MAX_NAMES:,} more"
    store_videos(
        project,
        description,
        report,
        composed,
        indexer,
        files,
        dict.fromkeys(plain_paths, tags or {}),
    )
    return report


def store_videos(
    project: Project,
    description: str,
    report: VideoImport,
    composed: Sequence[ComposedVideo],
    indexer: SourceIndexer,
    files: Sequence[_IndexedFile] = (),
    tags_by_file: Mapping[Path, Mapping[str, object]] | None = None,
) -> None:
    """Store videos that are made of views, and plain files, as one change."""
    db = project.db
    report.warnings += [*indexer.warnings, *episodes.describe_uneven_views(composed)]
    report.cut_off += indexer.cut_off
    tags_by_path = {**(tags_by_file or {}), **{video.path: video.tags for video in composed}}
    with changes.recording(db, ChangeKind.IMPORT, description, project.person) as change:
        known = _videos_by_path(project) if composed else {}
        changed = list(files)
        for video in composed:
            content = sources.fingerprint_of(video.views)
            if video.path in known and known[video.path].fingerprint == content:
                report.unchanged += 1
            else:
                changed.append(_IndexedFile(video.path, content, video.views))
        _store_files(project, changed, report, indexer)
        if any(tags_by_path.values()):
            for path, stored in _videos_by_path(project).items():
                if tags := tags_by_path.get(path):
                    videos.add_tags(db, stored.id, tags)
    report.change = change.id


def _compose(
    found: FoundFiles,
    indexer: SourceIndexer,
    fps: float | None,
    offsets: Mapping[str, float] | None,
    track: Callable[[Sequence[Path]], Iterable[Path]],
    report: VideoImport,
) -> Iterator[ComposedVideo]:
    """Yield a video for each folder of pictures or, with `offsets`, for each episode."""
    all_paths = [*found.videos, *found.picture_folders]
    by_folder = episodes.group_by_folder(all_paths)
    if offsets and (unknown := offsets.keys() - set(map(episodes.view_name, all_paths))):
        raise UserError(f"--offset names the view {min(unknown)!r}, which no episode has.")
    for folder in track(found.picture_folders if offsets is None else list(by_folder)):
        try:
            if offsets is None:
                yield ComposedVideo(folder, [spans.whole_view("", indexer.index(folder, fps))])
            else:
                yield episodes.make_episode(folder, by_folder[folder], indexer, fps, offsets)
        except UserError as error:
            report.unreadable.append(str(error))


def _videos_by_path(project: Project) -> dict[Path, Video]:
    """Return the videos by where they are. An episode keeps its place if it has lost a file."""
    by_path = {}
    for video in videos.list_all(project.db, with_archived=True):
        path = locate_file(project, video)
        if path is None and video.has_views and video.path_at_import:
            path = Path(video.path_at_import)
        if path:
            by_path[path] = video
    return by_path


def _index_changed_files(
    project: Project, paths: Iterable[Path], report: VideoImport
) -> list[_IndexedFile]:
    """Index the files that are new or have changed, and note the others in the report."""
    video_by_path = _videos_by_path(project)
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


def _store_files(
    project: Project, files: list[_IndexedFile], report: VideoImport, indexer: SourceIndexer
) -> None:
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
    indexer.save()  # Any earlier, and an episode that has moved would not count as lost.
    relinked = set(video_by_path.values())
    new_paths = [file.path for file in files if file.path not in video_by_path]
    report.added = len(new_paths)
    named = match_files(
        new_paths, [video for video in existing if video not in relinked and not video.recording_id]
    )
    report.warnings += _describe_doubtful_matches(named)
    for video in named.values():
        if video.path_at_import:  # The file that it had becomes a video of its own.
            videos.move_file(db, video.id, videos.add(db, video.path_at_import).id)
    video_by_path |= named
    report.warnings += _discard_outdated_probes(project, files, video_by_path)

    cut_off = set(report.cut_off)
    cut_off_folders = {Path(path).parent for path in cut_off}
    video_ids = set()
    for file in files:
        video = replace(
            video_by_path.get(file.path) or videos.add(db, str(file.path)),
            path=os.path.relpath(file.path, project.video_root),
            path_at_import=str(file.path),
            fingerprint=file.fingerprint,
        )
        if isinstance(file.content, FrameIndex):
            videos.link_file(db, video, file.content)
        else:
            videos.link_views(db, video, file.content)
        video_ids.add(video.id)
        # None removes the tag, which a repaired file must lose.
        ends_early = str(file.path) in cut_off or file.path in cut_off_folders
        videos.add_tags(db, video.id, {CUT_OFF_TAG: "" if ends_early else None})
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
            if video.has_views and video.path_at_import:
                located[Path(video.path_at_import)] = video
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
