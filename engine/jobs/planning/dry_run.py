"""Estimate what a request would take, and hold it to a budget."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from cfgtui.engine.jobs.kinds.catalog import HANDLERS
from cfgtui.engine.jobs.planning.plan import Plan, Planner
from cfgtui.engine.jobs.settings import model_of_job
from cfgtui.engine.models import costs
from cfgtui.engine.models.interface import Prompt, Reply
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.database.connection import Database
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind
from cfgtui.store.permissions import unix_account

_SAMPLE = 12  # videos


@dataclass(frozen=True)
class WorkEstimate:
    """None is unknown."""

    kind: JobKind
    run: str | None
    results: int
    videos: int
    input_tokens: int | None = None
    most_output_tokens: int | None = None
    usd: tuple[float, float] | None = None
    """If nothing is written, and if every reply is as long as it may be."""
    measured_usd: float | None = None
    measured_seconds: float | None = None
    """These two follow from earlier jobs with the same settings."""
    notes: Sequence[str] = ()


def estimate_work(project: Project, planner: Planner) -> list[WorkEstimate]:
    """Plan on a copy of the database, so that nothing changes and nobody waits for a lock."""
    with TemporaryDirectory() as scratch:
        project.db.copy_to(path := Path(scratch, "copy.db"))
        with closing(Database(path)) as db:
            copy = replace(project, db=db)
            return [_estimate(project, copy, plan) for plan in planner(copy)]


def _estimate(project: Project, copy: Project, plan: Plan) -> WorkEstimate:
    waiting = jobs.list_queued(copy.db, unix_account(), plan.kind, plan.run_id(copy.db))
    if not (plan.queued and waiting):
        return WorkEstimate(plan.kind, plan.run, 0, 0, notes=plan.notes)
    kind, counter = HANDLERS[plan.kind], _Counter()
    for job in waiting[:: -(-len(waiting) // _SAMPLE)]:
        if len(inputs := kind.gather(copy, job.spec)):
            list(kind.perform(inputs, counter))
    job_spec = waiting[-1].spec
    seconds, usd = (
        each and each * plan.queued for each in jobs.cost_per_result(project.db, job_spec)
    )
    videos = len({job.spec.video_id for job in waiting} - {None})
    found = WorkEstimate(plan.kind, plan.run, plan.queued, videos, notes=plan.notes)
    if json.loads(job_spec.settings).get("agent") or plan.kind is JobKind.SYNTHESIZE:
        found = replace(found, notes=[*found.notes, "The tokens are those of first calls only."])
    found = replace(found, measured_usd=usd, measured_seconds=seconds)
    if not counter.prompts:
        return found
    read, written = (round(total / counter.prompts) for total in (counter.read, counter.written))
    # By the request, as some prices step up with a request's length.
    least, most = (costs.price(model_of_job(job_spec), read, tokens) for tokens in (0, written))
    return replace(
        found,
        input_tokens=read * plan.queued,
        most_output_tokens=written * plan.queued,
        usd=None if least is None or most is None else (least * plan.queued, most * plan.queued),
    )


@dataclass
class _Counter:
    """Stands where the model would, and counts what it is asked."""

    prompts: int = 0
    read: int = 0
    written: int = 0

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        for position, prompt in enumerate(prompts):
            self.prompts += 1
            self.read += costs.estimate_input_tokens(prompt, frames)
            self.written += prompt.max_tokens
            yield position, Reply(error="This is a dry run.")
