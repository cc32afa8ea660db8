"""The options that job commands share, and the form in which their help states a default."""

from math import isqrt
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from cfgtui.engine.models.settings import DEFAULT_FPS, DEFAULT_MAX_PIXELS
from cfgtui.store.folder.settings import ModelSpec

MODEL_FORMS = "a name in cfgtui.toml, hf:ID_OR_FOLDER or openai:MODEL"


def option(metavar: str | None, sentence: str, default: object, minimum: int | None = None) -> Any:
    """Declare an option that is None when left out, with help that states what then applies.

    `default` is only shown. The engine applies it, so that a resumed run can keep its own value.
    """
    return typer.Option(metavar=metavar, help=f"{sentence} [default: {default}]", min=minimum)


def default_of(settings: type[BaseModel], field: str) -> object:
    """Return a field's default from its settings model, so that the help cannot drift from it."""
    return settings.model_fields[field].default


def max_tokens_option(settings: type[BaseModel]) -> Any:
    """Declare `--max-tokens`, whose default depends on the kind of job."""
    default = f"{FROM_SETTINGS}, or {default_of(settings, 'max_tokens')}"
    return option("N", "Limit each reply to N tokens, reasoning included.", default)


def temperature_option(settings: type[BaseModel]) -> Any:
    """Declare `--temperature`, whose default depends on the kind of job."""
    sentence = "Sample replies at this temperature, where 0 is greedy."
    return option("T", sentence, default_of(settings, "temperature"))


def seed_option(settings: type[BaseModel]) -> Any:
    """Declare `--seed` for a kind of job that samples its replies."""
    return option("N", "Seed the sampling of replies.", default_of(settings, "seed"))


FROM_SETTINGS = "the model's setting in cfgtui.toml"
_FRAME_SIDE = isqrt(DEFAULT_MAX_PIXELS)

Model = Annotated[str, typer.Option(metavar="M", help=f"Use this model: {MODEL_FORMS}.")]
BaseUrl = Annotated[
    str | None, option("URL", "Reach a served model at this endpoint.", FROM_SETTINGS)
]
ApiKeyEnv = Annotated[
    str | None,
    option("VAR", "Read the endpoint's API key from this environment variable.", FROM_SETTINGS),
]
Serve = Annotated[
    str | None,
    option(
        "COMMAND",
        "Start the model's server with this command, such as 'vllm serve MODEL', and stop it "
        "afterwards. It is given --host and --port, unless it has {port}.",
        "start no server",
    ),
]
TrustRemoteCode = Annotated[
    bool,
    typer.Option(
        "--trust-remote-code", help="Let a local model run the code that comes with its checkpoint."
    ),
]
Device = Annotated[
    str | None,
    option("D", "Run a local model on this device.", f"{FROM_SETTINGS}, or CUDA if available"),
]
Concurrency = Annotated[
    int | None,
    option(
        "N",
        "Send a served model N requests at once.",
        f"{FROM_SETTINGS}, or {default_of(ModelSpec, 'concurrency')}",
    ),
]

Frames = Annotated[
    int | None, option("N", "Sample N frames from each video.", "as many as --fps gives")
]
Fps = Annotated[
    float | None, option("F", "Sample F frames from each second of video.", f"{DEFAULT_FPS:g}")
]
MaxPixels = Annotated[
    int | None,
    option(
        "N",
        "Shrink each frame to at most N pixels.",
        f"{DEFAULT_MAX_PIXELS}, or {_FRAME_SIDE}×{_FRAME_SIDE}",
    ),
]

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Estimate the tokens, money and time, and queue nothing.")
]
Budget = Annotated[
    float | None, option("USD", "Pause the work once it has cost this many dollars.", "no limit")
]
Detach = Annotated[
    bool, typer.Option("--detach", help="Start the work in the background, and return at once.")
]
NoEngine = Annotated[
    bool,
    typer.Option("--no-engine", help="Queue the work without starting the engine, as for Slurm."),
]
