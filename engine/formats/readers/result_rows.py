"""Read another tool's results as answers with their judgments."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import ValidationError

from cfgtui.engine.formats.readers.columns import Aliases, Columns
from cfgtui.engine.formats.readers.keys import (
    KEY_ALIASES,
    TASK_ALIASES,
    VIDEO_ALIASES,
    read_keys,
    require_unique_keys,
)
from cfgtui.engine.formats.readers.options import (
    Options,
    find_by_letter,
    read_options,
    split_inline_options,
)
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
    **dict.fromkeys(("error", "cut_off", "out_of_turns", "no_choice", "content_filtered"), ()),
    **dict.fromkeys(("repeat", "trace", "tags"), ()),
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

_COUNT_FIELDS = {"tool_calls", "turns", "primitive_ops", "tokens", "input_tokens", "output_tokens"}
# A table of results must have at least one of these.
_RESULT_FIELDS = ("reply", "error", "correct", "score", "correctness", "gate_passed")
_NO_ERROR = {"", "false", "0", "no", "none", "null", "nan", "na", "n/a"}
_LETTERS_AS_OPTIONS = tuple(OPTION_LETTERS)
"""Stands in for the options of a row that gives its reference as a letter, and lists none."""


def read_answers(
    columns: Columns,
    project_questions: Mapping[str, Question],
    settings: Settings,
    warnings: list[str],
) -> list[ImportedAnswer]:
    """Read each row as an answer with its judgment, and append any doubts to `warnings`."""
    if not ("video_name" in columns and "question" in columns):
        columns.require("question_key")
    if not any(field in columns for field in _RESULT_FIELDS):
        columns.require("correct")

    option_lists = read_options(columns)
    repeats = columns.texts("repeat")
    keys = read_keys(columns, option_lists)
    keys_with_repeats = [
        f"{key} in repeat {repeat}" if repeat else key
        for key, repeat in zip(keys, repeats, strict=True)
    ]
    require_unique_keys([(columns, keys_with_repeats)])

    judgments = _read_judgments(columns, warnings)
    video_names = columns.texts("video_name")
    tasks = columns.texts("task_type")
    question_texts = columns.texts("question")
    references = columns.texts("reference")
    raw_replies = columns.texts("reply")
    errors = columns.texts("error")
    flags = map(columns.booleans, ("content_filtered", "cut_off", "out_of_turns"))
    no_choice = columns.booleans("no_choice")
    outcomes = columns.map_rows(_stated_outcome, errors, *flags, no_choice)
    traces = columns.map_rows(_parse_trace, columns.cells("trace"), label="trace")
    usages = _read_usages(columns)
    tags = columns.tags()
    judges = columns.texts("judge")

    imported = []
    for row, key in enumerate(keys):
        subject, options = _describe_question(
            video_names[row],
            tasks[row],
            question_texts[row],
            references[row],
            option_lists[row],
            judgments[row],
            settings,
        )
        question = project_questions.get(key)
        # A letter refers to the row's own order of the options, if the row lists them.
        if question and options in ((), _LETTERS_AS_OPTIONS):
            options = question.options
        outcome, reply, choice = _parse_reply(raw_replies[row], options, outcomes[row])
        if outcome is Outcome.NO_CHOICE and no_choice[row] is False and judgments[row]:
            outcome = Outcome.ANSWERED  # The file's own reading found a choice, and graded it.
        basis, judging_basis = _staleness_bases(subject, question)
        answer = Answer(
            key,
            outcome,
            basis,
            raw_reply=raw_replies[row] or None,
            reply=reply,
            choice=choice,
            error=None if outcome.has_reply else errors[row] or None,
            usage=usages[row],
            subject=subject,
            tags=tags[row],
            trace=traces[row],
            options=options if raw_replies[row] else None,
        )
        judge = judges[row] or UNNAMED_JUDGE
        imported.append(ImportedAnswer(answer, judgments[row], judge, judging_basis, repeats[row]))
    return imported


def _stated_outcome(
    error: str,
    content_filtered: bool | None,
    cut_off: bool | None,
    out_of_turns: bool | None,
    no_choice: bool | None,
) -> Outcome | None:
    """Return the outcome of a row that says it did not end normally, and else None."""
    if content_filtered:
        return Outcome.CONTENT_FILTERED
    if error.casefold() not in _NO_ERROR:
        return Outcome.ERROR
    if cut_off:
        return Outcome.CUT_OFF
    if out_of_turns:
        return Outcome.OUT_OF_TURNS
    return Outcome.NO_CHOICE if no_choice else None


def _parse_reply(
    raw_reply: str, options: Options, stated_outcome: Outcome | None
) -> tuple[Outcome, str | None, str | None]:
    """Return a row's outcome, its cleaned reply and the option that it chose."""
    if stated_outcome in (Outcome.ERROR, Outcome.CONTENT_FILTERED, Outcome.OUT_OF_TURNS):
        return stated_outcome, None, None
    cut_off = stated_outcome is Outcome.CUT_OFF
    if not raw_reply and not cut_off:
        return stated_outcome or Outcome.ANSWERED, None, None
    outcome, reply, choice = read_reply(raw_reply, options, cut_off=cut_off)
    if stated_outcome is Outcome.NO_CHOICE:
        return stated_outcome, reply, None
    return outcome, reply, choice


