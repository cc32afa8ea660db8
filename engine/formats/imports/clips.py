"""Import a table of spans as clips, with their captions if it has them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cfgtui.engine.formats.imports.merging import ImportReport, ItemMerger
from cfgtui.engine.formats.readers.bad_rows import read_good_rows
from cfgtui.engine.formats.readers.columns import Aliases, Columns, parse_maps
from cfgtui.engine.formats.readers.dialects import PLAIN_TABLE, read_columns
from cfgtui.engine.formats.readers.dialects.questions import QUESTION_DIALECTS
from cfgtui.engine.formats.readers.file_options import FileOptions
from cfgtui.engine.formats.readers.keys import VIDEO_ALIASES
from cfgtui.engine.formats.readers.times import read_times
from cfgtui.engine.video.cutting import ClipCutter, Cut
from cfgtui.engine.video.names import PathIndex, bare_name, composed, list_choices
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import changes, items, sources, videos
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.content import Caption
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

ALIASES: Aliases = {
    "recording": ("recording_name", "source", "source_video", "video_name", *VIDEO_ALIASES),
    "name": ("clip", "clip_name", "clip_id", "clip_uid", "segment_id", "narration_id", "id"),
    **{
        edge: tuple(
            f"{word}{end}"
            for word in words
            for end in ("", "_time", "_sec", "_seconds", "_s", "_timestamp")
        )
        for edge, words in (
            ("start", ("start", "clip_start", "begin", "in", "from")),
            ("end", ("end", "clip_end", "stop", "out", "to")),
        )
    },
    "caption": ("caption_en", "narration", "description", "sentence", "text"),
    "tags": (),
}


@dataclass
class ClipImport(ImportReport):
    """What an import of clips did."""

    added: int = 0
    adjusted: int = 0
    """The clips that had another span."""
    unchanged: int = 0
    captions: int = 0
    """How many captions were added or updated."""
    kept: list[str] = field(default_factory=list)
    """The clips whose caption differs from the file, and stays as people left it."""


@dataclass(frozen=True)
class _Row:
    name: str
    cut: Cut
    caption: str
    tags: dict[str, object]


def import_clips(
    project: Project, path: Path, maps: Sequence[str], file_options: FileOptions, *, dry_run: bool
) -> ClipImport:
    """Cut the file's clips: all of them, or none if one is bad."""
    db = project.db
    dialects = {PLAIN_TABLE: QUESTION_DIALECTS[PLAIN_TABLE]}
    columns = read_columns(
        path, ALIASES, parse_maps(maps, ALIASES), dialects, file_options=file_options
    )
    report = ClipImport()
    merger = ItemMerger(db, Author(Source.IMPORT, path.name), verified=False)
    with (
        db.write(commit=not dry_run),
        changes.recording(
            db, ChangeKind.IMPORT, f"import clips {path.name}", project.person
        ) as change,
    ):
        cutter = ClipCutter(project)
        read = partial(_read_rows, project, cutter, columns)
        rows, report.skipped_rows = read_good_rows([columns], read, skip=file_options.skip_bad_rows)
        for row in rows:
            holder = cutter.holder_of(row.name)
            if holder is None or holder.fingerprint is None:
                report.added += 1
            elif holder.fingerprint == sources.fingerprint_of(row.cut.views):
                report.unchanged += 1
            else:
                report.adjusted += 1
            clip = cutter.store(row.name, row.cut)
            videos.add_tags(db, clip.id, row.tags)
            if not row.caption or clip.archived:
                continue
            caption = Caption(row.caption)
            if existing := items.caption_of(db, clip.id):
                merger.merge(existing, caption, clip.name)
            else:
                merger.record_added(items.add_caption(db, clip.id, caption, merger.author), caption)
    report.change = None if dry_run else change.id
    report.captions, report.kept = merger.report.added + merger.report.updated, merger.report.kept
    if report.adjusted:
        report.warnings.append(
            f"Clips that get another span: {report.adjusted:,}. Their answers are stale, and their "
            "questions and captions were written for the earlier one."
        )
    report.add_file(columns)
    return report


def _read_rows(project: Project, cutter: ClipCutter, columns: Columns) -> list[_Row]:
    columns.require("recording", "start", "end")
    all_videos = videos.list_all(project.db)
    index = PathIndex((video.path_at_import or video.name, video) for video in all_videos)
    seen: set[str] = set()

    def read_row(
        recording: str,
        name: str,
        start: float | None,
        end: float | None,
        caption: str,
        tags: dict[str, object],
    ) -> _Row:
        matches = index.best_matches(recording)
        if len(matches) > 1:
            raise ValueError(
                f"{recording!r} could be {list_choices([one.name for one in matches])}"
            )
        if not matches:
            raise ValueError(f"the project has no video {recording!r}. Import the recordings first")
        if start is None or end is None:
            raise ValueError("it needs a start and an end")
        name = name or f"{bare_name(matches[0].name)}_{start:.2f}-{end:.2f}"
        if composed(name) in seen:
            raise ValueError(f"an earlier row names the clip {name!r} too")
        seen.add(composed(name))
        try:
            cut = cutter.plan(matches[0], start, end)
            holder = cutter.holder_of(name)
        except UserError as error:
            raise ValueError(str(error).rstrip(".")) from error
        if holder and holder.recording_id not in (None, cut.recording.id):
            raise ValueError(f"the clip {name!r} is cut from another recording")
        return _Row(name, cut, caption, tags)

    return columns.map_rows(
        read_row,
        columns.texts("recording", required=True),
        columns.texts("name"),
        read_times(columns, "start"),
        read_times(columns, "end"),
        columns.texts("caption"),
        columns.tags(),
    )
