"""The settings of each kind of job. They are stored as JSON, so field names must not change."""

import json
import math
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from cfgtui.engine.models import backend_of
from cfgtui.engine.models.settings import DEFAULT_FPS, FrameSettings, JobSettings
from cfgtui.store.dataset.probes import Panel
from cfgtui.store.folder.settings import EvaluationProtocol, ModelSpec, StrictModel, omitted_at
from cfgtui.store.job_queue.jobs import JobSpec

DEFAULT_QUESTIONS_PER_VIDEO = 14
DEFAULT_SYNTHESIS_QUESTIONS = 50
SEED_LIMIT = 2**31
FrameOrder = Literal["shuffled", "reversed"]
AGENT_VERSION = 2
"""The version of the agent that new runs get."""


class AgentSettings(StrictModel):
    """An agent's limits, and the tools that were enabled when its run began."""

    max_turns: int = Field(default=10, ge=0)
    """The number of turns that it may take after its first look at the video."""
    min_calls: int = Field(default=0, ge=0)
    """The tool calls that it must make before it answers. Small models seldom make any unasked."""
    dynamic: bool = False
    """Whether it may use the registry's tools as well as the built-in ones."""
    tools: tuple[int, ...] = ()
    """The ids of the registry's tools that it may use."""
    syntheses: tuple[int, ...] = ()
    """The ids of the tool syntheses so far. The questions that they read are held out."""
    prompt_hash: str
    whisper: str
    """The speech recognition model behind the tool `transcribe`."""
    web: bool
    """Whether it has the tools that search and read the web."""
    version: int = omitted_at(1)
    """Which version of the agent it is. A run goes on with the version that it began with."""


class AnswerSettings(FrameSettings):
    """How a run's model answers the questions."""

    frames: int | None = Field(default=None, ge=0)
    """With 0, the model answers blind."""
    frame_order: FrameOrder | None = omitted_at(None)
    prompt_hash: str
    temperature: float = Field(default=0, ge=0)
    seed: int = Field(default=0, ge=0, lt=SEED_LIMIT)
    without_options: bool = False
    """Whether to ask only the closed questions, and without showing their options."""
    agent: AgentSettings | None = None
    protocol: EvaluationProtocol = omitted_at(EvaluationProtocol.DEFAULT)

    @classmethod
    def _protocol_defaults(cls, model: ModelSpec, protocol: object) -> dict[str, object]:
        if protocol == EvaluationProtocol.CFG_BENCH and not backend_of(model).runs_locally:
            return {"max_tokens": None}
        return {}

    @model_validator(mode="after")
    def _check_ablations(self) -> Self:
        if self.agent and (self.frames == 0 or self.frame_order):
            raise ValueError(
                "an agent looks for itself, so it takes no --frames 0 or --frame-order"
            )
        if self.frame_order and self.frames in (0, 1):
            raise ValueError("--frame-order needs at least two frames")
        return self

    def allows_longer_replies_than(self, other: Self) -> bool:
        """Whether this token limit is the higher one. No limit is higher than any."""
        return (self.max_tokens or math.inf) > (other.max_tokens or math.inf)

    def decisive_settings(self) -> dict[str, Any]:
        """Return the settings that could change an answer, by the names that messages use.

        Where the model runs, and how many requests it takes at once, are left out.
        """
        settings = self.model_dump()
        settings["model"] = self.model.label
        settings["max_frames"] = None if self.frames is not None else self.model.max_frames
        settings["views"] = ", ".join(self.views) or "all"
        settings["frame_order"] = self.frame_order
        settings["frames_as"] = self.model.frames_as
        settings["protocol"] = self.protocol.value
        settings["fps"] = None if self.frames is not None else (self.fps or DEFAULT_FPS)
        settings["agent"] = self.agent is not None
        if self.agent is not None:
            settings |= {f"agent {name}": value for name, value in self.agent}
        return settings


class JudgeSettings(JobSettings):
    """How a model judges open answers."""

    max_tokens: int | None = Field(default=2048, ge=1)
    """With None, only the model's own limit holds."""
    temperature: float = Field(default=0, ge=0)
    repeat: int = 0
    """Only repeat 0 is scored. Later repeats measure how well the judge agrees with itself."""
    panel: Panel | None = omitted_at(None)
    """For a filter's judge, the models that vote, if there are several."""
    protocol: EvaluationProtocol = omitted_at(EvaluationProtocol.DEFAULT)

    @classmethod
    def _protocol_defaults(cls, model: ModelSpec, protocol: object) -> dict[str, object]:
        if protocol == EvaluationProtocol.CFG_BENCH:
            return {"temperature": 0.2, "max_tokens": None}
        return {}


class QuestionDraftSettings(JobSettings):
    """How a model drafts questions from captions."""

    max_tokens: int = Field(default=2048, ge=1)
    temperature: float = Field(default=0.7, ge=0)
    seed: int = Field(default=0, ge=0, lt=SEED_LIMIT)


class SynthesisSettings(JobSettings):
    """How a model proposes and writes tools for an agent."""

    max_tokens: int = Field(default=2048, ge=1)
    temperature: float = Field(default=0.4, ge=0)
    seed: int = Field(default=0, ge=0, lt=SEED_LIMIT)
    synthesis_id: int = 0


class FilterSettings(FrameSettings):
    """How a model tries questions without the video or on one frame, to find the easy ones."""

    frames: Literal[1] = 1
    judge: JudgeSettings
    orders: int = Field(default=3, ge=2)
    """A closed question is easy only if it is answered correctly in this many option orders."""


def model_of_job(job_spec: JobSpec) -> ModelSpec:
    """Return the model that a job of any kind uses."""
    return ModelSpec.model_validate(json.loads(job_spec.settings)["model"])
