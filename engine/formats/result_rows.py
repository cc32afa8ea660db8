"""Import another tool's results as a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from cfgtui.engine.formats import cfg_results
from cfgtui.engine.formats.columns import Aliases, Columns, as_text, parse_map, read_for
from cfgtui.engine.formats.options import Options
from cfgtui.engine.formats.questions import KEY_ALIASES, VIDEO_ALIASES, key_of, refuse_repeat
from cfgtui.engine.formats.tables import Row
from cfgtui.engine.models.replies import LETTERS, read_reply
from cfgtui.store import answers, items, judgments, runs
from cfgtui.store.answers import COSTS, Answer, Outcome, Subject, Usage
from cfgtui.store.authors import Author, Source
from cfgtui.store.content import Question, digest
from cfgtui.store.errors import UserError, explain
from cfgtui.store.judgments import Judgment
from cfgtui.store.project import Project
from cfgtui.store.runs import Origin
from cfgtui.store.settings import Form, Settings
from cfgtui.store.traces import STEPS, Step

ALIASES: Aliases = {
    "question_key": KEY_ALIASES,
    "video_name": VIDEO_ALIASES,
    "task_type": ("task",),
    "question": (),
    "options": ("choices", "candidates"),
    "reply": ("prediction", "response", "answer"),
    "reference": ("correct_answer", "target", "answer"),
    "correct": ("is_correct",),
    "error": (),
    "cut_off": (),
    "score": (),
    "gate_passed": (),
    "correctness": (),
    "detailedness": (),
    "evidence": (),
    "judge_reason": (),
    "judge": (),
    "trace": (),
    **dict.fromkeys(COSTS, ()),
    "tool_calls": ("total_tool_calls",),
    "turns": ("num_turns",),
    "tokens": ("total_tokens",),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
}
_COUNTS = {"tool_calls", "turns", "primitive_ops", "tokens", "input_tokens", "output_tokens"}
_GRADES = ("correct", "score", "correctness", "gate_passed")
_NO_ERROR = {"", "false", "0", "no", "none", "null", "nan", "na", "n/a"}
UNNAMED_JUDGE = "imported"


@dataclass
class RunImport:
    run: str
    added: int = 0
    unchanged: int = 0
    unmatched: int = 0
    """Rows whose question the project does not hold."""
    warnings: list[str] = field(default_factory=list)
    columns: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Entry:
    answer: Answer
    judgment: Judgment | None
    judge: str
    judging_basis: str


def import_run(
    project: Project, path: Path, name: str, system: str | None = None, maps: Sequence[str] = ()
) -> RunImport:
    """Add the file's rows as a new run: all of them, or none if one is bad."""
    db = project.db
    columns = _columns(path, parse_map(maps, ALIASES), [system or name, name])
    report = RunImport(name, columns={str(path): columns.how_read()})
    known = {item.key: item.content for item in items.questions(db)}
    entries = _binary_scores_as_verdicts(_entries(columns, known, project.settings), report)
    contents = digest([row.values for row in columns.table.rows], sorted(maps))

    with db.write():
        if run := runs.find(db, name):
            if run.settings.get("contents") != contents:
                raise UserError(f"A run named {name!r} holds other results. Use a new --name.")
            report.unchanged = len(entries)
            return report
        run = runs.add(db, name, system, Origin.IMPORT, {"file": path.name, "contents": contents})
        for entry in entries:
            answer_id = answers.put(db, run.id, entry.answer)
            if entry.judgment:
                judge = Author(Source.IMPORT, entry.judge)
                judgments.add(db, answer_id, entry.judgment, judge, entry.judging_basis)
    report.added = len(entries)
    if hollow := [e.answer.question_key for e in entries if _is_hollow(e)]:
        report.warnings.append(
            f"Rows with neither a reply nor a grade, which stay unscored: {len(hollow)}, "
            f"the first being {hollow[0]!r}."
        )
    report.unmatched = sum(entry.answer.question_key not in known for entry in entries)
    return report


def _is_hollow(entry: _Entry) -> bool:
    """As a spreadsheet's row of totals is."""
    answer = entry.answer
    return answer.outcome is Outcome.ANSWERED and answer.reply is None and entry.judgment is None


def _columns(path: Path, mapping: Mapping[str, str], models: Sequence[str]) -> Columns:
    table = read_for(path, ALIASES, mapping)
    if cfg_results.holds_evaluations(table):
        table = cfg_results.as_result_rows(table, models)
    columns = Columns(table, ALIASES, mapping)
    if not ("video_name" in columns and "question" in columns):
        columns.require("question_key")
    if not any(name in columns for name in ("reply", "error", *_GRADES)):
        columns.require("correct")
    return columns


def _entries(columns: Columns, known: Mapping[str, Question], settings: Settings) -> list[_Entry]:
    options = Options(columns)
    entries = []
    seen: dict[str, str] = {}
    for row in columns.table.rows:
        with columns.at(row):
            key = key_of(columns, row)
            refuse_repeat(seen, key, row.place)
            entries.append(_entry(columns, row, key, known.get(key), options.of(row), settings))
    return entries


