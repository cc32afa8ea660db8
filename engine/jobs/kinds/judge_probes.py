"""The job that judges the filter's replies to one video's open drafts, to find the easy ones."""

from dataclasses import dataclass, replace

from cfgtui.engine.annotation import easy_questions
from cfgtui.engine.jobs.kinds import judge
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.kinds.judge import JudgedCase, JudgeInputs
from cfgtui.engine.jobs.settings import JudgeSettings
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, probes
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.probes import Probe
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec


@dataclass(frozen=True)
class PendingProbe:
    """A reply to an open draft that has yet to be judged."""

    item: Item[Question]
    probe: Probe
    pass_mark: float


def job_key(item: Item[Question], probe: Probe) -> str:
    """The job key that stands for one probe of a question."""
    return f"{easy_questions.probe_key(item, probe.ablation)} {probe.model}"


def gather(project: Project, job_spec: JobSpec) -> JudgeInputs[PendingProbe]:
    """Build a case for each of the job's probes that is undecided, and still of a draft."""
    assert job_spec.video_id is not None
    undecided = [
        PendingProbe(item, probe, project.settings.pass_mark)
        for item in items.questions_of(project.db, job_spec.video_id)
        for probe in probes.of_revision(project.db, item.revision_id)
        if item.state is ItemState.DRAFT
        and probe.easy is None
        and job_key(item, probe) in job_spec.keys
    ]
    replies = ((pending, pending.item.content, pending.probe.replies[0]) for pending in undecided)
    return judge.make_inputs(project, job_spec, replies)


def store(db: Database, job_spec: JobSpec, judged: JudgedCase[PendingProbe]) -> str | None:
    """Record whether the reply shows the question to be easy, or return the judge's failure."""
    pending = judged.subject
    judgment = judged.attempts[-1]
    if judgment.failure:
        return judgment.failure
    if judgment.gate_passed is False:
        easy = False
        grade = "fails the gate"
    elif judgment.correctness is None:
        easy = bool(judgment.correct)
        grade = "matches" if judgment.correct else "does not match"
    else:
        easy = judgment.correctness >= pending.pass_mark
        grade = f"correctness {judgment.correctness:g}"
    probe = replace(pending.probe, easy=easy, finding=f"{grade}, says {judged.judge}")
    panel = JudgeSettings.model_validate_json(job_spec.settings).panel
    easy_questions.record_probe(db, pending.item, probe, panel)
    return None


HANDLER = JobHandler(gather, judge.perform, store)
