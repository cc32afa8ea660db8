"""Queue a command's work, and follow the engine until it is done."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import typer

from cfgtui.store.jobs import JobKind, Progress
from cfgtui.store.project import Project
from cfgtui.store.settings import ModelSpec
from cfgtui.tui.commands.output import print_json, say, warn
from cfgtui.tui.wording import counted, duration, harmless, money

if TYPE_CHECKING:
    from cfgtui.engine.jobs.plan import Planner


@dataclass(frozen=True)
class Manner:
    """How a command's work is to be carried out."""

    dry_run: bool
    budget: float | None
    detach: bool
    no_engine: bool
    as_json: bool


def carry_out(
    project: Project,
    planner: "Planner",
    models: Sequence[ModelSpec],
    manner: Manner,
    tally: Callable[[], Mapping[str, int]] = dict,
) -> None:
    """`tally` gives further counts to report, once the work has ended."""
    from cfgtui.engine.jobs import control

    if manner.dry_run:
        _estimate(project, planner, as_json=manner.as_json)
        return
    if manner.budget is None:
        plans = planner(project)
    else:
        from cfgtui.engine.jobs.spending import within_budget

        plans = within_budget(project, planner, manner.budget, models)
    for note in dict.fromkeys(note for plan in plans for note in plan.notes):
        warn(note)
    if not manner.no_engine:
        control.start(project)
    queued = sum(plan.queued for plan in plans)
    waits = queued and not (manner.detach or manner.no_engine)
    ended = _wait(project, [(plan.kind, plan.run) for plan in plans]) if waits else []
    done, failed = sum(each.done for each in ended), sum(each.failed for each in ended)
    if manner.as_json:
        print_json({"queued": queued, "done": done, "failed": failed, "jobs": ended, **tally()})
    elif not queued:
        say("Nothing to do: every result is there and up to date.")
    elif not waits:
        command = "start" if manner.no_engine else "status"
        say(f"Queued {counted(queued, 'request')}. Next: `cfgtui engine {command}`.")
    else:
        for each in ended:
            say(_summary(each))
        for name, count in tally().items():
            say(f"{name.capitalize()}: {count:,}.")
    for problem in dict.fromkeys(filter(None, map(_problem, ended))):
        warn(problem)
    if any(each.failed or each.open_jobs or each.paused or each.cancelled for each in ended):
        raise typer.Exit(1)


def _estimate(project: Project, planner: "Planner", *, as_json: bool) -> None:
    from cfgtui.engine.jobs.spending import estimate
    from cfgtui.tui.reports.jobs import estimate_lines

    found = estimate(project, planner)
    for note in dict.fromkeys(note for each in found for note in each.notes):
        warn(note)
    if as_json:
        print_json({"queued": sum(each.results for each in found), "estimates": found})
    else:
        say("\n".join(estimate_lines(found)))


def _summary(ended: Progress) -> str:
    from cfgtui.tui.reports.jobs import job_done

    left = {"paused": ended.paused, "cancelled": ended.cancelled}
    parts = [
        job_done(ended),
        f"{ended.failed:,} failed",
        *(f"{count:,} {word}" for word, count in left.items() if count),
    ]
    spent = "" if ended.spent_usd is None else f" for {money(ended.spent_usd)}"
    path = f" Path: {ended.paths}." if ended.paths else ""
    return f"{', '.join(parts)}, in {duration(ended.seconds)}{spent}.{path}"


def _problem(ended: Progress) -> str | None:
    if ended.error:
        return f"Error: {ended.error}" if ended.failed else ended.error
    if ended.open_jobs:
        return "The engine stopped early. See `cfgtui engine logs`; `cfgtui engine start` goes on."
    return "`cfgtui engine resume` goes on." if ended.paused else None


def _wait(project: Project, wanted: Collection[tuple[JobKind, str | None]]) -> list[Progress]:
    from rich import progress as bars
    from rich.console import Console

    from cfgtui.engine.jobs import control
    from cfgtui.tui.reports.jobs import job_name, pace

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
        key: display.add_task(harmless(job_name(*key)), visible=False, pace="") for key in wanted
    }
    mine: list[Progress] = []
    try:
        with display:
            for progress in control.follow(project):
                mine = [each for each in progress if (each.kind, each.run) in wanted]
                for each in mine:
                    task = tasks[each.kind, each.run]
                    ended = each.done + each.failed
                    display.update(
                        task,
                        total=each.total,
                        completed=ended,
                        visible=True,
                        pace=" · ".join(pace(each)),
                    )
                if not any(each.open_jobs for each in mine):
                    break
    except KeyboardInterrupt:
        warn("The engine goes on in the background. `cfgtui engine stop` stops it.")
        raise
    return mine
