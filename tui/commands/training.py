"""The commands `finetune` and `merge`."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.services.requests import FinetuneRequest
from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.job_options import (
    FROM_SETTINGS,
    Detach,
    Device,
    Fps,
    Frames,
    MaxPixels,
    NoEngine,
    TrustRemoteCode,
    max_tokens_option,
    option,
)
from cfgtui.tui.commands.job_progress import JobOptions, submit_and_report
from cfgtui.tui.commands.json_keys import json_fields
from cfgtui.tui.commands.output import print_result, print_rich
from cfgtui.tui.reports.renderers.terminal import TerminalDocument

cli = typer.Typer()


# Importing `Recipe` would slow every command, so its defaults are repeated here. A test compares.
@cli.command()
def finetune(
    context: Context,
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", help="Start an experiment with this name, or resume it."),
    ],
    model: Annotated[
        str | None,
        option(
            "M",
            "Tune this local model: a name in cfgtui.toml, or hf:ID_OR_FOLDER.",
            "the model of the resumed experiment",
        ),
    ] = None,
    control: Annotated[
        bool,
        typer.Option(
            "--control", help="Also train a control arm on generic descriptions, and compare."
        ),
    ] = False,
    seeds: Annotated[
        int, typer.Option(metavar="N", min=1, help="Train each arm N times.")
    ] = FinetuneRequest.seeds,
    judge: Annotated[
        str | None,
        option(
            "M",
            "Evaluate on the test videos, and judge the answers with this model.",
            "the same as --model with --control, and otherwise no evaluation",
        ),
    ] = None,
    base_url: Annotated[
        str | None, option("URL", "Reach a served judge at this endpoint.", FROM_SETTINGS)
    ] = None,
    api_key_env: Annotated[
        str | None,
        option("VAR", "Read the judge's API key from this environment variable.", FROM_SETTINGS),
    ] = None,
    serve: Annotated[
        str | None,
        option("COMMAND", "Start the judge's server with this command.", "start no server"),
    ] = None,
    trust_remote_code: TrustRemoteCode = False,
    test_share: Annotated[
        float | None, option("S", "Hold out this share of the videos for testing.", 0.2)
    ] = None,
    epochs: Annotated[
        int | None, option("N", "Pass over the training examples N times.", 2, minimum=1)
    ] = None,
    batch_size: Annotated[
        int | None, option("N", "Train on N examples in each step.", 8, minimum=1)
    ] = None,
    learning_rate: Annotated[
        float | None, option("R", "Train at this learning rate.", 1e-4)
    ] = None,
    rank: Annotated[
        int | None, option("N", "Give the LoRA adapter this rank.", 16, minimum=1)
    ] = None,
    seed: Annotated[
        int | None, option("N", "Seed the split of the videos and the training.", 0)
    ] = None,
    frames: Frames = None,
    fps: Fps = None,
    max_pixels: MaxPixels = None,
    max_tokens: Annotated[int | None, max_tokens_option(FrameSettings)] = None,
    device: Device = None,
    gpus: Annotated[
        int, typer.Option(metavar="N", min=1, help="Train on N GPUs, through accelerate.")
    ] = FinetuneRequest.gpus,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Train a LoRA adapter on the verified items, or resume, and report on it."""
    from cfgtui.engine.services.tuned_models import finetune_findings
    from cfgtui.tui.reports.experiment import experiment_document

    project = project_of(context)
    request = FinetuneRequest(
        name=name,
        model=model,
        control=control,
        seeds=seeds,
        judge=judge,
        base_url=base_url,
        api_key_env=api_key_env,
        serve=serve,
        trust_remote_code=trust_remote_code,
        test_share=test_share,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        rank=rank,
        seed=seed,
        frames=frames,
        fps=fps,
        max_pixels=max_pixels,
        max_tokens=max_tokens,
        device=device,
        gpus=gpus,
    )
    options = JobOptions(detach=detach, no_engine=no_engine, as_json=as_json)
    submit_and_report(
        project, request, options, extra_json=lambda: json_fields(finetune_findings(project, name))
    )
    if options.waits and not as_json:
        blocks = experiment_document(name, finetune_findings(project, name))
        print_rich(TerminalDocument(list(blocks)))


@cli.command()
def merge(
    context: Context,
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help="Merge this experiment's tuned adapter, or another, as in NAME/control-1.",
        ),
    ],
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help="Write the weights to this new folder.")
    ],
    trust_remote_code: TrustRemoteCode = False,
    as_json: Json = False,
) -> None:
    """Write a tuned model as full weights, for vLLM to serve."""
    from cfgtui.engine.services import tuned_models

    folder = tuned_models.merge(project_of(context), name, out, trust_remote_code=trust_remote_code)
    message = f"Wrote {folder}. Serve it with: vllm serve {folder}"
    print_result(as_json, {"folder": str(folder)}, message)