def _entry(
    columns: Columns,
    row: Row,
    key: str,
    question: Question | None,
    listed: tuple[str, ...],
    settings: Settings,
) -> _Entry:
    judgment = _judgment(columns, row)
    subject, options = _subject(columns, row, listed, judgment, settings)
    raw = columns.text(row, "reply") or None
    error = columns.text(row, "error")
    cut_off = bool(columns.flag(row, "cut_off"))
    outcome, reply, choice = Outcome.ANSWERED, None, None
    if error.casefold() not in _NO_ERROR:
        outcome = Outcome.ERROR
    elif raw or cut_off:
        options = question.options if question else options
        outcome, reply, choice = read_reply(raw or "", options, cut_off=cut_off)

    # A row that quotes the project's own question can be seen to go stale, like the engine's.
    basis = judging_basis = ""
    if question and subject.question == question.text:
        basis = answers.basis_of(question)
        if subject.reference == question.answer:
            judging_basis = f"{question.graded_hash}:"
    answer = Answer(
        question_key=key,
        outcome=outcome,
        basis=basis,
        raw_reply=raw,
        reply=reply,
        choice=choice,
        error=error if outcome is Outcome.ERROR else None,
        usage=_usage(columns, row),
        subject=subject,
        tags=columns.tags(row),
        trace=_trace(columns.raw(row, "trace")),
    )
    return _Entry(answer, judgment, columns.text(row, "judge") or UNNAMED_JUDGE, judging_basis)


def _subject(
    columns: Columns,
    row: Row,
    options: tuple[str, ...],
    judgment: Judgment | None,
    settings: Settings,
) -> tuple[Subject, tuple[str, ...]]:
    """What the row says of its question, and the options to read its reply against."""
    task = settings.task_code(columns.text(row, "task_type"))
    form, reference = settings.form_of(task), columns.text(row, "reference")
    lettered = len(reference) == 1 and reference in LETTERS and reference not in options
    if lettered and form in (None, Form.CLOSED):
        options = options or tuple(LETTERS)
        reference = dict(zip(LETTERS, options, strict=False)).get(reference, reference)
    scored = judgment is not None and (judgment.score, judgment.correctness) != (None, None)
    gate_given = judgment is not None and judgment.gate_passed is not None
    if options or form:
        closed = bool(options) or form is Form.CLOSED
    else:
        closed = judgment is not None and not scored and not gate_given
    subject = Subject(
        video_name=columns.text(row, "video_name") or None,
        task_type=task or None,
        question=columns.text(row, "question") or None,
        reference=reference or None,
        closed=closed,
        gated=not closed and (form is Form.GATED or gate_given),
    )
    # A reference that is none of the options cannot tell a right choice from a wrong one.
    return subject, options if reference in options else ()


def _judgment(columns: Columns, row: Row) -> Judgment | None:
    judgment = Judgment(
        gate_passed=columns.flag(row, "gate_passed"),
        correct=columns.flag(row, "correct"),
        correctness=columns.number(row, "correctness", most=10),
        detailedness=columns.number(row, "detailedness", most=10),
        score=columns.number(row, "score", most=10),
    )
    if judgment == Judgment():
        return None
    quotes = columns.raw(row, "evidence")
    quotes = quotes if isinstance(quotes, list) else as_text(quotes).splitlines()
    evidence = tuple(str(quote) for quote in quotes)
    return replace(judgment, evidence=evidence, reason=columns.text(row, "judge_reason"))


def _trace(cell: object) -> tuple[Step, ...]:
    try:
        return (
            STEPS.validate_json(cell)
            if isinstance(cell, str)
            else STEPS.validate_python(cell or ())
        )
    except ValidationError as error:
        raise ValueError(f"trace: {explain(error)}") from error


def _usage(columns: Columns, row: Row) -> Usage:
    usage = Usage(*(columns.number(row, cost, whole=cost in _COUNTS) for cost in COSTS))
    if usage.tokens is None and usage.input_tokens is not None and usage.output_tokens is not None:
        return replace(usage, tokens=usage.input_tokens + usage.output_tokens)
    return usage


def _binary_scores_as_verdicts(entries: list[_Entry], report: RunImport) -> list[_Entry]:
    """Harnesses write right and wrong as scores of 1 and 0, which here would all fail."""
    graded = [entry.judgment for entry in entries if entry.judgment]
    scores = {judgment.score for judgment in graded if judgment.score is not None}
    if not scores or max(scores) > 1 or any(j.correct is not None for j in graded):
        return entries
    if not scores <= {0, 1} or any(j.correctness is not None for j in graded):
        report.warnings.append("No score is above 1, and scores here run from 0 to 10.")
        return entries
    report.warnings.append("Every score is 0 or 1, so they were read as wrong and right.")
    return [
        replace(
            entry,
            judgment=replace(entry.judgment, score=None, correct=bool(entry.judgment.score)),
        )
        if entry.judgment and entry.judgment.score is not None
        else entry
        for entry in entries
    ]
