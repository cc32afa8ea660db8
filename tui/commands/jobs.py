"""Commands that answer and judge."""

from functools import partial
from typing import Annotated, Literal

import typer

from cfgtui.store.evaluation import runs
from cfgtui.store.folder.project import Project
from cfgtui.tui.commands.context import Context, Json, OnlyVerified, project_of
from cfgtui.tui.commands.job_options import (
    MODEL,
    BaseUrl,
    Budget,
    Concurrency,
    Detach,
    Device,
    DryRun,
    Fps,
    Frames,
    KeyEnv,
    LongReply,
    MaxPixels,
    NoEngine,
    Seed,
    ShortReply,
    resolve,
)
from cfgtui.tui.commands.job_progress import JobOptions, submit_and_wait

cli = typer.Typer()

Temperature = Annotated[float | None, typer.Option(metavar="T", help="0 is greedy (0).")]


@cli.command()
def run(
    context: Context,
    name: Annotated[str, typer.Argument(metavar="RUN")],
    model: Annotated[str | None, MODEL] = None,
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    frames: Frames = None,
    fps: Fps = None,
    max_pixels: MaxPixels = None,
    max_tokens: ShortReply = None,
    temperature: Temperature = None,
    seed: Seed = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The first N questions only.")
    ] = None,
    verified: OnlyVerified = False,
    without_options: Annotated[
        bool, typer.Option("--without-options", help="Ask only the closed questions, as open ones.")
    ] = False,
    agent: Annotated[bool, typer.Option("--agent", help="Let the model use tools.")] = False,
    tools: Annotated[
        Literal["static", "dynamic"] | None,
        typer.Option(help="An agent's primitives alone (static), or the registry's tools too."),
    ] = None,
    max_turns: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="An agent's, after its first look (10).")
    ] = None,
    min_calls: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Before an agent may answer (0).")
    ] = None,
    system: Annotated[str | None, typer.Option(metavar="NAME", help="Else RUN.")] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", min=1, help="Also run RUN-2 to RUN-N, with the next seeds.")
    ] = 1,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Answer the questions with a model, or resume: only what is missing, failed or stale."""
    from cfgtui.engine.jobs.planning.runs import agent_settings_for, model_of_run, plan_repeats

    project = project_of(context)
    chosen = model or model_of_run(project, name)
    spec = resolve(project, chosen, base_url, api_key_env, device, concurrency)
    options: dict[str, object] = {
        "frames": frames,
        "fps": fps,
        "max_pixels": max_pixels,
        "max_tokens": max_tokens,
        "temperature": temperature,
        "seed": seed,
        "without_options": without_options or None,
    }
    if agent or tools or (max_turns, min_calls) != (None, None):
        dynamic = None if tools is None else tools == "dynamic"
        options["agent"] = agent_settings_for(
            project, name, dynamic=dynamic, max_turns=max_turns, min_calls=min_calls
        )
    planner = partial(
        plan_repeats,
        name=name,
        model=spec,
        options=options,
        repeats=repeats,
        system=system,
        limit=limit,
        verified=verified,
    )
    submit_and_wait(
        project, planner, [spec], JobOptions(dry_run, budget, detach, no_engine, as_json)
    )


@cli.command()
def judge(
    context: Context,
    names: Annotated[list[str], typer.Argument(metavar="RUN...")],
    model: Annotated[str, MODEL],
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    record: Annotated[
        bool, typer.Option("--record", help="Make this the judge whose judgments count.")
    ] = False,
    repeats: Annotated[
        int, typer.Option(metavar="N", min=1, help="Judge N times, for `calibration`.")
    ] = 1,
    temperature: Temperature = None,
    max_tokens: LongReply = None,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Judge the open answers that this model has not judged yet."""
    from cfgtui.engine.jobs.planning.plan import Plan
    from cfgtui.engine.jobs.planning.runs import plan_judging
    from cfgtui.engine.jobs.settings import JudgeSettings

    project = project_of(context)
    spec = resolve(project, model, base_url, api_key_env, device, concurrency)
    chosen = [runs.get(project.db, name) for name in dict.fromkeys(names)]
    settings = JudgeSettings.from_options(
        {"model": spec, "max_tokens": max_tokens, "temperature": temperature}
    )

    def planner(within: Project) -> list[Plan]:
        return [
            plan_judging(within, run.name, settings, record=record, repeats=repeats)
            for run in chosen
        ]

    submit_and_wait(
        project, planner, [spec], JobOptions(dry_run, budget, detach, no_engine, as_json)
    )
