"""Import questions from files in any of the known formats."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from cfgtui.engine.formats.imports.earlier_answers import check_earlier_answers
from cfgtui.engine.formats.imports.merging import PREVIEW_ROWS, ItemImport, ItemMerger
from cfgtui.engine.formats.readers.bad_rows import read_good_rows
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.maps import format_map
from cfgtui.engine.formats.readers.question_rows import (
    DEFAULT_QUESTION_OPTIONS,
    QuestionFile,
    QuestionOptions,
    open_question_tables,
    read_questions,
)
from cfgtui.engine.video.clips import describe_overruns
from cfgtui.engine.video.matching import VideoNames
from cfgtui.engine.video.names import composed
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import changes, events, items, videos
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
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
    question_options: QuestionOptions = DEFAULT_QUESTION_OPTIONS,
    dry_run: bool = False,
    author: Author | None = None,
) -> ItemImport:
    """Add the files' questions: all of them, or none if one is bad."""
    db = project.db
    tables, unmatched_keys = open_question_tables(paths, maps, format_name, file_options)
    with db.read():
        all_questions = items.questions(db, with_archived=True)
        existing_items = {composed(item.key): item for item in all_questions}
        existing_spans = events.all_spans(db)

    def read() -> list[QuestionFile]:
        files = read_questions(tables, project.settings, question_options)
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
    description = f"import qa {', '.join(path.name for path in paths)}"
    # New questions are staged before the write lock is taken, so that others can go on saving.
    with (
        stage_questions(db, new_rows, author) as staged,
        db.write(commit=not dry_run),
        changes.recording(db, ChangeKind.IMPORT, description, project.person) as change,
        merger.counting_verification(),
    ):
        # The videos are matched again, since someone may have added one in the meantime.
        video_names = _match_videos(db, files, existing_items)
        video_by_name = video_names.save()
        _tag_videos(db, files, video_by_name)
        for row in existing_rows:
            item = existing_items[composed(row.key)]
            new_span = None if row.span == existing_spans.get(item.id) else row.span
            merger.merge(item, row.question, row.key, new_span)
        video_ids = {name: video.id for name, video in video_by_name.items()}
        earlier_answers = answers_without_question(db)
        report.added = staged.publish(video_ids, verified=verified)
        report.warnings += check_earlier_answers(db, earlier_answers)
        report.warnings += describe_overruns(db, set(video_ids.values()))

    report.add_videos(video_names, video_by_name.values())
    report.change = None if dry_run else change.id
    states = [existing_items[composed(row.key)].state for row in existing_rows]
    if archived := states.count(ItemState.ARCHIVED):
        report.warnings.append(
            f"Questions that are archived, and stay so until they are restored: {archived:,}."
        )
    report.skipped_rows = skipped_rows
    report.unmatched = unmatched_keys
    report.first = rows[:PREVIEW_ROWS]
    for file in files:
        _warn_of_replacements(db, file, existing_items)
        report.add_file(file.columns)
    report.warnings += _question_warnings(rows)
    return report


def _match_videos(
    db: Database, files: Sequence[QuestionFile], existing_items: Mapping[str, Item[Question]]
) -> VideoNames:
    """Match the files' videos, and reject the rows whose video is unclear or not their key's."""
    video_names = VideoNames(db, dict.fromkeys(name for file in files for name in file.video_names))

    for file in files:
        problems = video_names.problems
        names = dict(enumerate(file.video_names))
        file.columns.reject_rows(
            {index: problems[name] for index, name in names.items() if name in problems}
        )
        causes = {}
        for index, key in enumerate(file.keys):
            video = video_names.matches[names[index]].video
            item = existing_items.get(composed(key))
            if item and (video is None or video.id != item.video_id):
                causes[index] = f"the key {key!r} belongs to a question on another video"
        file.columns.reject_rows(causes, _remedy_for_restarting_keys(file))
    return video_names


def _remedy_for_restarting_keys(file: QuestionFile) -> str:
    key_columns = file.columns.source_columns("question_key") or ["@row"]
    option = format_map("question_key", "@file", *key_columns)
    return f"If each file numbers its questions from the start, use: {option}"


def _warn_of_replacements(
    db: Database, file: QuestionFile, existing_items: Mapping[str, Item[Question]]
) -> None:
    """Warn of rows that replace another file's question whole, as when two files count from 0."""
    keys = []
    for key, question in zip(file.keys, file.questions, strict=True):
        item = existing_items.get(composed(key))
        if item and question.text != item.content.text and question.answer != item.content.answer:
            first_files = items.revisions(db, item.id)[0].author.name.split(", ")
            is_from_other_file = file.columns.table.path.name not in first_files
            if is_from_other_file and not items.touched_by_people(db, item.id):
                keys.append(key)
    if keys:
        file.columns.warnings.append(
            f"Questions from another file that get a new text and a new answer: {len(keys):,}, "
            f"such as {keys[0]!r}. Importing that file again brings them back. "
            f"{_remedy_for_restarting_keys(file)}"
        )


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
    repeating = [
        row.key for row in rows if len(set(row.question.options)) < len(row.question.options)
    ]
    if repeating:
        warnings.append(
            f"Questions that have one option twice: {len(repeating):,}, such as {repeating[0]!r}."
        )
    for row in rows:
        if not row.question.closed and _LETTERED_LINES.search(row.question.text):
            warnings.append(
                "Some questions have lettered lines, and are read as open since their answer "
                f"names none of them. The first is {row.key!r}."
            )
            break
    return warnings
