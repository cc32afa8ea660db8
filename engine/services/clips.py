"""Cut clips from recordings, adjust them, and import a table of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from cfgtui.engine.annotation.effects import ChangeOptions, ChangeReport, make_change
from cfgtui.engine.formats.imports import clips as clip_tables
from cfgtui.engine.formats.imports.clips import ClipImport
from cfgtui.engine.formats.readers.file_options import FileOptions
from cfgtui.engine.video.clips import describe_overruns
from cfgtui.engine.video.cutting import ClipCutter, Cut
from cfgtui.engine.video.names import find_video
from cfgtui.store.dataset import items, sources, videos
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project


@dataclass(frozen=True)
class Clip:
    """A clip, and where in its recording it is. `end` is when its last frame stops showing."""

    name: str
    recording: str
    start: float
    end: float
    frames: int


@dataclass(frozen=True, kw_only=True)
class ImportClipsRequest(FileOptions):
    """The table that holds spans, and how to read it."""

    path: str | Path
    maps: Sequence[str] = ()
    """The columns to read fields from, each as "FIELD=COLUMN"."""
    dry_run: bool = False
    """Report what would happen, and change nothing."""


def import_clips(project: Project, request: ImportClipsRequest) -> ClipImport:
    """Cut a clip for each row of a table: all of them, or none if one is bad."""
    path = Path(request.path)
    return clip_tables.import_clips(project, path, request.maps, request, dry_run=request.dry_run)


def list_clips(project: Project, recording: Video | None = None) -> list[Clip]:
    """Return the clips of one recording, or of all, in the order of their starts."""
    return [
        Clip(*row) for row in videos.clip_spans(project.db, recording.id if recording else None)
    ]


def list_recordings(project: Project, first: str | None = None) -> tuple[list[Video], int]:
    """Return the videos that can be cut, and the place among them of the one named `first`."""
    recordings = [
        video for video in videos.with_file(project.db).values() if not video.recording_id
    ]
    if not recordings:
        raise UserError("There is no video to cut. Add some with `cfgtui import videos`.")
    named = find_video(project.db, first) if first else recordings[0]
    ids = [video.id for video in recordings]
    if (named.recording_id or named.id) not in ids:
        raise UserError(f"{named.name} has no file, or its recording is archived.")
    return recordings, ids.index(named.recording_id or named.id)


def next_clip_name(project: Project, stem: str) -> str:
    """Return the first of STEM_001, STEM_002 and so on that no video has."""
    taken = {video.name for video in videos.list_all(project.db, with_archived=True)}
    return next(name for number in count(1) if (name := f"{stem}_{number:03}") not in taken)


def add_clip(project: Project, video: str, name: str, start: float, end: float) -> ChangeReport:
    """Cut the frames from `start` up to `end`, in seconds, as a video of their own."""

    def write(report: ChangeReport) -> None:
        cutter = ClipCutter(project)
        cut = cutter.plan(find_video(project.db, video), start, end)
        holder = cutter.holder_of(name)
        if holder and holder.path:
            remedy = "Restore it" if holder.archived else "Move it with `cfgtui clips adjust`"
            raise UserError(f"There is a clip named {holder.name}. {remedy}, or use another name.")
        _store(project, cutter, name, cut, report)

    return make_change(
        project, ChangeKind.VIDEOS, f"cut {name} from {video}", write, ChangeOptions()
    )


def adjust_clip(
    project: Project, name: str, start: float | None = None, end: float | None = None
) -> ChangeReport:
    """Move a clip's start or end, in its recording's seconds. Its answers then go stale."""
    db = project.db

    def write(report: ChangeReport) -> None:
        clip = find_video(db, name)
        if clip.recording_id is None:
            raise UserError(f"{clip.name} is no clip. `cfgtui clips add` cuts one from it.")
        recording = videos.get(db, clip.recording_id)
        (old,) = (one for one in list_clips(project, recording) if one.name == clip.name)
        cutter = ClipCutter(project)
        cut = cutter.plan(
            recording, old.start if start is None else start, old.end if end is None else end
        )
        if sources.fingerprint_of(cut.views) == clip.fingerprint:
            return
        _store(project, cutter, clip.name, cut, report)
        if written := len(items.questions_of(db, clip.id)) + bool(items.caption_of(db, clip.id)):
            report.warnings.append(
                f"Items written for the earlier span, which keep their verdicts: {written:,}. "
                "Their clip ranges and evidence count from the clip's start. Check them."
            )

    return make_change(
        project, ChangeKind.VIDEOS, f"adjust the clip {name}", write, ChangeOptions()
    )


def _store(project: Project, cutter: ClipCutter, name: str, cut: Cut, report: ChangeReport) -> None:
    clip = cutter.store(name, cut)
    report.videos = 1
    report.warnings += describe_overruns(project.db, {clip.id})
    for view in cut.views[1:]:
        if view.seconds < cut.views[0].seconds - view.seconds / view.frame_count:
            report.warnings.append(f"The view {view.name} ends {view.seconds:.2f} s into the clip.")
