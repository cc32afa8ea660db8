"""Import questions, in any format that `dialects` knows."""

import re
from collections.abc import Sequence
from pathlib import Path

from cfgtui.engine.formats.imports.merging import ItemImport, ItemMerger
from cfgtui.engine.formats.readers.question_rows import QuestionFile, read_questions
from cfgtui.engine.video.names import VideoNames
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items, videos
from cfgtui.store.dataset.staged_questions import NewQuestion, stage_questions
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

_SHOWN = 3
_LETTERED = re.compile(r"\n\(?A[.)].*\n\(?B[.)]")


def import_questions(
    project: Project,
    paths: Sequence[Path],
    maps: Sequence[str] = (),
    *,
    format_name: str | None = None,
    verified: bool = False,
    dry_run: bool = False,
    by: Author | None = None,
) -> ItemImport:
    """Add the files' questions: all of them, or none if one is bad."""
    db = project.db
    files, unmatched = read_questions(paths, maps, format_name, project.settings)
    rows = [
        NewQuestion(*row)
        for f in files
        for row in zip(f.keys, f.videos, f.questions, f.spans, strict=True)
    ]
    by = by or Author(Source.IMPORT, ", ".join(path.name for path in paths))
    merger = ItemMerger(db, by, verified)
    with db.read():
        existing, spans = {item.key: item for item in items.questions(db)}, events.all_spans(db)
    again = [(existing[row.key], row) for row in rows if row.key in existing]
    new = (row for row in rows if row.key not in existing)
    with stage_questions(db, new, by) as additions, db.write(commit=not dry_run):
        video_ids, merger.report.missing_videos = _videos(db, files)
        for item, row in again:
            if item.video_id != video_ids[row.video]:
                read = next(each for each in files if row.key in each.keys)
                place = read.columns.table.rows[read.keys.index(row.key)]
                cause = f"the key {row.key!r} belongs to a question on another video"
                raise read.columns.complaint(place, cause)
            merger.merge(item, row.question, row.key)
            if (
                row.span
                and spans.get(item.id) != row.span
                and not items.touched_by_people(db, item.id)
            ):
                events.set_span(db, items.get(db, item.id), row.span, by)
        merger.report.added = additions.publish(video_ids, verified=verified)

    report = merger.report
    report.unmatched, report.first = unmatched, rows[:_SHOWN]
    for read in files:
        report.note(read.columns)
    if bare := sum(row.question.gated and not row.question.false_premise for row in rows):
        report.warnings.append(
            f"Gated questions that record no false premise: {bare}. "
            "The judge will work from the caption."
        )
    unread = (r.key for r in rows if not r.question.closed and _LETTERED.search(r.question.text))
    if key := next(unread, None):
        report.warnings.append(
            "Some questions have lettered lines, and are read as open since their answer names "
            f"none of them. The first is {key!r}."
        )
    return report


def _videos(db: Database, files: Sequence[QuestionFile]) -> tuple[dict[str, int], list[str]]:
    """Each name's video, and those that have no file yet."""
    names = VideoNames(db, {name for read in files for name in read.videos})
    ids: dict[str, int] = {}
    for read in files:
        for row, name, tags in zip(
            read.columns.table.rows, read.videos, read.video_tags, strict=True
        ):
            if name not in ids:
                try:
                    ids[name] = names.resolve(name).id
                except UserError as error:
                    raise read.columns.complaint(row, error) from error
                if tags:
                    videos.add_tags(db, ids[name], tags)
    return ids, names.missing()
