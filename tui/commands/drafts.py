"""The commands that draft captions and questions, and filter out the easy questions."""

from typing import Annotated

import typer

from cfgtui.engine.jobs.settings import (
    DEFAULT_QUESTIONS_PER_VIDEO,
    FilterSettings,
    QuestionDraftSettings,
)
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.services.requests import (
    DraftCaptionsRequest,
    DraftQuestionsRequest,
    FilterRequest,
)
from cfgtui.store.dataset.probes import Ablation
from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.job_options import (
    MODEL_FORMS,
    ApiKeyEnv,
    BaseUrl,
    Budget,
    Concurrency,
    Detach,
    Device,
    DryRun,
    Fps,
    Frames,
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
draft = typer.Typer(help="Have a model draft captions or questions.", no_args_is_help=True)
cli.add_typer(draft, name="draft")

Videos = Annotated[
    list[str] | None,
    typer.Option(
        "--video",
        metavar="NAME",
        help="Work only on this video, or on those that match a pattern with *. "
        "Repeat the option for more. [default: every video]",
    ),
]
Redo = Annotated[
    bool, typer.Option("--redo", help="Also replace the drafts that nobody has touched.")
]


@draft.command("captions")
def draft_captions(
    context: Context,
    model: Model,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    serve: Serve = None,
    trust_remote_code: TrustRemoteCode = False,
    videos: Videos = None,
    redo: Redo = False,
    frames: Frames = None,
    fps: Fps = None,
    max_pixels: MaxPixels = None,
    max_tokens: Annotated[int | None, max_tokens_option(FrameSettings)] = None,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Draft a caption for each video that has none."""
    request = DraftCaptionsRequest(
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        serve=serve,
        trust_remote_code=trust_remote_code,
        videos=videos or None,
        redo=redo,
        frames=frames,
        fps=fps,
        max_pixels=max_pixels,
        max_tokens=max_tokens,
        device=device,
        concurrency=concurrency,
        budget=budget,
    )
    options = JobOptions(dry_run=dry_run, detach=detach, no_engine=no_engine, as_json=as_json)
    submit_and_report(project_of(context), request, options)


@draft.command("qa")
def draft_questions(
    context: Context,
    model: Model,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    serve: Serve = None,
    trust_remote_code: TrustRemoteCode = False,
    videos: Videos = None,
    redo: Redo = False,
    mend_options: Annotated[
        bool,
        typer.Option(
            "--mend-options",
            help="Draft nothing, but give new wrong options to the filtered closed questions.",
        ),
    ] = False,
    per_video: Annotated[
        int,
        typer.Option(metavar="N", min=1, help="Draft until each video has N questions."),
    ] = DEFAULT_QUESTIONS_PER_VIDEO,
    verified: Annotated[
        bool, typer.Option("--verified", help="Draft only from verified captions.")
    ] = False,
    temperature: Annotated[float | None, temperature_option(QuestionDraftSettings)] = None,
    seed: Annotated[int | None, seed_option(QuestionDraftSettings)] = None,
    max_tokens: Annotated[int | None, max_tokens_option(QuestionDraftSettings)] = None,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Draft questions from the captions, in the taxonomy's task mix."""
    request = DraftQuestionsRequest(
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        serve=serve,
        trust_remote_code=trust_remote_code,
        videos=videos or None,
        redo=redo,
        mend_options=mend_options,
        per_video=per_video,
        verified=verified,
        temperature=temperature,
        seed=seed,
        max_tokens=max_tokens,
        device=device,
        concurrency=concurrency,
        budget=budget,
    )
    options = JobOptions(dry_run=dry_run, detach=detach, no_engine=no_engine, as_json=as_json)
    submit_and_report(project_of(context), request, options)


@cli.command("filter")
def filter_drafts(
    context: Context,
    model: Annotated[
        list[str],
        typer.Option(metavar="M", help=f"Use this model: {MODEL_FORMS}. Repeat it for a vote."),
    ],
    votes: Annotated[
        int | None,
        option("N", "Filter a question if N of the models find it easy.", "more than half"),
    ] = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    serve: Serve = None,
    trust_remote_code: TrustRemoteCode = False,
    videos: Videos = None,
    only: Annotated[
        Ablation | None, option(None, "Apply only one of the two filters.", "both")
    ] = None,
    judge: Annotated[
        str | None,
        option(
            "M",
            "Judge the open answers with this model. openai:MODEL is at the endpoint of --model.",
            "the first --model",
        ),
    ] = None,
    orders: Annotated[
        int | None,
        option(
            "N",
            "Count a closed question as easy only if it is answered correctly in N option orders.",
            default_of(FilterSettings, "orders"),
        ),
    ] = None,
    max_pixels: MaxPixels = None,
    max_tokens: Annotated[int | None, max_tokens_option(FilterSettings)] = None,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Set aside the drafts that a model answers with no video, or from one frame."""
    request = FilterRequest(
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        serve=serve,
        trust_remote_code=trust_remote_code,
        videos=videos or None,
        votes=votes,
        only=only,
        judge=judge,
        orders=orders,
        max_pixels=max_pixels,
        max_tokens=max_tokens,
        device=device,
        concurrency=concurrency,
        budget=budget,
    )
    options = JobOptions(dry_run=dry_run, detach=detach, no_engine=no_engine, as_json=as_json)
    submit_and_report(project_of(context), request, options)
