"""Commands that draft captions and questions, and filter the easy ones."""

from functools import partial
from typing import Annotated

import typer

from cfgtui.store.dataset import items
from cfgtui.store.dataset.items import ItemKind, ItemState
from cfgtui.store.dataset.probes import Ablation
from cfgtui.store.folder.project import Project
from cfgtui.tui.commands.context import Context, Json, project_of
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
draft = typer.Typer(help="Have a model draft captions or questions.", no_args_is_help=True)
cli.add_typer(draft, name="draft")

Videos = Annotated[
    list[str] | None,
    typer.Option(
        "--video", metavar="NAME", help="Only this video, or those that match a * pattern."
    ),
]
Redo = Annotated[bool, typer.Option("--redo", help="Also redo drafts that nobody has touched.")]


@draft.command()
def captions(
    context: Context,
    model: Annotated[str, MODEL],
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    videos: Videos = None,
    redo: Redo = False,
    frames: Frames = None,
    fps: Fps = None,
    max_pixels: MaxPixels = None,
    max_tokens: ShortReply = None,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Draft a caption for each video that has none."""
    from cfgtui.engine.jobs.planning.drafting import plan_captions
    from cfgtui.engine.models.settings import FrameSettings

    project = project_of(context)
    spec = resolve(project, model, base_url, api_key_env, device, concurrency)
    sight = {"frames": frames, "fps": fps, "max_pixels": max_pixels}
    settings = FrameSettings.from_options({"model": spec, "max_tokens": max_tokens, **sight})
    plan = partial(plan_captions, settings=settings, scope=_scope(project, videos), redo=redo)
    manner = JobOptions(dry_run, budget, detach, no_engine, as_json)
    submit_and_wait(project, lambda within: [plan(within)], [spec], manner)


@draft.command()
def qa(
    context: Context,
    model: Annotated[str, MODEL],
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    videos: Videos = None,
    redo: Redo = False,
    per_video: Annotated[
        int, typer.Option(metavar="N", min=1, help="Top each video up to this many questions.")
    ] = 14,
    verified: Annotated[bool, typer.Option("--verified", help="Verified captions only.")] = False,
    temperature: Annotated[float | None, typer.Option(metavar="T", help="(0.7)")] = None,
    seed: Seed = None,
    max_tokens: LongReply = None,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Draft questions from the captions, in the taxonomy's task mix."""
    from cfgtui.engine.jobs.planning.drafting import plan_questions
    from cfgtui.engine.jobs.settings import QuestionDraftSettings

    project = project_of(context)
    spec = resolve(project, model, base_url, api_key_env, device, concurrency)
    sampling = {"temperature": temperature, "seed": seed, "max_tokens": max_tokens}
    settings = QuestionDraftSettings.from_options({"model": spec, **sampling})
    plan = partial(
        plan_questions,
        settings=settings,
        scope=_scope(project, videos),
        per_video=per_video,
        redo=redo,
        verified=verified,
    )
    manner = JobOptions(dry_run, budget, detach, no_engine, as_json)
    submit_and_wait(project, lambda within: [plan(within)], [spec], manner)


@cli.command("filter")
def filter_drafts(
    context: Context,
    model: Annotated[str, MODEL],
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    videos: Videos = None,
    only: Annotated[Ablation | None, typer.Option(help="Else both filters.")] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="M", help="Judges the open answers; else --model.")
    ] = None,
    orders: Annotated[int | None, typer.Option(metavar="N", help="Option orders (3).")] = None,
    max_pixels: MaxPixels = None,
    max_tokens: ShortReply = None,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Set aside the drafts that a model answers with no video, or from one frame."""
    from cfgtui.engine.jobs.planning.drafting import plan_filtering
    from cfgtui.engine.jobs.settings import FilterSettings

    project = project_of(context)
    grader = spec = resolve(project, model, base_url, api_key_env, device, concurrency)
    if judge and judge.startswith("openai:"):  # at the model's own endpoint
        grader = resolve(project, judge, spec.base_url, spec.api_key_env, None, concurrency)
    elif judge:
        grader = resolve(project, judge, None, None, device, concurrency)
    limits = {"orders": orders, "max_pixels": max_pixels, "max_tokens": max_tokens}
    settings = FilterSettings.from_options({"model": spec, "judge": {"model": grader}, **limits})

    def filtered() -> int:
        return items.count_by_state(project.db, ItemKind.QUESTION)[ItemState.FILTERED]

    before, ablations = filtered(), [only] if only else list(Ablation)
    scope = _scope(project, videos)
    submit_and_wait(
        project,
        partial(plan_filtering, settings=settings, scope=scope, ablations=ablations),
        [spec, grader],
        JobOptions(dry_run, budget, detach, no_engine, as_json),
        tally=lambda: {"filtered": filtered() - before},
    )


def _scope(project: Project, names: list[str] | None) -> set[int] | None:
    from cfgtui.engine.video.names import find_videos

    return {video.id for video in find_videos(project.db, names)} if names else None
