"""Read questions from files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.readers import dialects
from cfgtui.engine.formats.readers.answer_files import join_answers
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
from cfgtui.engine.formats.readers.lists import as_list
from cfgtui.engine.formats.readers.numbers import MISSING_VALUES
from cfgtui.engine.formats.readers.open_answers import check_open_answers
from cfgtui.engine.formats.readers.options import (
    AnswerStyle,
    Options,
    read_options,
    split_inline_options,
)
from cfgtui.engine.formats.readers.padding import drop_padding
from cfgtui.engine.formats.readers.right_answers import (
    ANSWER_FIELDS,
    answer_field,
    read_answers,
    resolve_answers,
)
from cfgtui.engine.formats.readers.rival_columns import refuse_rival_columns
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
    "correct_answer": (
        *("answer", "reference", "correct_option", "ground_truth"),
        *("correct_choice", "right_answer", "gt_answer", "gt"),
        *("answer_idx", "answer_index", "answer_id"),
    ),
    **{style.value: () for style in AnswerStyle},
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
# CFG-Bench's files and our own exports have these columns, which are not tags of the question.
_IGNORED_COLUMNS = ("evaluation", "state", "caption")
_PLACEHOLDER = re.compile(r"<[A-Za-z]\w{1,30}>")
_CLOCK_TIME = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):(?=[0-5]\d\b))?(\d{1,6}(?:[.,]\d+)?)")


@dataclass(frozen=True, kw_only=True)
class QuestionOptions:
    """What a user can say about how questions are read. The request inherits these fields."""

    drop_options: Sequence[str] = ()
    """The texts of options that are only padding, such as "N/A". They are left out."""
    numbers_as_text: bool = False
    """Import questions that ask for measurements as open ones. By default they are refused."""


DEFAULT_QUESTION_OPTIONS = QuestionOptions()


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
            rival_fields=ANSWER_FIELDS,
        )
        for path in paths
    ]
    tables, unmatched_keys = join_answers(tables, ALIASES, mapping)
    for field, column in mapping.items():
        if not any(columns.mapping.get(field) == column for columns in tables):
            raise UserError(f"--map {field}={column}: none of these files has that column.")
    return tables, unmatched_keys


def read_questions(
    tables: Sequence[Columns],
    settings: Settings,
    options: QuestionOptions = DEFAULT_QUESTION_OPTIONS,
) -> list[QuestionFile]:
    """Read the questions of each table."""
    files = [_read_question_file(columns, settings, options) for columns in tables]
    require_unique_keys([(file.columns, file.keys) for file in files], may_number_rows=True)
    return files


def _read_question_file(
    columns: Columns, settings: Settings, options: QuestionOptions
) -> QuestionFile:
    columns.require("question", "video_name", answer_field(columns) or "correct_answer")
    refuse_rival_columns(columns)
    if ignored := [column for column in _IGNORED_COLUMNS if column in columns.unmatched]:
        columns.ignore(ignored)
        hint = " Captions are added by `cfgtui import captions`." if "caption" in ignored else ""
        columns.notes.append(f"Not read: {', '.join(ignored)}.{hint}")
    questions = _build_questions(columns, settings, options)
    return QuestionFile(
        columns,
        video_names=columns.texts("video_name", required=True),
        keys=read_keys(columns, [(question.options, question.clip) for question in questions]),
        questions=questions,
        evidence_spans=_read_spans(columns, "evidence"),
        video_tags=columns.objects("video_tags"),
    )


def _build_questions(
    columns: Columns, settings: Settings, options: QuestionOptions
) -> list[Question]:
    texts = columns.texts("question", required=True)
    option_lists = read_options(columns)
    answers = read_answers(columns, option_lists)
    gated_flags = columns.booleans("gated")
    for index, text in enumerate(texts):
        # A row that says whether it is gated is an open question, whatever its lines look like.
        if "\n" in text and not option_lists[index] and gated_flags[index] is None:
            texts[index], option_lists[index] = split_inline_options(text, answers[index])
    check_open_answers(
        columns, texts, option_lists, answers, numbers_as_text=options.numbers_as_text
    )
    _warn_of_partial_questions(columns, texts)
    answers = resolve_answers(columns, option_lists, answers)
    option_lists = drop_padding(columns, option_lists, answers, options.drop_options)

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
        if gated and options:
            raise ValueError("only an open question can be gated")
        task = task_code(task_name)
        if gated is None:
            gated = not options and task in gated_tasks
        return Question(task, text, answer, options, gated, false_premise, really, clip, tags)

    return columns.map_rows(
        build_question,
        _read_tasks(columns),
        texts,
        answers,
        option_lists,
        gated_flags,
        columns.texts("false_premise"),
        columns.texts("really"),
        _read_spans(columns, "clip"),
        _read_tags(columns),
    )


def _warn_of_partial_questions(columns: Columns, texts: Sequence[str]) -> None:
    """Say if the questions are unfilled templates, or if each row holds a second question."""
    if matches := [match for match in map(_PLACEHOLDER.search, texts) if match]:
        columns.warnings.append(
            f"Questions with a placeholder such as {matches[0][0]}: {len(matches):,}. It is not "
            "filled in, so a model is asked it as it stands."
        )
    for column in columns.unmatched:
        if column.casefold().endswith(".question"):
            columns.warnings.append(
                f"The questions in {column} became a tag. To add them too, import the file again "
                "with maps that name their columns."
            )


def _read_tasks(columns: Columns) -> list[str]:
    """Read the tasks, and say where one question has several, or one task several spellings."""
    tasks = columns.texts("task_type")
    if count := sum(len(as_list(cell) or ()) > 1 for cell in columns.cells("task_type")):
        columns.warnings.append(
            f"Questions with several tasks: {count:,}. Each combination is scored as a task of "
            "its own. To take the task from another column, use --map task_type=COLUMN."
        )
    first_spellings: dict[str, str] = {}
    for task in dict.fromkeys(tasks):
        first = first_spellings.setdefault(re.sub(r"[\s_-]", "", task.casefold()), task)
        if first != task:
            columns.warnings.append(f"The tasks {first!r} and {task!r} are scored apart.")
    return tasks


def _read_tags(columns: Columns) -> list[dict[str, Any]]:
    # An export's columns about the files of its videos say nothing of a question.
    columns.ignore(["video_views", "video_files", "recording_start", "recording_end"])
    return columns.tags()


def _read_spans(columns: Columns, kind: str) -> list[Span | None]:
    """Read the fields KIND_start and KIND_end. Evidence may be an instant, but a clip may not."""

    def build_span(start: float | None, end: float | None) -> Span | None:
        if start is None and end is None:
            return None
        start = start or 0.0
        if end is None or end < start or (kind == "clip" and end == start):
            raise ValueError(f"the {kind} must end after it starts")
        return (start, end)

    starts = _read_seconds(columns, f"{kind}_start")
    ends = _read_seconds(columns, f"{kind}_end")
    return columns.map_rows(build_span, starts, ends)


def _read_seconds(columns: Columns, field: str) -> list[float | None]:
    """Read a field as numbers of seconds, or as times such as "1:05" and "0:01:05.5"."""
    if not any(isinstance(cell, str) and ":" in cell for cell in columns.cells(field)):
        return columns.numbers(field)

    def convert(text: str) -> float | None:
        if text.casefold() in MISSING_VALUES:
            return None
        match = _CLOCK_TIME.fullmatch(text)
        if not match:
            raise ValueError(f"{text!r} is not a time such as 1:05 or 0:01:05")
        hours, minutes, seconds = (part.replace(",", ".") for part in match.groups("0"))
        return 3600 * int(hours) + 60 * int(minutes) + float(seconds)

    seconds = columns.map_rows(convert, columns.texts(field), label=field)
    columns.notes.append(f"The times in {field} were read as [hours:]minutes:seconds.")
    return seconds
