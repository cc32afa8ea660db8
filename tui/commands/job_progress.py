"""Queue a command's work, and follow the engine until it is done."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import typer

from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue.jobs import JobKind, JobProgress
from cfgtui.tui.commands.output import print_json, print_text, print_warning
from cfgtui.tui.formatting import (
    escape_control_characters,
    format_duration,
    format_money,
    pluralize,
)

if TYPE_CHECKING:
    from cfgtui.engine.jobs.planning.plan import Planner


@dataclass(frozen=True)
class JobOptions:
    """How a command's work is to be carried out."""

    dry_run: bool
    budget: float | None
    detach: bool
    no_engine: bool
    as_json: bool


def submit_and_wait(
    project: Project,
    planner: "Planner",
    models: Sequence[ModelSpec],
    manner: JobOptions,
    tally: Callable[[], Mapping[str, int]] = dict,
) -> None:
    """`tally` gives further counts to report, once the work has ended."""
    from cfgtui.engine.jobs.runtime import control

    if manner.dry_run:
        _estimate(project, planner, as_json=manner.as_json)
        return
    if manner.budget is None:
        plans = planner(project)
    else:
        from cfgtui.engine.jobs.runtime.budgets import queue_within_budget

        plans = queue_within_budget(project, planner, manner.budget, models)
    for note in dict.fromkeys(note for plan in plans for note in plan.notes):
        print_warning(note)
    if not manner.no_engine:
        control.start(project)
    queued = sum(plan.queued for plan in plans)
    waits = queued and not (manner.detach or manner.no_engine)
    ended = _wait(project, [(plan.kind, plan.run) for plan in plans]) if waits else []
    done, failed = sum(each.done for each in ended), sum(each.failed for each in ended)
    if manner.as_json:
        print_json({"queued": queued, "done": done, "failed": failed, "jobs": ended, **tally()})
    elif not queued:
        print_text("Nothing to do: every result is there and up to date.")
    elif not waits:
        command = "start" if manner.no_engine else "status"
        print_text(f"Queued {pluralize(queued, 'request')}. Next: `cfgtui engine {command}`.")
    else:
        for each in ended:
            print_text(_summary(each))
        for name, count in tally().items():
            print_text(f"{name.capitalize()}: {count:,}.")
    for problem in dict.fromkeys(filter(None, map(_problem, ended))):
        print_warning(problem)
    if any(each.failed or each.open_jobs or each.paused or each.cancelled for each in ended):
        raise typer.Exit(1)


def _estimate(project: Project, planner: "Planner", *, as_json: bool) -> None:
    from cfgtui.engine.jobs.planning.dry_run import estimate_work
    from cfgtui.tui.reports.jobs import estimate_lines

    found = estimate_work(project, planner)
    for note in dict.fromkeys(note for each in found for note in each.notes):
        print_warning(note)
    if as_json:
        print_json({"queued": sum(each.results for each in found), "estimates": found})
    else:
        print_text("\n".join(estimate_lines(found)))


def _summary(ended: JobProgress) -> str:
    from cfgtui.tui.reports.jobs import done_label

    left = {"paused": ended.paused, "cancelled": ended.cancelled}
    parts = [
        done_label(ended),
        f"{ended.failed:,} failed",
        *(f"{count:,} {word}" for word, count in left.items() if count),
    ]
    spent = "" if ended.spent_usd is None else f" for {format_money(ended.spent_usd)}"
    path = f" Path: {ended.paths}." if ended.paths else ""
    return f"{', '.join(parts)}, in {format_duration(ended.seconds)}{spent}.{path}"


def _problem(ended: JobProgress) -> str | None:
    if ended.error:
        return f"Error: {ended.error}" if ended.failed else ended.error
    if ended.open_jobs:
        return "The engine stopped early. See `cfgtui engine logs`; `cfgtui engine start` goes on."
    return "`cfgtui engine resume` goes on." if ended.paused else None


def _wait(project: Project, wanted: Collection[tuple[JobKind, str | None]]) -> list[JobProgress]:
    from rich import progress as bars
    from rich.console import Console

    from cfgtui.engine.jobs.runtime import control
    from cfgtui.tui.reports.jobs import job_name, pace_labels

    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.fields[pace]}", markup=False),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        transient=True,
    )
    tasks = {
        key: display.add_task(escape_control_characters(job_name(*key)), visible=False, pace="")
        for key in wanted
    }
    mine: list[JobProgress] = []
    try:
        with display:
            for progress in control.follow_progress(project):
                mine = [each for each in progress if (each.kind, each.run) in wanted]
                for each in mine:
                    task = tasks[each.kind, each.run]
                    ended = each.done + each.failed
                    display.update(
                        task,
                        total=each.total,
                        completed=ended,
                        visible=True,
                        pace=" · ".join(pace_labels(each)),
                    )
                if not any(each.open_jobs for each in mine):
                    break
    except KeyboardInterrupt:
        print_warning("The engine goes on in the background. `cfgtui engine stop` stops it.")
        raise
    return mine
