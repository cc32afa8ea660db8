"""The requests that give the engine work. Pass one to `submit`, or to `estimate` for a dry run.

Each field does what the command's option of the same name does, and None means its default. A
model is named as on the command line: by its name in cfgtui.toml, as "hf:ID_OR_FOLDER", as
"openai:MODEL" with a `base_url` or `serve`, as "BACKEND:ID" for a back end from another package,
or by the name of a fine-tuning experiment.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from cfgtui.engine.jobs.settings import FrameOrder
from cfgtui.store.dataset.probes import Ablation
from cfgtui.store.errors import UserError

DEFAULT_SUSPECTS = 50

ToolSet = Literal["static", "dynamic"]
FrameForm = Literal["images", "video"]

VideoSelection = str | Sequence[str | int]
"""One video's name or a pattern with `*`, or a list of such names, patterns and video ids."""


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    """The fields that say where a request's model runs, and how much it may spend."""

    base_url: str | None = None
    """The endpoint of a served model, such as "http://localhost:8000/v1"."""
    api_key_env: str | None = None
    """The name of the environment variable that holds the endpoint's API key."""
    serve: str | None = None
    """A command that starts the model's server, such as "vllm serve MODEL". The engine runs it."""
    trust_remote_code: bool = False
    """Let a local model run the code that comes with its checkpoint."""
    device: str | None = None
    """The device for a local model, such as "cpu" or "cuda:1"."""
    concurrency: int | None = None
    """The number of requests to send to a served model at once."""
    budget: float | None = None
    """The US dollars after which the work pauses. The model must have a price."""

    def for_one_of(self, models: Sequence[str], model: str) -> Self:
        """Return the request as it applies to one of its models.

        Among several, only those named as "openai:MODEL" are at the request's endpoint.
        """
        if len(models) == 1 or model.startswith("openai:"):
            return self
        return replace(self, base_url=None, api_key_env=None, serve=None)


@dataclass(frozen=True, kw_only=True)
class RunRequest(ModelRequest):
    """Answer the project's questions with a model, as `cfgtui run` does.

    If the run exists, only its missing, failed and stale answers are asked for, and it keeps its
    model and settings for the fields that are left out. A setting that could change its answers
    is refused.
    """

    name: str
    model: str | None = None
    """The model that answers. A new run needs one."""
    frames: int | None = None
    """The number of frames to sample from each video, or 0 for none. Give this or `fps`."""
    frame_order: FrameOrder | None = None
    """Show the frames "shuffled" or "reversed", to see which questions need their order."""
    fps: float | None = None
    """The number of frames to sample from each second of video."""
    max_pixels: int | None = None
    """The largest size of each frame, in pixels."""
    views: str | Sequence[str] = ()
    """The cameras that the model sees, in this order. By default it sees all of them."""
    frames_as: FrameForm | None = None
    """Whether a served model gets its frames as separate "images" or as one "video"."""
    max_tokens: int | None = None
    """The largest length of each reply, in tokens. Raising it redoes the cut-off answers."""
    temperature: float | None = None
    seed: int | None = None
    limit: int | None = None
    """Ask only the first this many questions."""
    verified: bool = False
    """Ask only verified questions."""
    without_options: bool = False
    """Ask only the closed questions, and without showing their options."""
    agent: bool = False
    """Let the model call tools. Each of `tools`, `max_turns` and `min_calls` implies this."""
    tools: ToolSet | None = None
    """With "static", an agent has the built-in tools. With "dynamic", it has the registry's too."""
    max_turns: int | None = None
    """The number of turns that an agent may take after its first look at the video."""
    min_calls: int | None = None
    """The number of tool calls that an agent must make before it answers."""
    system: str | None = None
    """The system that the run is a repeat of. By default it is the run's name."""
    repeats: int = 1
    """Above 1, also make the runs NAME-2, NAME-3 and so on, each with the next seed."""
    retry_filtered: bool = False
    """Also ask again for the answers that the provider's content filter withheld."""

    def __post_init__(self) -> None:
        _require_at_least(1, limit=self.limit, repeats=self.repeats)
        _require_at_least(0, max_turns=self.max_turns, min_calls=self.min_calls)
        _require_choice("tools", self.tools, get_args(ToolSet))


@dataclass(frozen=True, kw_only=True)
class JudgeRequest(ModelRequest):
    """Judge the open answers that a model has not judged yet, as `cfgtui judge` does.

    Answers that are still queued are judged as they arrive.
    """

    runs: str | Sequence[str]
    """The name of a run, or a list of names."""
    model: str
    record: bool = False
    """Make this the runs' judge of record, whose judgments are the ones scored."""
    repeats: int = 1
    """Judge each answer this many times, to measure how well the judge agrees with itself."""
    denials: bool = False
    """Also mark the answers that deny a true premise, as a control for the gate."""
    temperature: float | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        _require_at_least(1, repeats=self.repeats)
        if not self.runs:
            raise UserError("Name a run to judge.")


