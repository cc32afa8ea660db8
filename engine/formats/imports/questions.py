"""Import questions from files in any of the known formats."""

import re
from collections.abc import Sequence
from pathlib import Path

from cfgtui.engine.formats.imports.merging import PREVIEW_ROWS, ItemImport, ItemMerger
from cfgtui.engine.formats.readers.bad_rows import read_good_rows
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.question_rows import (
    QuestionFile,
    open_question_tables,
    read_questions,
)
from cfgtui.engine.video.names import VideoNames
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items, videos
from cfgtui.store.dataset.staged_questions import NewQuestion, stage_questions
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

_LETTERED_LINES = re.compile(r"\n\(?A[.)].*\n\(?B[.)]")


def import_questions(
    project: Project,
    paths: Sequence[Path],
    maps: Sequence[str] = (),
    *,
    format_name: str | None = None,
    verified: bool = False,
    file_options: FileOptions = DEFAULT_FILE_OPTIONS,
    dry_run: bool = False,
    author: Author | None = None,
) -> ItemImport:
    """Add the files' questions: all of them, or none if one is bad."""
    db = project.db
    tables, unmatched_keys = open_question_tables(paths, maps, format_name, file_options)
    files, skipped_rows = read_good_rows(
        tables, lambda: read_questions(tables, project.settings), skip=file_options.skip_bad_rows
    )
    rows: list[NewQuestion] = []
    for file in files:
        rows += map(NewQuestion, file.keys, file.video_names, file.questions, file.evidence_spans)
    author = author or Author(Source.IMPORT, ", ".join(path.name for path in paths))
    merger = ItemMerger(db, author, verified)
    report = merger.report

    with db.read():
        existing_items = {item.key: item for item in items.questions(db)}
        existing_spans = events.all_spans(db)
    existing_rows = [row for row in rows if row.key in existing_items]
    new_rows = (row for row in rows if row.key not in existing_items)
    # New questions are staged before the write lock is taken, so that others can go on saving.
    with stage_questions(db, new_rows, author) as staged, db.write(commit=not dry_run):
        video_ids, report.missing_videos = _register_videos(db, files)
        for row in existing_rows:
            item = existing_items[row.key]
            if item.video_id != video_ids[row.video]:
                raise _other_video_error(files, row.key)
            merger.merge(item, row.question, row.key)
            has_new_span = row.span and row.span != existing_spans.get(item.id)
            if has_new_span and not items.touched_by_people(db, item.id):
                events.set_span(db, items.get(db, item.id), row.span, author)
        report.added = staged.publish(video_ids, verified=verified)

    report.skipped_rows = skipped_rows
    report.unmatched = unmatched_keys
    report.first = rows[:PREVIEW_ROWS]
    for file in files:
        report.add_file(file.columns)
    report.warnings += _question_warnings(rows)
    return report


def _register_videos(
    db: Database, files: Sequence[QuestionFile]
) -> tuple[dict[str, int], list[str]]:
    """Find or add the videos that the files name, and tag them.

    Returns each name's video id, and the names of the videos that have no file yet.
    """
    video_names = VideoNames(db, {name for file in files for name in file.video_names})
    video_ids: dict[str, int] = {}
    for file in files:
        for index, name in enumerate(file.video_names):
            if name in video_ids:
                continue
            try:
                video_ids[name] = video_names.resolve(name).id
            except UserError as error:
                raise file.columns.row_error(index, error) from error
            if file.video_tags[index]:
                videos.add_tags(db, video_ids[name], file.video_tags[index])
    return video_ids, video_names.missing_files()


def _other_video_error(files: Sequence[QuestionFile], key: str) -> UserError:
    file = next(file for file in files if key in file.keys)
    cause = f"the key {key!r} belongs to a question on another video"
    return file.columns.row_error(file.keys.index(key), cause)


def _question_warnings(rows: Sequence[NewQuestion]) -> list[str]:
    warnings = []
    without_premise = sum(row.question.gated and not row.question.false_premise for row in rows)
    if without_premise:
        warnings.append(
            f"Gated questions that record no false premise: {without_premise}. "
            "The judge will work from the caption."
        )
    for row in rows:
        if not row.question.closed and _LETTERED_LINES.search(row.question.text):
            warnings.append(
                "Some questions have lettered lines, and are read as open since their answer "
                f"names none of them. The first is {row.key!r}."
            )
            break
    return warnings
