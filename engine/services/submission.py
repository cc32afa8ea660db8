"""Give the engine work, estimate it first, and wait for it.

For example:

    request = RunRequest(name="base", model="openai:m", base_url=url, frames=8)
    print(estimate(project, request))
    outcome = wait(project, submit(project, request))
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from cfgtui.engine.jobs.planning.dry_run import WorkEstimate, estimate_work
from cfgtui.engine.jobs.planning.plan import Plan
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.budgets import queue_within_budget
from cfgtui.engine.services.notices import Notice, NoticeWatcher
from cfgtui.engine.services.request_planning import prepare_request
from cfgtui.engine.services.requests import (
    FilterRequest,
    FinetuneRequest,
    Request,
    SynthesisRequest,
)
from cfgtui.store.dataset import items
from cfgtui.store.dataset.items import ItemKind, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import answers, runs, stored_results, tools
from cfgtui.store.evaluation.answers import Outcome, OutcomeCounts
from cfgtui.store.evaluation.tools import ToolStatus
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import model_warnings
from cfgtui.store.job_queue.jobs import JobKind, JobProgress
from cfgtui.store.job_queue.model_warnings import ModelWarning
from cfgtui.store.permissions import unix_account

__all__ = [
    "IncompleteWorkError",
    "Submission",
    "WorkEstimate",
    "WorkOutcome",
    "estimate",
    "poll",
    "runs_to_judge",
    "submit",
    "wait",
]


@dataclass(frozen=True, kw_only=True)
class Submission:
    """A request whose work is queued, and not done yet. Pass it to `wait` or `poll`."""

    request: Request
    queued: int
    """The number of results to come. It is 0 if all of them were there and up to date."""
    notes: Sequence[str]
    """Warnings, such as how many questions were skipped and why."""
    plans: Sequence[Plan] = field(repr=False)
    """What was queued, for each kind of job and run."""
    initial_tallies: Mapping[str, int] = field(repr=False)
    """The project's tallies before the work. They are subtracted to give the outcome's."""
    last_answer_id: int = field(repr=False)
    """The project's newest answer before the work."""


@dataclass(frozen=True, kw_only=True)
class WorkOutcome:
    """How a request's work has gone. The numbers count results, such as answers or judgments."""

    complete: bool
    """Whether all of the work is done: nothing failed, and nothing is left unfinished."""
    done: int
    """The results that came. A content-filtered answer is neither done nor failed."""
    failed: int
    unfinished: int
    """The results that are still queued, paused (as by a spent budget) or cancelled."""
    errors: Sequence[str]
    """Why work failed or was paused."""
    notes: Sequence[str]
    """The submission's warnings. Work that was skipped there does not count as unfinished."""
    warnings: Sequence[ModelWarning]
    """What may have changed the results, such as a parameter that the server refused."""
    answers: Mapping[str, OutcomeCounts]
    """For each run that the request answers, how many of all its answers gave nothing to grade."""
    newly_filtered: Mapping[str, int]
    """For each such run, how many answers of this request were content-filtered."""
    tallies: Mapping[str, int]
    """The questions that a filter set aside, or the tools that a synthesis made, by status."""
    jobs: Sequence[JobProgress] = field(repr=False)
    """The details, with time and cost, for each kind of job and run."""


class IncompleteWorkError(UserError):
    """Work failed or was left unfinished. Its `outcome` has the counts and the causes."""

    def __init__(self, outcome: WorkOutcome) -> None:
        summary = (
            f"The work is incomplete: {outcome.done:,} done, {outcome.failed:,} failed, "
            f"{outcome.unfinished:,} unfinished. Submit the request again to do the rest."
        )
        super().__init__(" ".join([summary, *outcome.errors]))
        self.outcome = outcome


def submit(project: Project, request: Request, *, start_engine: bool = True) -> Submission:
    """Queue what a request leaves to do, start the background engine, and return at once.

    Results that are already there are not asked for again, so submitting a request a second time
    resumes it. The engine outlives this process. With `start_engine=False` the work only waits in
    the queue, for `cfgtui engine start`.
    """
    prepared = prepare_request(project, request)
    initial_tallies = _current_tallies(project, request)
    last_answer_id = answers.last_id(project.db)
    if isinstance(request, FinetuneRequest) or request.budget is None:
        plans = prepared.planner(project)
    else:
        plans = queue_within_budget(project, prepared.planner, request.budget, prepared.paid_models)
    if start_engine:
        control.start(project)
    return Submission(
        request=request,
        queued=sum(plan.queued for plan in plans),
        notes=list(dict.fromkeys(note for plan in plans for note in plan.notes)),
        plans=plans,
        initial_tallies=initial_tallies,
        last_answer_id=last_answer_id,
    )


