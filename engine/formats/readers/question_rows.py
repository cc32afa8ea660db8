"""Read questions from files, joining a file of questions with one of their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.readers import dialects
from cfgtui.engine.formats.readers.columns import Aliases, Columns, parse_map
from cfgtui.engine.formats.readers.keys import (
    KEY_ALIASES,
    TASK_ALIASES,
    VIDEO_ALIASES,
    keys_of,
    refuse_repeats,
)
from cfgtui.engine.formats.readers.options import (
    WAYS,
    Options,
    listed_options,
    options_within,
    right_options,
)
from cfgtui.engine.formats.readers.rows import Row
from cfgtui.store.dataset.content import NO_TASK, Question
from cfgtui.store.dataset.events import Span
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import QuestionForm, Settings

_NUMBERED = ("answer_from_0", "answer_from_1")
ALIASES: Aliases = {
    "question_key": KEY_ALIASES,
    "video_name": VIDEO_ALIASES,
    "task_type": TASK_ALIASES,
    "question": (),
    "options": ("choices", "candidates"),
    "correct_answer": ("answer", "reference", "correct_option", "ground_truth"),
    **dict.fromkeys(_NUMBERED, ()),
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
_NOT_TAGS = ("evaluation", "state", "caption")  # in CFG-Bench's files and in our own exports


@dataclass(frozen=True)
class QuestionFile:
    """One file's questions. The lists run beside its rows."""

    columns: Columns
    keys: list[str]
    videos: list[str]
    questions: list[Question]
    spans: list[Span | None]
    video_tags: list[dict[str, Any]]


def read_questions(
    paths: Sequence[Path], maps: Sequence[str], format_name: str | None, settings: Settings
) -> tuple[list[QuestionFile], list[str]]:
    """Also returns the keys that have a question or an answer, but not both."""
    mapping = parse_map(maps, ALIASES)
    files = [
        dialects.read_columns(
            path, ALIASES, mapping, dialects.QUESTION_DIALECTS, format_name, lenient=len(paths) > 1
        )
        for path in paths
    ]
    for name, column in mapping.items():
        if not any(name in columns.mapping for columns in files):
            raise UserError(f"--map {name}={column}: none of these files has that column.")
    files, unmatched = _joined(files)
    found = [_read(columns, settings) for columns in files]
    refuse_repeats([(each.columns, each.keys) for each in found])
    return found, unmatched


def _answer_field(columns: Columns) -> str | None:
    return next((name for name in (*_NUMBERED, "correct_answer") if name in columns), None)


def _joined(files: list[Columns]) -> tuple[list[Columns], list[str]]:
    answering = [each for each in files if "question" not in each and _answer_field(each)]
    asking = [each for each in files if "question" in each and not _answer_field(each)]
    if not (answering and asking):
        return files, []
    for columns in (*answering, *asking):
        columns.require("question_key")
    keyed = [(each, each.texts("question_key", required=True)) for each in answering]
    refuse_repeats(keyed)
    answers = {
        k: row.values for c, keys in keyed for k, row in zip(keys, c.table.rows, strict=True)
    }
    maps = {name: column for each in answering for name, column in each.mapping.items()}
    joined, asked = [each for each in files if each not in (*answering, *asking)], set()
    for columns in asking:
        keys = columns.texts("question_key", required=True)
        asked |= set(keys)
        rows = [
            Row(row.place, {**answers[key], **row.values})
            for key, row in zip(keys, columns.table.rows, strict=True)
            if key in answers
        ]
        if not rows:
            raise UserError(f"No key of {columns.table.path} is among those of the answers.")
        table = replace(columns.table, rows=rows)
        joined.append(Columns(table, ALIASES, maps | dict(columns.mapping), columns.format_name))
    return joined, sorted(asked ^ answers.keys())


def _read(columns: Columns, settings: Settings) -> QuestionFile:
    columns.require("question", "video_name", _answer_field(columns) or "correct_answer")
    columns.others = [column for column in columns.others if column not in _NOT_TAGS]
    texts, options = columns.texts("question", required=True), listed_options(columns)
    said, ways = _answers(columns)
    gates = columns.flags("gated")
    for at, text in enumerate(texts):
        if "\n" in text and not options[at] and gates[at] is None:
            texts[at], options[at] = options_within(text, said[at])
    code = cache(lambda name: settings.task_code(name or NO_TASK))
    gated_tasks = {task for task in settings.tasks if settings.form_of(task) is QuestionForm.GATED}

    def question(
        task: str, text: str, answer: str, its: Options, gated: bool | None, *rest: Any
    ) -> Question:
        if "" in its:
            raise ValueError(f"option {its.index('') + 1} is empty")
        if gated and its:
            raise ValueError("only an open question can be gated")
        by_default = not its and code(task) in gated_tasks
        return Question(
            code(task), text, answer, its, by_default if gated is None else gated, *rest
        )

    questions = columns.each(
        question,
        columns.texts("task_type"),
        texts,
        right_options(columns, options, said, ways),
        options,
        gates,
        columns.texts("false_premise"),
        columns.texts("really"),
        _spans(columns, "clip"),
        columns.tags(),
    )
    videos = columns.texts("video_name", required=True)
    keys = keys_of(columns, [(each.options, each.clip) for each in questions])
    return QuestionFile(
        columns, keys, videos, questions, _spans(columns, "evidence"), columns.objects("video_tags")
    )


def _answers(columns: Columns) -> tuple[list[str], list[str]]:
    """As the file gives them, and the ways in which they may name an option."""
    given = _answer_field(columns)
    if given not in _NUMBERED:
        unless = "answer_from_1" if columns.format_name == "nextqa" else None
        return columns.texts("correct_answer", required=True), [
            way for way in WAYS if way != unless
        ]
    said = [
        a or b for a, b in zip(columns.texts(given), columns.texts("correct_answer"), strict=True)
    ]
    if "" in said:
        raise columns.complaint(columns.table.rows[said.index("")], f"{given}: it is empty")
    return said, [given]


def _spans(columns: Columns, name: str) -> list[Span | None]:
    def span(start: float | None, end: float | None) -> Span | None:
        if start is None and end is None:
            return None
        if end is None or end < (start or 0) or (name == "clip" and end == (start or 0)):
            raise ValueError(f"the {name} must end after it starts")
        return (start or 0.0, end)

    return columns.each(span, columns.numbers(f"{name}_start"), columns.numbers(f"{name}_end"))
