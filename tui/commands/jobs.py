"""The commands `run` and `judge`."""

from typing import Annotated

import typer

from cfgtui.engine.jobs.settings import AgentSettings, AnswerSettings, FrameOrder, JudgeSettings
from cfgtui.engine.services.requests import FrameForm, JudgeRequest, RunRequest, ToolSet
from cfgtui.tui.commands.context import Context, Json, OnlyVerified, project_of
from cfgtui.tui.commands.job_options import (
    FROM_SETTINGS,
    MODEL_FORMS,
    ApiKeyEnv,
    BaseUrl,
    Budget,
    Concurrency,
    Detach,
    Device,
    DryRun,
    Fps,
    MaxPixels,
    Model,
    NoEngine,
    Serve,
    TrustRemoteCode,
    default_of,
    max_tokens_option,
    option,
    seed_option,
    temperature_option,
)
from cfgtui.tui.commands.job_progress import JobOptions, submit_and_report

cli = typer.Typer()


@cli.command()
def run(
    context: Context,
    name: Annotated[
        str, typer.Argument(metavar="RUN", help="Start a run with this name, or resume it.")
    ],
    model: Annotated[
        str | None,
        option("M", f"Answer with this model: {MODEL_FORMS}.", "the model of the resumed run"),
    ] = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    serve: Serve = None,
    trust_remote_code: TrustRemoteCode = False,
    frames: Annotated[
        int | None,
        option("N", "Sample N frames from each video, or 0 for none.", "as many as --fps gives"),
    ] = None,
    frame_order: Annotated[
        FrameOrder | None, option(None, "Show the frames out of order.", "in order")
    ] = None,
    fps: Fps = None,
    max_pixels: MaxPixels = None,
    views: Annotated[
        list[str] | None,
        typer.Option(
            "--view",
            metavar="NAME",
            help="Show the model this camera. Repeat it for more. [default: every view]",
        ),
    ] = None,
    frames_as: Annotated[
        FrameForm | None,
        option(
            None,
            "Send a served model its frames as separate images, or as one video, as vLLM takes it.",
            f"{FROM_SETTINGS}, or images",
        ),
    ] = None,
    max_tokens: Annotated[int | None, max_tokens_option(AnswerSettings)] = None,
    temperature: Annotated[float | None, temperature_option(AnswerSettings)] = None,
    seed: Annotated[int | None, seed_option(AnswerSettings)] = None,
    limit: Annotated[
        int | None, option("N", "Ask only the first N questions.", "all", minimum=1)
    ] = None,
    verified: OnlyVerified = False,
    without_options: Annotated[
        bool,
        typer.Option(
            "--without-options", help="Ask only the closed questions, and hide their options."
        ),
    ] = False,
    agent: Annotated[bool, typer.Option("--agent", help="Let the model call tools.")] = False,
    tools: Annotated[
        ToolSet | None,
        option(
            None,
            "Give an agent only the built-in tools (static), or the registry's too (dynamic).",
            "static",
        ),
    ] = None,
    max_turns: Annotated[
        int | None,
        option(
            "N",
            "Allow an agent N turns after its first look at the video.",
            default_of(AgentSettings, "max_turns"),
            minimum=0,
        ),
    ] = None,
    min_calls: Annotated[
        int | None,
        option(
            "N",
            "Require N tool calls of an agent before it answers.",
            default_of(AgentSettings, "min_calls"),
            minimum=0,
        ),
    ] = None,
    system: Annotated[
        str | None,
        option("NAME", "Group this run with repeats of the same system.", "the run's name"),
    ] = None,
    repeats: Annotated[
        int,
        typer.Option(metavar="N", min=1, help="Also run RUN-2 to RUN-N, each with the next seed."),
    ] = RunRequest.repeats,
    retry_filtered: Annotated[
        bool,
        typer.Option("--retry-filtered", help="Ask again for what a content filter withheld."),
    ] = False,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Answer the questions with a model, or resume a run.

    A resumed run keeps its settings, and asks only for what is missing, failed or stale. A
    higher --max-tokens redoes only the answers that were cut off.
    """
    request = RunRequest(
        name=name,
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        serve=serve,
        trust_remote_code=trust_remote_code,
        frames=frames,
        frame_order=frame_order,
        fps=fps,
        max_pixels=max_pixels,
        views=views or (),
        frames_as=frames_as,
        max_tokens=max_tokens,
        temperature=temperature,
        seed=seed,
        limit=limit,
        verified=verified,
        without_options=without_options,
        agent=agent,
        tools=tools,
        max_turns=max_turns,
        min_calls=min_calls,
        system=system,
        retry_filtered=retry_filtered,
        repeats=repeats,
        device=device,
        concurrency=concurrency,
        budget=budget,
    )
    options = JobOptions(dry_run=dry_run, detach=detach, no_engine=no_engine, as_json=as_json)
    submit_and_report(project_of(context), request, options)


@cli.command()
def judge(
    context: Context,
    names: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Judge the answers of these runs.")
    ],
    model: Model,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    serve: Serve = None,
    trust_remote_code: TrustRemoteCode = False,
    record: Annotated[
        bool, typer.Option("--record", help="Make this the judge whose judgments count.")
    ] = False,
    repeats: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, help="Judge each answer N times, for `calibration` to compare."
        ),
    ] = JudgeRequest.repeats,
    denials: Annotated[
        bool,
        typer.Option(
            "--denials", help="Also mark the answers that deny a true premise: the gate's control."
        ),
    ] = False,
    temperature: Annotated[float | None, temperature_option(JudgeSettings)] = None,
    max_tokens: Annotated[int | None, max_tokens_option(JudgeSettings)] = None,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Judge the open answers that this model has not judged yet."""
    request = JudgeRequest(
        runs=names,
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        serve=serve,
        trust_remote_code=trust_remote_code,
        record=record,
        denials=denials,
        repeats=repeats,
        temperature=temperature,
        max_tokens=max_tokens,
        device=device,
        concurrency=concurrency,
        budget=budget,
    )
    options = JobOptions(dry_run=dry_run, detach=detach, no_engine=no_engine, as_json=as_json)
    submit_and_report(project_of(context), request, options)
