"""Estimate the tokens, money and time that a request would take, without doing any of it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

from cfgtui.engine.jobs.planning.plan import Plan, Planner
from cfgtui.engine.jobs.settings import model_of_job
from cfgtui.engine.models import costs
from cfgtui.engine.models.interface import Prompt, Reply
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.database.connection import Database
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import Job, JobKind
from cfgtui.store.permissions import unix_account

_MAX_SAMPLED_JOBS = 12


@dataclass(frozen=True)
class WorkEstimate:
    """What the jobs of one kind would take, for one run or for none. None means unknown."""

    kind: JobKind
    run: str | None
    results: int
    """The number of answers, judgments or drafts to produce."""
    videos: int
    input_tokens: int | None = None
    most_output_tokens: int | None = None
    """The output tokens if every reply is as long as it may be. None also means no limit."""
    usd: tuple[float, float] | None = None
    """The price if every reply is empty, and if every reply is as long as it may be."""
    measured_usd: float | None = None
    """The price, extrapolated from earlier jobs with the same settings."""
    measured_seconds: float | None = None
    """The time, extrapolated from earlier jobs with the same settings."""
    notes: Sequence[str] = ()


def estimate_work(project: Project, planner: Planner) -> list[WorkEstimate]:
    """Return an estimate for each plan that the planner makes.

    It plans on a copy of the database, so that nothing changes and nobody waits for a lock.
    """
    with TemporaryDirectory() as folder:
        path = Path(folder, "copy.db")
        project.db.copy_to(path)
        with closing(Database(path)) as db:
            project_copy = replace(project, db=db)
            return [_estimate_plan(project, project_copy, plan) for plan in planner(project_copy)]


@dataclass
class _TokenCounter:
    """Takes the model's place, and counts the tokens of the prompts that it is given."""

    prompts: int = 0
    input_tokens: int = 0
    max_output_tokens: int = 0

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        """Count each prompt, and reply to it with an error so that nothing follows from it."""
        for position, prompt in enumerate(prompts):
            self.prompts += 1
            self.input_tokens += costs.estimate_input_tokens(prompt, frames)
            self.max_output_tokens += prompt.max_tokens or 0
            yield position, Reply(error="This is a dry run.")


def _estimate_plan(project: Project, project_copy: Project, plan: Plan) -> WorkEstimate:
    run_id = plan.run_id(project_copy.db)
    queued_jobs = jobs.list_queued(project_copy.db, unix_account(), plan.kind, run_id)
    if not (plan.queued and queued_jobs):
        return WorkEstimate(plan.kind, plan.run, results=0, videos=0, notes=plan.notes)

    job_spec = queued_jobs[-1].spec
    notes = list(plan.notes)
    if json.loads(job_spec.settings).get("agent") or plan.kind is JobKind.SYNTHESIZE:
        notes.append("The tokens are those of first calls only.")
    # Planning deleted the finished jobs from the copy, so their costs come from the original.
    seconds_per_result, usd_per_result = jobs.cost_per_result(project.db, job_spec)
    estimate = WorkEstimate(
        plan.kind,
        plan.run,
        results=plan.queued,
        videos=len({job.spec.video_id for job in queued_jobs} - {None}),
        measured_usd=_multiply(usd_per_result, plan.queued),
        measured_seconds=_multiply(seconds_per_result, plan.queued),
        notes=notes,
    )

    counter = _count_sample_tokens(project_copy, plan.kind, queued_jobs)
    if not counter.prompts:
        return estimate
    mean_input = round(counter.input_tokens / counter.prompts)
    mean_output = round(counter.max_output_tokens / counter.prompts)
    # One request is priced and then multiplied, because a price can rise with a request's length.
    model = model_of_job(job_spec)
    min_usd = _multiply(costs.price(model, mean_input, 0), plan.queued)
    max_usd = _multiply(costs.price(model, mean_input, mean_output), plan.queued)
    if not mean_output:
        notes.append("Replies have no token limit, so neither has their price. See --budget.")
        return replace(estimate, input_tokens=mean_input * plan.queued, notes=notes)
    return replace(
        estimate,
        input_tokens=mean_input * plan.queued,
        most_output_tokens=mean_output * plan.queued,
        usd=None if min_usd is None or max_usd is None else (min_usd, max_usd),
    )


def _count_sample_tokens(project: Project, kind: JobKind, queued_jobs: list[Job]) -> _TokenCounter:
    """Run an evenly spaced sample of the jobs against a counter instead of a model."""
    # The catalog loads every kind of job, which a request that is only queued does not need.
    from cfgtui.engine.jobs.kinds.catalog import HANDLERS

    handler = HANDLERS[kind]
    counter = _TokenCounter()
    step = ceil(len(queued_jobs) / _MAX_SAMPLED_JOBS)
    for job in queued_jobs[::step]:
        inputs = handler.gather(project, job.spec)
        if len(inputs):
            list(handler.perform(inputs, counter))
    return counter


def _multiply(amount: float | None, count: int) -> float | None:
    return None if amount is None else amount * count
