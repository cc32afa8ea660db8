"""The options that job commands share."""

from typing import Annotated

import typer

from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec

MODEL = typer.Option(metavar="M", help="A name in cfgtui.toml, hf:ID_OR_FOLDER or openai:MODEL.")
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="A served model's endpoint.")]
KeyEnv = Annotated[str | None, typer.Option(metavar="VAR", help="The variable with its key.")]
Device = Annotated[str | None, typer.Option(metavar="D", help="Else CUDA if there is one.")]
Concurrency = Annotated[int | None, typer.Option(metavar="N", help="Requests at once (4).")]
Detach = Annotated[bool, typer.Option("--detach", help="Queue the work and return at once.")]
NoEngine = Annotated[bool, typer.Option("--no-engine", help="Only queue the work, as for Slurm.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Estimate the work, and do none.")]
Budget = Annotated[float | None, typer.Option(metavar="USD", help="Pause once this is spent.")]
Frames = Annotated[int | None, typer.Option(metavar="N", help="Frames a video.")]
Fps = Annotated[float | None, typer.Option(metavar="F", help="Frames a second (4).")]
MaxPixels = Annotated[int | None, typer.Option(metavar="N", help="A frame (200704).")]
ShortReply = Annotated[int | None, typer.Option(metavar="N", help="A reply (512).")]
LongReply = Annotated[int | None, typer.Option(metavar="N", help="A reply (2048).")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="For sampling (0).")]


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
    return models.resolve_model(project, model, **where, concurrency=concurrency)
