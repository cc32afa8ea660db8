"""Read and validate cfgtui.toml."""

import json
import re
import tomllib
from collections.abc import Iterable
from datetime import date
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    ValidationError,
    field_validator,
    model_validator,
)

from cfgtui.store.errors import UserError, describe_validation_error

TEMPLATE = Path(__file__).with_name("settings.toml")

# The keys that would make a member's engine run something, with the option that does so instead.
_COMMAND_LINE_ONLY = {
    "serve": "--serve",
    "server_id": "--serve",
    "trust_remote_code": "--trust-remote-code",
}


class StrictModel(BaseModel):
    """A frozen record that refuses misspelt keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def omitted_at(default: Any, **constraints: Any) -> Any:
    """Declare a field that is left out of stored settings while it has its default.

    Jobs are matched by their settings' JSON, so a new field must not change that of older ones.
    """
    return Field(default, exclude_if=lambda value: value == default, **constraints)


class EvaluationProtocol(StrEnum):
    """How questions are asked and answers are judged."""

    DEFAULT = "default"
    CFG_BENCH = "cfg-bench"
    """As the code of CFG-Bench's authors does it."""


class QuestionForm(StrEnum):
    """How a task's questions are answered. A gated one is open, on a false premise."""

    CLOSED = "closed"
    OPEN = "open"
    GATED = "gated"


class Task(StrictModel):
    """One task of the taxonomy. `asks` tells a drafting model what its questions are about."""

    name: str
    form: QuestionForm
    asks: str = ""
    definition: str = omitted_at("")
    """What belongs in the task and what does not, for people and for a drafting model."""
    share: float = Field(1, ge=0)
    """Its weight in the task mix."""


class ModelSpec(StrictModel):
    """A model, where it runs, and what it costs."""

    backend: str = Field(pattern=r"^[\w.-]+$")
    """Either hf, openai, or the name of a back end from another package."""
    id: str = Field(min_length=1)
    base_url: str | None = None
    api_key_env: str | None = None
    device: str | None = None
    shared_prefix: bool = True
    """Whether a local model's prompts are batched. If not, each gets one `generate`."""
    cuda_kernels: bool = omitted_at(False)
    """Whether a batch on a GPU uses FlashAttention, compiled layers and CUDA graphs."""
    gpus: int = Field(1, ge=1)
    """How many GPUs each copy of the model gets under Ray."""
    concurrency: int = Field(4, ge=1)
    timeout: float = Field(300, gt=0)
    retries: int = Field(4, ge=0)
    requests_per_minute: float | None = Field(None, gt=0)
    tokens_per_minute: float | None = Field(None, gt=0)
    usd_per_million_tokens: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """The prices of input tokens and of output tokens."""
    usd_per_hour: NonNegativeFloat | None = None
    finetuned: str | None = None
    """If this is a served copy of a model that was tuned here, that model's name."""
    max_tokens: int | None = omitted_at(None, ge=1)
    """The token limit of its replies, reasoning included, in every job that sets no other."""
    max_frames: int | None = omitted_at(None, ge=1)
    """The most frames that it is shown. A longer video is sampled at a lower rate."""
    extra_body: dict[str, JsonValue] = omitted_at({})
    """Further fields of each request, such as `reasoning_effort` or `chat_template_kwargs`."""
    frames_as: Literal["images", "video"] = omitted_at("images")
    """Whether a served model gets its frames as separate images or as one video."""
    trust_remote_code: bool = omitted_at(False)
    """Whether the checkpoint's own code may run. Only `--trust-remote-code` sets this."""
    server_id: str | None = omitted_at(None, pattern=r"^[0-9a-f]+$")
    """Refers to the command of `--serve`, which is in a private file of the person who gave it."""

    @property
    def label(self) -> str:
        """The name that stored judgments and drafts give as their author.

        It includes `extra_body`, as a judge with and without thinking are two judges.
        """
        name = f"{self.backend}:{self.id}"
        if self.extra_body:
            return f"{name} {json.dumps(self.extra_body, sort_keys=True, ensure_ascii=False)}"
        return name

    @model_validator(mode="after")
    def _check_endpoint_and_key(self) -> Self:
        if self.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            raise ValueError("api_key_env is the NAME of an environment variable, not the key")
        if self.backend == "hf" and self.frames_as == "video":
            raise ValueError(
                "frames_as (--frames-as) is for a served model. A local one gets a video "
                "whenever its processor takes one"
            )
        if self.backend == "openai":
            if self.usd_per_hour is not None:
                raise ValueError("a served model is priced by usd_per_million_tokens, not by hour")
            if self.base_url is None:
                return self  # a command gives it --base-url or --serve
            url = urlsplit(self.base_url)
            if url.scheme not in ("http", "https") or not url.hostname:
                raise ValueError(
                    "a served model needs base_url (--base-url), such as http://localhost:8000/v1"
                )
            if url.username or url.password or url.query:
                raise ValueError(
                    "base_url is stored, so it takes no login or query; use api_key_env"
                )
        return self


