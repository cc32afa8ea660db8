"""Read another tool's results as answers with their judgments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

from pydantic import ValidationError

from cfgtui.engine.formats.readers.columns import Aliases, Columns
from cfgtui.engine.formats.readers.keys import (
    KEY_ALIASES,
    TASK_ALIASES,
    VIDEO_ALIASES,
    keys_of,
    refuse_repeats,
)
from cfgtui.engine.formats.readers.options import WAYS, Options, listed_options, options_within
from cfgtui.engine.formats.readers.rows import as_text, to_json_value
from cfgtui.engine.models.replies import read_reply
from cfgtui.store.dataset.content import OPTION_LETTERS, Question
from cfgtui.store.errors import describe_validation_error
from cfgtui.store.evaluation import answers
from cfgtui.store.evaluation.answers import COST_FIELDS, Answer, ImportedQuestion, Outcome, Usage
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.staged_runs import ImportedAnswer
from cfgtui.store.evaluation.traces import TRACE_ADAPTER, TraceStep
from cfgtui.store.folder.settings import QuestionForm, Settings

ALIASES: Aliases = {
    "question_key": KEY_ALIASES,
    "video_name": VIDEO_ALIASES,
    "task_type": TASK_ALIASES,
    "question": (),
    "options": ("choices", "candidates"),
    "reply": ("prediction", "response", "pred", "answer"),
    "reference": ("correct_answer", "target", "label", "answer"),
    "correct": ("is_correct",),
    **dict.fromkeys(("error", "cut_off", "out_of_turns", "repeat", "trace", "tags"), ()),
    **dict.fromkeys(("score", "gate_passed", "correctness", "detailedness"), ()),
    **dict.fromkeys(("evidence", "judge_reason", "judge"), ()),
    **dict.fromkeys(COST_FIELDS, ()),
    "tool_calls": ("total_tool_calls",),
    "turns": ("num_turns",),
    "tokens": ("total_tokens",),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
}
UNNAMED_JUDGE = "imported"

_COUNTS = {"tool_calls", "turns", "primitive_ops", "tokens", "input_tokens", "output_tokens"}
_GRADES = ("correct", "score", "correctness", "gate_passed")
_UNFINISHED = (Outcome.CUT_OFF, Outcome.OUT_OF_TURNS)
_NO_ERROR = {"", "false", "0", "no", "none", "null", "nan", "na", "n/a"}


def read_answers(
    columns: Columns, known: Mapping[str, Question], settings: Settings, warnings: list[str]
) -> list[ImportedAnswer]:
    if not ("video_name" in columns and "question" in columns):
        columns.require("question_key")
    if not any(name in columns for name in ("reply", "error", *_GRADES)):
        columns.require("correct")
    listed, repeats = listed_options(columns), columns.texts("repeat")
    keys = keys_of(columns, listed)
    named = [f"{k} in repeat {r}" if r else k for k, r in zip(keys, repeats, strict=True)]
    refuse_repeats([(columns, named)])
    judgments = _judgments(columns, warnings)
    given = map(
        ImportedQuestion, *map(columns.texts, ("video_name", "task_type", "question", "reference"))
    )
    subjects = [_subject(*row, settings) for row in zip(given, listed, judgments, strict=True)]
    said = columns.each(
        _said, *map(columns.texts, ("reply", "error")), *map(columns.flags, _UNFINISHED)
    )
    traces = columns.each(_trace, columns.cells("trace"), about="trace")
    rest = zip(_usages(columns), columns.tags(), traces, columns.texts("judge"), strict=True)

    entries = []
    for key, repeat, judgment, (subject, options), (raw, error, ending), (
        usage,
        tags,
        trace,
        judge,
    ) in zip(keys, repeats, judgments, subjects, said, rest, strict=True):
        question = known.get(key)
        # A row that quotes the project's own question can be seen to go stale, like the engine's.
        basis = judging_basis = ""
        if question and subject.question == question.text:
            basis = answers.answer_basis(question)
            judging_basis = f"{question.graded_hash}:" * (subject.reference == question.answer)
        answer = Answer(
            key,
            Outcome.ANSWERED,
            basis,
            raw or None,
            usage=usage,
            subject=subject,
            tags=tags,
            trace=trace,
        )
        if ending in (Outcome.ERROR, Outcome.OUT_OF_TURNS):
            answer = replace(answer, outcome=ending, error=error)
        elif raw or ending:
            # Its letters follow the row's own order of the options, where it gives one.
            seen = (
                question.options if question and options in ((), tuple(OPTION_LETTERS)) else options
            )
            outcome, reply, choice = read_reply(raw, seen, cut_off=bool(ending))
            answer = replace(answer, outcome=outcome, reply=reply, choice=choice)
        entries.append(
            ImportedAnswer(answer, judgment, judge or UNNAMED_JUDGE, judging_basis, repeat)
        )
    return entries


def _said(reply: str, error: str, *flags: bool | None) -> tuple[str, str | None, Outcome | None]:
    """With the outcome, where the row states one."""
    if error.casefold() not in _NO_ERROR:
        return reply, error, Outcome.ERROR
    return reply, None, next(compress(_UNFINISHED, flags), None)


def _subject(
    given: ImportedQuestion, options: Options, judgment: Judgment | None, settings: Settings
) -> tuple[ImportedQuestion, Options]:
    """What the row says of its question, and the options to read its reply against."""
    task, text, reference = (
        settings.task_code(given.task_type or ""),
        given.question or "",
        given.reference or "",
    )
    form = settings.form_of(task)
    if form in (None, QuestionForm.CLOSED) and reference not in options:
        if not options and "\n" in text:
            text, options = options_within(text, reference)
        if not options and len(reference) == 1 and reference in OPTION_LETTERS:
            options = tuple(OPTION_LETTERS)
        if reference not in options and (at := WAYS["letter"](options, reference)) is not None:
            reference = options[at]
    scored = judgment is not None and (judgment.score, judgment.correctness) != (None, None)
    gate_given = judgment is not None and judgment.gate_passed is not None
    if options or form:
        closed = bool(options) or form is QuestionForm.CLOSED
    else:
        closed = judgment is not None and not scored and not gate_given
    gated = not closed and (form is QuestionForm.GATED or gate_given)
    subject = ImportedQuestion(
        given.video_name or None, task or None, text or None, reference or None, closed, gated
    )
    # A reference that is none of the options cannot tell a right choice from a wrong one.
    return subject, options if reference and reference in options else ()


def _judgments(columns: Columns, warnings: list[str]) -> list[Judgment | None]:
    verdicts = columns.flags("correct")
    correctness, detailedness, scores = (
        columns.numbers(name, most=10) for name in ("correctness", "detailedness", "score")
    )
    given = set(scores) - {None}
    # Harnesses write right and wrong as scores of 1 and 0, which here would all fail.
    if given and set(verdicts) == {None} and max(filter(None, given), default=0) <= 1:
        if given <= {0, 1} and set(correctness) == {None}:
            warnings.append("Every score is 0 or 1, so they were read as wrong and right.")
            verdicts, scores = [None if s is None else bool(s) for s in scores], correctness
        else:
            warnings.append("No score is above 1, and scores here run from 0 to 10.")
    graded = map(
        Judgment, columns.flags("gate_passed"), verdicts, correctness, detailedness, scores
    )
    quotes = columns.each(_quotes, columns.cells("evidence"), about="evidence")
    nothing = Judgment()
    return [
        None if each == nothing else replace(each, evidence=evidence, reason=reason)
        for each, evidence, reason in zip(
            graded, quotes, columns.texts("judge_reason"), strict=True
        )
    ]


def _quotes(cell: object) -> tuple[str, ...]:
    return tuple(
        map(str, to_json_value(cell)) if isinstance(cell, list) else as_text(cell).splitlines()
    )


def _trace(cell: object) -> tuple[TraceStep, ...]:
    try:
        if isinstance(cell, str) and cell:
            return TRACE_ADAPTER.validate_json(cell)
        return TRACE_ADAPTER.validate_python(to_json_value(cell) or ())
    except ValidationError as error:
        raise ValueError(describe_validation_error(error)) from error


def _usages(columns: Columns) -> Sequence[Usage]:
    usages = map(Usage, *(columns.numbers(cost, whole=cost in _COUNTS) for cost in COST_FIELDS))
    return [
        replace(each, tokens=each.input_tokens + each.output_tokens)
        if each.tokens is None and each.input_tokens is not None and each.output_tokens is not None
        else each
        for each in usages
    ]
