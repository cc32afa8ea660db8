"""Import questions from files in any of the known formats."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from cfgtui.engine.formats.imports.earlier_answers import check_earlier_answers
from cfgtui.engine.formats.imports.merging import PREVIEW_ROWS, ItemImport, ItemMerger
from cfgtui.engine.formats.readers.bad_rows import read_good_rows
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.question_rows import (
    QuestionFile,
    open_question_tables,
    read_questions,
)
from cfgtui.engine.video.matching import VideoNames
from cfgtui.engine.video.names import composed
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.dataset.staged_questions import NewQuestion, stage_questions
from cfgtui.store.dataset.videos import Video
from cfgtui.store.evaluation.stated_questions import answers_without_question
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
    with db.read():
        existing_items = {composed(item.key): item for item in items.questions(db)}
        existing_spans = events.all_spans(db)

    def read() -> list[QuestionFile]:
        files = read_questions(tables, project.settings)
        _match_videos(db, files, existing_items)
        return files

    files, skipped_rows = read_good_rows(tables, read, skip=file_options.skip_bad_rows)
    rows: list[NewQuestion] = []
    for file in files:
        rows += map(NewQuestion, file.keys, file.video_names, file.questions, file.evidence_spans)
    author = author or Author(Source.IMPORT, ", ".join(path.name for path in paths))
    merger = ItemMerger(db, author, verified)
    report = merger.report

    existing_rows = [row for row in rows if composed(row.key) in existing_items]
    new_rows = (row for row in rows if composed(row.key) not in existing_items)
    # New questions are staged before the write lock is taken, so that others can go on saving.
    with stage_questions(db, new_rows, author) as staged, db.write(commit=not dry_run):
        # The videos are matched again, since someone may have added one in the meantime.
        video_names = _match_videos(db, files, existing_items)
        video_by_name = video_names.save()
        _tag_videos(db, files, video_by_name)
        for row in existing_rows:
            item = existing_items[composed(row.key)]
            merger.merge(item, row.question, row.key)
            has_new_span = row.span and row.span != existing_spans.get(item.id)
            if has_new_span and not items.touched_by_people(db, item.id):
                events.set_span(db, items.get(db, item.id), row.span, author)
        video_ids = {name: video.id for name, video in video_by_name.items()}
        earlier_answers = answers_without_question(db)
        report.added = staged.publish(video_ids, verified=verified)
        report.warnings += check_earlier_answers(db, earlier_answers)

    report.add_videos(video_names, video_by_name.values())
    report.skipped_rows = skipped_rows
    report.unmatched = unmatched_keys
    report.first = rows[:PREVIEW_ROWS]
    for file in files:
        report.add_file(file.columns)
    report.warnings += _question_warnings(rows)
    return report


def _match_videos(
    db: Database, files: Sequence[QuestionFile], existing_items: Mapping[str, Item[Question]]
) -> VideoNames:
    """Match the files' videos, and reject the rows whose video is unclear or not their key's."""
    video_names = VideoNames(db, dict.fromkeys(name for file in files for name in file.video_names))

    def check_row(key: str, name: str) -> None:
        if name in video_names.problems:
            raise ValueError(video_names.problems[name])
        video = video_names.matches[name].video
        item = existing_items.get(composed(key))
        if item and (video is None or video.id != item.video_id):
            raise ValueError(f"the key {key!r} belongs to a question on another video")

    for file in files:
        file.columns.map_rows(check_row, file.keys, file.video_names)
    return video_names


def _tag_videos(
    db: Database, files: Sequence[QuestionFile], video_by_name: Mapping[str, Video]
) -> None:
    """Give each video the tags of the first row that has any for it."""
    tags_by_name: dict[str, Mapping[str, object]] = {}
    for file in files:
        for name, tags in zip(file.video_names, file.video_tags, strict=True):
            if tags:
                tags_by_name.setdefault(name, tags)
    for name, video_tags in tags_by_name.items():
        videos.add_tags(db, video_by_name[name].id, video_tags)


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
