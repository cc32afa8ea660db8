"""Read another tool's results as answers with their judgments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from cfgtui.engine.formats.readers.columns import Aliases, Columns
from cfgtui.engine.formats.readers.keys import (
    KEY_ALIASES,
    TASK_ALIASES,
    VIDEO_ALIASES,
    read_keys,
    require_unique_keys,
)
from cfgtui.engine.formats.readers.options import Options
from cfgtui.engine.formats.readers.result_grades import (
    SCALE_FIELDS,
    read_human_marks,
    read_judgments,
)
from cfgtui.engine.formats.readers.result_matching import (
    LETTERS,
    Match,
    OptionOrder,
    ProjectQuestion,
    match_question,
)
from cfgtui.engine.formats.readers.result_questions import read_own_options, read_stated_rows
from cfgtui.engine.formats.readers.result_references import (
    StatedRow,
    convert_indexes,
    find_numeric_rows,
    gives_number,
    reject_several_right_options,
)
from cfgtui.engine.formats.readers.rows import to_json_value
from cfgtui.engine.models.replies import read_reply
from cfgtui.engine.results.mismatches import Mismatch
from cfgtui.store.errors import UserError, describe_validation_error
from cfgtui.store.evaluation import answers
from cfgtui.store.evaluation.answers import COST_FIELDS, Answer, ImportedQuestion, Outcome, Usage
from cfgtui.store.evaluation.judgments import UNNAMED_JUDGE, Judgment
from cfgtui.store.evaluation.runs import OUTDATED_BASIS
from cfgtui.store.evaluation.staged_runs import ImportedAnswer
from cfgtui.store.evaluation.traces import TRACE_ADAPTER, TraceStep
from cfgtui.store.folder.settings import QuestionForm, Settings

_INDEX_FIELDS = ("reply_from_0", "reply_from_1", "reference_from_0", "reference_from_1")
ALIASES: Aliases = {
    "question_key": KEY_ALIASES,
    "video_name": VIDEO_ALIASES,
    "task_type": TASK_ALIASES,
    "question": (),
    "options": ("choices", "candidates"),
    "reply": (
        *("prediction", "response", "pred", "model_answer", "predicted_answer", "pred_answer"),
        *("model_response", "model_output", "model_prediction", "answer"),
    ),
    "reference": (
        *("correct_answer", "target", "label", "ground_truth", "gt_answer", "gt"),
        *("gold_answer", "gold", "reference_answer", "standard_answer", "answer"),
    ),
    "correct": ("is_correct",),
    **dict.fromkeys(("error", "cut_off", "out_of_turns", "no_choice", "content_filtered"), ()),
    **dict.fromkeys(("repeat", "trace", "tags"), ()),
    **dict.fromkeys(("score", "gate_passed", "correctness", "detailedness"), ()),
    **dict.fromkeys(("evidence", "judge_reason", "judge", "human_correct", "human_score"), ()),
    **dict.fromkeys((*SCALE_FIELDS, *_INDEX_FIELDS), ()),
    **dict.fromkeys(COST_FIELDS, ()),
    "tool_calls": ("total_tool_calls",),
    "turns": ("num_turns",),
    "tokens": ("total_tokens",),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
}
NUMBER_JUDGE = "exact match"

_COUNT_FIELDS = {"tool_calls", "turns", "primitive_ops", "tokens", "input_tokens", "output_tokens"}
# A table of results must have at least one of these.
_RESULT_FIELDS = (
    *("reply", "reply_from_0", "reply_from_1", "error"),
    *("correct", "score", "correctness", "gate_passed", *SCALE_FIELDS),
)
_NO_ERROR = {"", "false", "0", "no", "none", "null", "nan", "na", "n/a"}


@dataclass
class ResultFile:
    """The answers of a file, with what was assumed in reading them."""

    rows: list[ImportedAnswer] = field(default_factory=list)
    mismatches: list[Mismatch] = field(default_factory=list)
    """The rows that are about another question than their key names. Their answers are stale."""
    warnings: list[str] = field(default_factory=list)


def read_answers(
    columns: Columns,
    questions: Mapping[str, ProjectQuestion],
    settings: Settings,
    order: OptionOrder | None = None,
) -> ResultFile:
    """Read each row as an answer with its judgment, and check it against the project's question."""
    if not ("video_name" in columns and "question" in columns):
        columns.require("question_key")
    if not any(name in columns for name in _RESULT_FIELDS):
        columns.require("reply", otherwise="If it has only verdicts, use --map correct=COLUMN.")

    file = ResultFile()
    option_lists = read_own_options(columns)
    repeats = columns.texts("repeat")
    keys = read_keys(columns, option_lists)
    keys_with_repeats = [
        f"{key} in repeat {repeat}" if repeat else key
        for key, repeat in zip(keys, repeats, strict=True)
    ]
    require_unique_keys([(columns, keys_with_repeats)])

    tasks = list(map(settings.task_code, columns.texts("task_type")))
    forms = list(map(settings.form_of, tasks))
    rows = read_stated_rows(columns, list(map(questions.get, keys)), option_lists, forms, order)
    all_closed = all(row.options or row.stated.reference in LETTERS for row in rows)
    judgments = read_judgments(
        columns, settings.pass_mark, all_closed=all_closed, warnings=file.warnings
    )
    errors = columns.texts("error")
    flags = map(columns.booleans, ("content_filtered", "cut_off", "out_of_turns"))
    no_choice = columns.booleans("no_choice")
    outcomes = columns.map_rows(_stated_outcome, errors, *flags, no_choice)
    for row, judgment, stated_outcome in zip(rows, judgments, outcomes, strict=True):
        row.is_graded = bool(judgment or stated_outcome)

    reject_several_right_options(columns, rows)
    convert_indexes(columns, rows, file.warnings)
    numeric_rows = find_numeric_rows(columns, rows, file.warnings)
    matches = _match_rows(columns, keys, rows, order, file.warnings)
    traces = columns.map_rows(_parse_trace, columns.cells("trace"), label="trace")
    usages = _read_usages(columns)
    tags = columns.tags()
    judges = columns.texts("judge")
    marks = read_human_marks(columns, file.warnings)
    for index in _empty_choices(rows, matches, judgments, file.warnings):
        outcomes[index] = Outcome.NO_CHOICE

    for index, (key, row, match) in enumerate(zip(keys, rows, matches, strict=True)):
        judgment, judge = judgments[index], judges[index] or UNNAMED_JUDGE
        outcome, reply, choice = _parse_reply(row, match.options, outcomes[index])
        if outcome is Outcome.NO_CHOICE and no_choice[index] is False and judgment:
            outcome = Outcome.ANSWERED  # The file's own reading found a choice, and graded it.
        if index in numeric_rows:
            is_right = gives_number(reply or "", row.stated.reference)
            outcome = Outcome.NO_CHOICE if is_right is None else outcome
            judgment, judge = Judgment(correct=bool(is_right)), NUMBER_JUDGE
        if match.mismatch:
            file.mismatches.append(match.mismatch)
        basis, judging_basis = _staleness_bases(match, row.question)
        answer = Answer(
            key,
            outcome,
            basis,
            raw_reply=row.reply or None,
            reply=reply,
            choice=choice,
            error=None if outcome.has_reply else errors[index] or None,
            usage=usages[index],
            subject=_describe_question(match, tasks[index], forms[index], judgment),
            tags=tags[index],
            trace=traces[index],
            options=_options_to_store(row, match),
        )
        file.rows.append(
            ImportedAnswer(answer, judgment, judge, judging_basis, repeats[index], *marks[index])
        )
    return file


