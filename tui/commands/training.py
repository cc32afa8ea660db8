"""Commands that fine-tune a model, and hand it on."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.job_options import (
    MODEL,
    Detach,
    Device,
    Fps,
    Frames,
    MaxPixels,
    NoEngine,
    ShortReply,
)
from cfgtui.tui.commands.job_progress import JobOptions, submit_and_wait
from cfgtui.tui.commands.output import print_result, print_rich
from cfgtui.tui.reports.renderers.terminal import TerminalDocument

cli = typer.Typer()


def _count(about: str) -> Any:
    return typer.Option(metavar="N", min=1, help=about)


@cli.command()
def finetune(
    context: Context,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    model: Annotated[str | None, MODEL] = None,
    control: Annotated[
        bool, typer.Option("--control", help="Also train on generic descriptions, and compare.")
    ] = False,
    seeds: Annotated[int, _count("Train each arm N times.")] = 1,
    judge: Annotated[
        str | None,
        typer.Option(metavar="M", help="For the test videos; with --control, else --model."),
    ] = None,
    test_share: Annotated[
        float | None, typer.Option(metavar="S", help="Of the videos (0.2).")
    ] = None,
    epochs: Annotated[int | None, _count("(2)")] = None,
    batch_size: Annotated[int | None, _count("Examples a step (8).")] = None,
    learning_rate: Annotated[float | None, typer.Option(metavar="R", help="(1e-4)")] = None,
    rank: Annotated[int | None, _count("Of the LoRA adapter (16).")] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="For the split and the arms (0).")
    ] = None,
    frames: Frames = None,
    fps: Fps = None,
    max_pixels: MaxPixels = None,
    max_tokens: ShortReply = None,
    device: Device = None,
    gpus: Annotated[int, _count("To train on, through accelerate.")] = 1,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Train a LoRA adapter on the verified items, or resume, and report on it."""
    from cfgtui.engine import models
    from cfgtui.engine.jobs.planning.finetuning import ExperimentScope, plan_experiment
    from cfgtui.engine.training.findings import experiment_findings
    from cfgtui.tui.reports.experiment import experiment_document

    project = project_of(context)
    spec = models.resolve_model(project, model, device=device) if model else None
    scope = ExperimentScope(
        seeds, control, models.resolve_model(project, judge) if judge else None, gpus
    )
    options = {"test_share": test_share, "epochs": epochs, "batch_size": batch_size, "seed": seed}
    options |= {"learning_rate": learning_rate, "rank": rank, "frames": frames, "fps": fps}
    options |= {"max_pixels": max_pixels, "max_tokens": max_tokens}
    submit_and_wait(
        project,
        lambda within: plan_experiment(within, name, spec, options, scope),
        (),
        JobOptions(False, None, detach, no_engine, as_json),
        (lambda: vars(experiment_findings(project, name))) if as_json else dict,
    )
    if not (as_json or detach or no_engine):
        print_rich(
            TerminalDocument(list(experiment_document(name, experiment_findings(project, name))))
        )


@cli.command()
def merge(
    context: Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Or one arm, as NAME/control-1.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder.")],
    as_json: Json = False,
) -> None:
    """Write a tuned model as whole weights, for vLLM to serve."""
    from cfgtui.engine import models

    spec = models.resolve_model(project_of(context), name)
    models.require_extra("Merging", "train", "peft")
    from cfgtui.engine.training import adapter_merging

    adapter_merging.merge_adapter(spec, out)
    print_result(as_json, {"folder": str(out)}, f"Wrote {out}. Serve it with: vllm serve {out}")
