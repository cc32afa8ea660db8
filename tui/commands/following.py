"""The options that job commands share, and following the engine until their work is done."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.store.jobs import JobKind, Progress
from cfgtui.store.project import Project
from cfgtui.store.settings import ModelSpec
from cfgtui.tui.commands.output import print_json, say, warn

if TYPE_CHECKING:
    from cfgtui.engine.jobs.plan import Plan

MODEL = typer.Option(metavar="M", help="A name in cfgtui.toml, hf:ID_OR_FOLDER or openai:MODEL.")
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="A served model's endpoint.")]
KeyEnv = Annotated[str | None, typer.Option(metavar="VAR", help="The variable with its key.")]
Device = Annotated[str | None, typer.Option(metavar="D", help="Else CUDA if there is one.")]
Concurrency = Annotated[int | None, typer.Option(metavar="N", help="Requests at once (4).")]
Detach = Annotated[bool, typer.Option("--detach", help="Queue the work and return at once.")]
Frames = Annotated[int | None, typer.Option(metavar="N", help="Frames a video.")]
Fps = Annotated[float | None, typer.Option(metavar="F", help="Frames a second (4).")]
MaxPixels = Annotated[int | None, typer.Option(metavar="N", help="A frame (200704).")]
ShortReply = Annotated[int | None, typer.Option(metavar="N", help="A reply (512).")]
LongReply = Annotated[int | None, typer.Option(metavar="N", help="A reply (2048).")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="For sampling (0).")]

_DONE = {
    JobKind.ANSWER: "{run}: {done:,} answered",
    JobKind.JUDGE: "{run}: {done:,} judged",
    JobKind.DRAFT_CAPTIONS: "Captions: {done:,} drafted",
    JobKind.DRAFT_QA: "Questions: {done:,} drafted",
    JobKind.FILTER: "Trials: {done:,} made",
    JobKind.JUDGE_PROBES: "Open answers: {done:,} judged",
}


def resolve(
    project: Project,
    model: str | ModelSpec,
    base_url: str | None,
    api_key_env: str | None,
    device: str | None,
    concurrency: int | None,
) -> ModelSpec:
    from cfgtui.engine import models

    where = {"base_url": base_url, "api_key_env": api_key_env, "device": device}
    return models.resolve(project, model, **where, concurrency=concurrency)


def carry_out(
    project: Project,
    plans: Sequence["Plan"],
    *,
    detach: bool,
    as_json: bool,
    tally: Callable[[], Mapping[str, int]] = dict,
) -> None:
    """`tally` gives further counts to report, once the work has ended."""
    from cfgtui.engine.jobs import control

    for note in (note for plan in plans for note in plan.notes):
        warn(note)
    control.start(project)
    queued = sum(plan.queued for plan in plans)
    ended = _wait(project, {(p.kind, p.run) for p in plans}) if queued and not detach else []
    done, failed = sum(each.done for each in ended), sum(each.failed for each in ended)
    if as_json:
        print_json({"queued": queued, "done": done, "failed": failed, "jobs": ended, **tally()})
    elif not queued:
        say("Nothing to do: every result is there and up to date.")
    elif detach:
        say(f"Queued {queued:,} for the engine. Follow it with `cfgtui engine status`.")
    else:
        for each in ended:
            say(f"{_DONE[each.kind].format(run=each.run, done=each.done)}, {each.failed:,} failed.")
        for name, count in tally().items():
            say(f"{name.capitalize()}: {count:,}.")
    for each in ended:
        if each.error:
            warn(f"Error: {each.error}")
    unfinished = any(each.open_jobs for each in ended)
    if unfinished:
        warn("The engine stopped early. See `cfgtui engine logs`; `cfgtui engine start` goes on.")
    if failed or unfinished:
        raise typer.Exit(1)


def _wait(project: Project, wanted: Collection[tuple[JobKind, str | None]]) -> list[Progress]:
    from rich import progress as bars
    from rich.console import Console

    from cfgtui.engine.jobs import control
    from cfgtui.tui.reports.status import job_name
    from cfgtui.tui.wording import harmless

    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        transient=True,
    )
    tasks = {key: display.add_task(harmless(job_name(*key)), visible=False) for key in wanted}
    mine: list[Progress] = []
    try:
        with display:
            for progress in control.follow(project):
                mine = [each for each in progress if (each.kind, each.run) in wanted]
                for each in mine:
                    task = tasks[each.kind, each.run]
                    ended = each.done + each.failed
                    display.update(task, total=each.total, completed=ended, visible=True)
                if not any(each.open_jobs for each in mine):
                    break
    except KeyboardInterrupt:
        warn("The engine goes on in the background. `cfgtui engine stop` stops it.")
        raise
    return mine