def _match_rows(
    columns: Columns,
    keys: Sequence[str],
    rows: Sequence[StatedRow],
    order: OptionOrder | None,
    warnings: list[str],
) -> list[Match]:
    """Match each row with its question, and refuse letters whose meaning is in doubt."""
    matches = [
        match_question(key, row.stated, row.question, order)
        for key, row in zip(keys, rows, strict=True)
    ]
    in_doubt = []
    reordered = 0
    for index, (row, match) in enumerate(zip(rows, matches, strict=True)):
        orders = [match.options, *match.other_orders]
        if len(orders) > 1 and len({_parse_reply(row, options, None) for options in orders}) > 1:
            matches[index] = replace(match, options=LETTERS[: len(match.options)])
            if not row.is_graded:
                in_doubt.append(keys[index])
        elif row.question and not (row.stated.options or match.mismatch):
            reordered += match.options != row.question.content.options
    if in_doubt:
        raise UserError(
            f"{columns.table.path}: the order of the options has changed in the project, as by "
            f"`cfgtui balance`, and {len(in_doubt):,} of these rows, such as {in_doubt[0]!r}, give "
            "a letter with neither their options nor the right letter. Say which order the model "
            "saw, with --map options=@original or --map options=@current."
        )
    if reordered:
        warnings.append(
            f"Rows that were asked with their options in another order than today's: "
            f"{reordered:,}. Their letters were read in that order."
        )
    return matches


