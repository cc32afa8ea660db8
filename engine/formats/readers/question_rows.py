"""Read questions from files, joining a file of questions with a file of their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.readers import dialects
from cfgtui.engine.formats.readers.columns import Aliases, Columns, parse_maps
from cfgtui.engine.formats.readers.dialects.questions import QUESTION_DIALECTS
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.keys import (
    KEY_ALIASES,
    TASK_ALIASES,
    VIDEO_ALIASES,
    read_keys,
    require_unique_keys,
)
from cfgtui.engine.formats.readers.options import (
    AnswerStyle,
    Options,
    read_options,
    resolve_answers,
    split_inline_options,
)
from cfgtui.engine.formats.readers.rows import BadRow, Row
from cfgtui.store.dataset.content import NO_TASK, Question
from cfgtui.store.dataset.events import Span
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import QuestionForm, Settings

ALIASES: Aliases = {
    "question_key": KEY_ALIASES,
    "video_name": VIDEO_ALIASES,
    "task_type": TASK_ALIASES,
    "question": (),
    "options": ("choices", "candidates"),
    "correct_answer": ("answer", "reference", "correct_option", "ground_truth"),
    "answer_from_0": (),
    "answer_from_1": (),
    "gated": (),
    "false_premise": (),
    "really": (),
    "clip_start": ("start", "start_time"),
    "clip_end": ("end", "end_time"),
    "evidence_start": (),
    "evidence_end": (),
    "tags": (),
    "video_tags": (),
}
_ANSWER_FIELDS = ("answer_from_0", "answer_from_1", "correct_answer")
# CFG-Bench's files and our own exports have these columns, which are not tags of the question.
_IGNORED_COLUMNS = ("evaluation", "state", "caption")


@dataclass(frozen=True)
class QuestionFile:
    """The questions of one file. Each list has one entry for each row of `columns.table`."""

    columns: Columns
    keys: list[str]
    video_names: list[str]
    questions: list[Question]
    evidence_spans: list[Span | None]
    video_tags: list[dict[str, Any]]


def open_question_tables(
    paths: Sequence[Path],
    maps: Sequence[str],
    format_name: str | None,
    file_options: FileOptions = DEFAULT_FILE_OPTIONS,
) -> tuple[list[Columns], list[str]]:
    """Return the files' tables, and the keys that have a question or an answer but not both."""
    mapping = parse_maps(maps, ALIASES)
    tables = [
        dialects.read_columns(
            path,
            ALIASES,
            mapping,
            QUESTION_DIALECTS,
            format_name,
            file_options=file_options,
            skip_missing_maps=len(paths) > 1,
        )
        for path in paths
    ]
    for field, column in mapping.items():
        if not any(field in columns.mapping for columns in tables):
            raise UserError(f"--map {field}={column}: none of these files has that column.")
    return _join_answers(tables)


def read_questions(tables: Sequence[Columns], settings: Settings) -> list[QuestionFile]:
    """Read the questions of each table."""
    files = [_read_question_file(columns, settings) for columns in tables]
    require_unique_keys([(file.columns, file.keys) for file in files])
    return files


def _answer_field(columns: Columns) -> str | None:
    """Return the field that holds the correct answers, if the table has one."""
    return next((field for field in _ANSWER_FIELDS if field in columns), None)


def _join_answers(tables: list[Columns]) -> tuple[list[Columns], list[str]]:
    """Join the tables that have only answers to those that have only questions, by key.

    Returns the tables that are left, and the keys that are on only one side of the join.
    """
    answers_only, questions_only, other_tables = [], [], []
    for columns in tables:
        if "question" not in columns and _answer_field(columns):
            answers_only.append(columns)
        elif "question" in columns and not _answer_field(columns):
            questions_only.append(columns)
        else:
            other_tables.append(columns)
    if not (answers_only and questions_only):
        return tables, []
    for columns in (*answers_only, *questions_only):
        columns.require("question_key")

    keyed = [(columns, columns.texts("question_key", required=True)) for columns in answers_only]
    require_unique_keys(keyed)
    answer_rows: dict[str, Row] = {}
    answer_mapping: dict[str, str] = {}
    answer_warnings: list[str] = []
    bad_answer_rows: list[BadRow] = []
    for columns, keys in keyed:
        answer_rows.update(zip(keys, columns.table.rows, strict=True))
        answer_mapping.update(columns.mapping)
        answer_warnings += columns.table.warnings
        bad_answer_rows += columns.table.bad_rows

    joined_tables: list[Columns] = []
    question_keys: set[str] = set()
    for columns in questions_only:
        keys = columns.texts("question_key", required=True)
        question_keys.update(keys)
        rows = [
            Row(row.location, {**answer_rows[key].values, **row.values})
            for key, row in zip(keys, columns.table.rows, strict=True)
            if key in answer_rows
        ]
        if not rows:
            raise UserError(f"No key of {columns.table.path} is among those of the answers.")
        warnings = (*columns.table.warnings, *answer_warnings)
        bad_rows = (*columns.table.bad_rows, *(() if joined_tables else bad_answer_rows))
        table = replace(columns.table, rows=rows, warnings=warnings, bad_rows=bad_rows)
        table = replace(table, joined=tuple(answers.table for answers in answers_only))
        mapping = {**answer_mapping, **columns.mapping}
        joined_tables.append(Columns(table, ALIASES, mapping, columns.format_name))
    return other_tables + joined_tables, sorted(question_keys ^ answer_rows.keys())


