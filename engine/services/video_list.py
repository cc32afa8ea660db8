"""List, archive and restore a project's videos."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cfgtui.engine.annotation.effects import ChangeOptions, ChangeReport, make_change
from cfgtui.engine.video.names import find_videos
from cfgtui.store.dataset import items, sources, videos
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.items import ItemKind
from cfgtui.store.folder.project import Project


@dataclass(frozen=True)
class VideoSummary:
    """One row of the list of videos. Its path and length are None until its file is imported."""

    name: str
    path: str | None
    seconds: float | None
    frames: int | None
    questions: int
    archived: bool
    tags: Mapping[str, object]
    views: Sequence[str]
    """The names of its cameras, if they have any."""
    recording: str | None
    """What a clip was cut from."""


def list_videos(project: Project) -> list[VideoSummary]:
    """Describe every video, the archived ones too."""
    db = project.db
    with db.read():
        details = videos.details_by_id(db)
        view_names, recordings = sources.view_names(db), videos.recording_names(db)
        counts = Counter(item.video_id for item in items.questions(db))
        return [
            VideoSummary(
                name=video.name,
                path=video.path,
                seconds=details[video.id].seconds,
                frames=details[video.id].frames,
                questions=counts[video.id],
                archived=video.archived,
                tags=details[video.id].tags,
                views=view_names.get(video.id, []),
                recording=recordings.get(video.name),
            )
            for video in videos.list_all(db, with_archived=True)
        ]


def archive_videos(
    project: Project,
    names: Sequence[str],
    *,
    restore: bool = False,
    options: ChangeOptions | None = None,
) -> ChangeReport:
    """Take videos and their items out of the project, or with `restore` bring them back.

    A name may be a pattern with `*`. The files are not touched.
    """
    db = project.db

    def count_items() -> int:
        return sum(sum(items.count_by_state(db, kind).values()) for kind in ItemKind)

    def write(report: ChangeReport) -> None:
        items_before = count_items()
        for video in find_videos(db, names, with_archived=True):
            if video.archived == restore:
                videos.set_archived(db, video.id, archived=not restore)
                report.videos += 1
        report.items = abs(count_items() - items_before)

    description = f"{'restore' if restore else 'archive'} videos {', '.join(names)}"
    return make_change(project, ChangeKind.VIDEOS, description, write, options or ChangeOptions())