def _empty_choices(
    rows: Sequence[StatedRow],
    matches: Sequence[Match],
    judgments: Sequence[Judgment | None],
    warnings: list[str],
) -> list[int]:
    """Find the empty replies to closed questions, in a file that leaves their grading to cfgtui.

    To leave them out would raise the score of a model that says nothing when it is unsure.
    """
    closed = [index for index, match in enumerate(matches) if match.options]
    if any(judgments[index] for index in closed) or not any(rows[index].reply for index in closed):
        return []
    empty = [index for index in closed if not (rows[index].reply or rows[index].is_graded)]
    if empty:
        warnings.append(
            f"Empty replies to closed questions: {len(empty):,}. They count as wrong. If they were "
            "never asked, remove their rows, or give them an `error`."
        )
    return empty


def _options_to_store(row: StatedRow, match: Match) -> Options | None:
    """Return the options, by which the reply can be read again. An index cannot be."""
    if row.chosen_letter is not None:
        return None
    return match.options if row.reply or row.stated.options else None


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
    row: StatedRow, options: Options, stated_outcome: Outcome | None
) -> tuple[Outcome, str | None, str | None]:
    """Return a row's outcome, its cleaned reply and the option that it chose."""
    if stated_outcome in (Outcome.ERROR, Outcome.CONTENT_FILTERED, Outcome.OUT_OF_TURNS):
        return stated_outcome, None, None
    cut_off = stated_outcome is Outcome.CUT_OFF
    if not row.reply and not cut_off:
        return stated_outcome or Outcome.ANSWERED, None, None
    if row.chosen_letter is not None and options and not stated_outcome:
        choice = dict(zip(LETTERS, options, strict=False)).get(row.chosen_letter)
        return Outcome.NO_CHOICE if choice is None else Outcome.ANSWERED, row.reply, choice
    outcome, reply, choice = read_reply(row.reply, options, cut_off=cut_off)
    if stated_outcome is Outcome.NO_CHOICE:
        return stated_outcome, reply, None
    return outcome, reply, choice


def _staleness_bases(match: Match, question: ProjectQuestion | None) -> tuple[str, str]:
    """Return the hashes by which a row's answer and its judgment go stale after an edit.

    Only a row that quotes the project's own question, or its reference too, gets them. One that
    is about another question is stale from the start.
    """
    if match.mismatch:
        return OUTDATED_BASIS, ""
    if question is None or match.stated.question != question.content.text:
        return "", ""
    answer_basis = answers.answer_basis(question.content)
    if match.stated.reference != question.content.answer:
        return answer_basis, ""
    return answer_basis, f"{question.graded_hash}:"


def _describe_question(
    match: Match, task: str, form: QuestionForm | None, judgment: Judgment | None
) -> ImportedQuestion:
    """Return what a row says of its question."""
    stated = match.stated
    has_options = bool(match.options or stated.options)
    has_gate = judgment is not None and judgment.gate_passed is not None
    if has_options or form:
        closed = has_options or form is QuestionForm.CLOSED
    elif judgment is None:
        closed = False
    else:
        # With nothing else to go by, a bare grade of right or wrong suggests a closed question.
        closed = judgment.score is None and judgment.correctness is None and not has_gate
    return ImportedQuestion(
        video_name=stated.video_name or None,
        task_type=task or None,
        question=stated.question or None,
        reference=stated.reference or None,
        closed=closed,
        gated=not closed and (form is QuestionForm.GATED or has_gate),
    )


def _parse_trace(cell: object) -> tuple[TraceStep, ...]:
    try:
        if isinstance(cell, str) and cell:
            return TRACE_ADAPTER.validate_json(cell)
        return TRACE_ADAPTER.validate_python(to_json_value(cell) or ())
    except ValidationError as error:
        raise ValueError(describe_validation_error(error)) from error


def _read_usages(columns: Columns) -> list[Usage]:
    # COST_FIELDS are the fields of Usage, in order.
    costs = [columns.numbers(cost, is_count=cost in _COUNT_FIELDS) for cost in COST_FIELDS]
    return [_with_total_tokens(usage) for usage in map(Usage, *costs)]


def _with_total_tokens(usage: Usage) -> Usage:
    if usage.tokens is None and usage.input_tokens is not None and usage.output_tokens is not None:
        return replace(usage, tokens=usage.input_tokens + usage.output_tokens)
    return usage