def wait(
    project: Project,
    submission: Submission,
    *,
    check: bool = True,
    on_progress: Callable[[Sequence[JobProgress]], None] | None = None,
    on_notice: Callable[[Notice], None] | None = None,
) -> WorkOutcome:
    """Wait until the submitted work has ended or the engine has stopped, and return the outcome.

    If any work failed or is left unfinished, this raises `IncompleteWorkError`, so that partial
    results are not scored by accident. With `check=False` it returns the outcome in any case, and
    `complete` says which it is. `on_progress` is called with the jobs a few times a second.
    `on_notice` is called once with each thing that should not wait for the end: that answers are
    being cut off, that jobs wait for their server, or a warning about how the model is run.
    Interrupting the wait does not stop the engine.

    Jobs are counted by kind and run, and a new request starts their count afresh. So wait for one
    request before you submit another of the same kind for the same run.
    """
    jobs: list[JobProgress] = []
    watcher = NoticeWatcher(project, submission.last_answer_id)
    if submission.queued:
        for progress in control.follow_progress(project):
            jobs = _jobs_of(submission, progress)
            if on_progress:
                on_progress(jobs)
            if not any(job.open_jobs for job in jobs):
                break
            if on_notice:
                for notice in watcher.new_notices(jobs):
                    on_notice(notice)
    outcome = _make_outcome(project, submission, jobs)
    if check and not outcome.complete:
        raise IncompleteWorkError(outcome)
    return outcome


def poll(project: Project, submission: Submission) -> WorkOutcome:
    """Return how far the submitted work has come, without waiting for it."""
    jobs = _jobs_of(submission, control.my_progress(project)) if submission.queued else []
    return _make_outcome(project, submission, jobs)


def estimate(project: Project, request: Request) -> list[WorkEstimate]:
    """Estimate the tokens, money and time of a request, for each kind of job and run.

    This is a dry run: it changes nothing and calls no model. Fine-tuning cannot be estimated.
    """
    if isinstance(request, FinetuneRequest):
        raise UserError("Fine-tuning cannot be estimated with a dry run.")
    return estimate_work(project, prepare_request(project, request).planner)


def runs_to_judge(project: Project) -> list[str]:
    """Return the names that a `JudgeRequest` can take, oldest first. Raise if there are none."""
    names = [run.name for run in runs.list_all(project.db)]
    if not names:
        raise UserError("There is no run to judge yet.")
    return names


def _jobs_of(submission: Submission, progress: Sequence[JobProgress]) -> list[JobProgress]:
    planned = {(plan.kind, plan.run) for plan in submission.plans}
    return [job for job in progress if (job.kind, job.run) in planned]


def _warnings_of(project: Project, submission: Submission) -> list[ModelWarning]:
    planned = {(plan.kind, plan.run) for plan in submission.plans}
    warnings = model_warnings.list_all(project.db, unix_account())
    return [warning for warning in warnings if (warning.kind, warning.run) in planned]


def _make_outcome(project: Project, submission: Submission, jobs: list[JobProgress]) -> WorkOutcome:
    if submission.queued and not jobs:
        raise UserError(
            "A later request replaced these jobs, so their outcome is unknown. "
            "Submit the request again to do whatever is left."
        )
    before = submission.initial_tallies
    after = _current_tallies(project, submission.request)
    db = project.db
    run_ids = {
        plan.run: runs.get(db, plan.run).id
        for plan in submission.plans
        if plan.kind is JobKind.ANSWER and plan.run
    }
    newly_filtered = {}
    for job in jobs:
        if job.kind is JobKind.ANSWER and job.run:
            new = answers.count_outcomes(db, run_ids[job.run], after_id=submission.last_answer_id)
            newly_filtered[job.run] = min(new[Outcome.CONTENT_FILTERED], job.done)
    return WorkOutcome(
        complete=not any(
            job.failed or job.open_jobs or job.paused or job.cancelled for job in jobs
        ),
        done=sum(job.done for job in jobs) - sum(newly_filtered.values()),
        failed=sum(job.failed for job in jobs),
        unfinished=sum(max(0, job.total - job.done - job.failed) for job in jobs),
        errors=list(dict.fromkeys(job.error for job in jobs if job.error)),
        notes=submission.notes,
        warnings=_warnings_of(project, submission),
        answers={
            run: OutcomeCounts.of(stored_results.count_outcomes(db, run_id))
            for run, run_id in run_ids.items()
        },
        newly_filtered=newly_filtered,
        tallies={name: after[name] - before[name] for name in after},
        jobs=jobs,
    )


def _current_tallies(project: Project, request: Request) -> dict[str, int]:
    """Count what this kind of request produces: filtered questions, or tools of each status."""
    if isinstance(request, FilterRequest):
        return {"filtered": items.count_by_state(project.db, ItemKind.QUESTION)[ItemState.FILTERED]}
    if isinstance(request, SynthesisRequest):
        counts = Counter(tool.status for tool in tools.list_all(project.db))
        return {status.value: counts[status] for status in ToolStatus}
    return {}
