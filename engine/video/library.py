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
    by_bare_name,
    likeness,
    parts_of,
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
    added: int = 0
    unchanged: int = 0
    moved: int = 0
    replaced: int = 0
    unreadable: list[str] = field(default_factory=list)
    cut_off: list[str] = field(default_factory=list)
    """Files that end before their header says. They are added with the frames that they have."""


@dataclass(frozen=True)
class _Probed:
    path: Path
    fingerprint: str
    index: FrameIndex


def open_file(project: Project, video_id: int) -> VideoFile:
    """A video's file, checked to be the one that was imported."""
    video = videos.get(project.db, video_id)
    remedy = "Run `cfgtui import videos` on it."
    if video.path is None:
        slip = "If the name is a slip, reject its questions."
        raise UserError(f"The file of {video.name} is not imported. {remedy} {slip}")
    path = locate_file(project, video)
    if path is None:
        raise UserError(f"{video.name} is no longer at {video.found_at}. {remedy}")
    try:
        if fingerprint(path) != video.fingerprint:
            raise UserError(f"{path} has changed since it was imported. {remedy}")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    return VideoFile(path, videos.frame_index(project.db, video_id), video.fingerprint or "")


def import_videos(
    project: Project,
    paths: Sequence[Path],
    track: Callable[[Sequence[Path]], Iterable[Path]] = iter,
    tags: Mapping[str, str] | None = None,
) -> VideoImport:
    """Add files and folders. A file that cannot be read is named, and the rest go on."""
    report = VideoImport()
    located = {locate_file(project, video): video for video in videos.list_all(project.db)}
    probed = []
    for path in track(given := _video_files(paths)):
        try:
            mark = fingerprint(path)
            if path in located and located[path].fingerprint == mark:
                report.unchanged += 1
            else:
                index = build_index(path)
                probed.append(_Probed(path, mark, index))
                report.cut_off += [str(path)] * is_cut_off(path, index)
        except UserError as error:
            report.unreadable.append(str(error))
        except OSError as error:
            report.unreadable.append(f"{path}: {error.strerror}.")

    with project.db.write():
        namesakes = by_bare_name(videos.list_all(project.db))
        groups: dict[str, list[_Probed]] = defaultdict(list)
        for file in probed:
            groups[bare_name(file.path.name)].append(file)
        for name, files in groups.items():
            _link(project, files, namesakes[name], report)
        if tags:
            places = set(given)
            for video in videos.list_all(project.db):
                if locate_file(project, video) in places:
                    videos.add_tags(project.db, video.id, tags)
    return report


def _link(project: Project, files: list[_Probed], known: list[Video], report: VideoImport) -> None:
    """Store files that share a base name, among the videos that share it too."""
    owners = _awaited(files, [video for video in known if video.path is None])
    kept = [video for video in known if video.path is not None]
    for file in files:
        if video := next((v for v in kept if locate_file(project, v) == file.path), None):
            report.replaced += 1
        elif video := next(
            (
                v
                for v in kept
                if v.fingerprint == file.fingerprint and locate_file(project, v) is None
            ),
            None,
        ):
            report.moved += 1
        else:
            report.added += 1
            continue
        kept.remove(video)
        owners[file.path] = video

    places = {str(video.found_at): video for video in kept}
    waiting = [v.name for v in known if v.path is None and v not in owners.values()]
    names = shortest_names([*places, *waiting, *(str(file.path) for file in files)])
    for place, video in places.items():
        videos.rename(project.db, video.id, names[place])
    for file in files:
        name = names[str(file.path)]
        video = replace(
            owners.get(file.path) or videos.add(project.db, str(file.path)),
            name=name,
            path=os.path.relpath(file.path, project.video_root),
            found_at=str(file.path),
            fingerprint=file.fingerprint,
        )
        videos.link_file(project.db, video, file.index)
        cut_off = "" if str(file.path) in report.cut_off else None
        videos.add_tags(project.db, video.id, {CUT_OFF_TAG: cut_off})


def _awaited(files: list[_Probed], waiting: list[Video]) -> dict[Path, Video]:
    """Give each video that is known by name alone the one file that fits that name."""
    owners: dict[Path, Video] = {}
    for video in sorted(waiting, key=lambda video: -len(parts_of(video.name))):
        fits = [
            file.path
            for file in files
            if file.path not in owners
            and likeness(video.name, str(file.path)) == len(parts_of(video.name))
        ]
        if len(fits) > 1:
            raise UserError(
                f"Questions name the video {video.name!r}, which could be {fits[0]} or {fits[1]}. "
                "Import the right one first. Nothing was imported."
            )
        if fits:
            owners[fits[0]] = video
    return owners


def locate_file(project: Project, video: Video) -> Path | None:
    if video.path is None or video.found_at is None:
        return None
    places = (_absolute(project.video_root / video.path), Path(video.found_at))
    return next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113


def _video_files(paths: Sequence[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            found = sorted(
                file
                for file in path.rglob("*")
                if file.suffix.lower() in EXTENSIONS
                and not file.name.startswith(".")
                and not file.is_dir()
            )
            if not found:
                raise UserError(f"{path} holds no video files ({' '.join(sorted(EXTENSIONS))}).")
            files += found
        elif path.exists():
            files.append(path)
        else:
            raise UserError(f"{path} does not exist.")
    return list(dict.fromkeys(_absolute(file) for file in files))


def _absolute(path: Path) -> Path:
    """Keep the file's own name: in a model hub's cache it is a link to a nameless blob."""
    return path.parent.resolve() / path.name
