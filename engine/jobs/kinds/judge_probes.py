"""The job that judges what a handicapped model replied to one video's open drafts."""

from dataclasses import dataclass, replace

from cfgtui.engine.annotation import easy_questions
from cfgtui.engine.jobs.kinds import judge
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.kinds.judge import Graded, JudgeInputs
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, probes
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.probes import Probe
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec


@dataclass(frozen=True)
class Pending:
    item: Item[Question]
    probe: Probe
    pass_mark: float


def key_of(item: Item[Question], probe: Probe) -> str:
    return f"{easy_questions.probe_key(item, probe.ablation)} {probe.model}"


def gather(project: Project, job_spec: JobSpec) -> JudgeInputs[Pending]:
    assert job_spec.video_id is not None
    pending = [
        Pending(item, probe, project.settings.pass_mark)
        for item in items.questions_of(project.db, job_spec.video_id)
        for probe in probes.of_revision(project.db, item.revision_id)
        if item.state is ItemState.DRAFT
        and probe.easy is None
        and key_of(item, probe) in job_spec.keys
    ]
    return judge.to_grade(
        project, job_spec, ((p, p.item.content, p.probe.replies[0]) for p in pending)
    )


def store(db: Database, job_spec: JobSpec, graded: Graded[Pending]) -> str | None:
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
    easy_questions.record_probe(db, pending.item, probe)
    return None


HANDLER = JobHandler(gather, judge.perform, store)
