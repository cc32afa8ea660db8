"""Commands that answer and judge."""

from typing import Annotated

import typer

from cfgtui.store import runs
from cfgtui.tui.commands.context import Context, Json, OnlyVerified, project_of
from cfgtui.tui.commands.following import (
    MODEL,
    BaseUrl,
    Concurrency,
    Detach,
    Device,
    Fps,
    Frames,
    KeyEnv,
    LongReply,
    MaxPixels,
    Seed,
    ShortReply,
    carry_out,
    resolve,
)

cli = typer.Typer()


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
    temperature: Annotated[float | None, typer.Option(metavar="T", help="0 is greedy (0).")] = None,
    seed: Seed = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The first N questions only.")
    ] = None,
    verified: OnlyVerified = False,
    system: Annotated[str | None, typer.Option(metavar="NAME", help="Else RUN.")] = None,
    device: Device = None,
    concurrency: Concurrency = None,
    detach: Detach = False,
    as_json: Json = False,
) -> None:
    """Answer the questions with a model, or resume: only what is missing, failed or stale."""
    from cfgtui.engine.jobs.plan import model_of, plan_run

    project = project_of(context)
    chosen = model or model_of(project, name)
    spec = resolve(project, chosen, base_url, api_key_env, device, concurrency)
    options = {
        "frames": frames,
        "fps": fps,
        "max_pixels": max_pixels,
        "max_tokens": max_tokens,
        "temperature": temperature,
        "seed": seed,
    }
    plan = plan_run(project, name, spec, options, system=system, limit=limit, verified=verified)
    carry_out(project, [plan], detach=detach, as_json=as_json)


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
    max_tokens: LongReply = None,
    device: Device = None,
    concurrency: Concurrency = None,
    detach: Detach = False,
    as_json: Json = False,
) -> None:
    """Judge the open answers that this model has not judged yet."""
    from cfgtui.engine.jobs.plan import plan_judging

    project = project_of(context)
    spec = resolve(project, model, base_url, api_key_env, device, concurrency)
    chosen = [runs.named(project.db, name) for name in dict.fromkeys(names)]
    plans = [
        plan_judging(project, each.name, spec, record=record, max_tokens=max_tokens)
        for each in chosen
    ]
    carry_out(project, plans, detach=detach, as_json=as_json)