def _read_question_file(columns: Columns, settings: Settings) -> QuestionFile:
    answer_field = _answer_field(columns) or "correct_answer"
    columns.require("question", "video_name", answer_field)
    columns.ignore(_IGNORED_COLUMNS)
    questions = _build_questions(columns, answer_field, settings)
    return QuestionFile(
        columns,
        video_names=columns.texts("video_name", required=True),
        keys=read_keys(columns, [(question.options, question.clip) for question in questions]),
        questions=questions,
        evidence_spans=_read_spans(columns, "evidence"),
        video_tags=columns.objects("video_tags"),
    )


def _build_questions(columns: Columns, answer_field: str, settings: Settings) -> list[Question]:
    texts = columns.texts("question", required=True)
    option_lists = read_options(columns)
    answers, answer_styles = _read_answers(columns, answer_field)
    gated_flags = columns.booleans("gated")
    for index, text in enumerate(texts):
        # A row that says whether it is gated is an open question, whatever its lines look like.
        if "\n" in text and not option_lists[index] and gated_flags[index] is None:
            texts[index], option_lists[index] = split_inline_options(text, answers[index])

    task_code = cache(lambda name: settings.task_code(name or NO_TASK))
    gated_tasks = {task for task in settings.tasks if settings.form_of(task) is QuestionForm.GATED}

    def build_question(
        task_name: str,
        text: str,
        answer: str,
        options: Options,
        gated: bool | None,
        false_premise: str,
        really: str,
        clip: Span | None,
        tags: dict[str, Any],
    ) -> Question:
        if "" in options:
            raise ValueError(f"option {options.index('') + 1} is empty")
        if gated and options:
            raise ValueError("only an open question can be gated")
        task = task_code(task_name)
        if gated is None:
            gated = not options and task in gated_tasks
        return Question(task, text, answer, options, gated, false_premise, really, clip, tags)

    return columns.map_rows(
        build_question,
        columns.texts("task_type"),
        texts,
        resolve_answers(columns, option_lists, answers, answer_styles),
        option_lists,
        gated_flags,
        columns.texts("false_premise"),
        columns.texts("really"),
        _read_spans(columns, "clip"),
        columns.tags(),
    )


def _read_answers(columns: Columns, answer_field: str) -> tuple[list[str], list[AnswerStyle]]:
    """Return the answers as the file has them, and the styles in which they may name an option."""
    if answer_field == "correct_answer":
        styles = list(AnswerStyle)
        if columns.format_name == "nextqa":  # NExT-QA is known to count from 0.
            styles.remove(AnswerStyle.INDEX_FROM_1)
        return columns.texts("correct_answer", required=True), styles

    # An open question has no index, so its answer is in `correct_answer`.
    pairs = zip(columns.texts(answer_field), columns.texts("correct_answer"), strict=True)
    answers = [index or text for index, text in pairs]
    cause = f"{answer_field}: it is empty"
    columns.reject_rows({index: cause for index, answer in enumerate(answers) if not answer})
    return answers, [AnswerStyle(answer_field)]


def _read_spans(columns: Columns, kind: str) -> list[Span | None]:
    """Read the fields KIND_start and KIND_end. Evidence may be an instant, but a clip may not."""

    def build_span(start: float | None, end: float | None) -> Span | None:
        if start is None and end is None:
            return None
        start = start or 0.0
        if end is None or end < start or (kind == "clip" and end == start):
            raise ValueError(f"the {kind} must end after it starts")
        return (start, end)

    starts = columns.numbers(f"{kind}_start")
    ends = columns.numbers(f"{kind}_end")
    return columns.map_rows(build_span, starts, ends)
