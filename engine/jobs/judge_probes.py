"""The job that judges what a handicapped model replied to one video's open drafts."""

from dataclasses import dataclass, replace

from cfgtui.engine.jobs import judge
from cfgtui.engine.jobs.judge import Graded, JudgeInputs
from cfgtui.engine.jobs.kind import Kind
from cfgtui.engine.workflow import filtering
from cfgtui.store import items, probes
from cfgtui.store.content import Question
from cfgtui.store.database import Database
from cfgtui.store.items import Item, State
from cfgtui.store.jobs import Work
from cfgtui.store.probes import Probe
from cfgtui.store.project import Project


@dataclass(frozen=True)
class Pending:
    item: Item[Question]
    probe: Probe
    pass_mark: float


def key_of(item: Item[Question], probe: Probe) -> str:
    return f"{filtering.key_of(item, probe.handicap)} {probe.model}"


def gather(project: Project, work: Work) -> JudgeInputs[Pending]:
    assert work.video_id is not None
    pending = [
        Pending(item, probe, project.settings.pass_mark)
        for item in items.questions_of(project.db, work.video_id)
        for probe in probes.of(project.db, item.revision_id)
        if item.state is State.DRAFT and probe.easy is None and key_of(item, probe) in work.keys
    ]
    return judge.to_grade(project, work, ((p, p.item.content, p.probe.replies[0]) for p in pending))


def store(db: Database, work: Work, graded: Graded[Pending]) -> str | None:
    pending, judgment = graded.subject, graded.attempts[-1]
    if judgment.failure:
        return judgment.failure
    if judgment.gate_passed is False:
        easy, grade = False, "fails the gate"
    elif judgment.correctness is None:
        easy, grade = bool(judgment.correct), "matches" if judgment.correct else "does not match"
    else:
        easy = judgment.correctness >= pending.pass_mark
        grade = f"correctness {judgment.correctness:g}"
    probe = replace(pending.probe, easy=easy, finding=f"{grade}, says {graded.judge}")
    filtering.conclude(db, pending.item, probe)
    return None


KIND = Kind(gather, judge.perform, store)
