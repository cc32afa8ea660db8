"""Submit a command's request, show its progress, and print how it ended."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import typer

from cfgtui.engine.services.requests import Request, RunRequest
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobProgress
from cfgtui.tui.commands.output import print_json, print_text, print_warning
from cfgtui.tui.formatting import escape_control_characters, plain_text, pluralize

if TYPE_CHECKING:
    from cfgtui.engine.services.notices import Notice
    from cfgtui.engine.services.submission import Submission, WorkOutcome


@dataclass(frozen=True, kw_only=True)
class JobOptions:
    """The flags that say how far a command takes its request, and how it reports."""

    dry_run: bool = False
    detach: bool
    no_engine: bool
    as_json: bool

    @property
    def waits(self) -> bool:
        """Whether the command stays until the work has ended."""
        return not (self.dry_run or self.detach or self.no_engine)


def submit_and_report(
    project: Project,
    request: Request,
    options: JobOptions,
    extra_json: Callable[[], Mapping[str, object]] = dict,
) -> None:
    """Carry out a request as the flags say. Exit with 1 if work that it waited for is incomplete.

    `extra_json` is called at the end, for further keys of the JSON output.
    """
    from cfgtui.engine.services.submission import poll, submit
    from cfgtui.tui.reports import jobs as job_reports

    if options.dry_run:
        _print_estimates(project, request, as_json=options.as_json)
        return
    submission = submit(project, request, start_engine=not options.no_engine)
    for note in submission.notes:
        print_warning(note)

    if not (options.waits and submission.queued):
        outcome = poll(project, submission)
        if options.as_json:
            counts = {"queued": submission.queued, "done": 0, "failed": 0, "jobs": []}
            print_json({**counts, **_result_counts(request, outcome), **extra_json()})
        elif submission.queued:
            queued = pluralize(submission.queued, "request")
            next_command = "start" if options.no_engine else "status"
            print_text(f"Queued {queued}. Next: `cfgtui engine {next_command}`.")
        else:
            print_text(job_reports.NOTHING_TO_DO)
        if not submission.queued:
            for warning in job_reports.answer_warnings(outcome):
                print_warning(warning)
        return

    outcome = _wait_with_progress_bars(project, submission)
    if options.as_json:
        counts = {"queued": submission.queued, "done": outcome.done, "failed": outcome.failed}
        print_json(
            {**counts, "jobs": outcome.jobs, **_result_counts(request, outcome), **extra_json()}
        )
    else:
        print_text("\n".join(job_reports.outcome_lines(outcome)))
    for problem in job_reports.problem_lines(outcome):
        print_warning(problem)
    if not outcome.complete:
        raise typer.Exit(1)


def work_before_report(project: Project, request: Request, options: JobOptions) -> None:
    """Do the work that a report needs, with its outcome on stderr.

    If the flags say not to wait, or the work is incomplete, the command ends without its report.
    """
    if not options.waits:
        submit_and_report(project, request, options)
        raise typer.Exit
    with redirect_stdout(sys.stderr):
        submit_and_report(project, request, replace(options, as_json=False))


def _result_counts(request: Request, outcome: "WorkOutcome") -> Mapping[str, int]:
    """Return the JSON keys that only this kind of request has."""
    if not isinstance(request, RunRequest):
        return outcome.tallies
    runs = outcome.answers.values()
    return {
        "cut_off": sum(run.cut_off for run in runs),
        "no_choice": sum(run.no_choice for run in runs),
        "content_filtered": sum(run.content_filtered for run in runs),
    }


def _print_estimates(project: Project, request: Request, *, as_json: bool) -> None:
    from cfgtui.engine.services import submission
    from cfgtui.tui.reports.jobs import estimate_lines

    estimates = submission.estimate(project, request)
    for note in dict.fromkeys(note for estimate in estimates for note in estimate.notes):
        print_warning(note)
    if as_json:
        queued = sum(estimate.results for estimate in estimates)
        print_json({"queued": queued, "estimates": estimates})
    else:
        print_text("\n".join(estimate_lines(estimates)))


def _wait_with_progress_bars(project: Project, submission: "Submission") -> "WorkOutcome":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    from cfgtui.engine.services.notices import JobsWaiting
    from cfgtui.engine.services.submission import wait
    from cfgtui.tui.reports.jobs import job_name, notice_line, pace_labels

    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[pace]}", markup=False),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        transient=True,
    )
    bars = {}
    for plan in submission.plans:
        label = escape_control_characters(job_name(plan.kind, plan.run))
        bars[plan.kind, plan.run] = display.add_task(label, visible=False, pace="")

    def update_bars(jobs: Sequence[JobProgress]) -> None:
        for job in jobs:
            display.update(
                bars[job.kind, job.run],
                total=job.total,
                completed=job.done + job.failed,
                visible=True,
                pace=escape_control_characters(" · ".join(pace_labels(job))),
            )

    def show_notice(notice: "Notice") -> None:
        if display.disable:
            print_warning(notice_line(notice))
        elif not isinstance(notice, JobsWaiting):  # The bar shows a wait.
            display.console.print(plain_text(notice_line(notice), "yellow"))

    try:
        with display:
            return wait(
                project, submission, check=False, on_progress=update_bars, on_notice=show_notice
            )
    except KeyboardInterrupt:
        print_warning("The engine goes on in the background. `cfgtui engine stop` stops it.")
        raise