@dataclass(frozen=True, kw_only=True)
class DraftCaptionsRequest(ModelRequest):
    """Draft a caption for each video that has none, as `cfgtui draft captions` does."""

    model: str
    videos: VideoSelection | None = None
    """The videos to caption. None means all."""
    redo: bool = False
    """Also replace the drafts that nobody has touched."""
    frames: int | None = None
    fps: float | None = None
    max_pixels: int | None = None
    max_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class DraftQuestionsRequest(ModelRequest):
    """Draft questions from the captions, in the project's task mix, as `cfgtui draft qa` does."""

    model: str
    videos: VideoSelection | None = None
    """The videos to draft questions for. None means all."""
    redo: bool = False
    """Also replace the drafts that nobody has touched."""
    mend_options: bool = False
    """Draft nothing, but give new wrong options to the closed questions that were filtered."""
    per_video: int | None = None
    """Draft until each video has this many questions."""
    verified: bool = False
    """Draft only from verified captions."""
    temperature: float | None = None
    seed: int | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        _require_at_least(1, per_video=self.per_video)


@dataclass(frozen=True, kw_only=True)
class FilterRequest(ModelRequest):
    """Set aside the drafts that a model answers blind or from one frame, as `cfgtui filter` does.

    The outcome's `tallies` has the number of questions that were set aside, under "filtered".
    """

    model: str | Sequence[str]
    """One model, or several that vote."""
    votes: int | None = None
    """How many of them must find a question easy. By default it is more than half."""
    videos: VideoSelection | None = None
    """The videos whose questions to try. None means all."""
    only: str | None = None
    """The one filter to apply, "blind" or "single-frame". None applies both."""
    judge: str | None = None
    """The judge of open answers, by default the first model. "openai:NAME" is at its endpoint."""
    orders: int | None = None
    """A closed question is easy only if it is answered correctly in this many option orders."""
    max_pixels: int | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        _require_choice("only", self.only, tuple(Ablation))


@dataclass(frozen=True, kw_only=True)
class SynthesisRequest(ModelRequest):
    """Have a model propose and write tools for an agent, as `cfgtui tools synthesize` does.

    The outcome's `tallies` counts the new tools under "accepted", "rejected" and "duplicate".
    """

    model: str
    questions: int | None = None
    """The number of questions that the model reads. Runs with its tools are not scored on them."""
    seed: int | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        _require_at_least(1, questions=self.questions)


@dataclass(frozen=True, kw_only=True)
class FinetuneRequest:
    """Train a LoRA adapter on the verified items, as `cfgtui finetune` does.

    If the experiment exists, it is resumed, and keeps its settings for the fields that are left
    out. It can gain seeds, a control arm and a judge. `finetune_findings` reports on it.
    """

    name: str
    """The name of the experiment, and afterwards of the tuned model."""
    model: str | None = None
    """The local model to tune. A new experiment needs one."""
    control: bool = False
    """Also train a control arm on generic descriptions, and compare the two."""
    seeds: int = 1
    """The number of times to train each arm."""
    judge: str | None = None
    """The judge of the answers on the test videos. With `control`, it defaults to `model`."""
    base_url: str | None = None
    """The endpoint of a served judge."""
    api_key_env: str | None = None
    """The name of the environment variable that holds the API key of the judge's endpoint."""
    serve: str | None = None
    """A command that starts the judge's server, which the engine runs after the training."""
    trust_remote_code: bool = False
    """Let the model, and a local judge, run the code that comes with their checkpoints."""
    test_share: float | None = None
    """The share of the videos to hold out for testing."""
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    rank: int | None = None
    """The rank of the LoRA adapter."""
    seed: int | None = None
    """The seed for the split of the videos and for the training."""
    frames: int | None = None
    fps: float | None = None
    max_pixels: int | None = None
    max_tokens: int | None = None
    device: str | None = None
    gpus: int = 1
    """The number of GPUs to train on."""

    def __post_init__(self) -> None:
        _require_at_least(1, seeds=self.seeds, gpus=self.gpus)


@dataclass(frozen=True, kw_only=True)
class SweepRequest(ModelRequest):
    """Make a run for each model, number of frames and size, as `cfgtui sweep` does."""

    name: str
    """The start of each run's name."""
    models: str | Sequence[str]
    frames: Sequence[int]
    max_pixels: Sequence[int] = ()
    max_tokens: int | None = None
    limit: int | None = None
    verified: bool = False

    def __post_init__(self) -> None:
        if not (self.models and self.frames):
            raise UserError("A sweep needs at least one model and one number of frames.")


@dataclass(frozen=True, kw_only=True)
class LabelFailuresRequest(ModelRequest):
    """Have a model give wrong answers their failure modes, as `cfgtui failures --model` does."""

    runs: str | Sequence[str]
    model: str
    max_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class SecondOpinionRequest(ModelRequest):
    """Have a model look at the most suspect questions, as `cfgtui suspects --model` does."""

    model: str
    limit: int = DEFAULT_SUSPECTS
    frames: int | None = None
    max_pixels: int | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        _require_at_least(1, limit=self.limit)


Request = (
    RunRequest
    | SweepRequest
    | LabelFailuresRequest
    | SecondOpinionRequest
    | JudgeRequest
    | DraftCaptionsRequest
    | DraftQuestionsRequest
    | FilterRequest
    | SynthesisRequest
    | FinetuneRequest
)


def as_names(names: str | Sequence[str]) -> Sequence[str]:
    """Return the names in a request's field that takes one or several."""
    return [names] if isinstance(names, str) else names


def _require_at_least(minimum: int, **fields: int | None) -> None:
    for name, value in fields.items():
        if value is not None and value < minimum:
            raise UserError(f"{name} must be at least {minimum}, not {value}.")


def _require_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise UserError(f"{name} must be {' or '.join(choices)}, not {value!r}.")