class AgentToolSettings(StrictModel):
    """The settings of an agent's primitive tools, from the section `[agent]`."""

    whisper: str = "openai/whisper-small"
    web: bool = False
    search_url: str | None = Field(default=None, pattern=r"^https?://[^/@]+(/[^?#]*)?$")
    private_addresses: bool = False


class GoldSettings(StrictModel):
    """How gold items are served, from the section `[gold]`."""

    rate: float = Field(default=0.05, ge=0, le=0.5)
    qualifying: int = Field(default=0, ge=0)
    pass_share: float = Field(default=0.8, gt=0, le=1)


class Goal(StrictModel):
    """What the team is working towards, from the section `[goal]`."""

    questions: int | None = Field(default=None, ge=1)
    deadline: date | None = None


def _default_tiers() -> dict[str, dict[str, Task]]:
    return read(TEMPLATE).tiers


class Settings(StrictModel):
    """The contents of cfgtui.toml. The template, settings.toml, explains each key."""

    approvals: int = Field(2, ge=1)
    overlap: float = Field(0.1, ge=0, le=1)
    claim_minutes: float = Field(20, gt=0)
    cache_mb: float = Field(2000, ge=0)
    video_root: str = "."
    protocol: EvaluationProtocol = EvaluationProtocol.DEFAULT
    gate: Literal["explicit", "implicit"] = "explicit"
    pass_mark: float = Field(6, ge=0, le=10)
    balance_seed: int = Field(0, ge=0, lt=2**31)
    reject_reasons: tuple[str, ...] = (
        "wrong answer",
        "ambiguous",
        "not in the video",
        "answerable without watching",
        "duplicate",
        "badly written",
    )
    failure_modes: tuple[str, ...] = Field(
        min_length=1,
        default=(
            "wrong hand",
            "wrong object or part",
            "wrong order",
            "missed step",
            "accepted false premise",
            "invented action",
            "too vague",
        ),
    )
    gold: GoldSettings = GoldSettings()
    goal: Goal = Goal()
    license: str | None = None
    ray: str | None = None
    agent: AgentToolSettings = AgentToolSettings()
    models: dict[str, ModelSpec] = {}
    tiers: dict[str, dict[str, Task]] = Field(default_factory=_default_tiers)

    @field_validator("models", mode="before")
    @classmethod
    def _refuse_commands_and_remote_code(cls, models: object) -> object:
        for name, entry in models.items() if isinstance(models, dict) else ():
            for key, option in _COMMAND_LINE_ONLY.items():
                if isinstance(entry, dict) and key in entry:
                    raise ValueError(
                        f"[models.{name}] cannot hold {key}, because every member can edit this "
                        f"file. Remove it, and give {option} on the command line"
                    )
        return models

    @property
    def gate_rule(self) -> Literal["explicit", "implicit"]:
        """The gate that is in force. The cfg-bench protocol has its own, whatever `gate` says."""
        return "implicit" if self.protocol is EvaluationProtocol.CFG_BENCH else self.gate

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The tasks of all tiers, by their code."""
        return {code: task for tier in self.tiers.values() for code, task in tier.items()}

    @cached_property
    def task_mix(self) -> dict[str, float]:
        """The share of the questions that each task should have."""
        total = sum(task.share for task in self.tasks.values()) or 1
        return {code: task.share / total for code, task in self.tasks.items()}

    @property
    def tier_of_task(self) -> dict[str, str]:
        """The name of each task's tier, by the task's code."""
        return {code: tier for tier, tasks in self.tiers.items() for code in tasks}

    def task_code(self, text: str) -> str:
        """Return the code of the task with this code or name, in any case, or else the text."""
        for code, task in self.tasks.items():
            if text.casefold() in (code.casefold(), task.name.casefold()):
                return code
        return text

    def split_reject_reason(self, reason: str) -> tuple[str, str]:
        """Split "CATEGORY: TEXT" in two. Without one of `reject_reasons`, it is all free text."""
        start, _, rest = reason.partition(":")
        for category in self.reject_reasons:
            if start.strip().casefold() == category.casefold():
                return category, rest.strip()
        return "", reason.strip()

    def form_of(self, code: str | None) -> QuestionForm | None:
        """Return a task's form, or None if the taxonomy has no such task."""
        task = self.tasks.get(code or "")
        return task.form if task else None

    def sort_tasks(self, codes: Iterable[str]) -> list[str]:
        """Sort task codes in the taxonomy's order, with the unknown ones last."""
        present = set(codes)
        return [code for code in self.tasks if code in present] + sorted(present - set(self.tasks))


def read(path: Path) -> Settings:
    """Read and validate a settings file."""
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    except ValidationError as error:
        raise UserError(f"{path}: {describe_validation_error(error)}.") from error
