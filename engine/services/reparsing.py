"""Read stored replies again with today's parser, without asking any model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from cfgtui.engine.analysis.score_records import Figures
from cfgtui.engine.models.replies import read_reply
from cfgtui.engine.results.run_lookup import select_runs
from cfgtui.engine.results.scoring import summarize_run
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import replies, results
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.replies import Reading, StoredReply
from cfgtui.store.evaluation.results import ResultStatus
from cfgtui.store.evaluation.runs import Run, RunOrigin
from cfgtui.store.folder import releases
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import EvaluationProtocol


@dataclass(frozen=True, kw_only=True)
class ReparseRequest:
    """Whose replies to read again."""

    runs: Sequence[str] = ()
    """The names of runs, or of systems for all their runs. With no names, every run is read."""
    undo: bool = False
    """Instead, bring back the readings that the latest change to these runs replaced."""
    dry_run: bool = False
    """Report what would change, and change nothing."""


class ChangeKind(StrEnum):
    """How a new reading differs from the stored one."""

    CHOICE_FOUND = "choice_found"
    CHOICE_LOST = "choice_lost"
    CHOICE_CHANGED = "choice_changed"
    TEXT_CHANGED = "text_changed"
    """The choice, if any, is the same, but another part of the raw reply counts as the answer."""


class SkipReason(StrEnum):
    """Why an answer is not read again."""

    BY_A_PERSON = "by_a_person"
    STALE = "stale"
    NO_REPLY = "no_reply"
    """It failed, was content-filtered or ran out of turns, or its imported row had no reply."""
    IMPORTED_VERDICT = "imported_verdict"
    OPTIONS_UNKNOWN = "options_unknown"
    """It was imported into a project of format 1, which did not keep the file's options."""


@dataclass(frozen=True)
class ReadingChange:
    """One answer whose reading differs."""

    question_key: str
    kind: ChangeKind
    before: Reading
    after: Reading


@dataclass(frozen=True)
class RunReparse:
    """What reading one run's replies again changes."""

    unchanged: int
    changed: dict[ChangeKind, int]
    left_alone: dict[SkipReason, int]
    to_judge: int
    """The answers whose new text needs a judgment. They are left out of `after` until then."""
    marked: int
    """The changed answers that a person has marked. The marks go on counting."""
    before: Figures
    after: Figures
    changes: list[ReadingChange]


@dataclass
class _RunPlan:
    run: Run
    new_readings: list[tuple[StoredReply, Reading]]
    unchanged: int
    left_alone: Counter[SkipReason]


def reparse(project: Project, request: ReparseRequest) -> dict[str, RunReparse]:
    """Apply today's parser to the runs' raw replies, and report the changes by the run's name.

    The earlier readings are kept, as are people's marks and preferences.
    """
    if releases.is_release(project):
        raise UserError("A release never changes. Reparse the project, and freeze it anew.")
    db = project.db
    # Parsing is the slow part, so it is done before the write lock is taken.
    with db.read():
        runs = select_runs(project, request.runs)
        earlier = None
        if request.undo:
            earlier = replies.readings_before(db, replies.last_batch(db, [run.id for run in runs]))
            if not earlier:
                raise UserError("There is nothing to undo: `reparse` has not changed these runs.")
        plans = [_plan(project, run, earlier) for run in runs]
    with db.write(commit=not request.dry_run):
        batch = replies.last_batch(db) + 1
        return {plan.run.name: _apply(project, plan, batch) for plan in plans}


def _plan(project: Project, run: Run, earlier: Mapping[int, Reading] | None) -> _RunPlan:
    """Find the run's new readings: the `earlier` ones if they are given, and else the parser's."""
    protocol = EvaluationProtocol(run.settings.get("protocol") or EvaluationProtocol.DEFAULT)
    plan = _RunPlan(run, [], 0, Counter())
    for stored in replies.of_run(project.db, run.id):
        if earlier is not None:
            reading = earlier.get(stored.answer_id, stored.reading)
        elif reason := _reason_to_skip(run, stored):
            plan.left_alone[reason] += 1
            continue
        else:
            reading = _read_again(stored, protocol)
        if reading == stored.reading:
            plan.unchanged += 1
        else:
            plan.new_readings.append((stored, reading))
    return plan


def _reason_to_skip(run: Run, stored: StoredReply) -> SkipReason | None:
    outcome = stored.reading.outcome
    if run.origin is RunOrigin.PEOPLE:
        return SkipReason.BY_A_PERSON  # A person picks an option, and no parser is involved.
    if stored.stale:
        return SkipReason.STALE
    if stored.raw_reply is None or not outcome.has_reply or outcome is Outcome.OUT_OF_TURNS:
        return SkipReason.NO_REPLY
    if stored.has_imported_verdict:
        return SkipReason.IMPORTED_VERDICT
    if stored.options is None:
        return SkipReason.OPTIONS_UNKNOWN
    return None


def _read_again(stored: StoredReply, protocol: EvaluationProtocol) -> Reading:
    assert stored.raw_reply is not None and stored.options is not None
    cut_off = stored.reading.outcome is Outcome.CUT_OFF
    return Reading(
        *read_reply(stored.raw_reply, stored.options, cut_off=cut_off, protocol=protocol)
    )


def _apply(project: Project, plan: _RunPlan, batch: int) -> RunReparse:
    before = _figures(project, plan.run)
    replaced = [
        (stored, reading)
        for stored, reading in plan.new_readings
        if replies.replace_reading(project.db, stored, reading, batch)
    ]
    changes = [
        ReadingChange(stored.question_key, _kind(stored.reading, reading), stored.reading, reading)
        for stored, reading in replaced
    ]
    kinds = Counter(change.kind for change in changes)
    retexted = [stored.answer_id for stored, new in replaced if new.reply != stored.reading.reply]
    return RunReparse(
        unchanged=plan.unchanged,
        changed={kind: kinds[kind] for kind in ChangeKind},
        left_alone={reason: plan.left_alone[reason] for reason in SkipReason},
        to_judge=_count_unjudged(project, retexted),
        marked=sum(stored.marked_by_person for stored, _ in replaced),
        before=before,
        after=_figures(project, plan.run) if replaced else before,
        changes=changes,
    )


def _count_unjudged(project: Project, answer_ids: Sequence[int]) -> int:
    current = (results.get(project.db, answer_id) for answer_id in answer_ids)
    waiting = (ResultStatus.STALE, ResultStatus.UNSCORED)
    return sum(1 for result in current if result and result.status in waiting)


def _kind(before: Reading, after: Reading) -> ChangeKind:
    if before.choice == after.choice:
        return ChangeKind.TEXT_CHANGED
    if before.choice is None:
        return ChangeKind.CHOICE_FOUND
    return ChangeKind.CHOICE_LOST if after.choice is None else ChangeKind.CHOICE_CHANGED


def _figures(project: Project, run: Run) -> Figures:
    summary = summarize_run(project, run)
    return Figures(summary.closed, summary.open, summary.accuracy)