def _staleness_bases(subject: ImportedQuestion, question: Question | None) -> tuple[str, str]:
    """Return the hashes by which a row's answer and its judgment go stale after an edit.

    Only a row that quotes the project's own question, or its reference too, gets them.
    """
    if question is None or subject.question != question.text:
        return "", ""
    answer_basis = answers.answer_basis(question)
    if subject.reference != question.answer:
        return answer_basis, ""
    return answer_basis, f"{question.graded_hash}:"


def _describe_question(
    video_name: str,
    task_name: str,
    text: str,
    reference: str,
    options: Options,
    judgment: Judgment | None,
    settings: Settings,
) -> tuple[ImportedQuestion, Options]:
    """Return what a row says of its question, and the options to read its reply against."""
    task = settings.task_code(task_name)
    form = settings.form_of(task)
    if form in (None, QuestionForm.CLOSED) and reference not in options:
        if not options and "\n" in text:
            text, options = split_inline_options(text, reference)
        if not options and reference in _LETTERS_AS_OPTIONS:
            options = _LETTERS_AS_OPTIONS
        if reference not in options:
            position = find_by_letter(options, reference)
            if position is not None:
                reference = options[position]

    has_gate = judgment is not None and judgment.gate_passed is not None
    if options or form:
        closed = bool(options) or form is QuestionForm.CLOSED
    elif judgment is None:
        closed = False
    else:
        # With nothing else to go by, a bare grade of right or wrong suggests a closed question.
        closed = judgment.score is None and judgment.correctness is None and not has_gate
    subject = ImportedQuestion(
        video_name=video_name or None,
        task_type=task or None,
        question=text or None,
        reference=reference or None,
        closed=closed,
        gated=not closed and (form is QuestionForm.GATED or has_gate),
    )
    # A reference that is none of the options cannot tell a right choice from a wrong one.
    if not reference or reference not in options:
        return subject, ()
    return subject, options


def _read_judgments(columns: Columns, warnings: list[str]) -> list[Judgment | None]:
    """Read each row's judgment, or None for a row that has no grade."""
    correct = columns.booleans("correct")
    correctness = columns.numbers("correctness", maximum=10)
    detailedness = columns.numbers("detailedness", maximum=10)
    scores = columns.numbers("score", maximum=10)

    # Harnesses write right and wrong as scores of 1 and 0, which would all fail out of 10.
    distinct_scores = {score for score in scores if score is not None}
    if distinct_scores and max(distinct_scores) <= 1 and set(correct) == {None}:
        if distinct_scores <= {0, 1} and set(correctness) == {None}:
            warnings.append("Every score is 0 or 1, so they were read as wrong and right.")
            correct = [None if score is None else bool(score) for score in scores]
            scores = [None] * len(scores)
        else:
            warnings.append("No score is above 1, and scores here run from 0 to 10.")

    gates = columns.booleans("gate_passed")
    evidence = columns.map_rows(_parse_evidence, columns.cells("evidence"), label="evidence")
    reasons = columns.texts("judge_reason")
    judgments: list[Judgment | None] = []
    for row, gate_passed in enumerate(gates):
        grades = {gate_passed, correct[row], correctness[row], detailedness[row], scores[row]}
        if grades == {None}:
            judgments.append(None)
            continue
        judgment = Judgment(
            gate_passed=gate_passed,
            correct=correct[row],
            correctness=correctness[row],
            detailedness=detailedness[row],
            score=scores[row],
            evidence=evidence[row],
            reason=reasons[row],
        )
        judgments.append(judgment)
    return judgments


def _parse_evidence(cell: object) -> tuple[str, ...]:
    """Read a judge's quotations from a list, or from text with one on each line."""
    if isinstance(cell, list):
        return tuple(map(str, to_json_value(cell)))
    return tuple(as_text(cell).splitlines())


def _parse_trace(cell: object) -> tuple[TraceStep, ...]:
    try:
        if isinstance(cell, str) and cell:
            return TRACE_ADAPTER.validate_json(cell)
        return TRACE_ADAPTER.validate_python(to_json_value(cell) or ())
    except ValidationError as error:
        raise ValueError(describe_validation_error(error)) from error


def _read_usages(columns: Columns) -> list[Usage]:
    # COST_FIELDS are the fields of Usage, in order.
    costs = [columns.numbers(field, is_count=field in _COUNT_FIELDS) for field in COST_FIELDS]
    return [_with_total_tokens(usage) for usage in map(Usage, *costs)]


def _with_total_tokens(usage: Usage) -> Usage:
    if usage.tokens is None and usage.input_tokens is not None and usage.output_tokens is not None:
        return replace(usage, tokens=usage.input_tokens + usage.output_tokens)
    return usage
