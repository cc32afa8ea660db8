"""The settings that each kind of job is made with."""

import json
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from cfgtui.store.errors import UserError, explain
from cfgtui.store.jobs import Work
from cfgtui.store.settings import ModelSpec, Strict

BENCHMARK_FPS = 4.0
USUAL_PIXELS = 448 * 448
USUAL_QUESTIONS = 14


class JobSettings(Strict):
    model: ModelSpec

    @classmethod
    def given(cls, fields: Mapping[str, object]) -> Self:
        """From a person's options, in which None is the default."""
        try:
            return cls.model_validate({k: v for k, v in fields.items() if v is not None})
        except ValidationError as error:
            raise UserError(f"Bad settings: {explain(error)}.") from error


class Watching(JobSettings):
    """For a model that is shown frames."""

    frames: int | None = Field(default=None, ge=1)
    fps: float | None = Field(default=None, gt=0)
    max_pixels: int = Field(default=USUAL_PIXELS, ge=1024)
    max_tokens: int = Field(default=512, ge=1)

    @model_validator(mode="after")
    def _samples_one_way(self) -> Self:
        if self.frames and self.fps:
            raise ValueError("give --frames or --fps, not both")
        return self


class AgentSettings(Strict):
    """With the registry as it was when the run began."""

    max_turns: int = Field(default=10, ge=0)
    """After the context stage."""
    min_calls: int = Field(default=0, ge=0)
    """Before it may answer. Left to themselves, small models seldom call a tool."""
    dynamic: bool = False
    tools: tuple[int, ...] = ()
    syntheses: tuple[int, ...] = ()
    prompt_hash: str
    whisper: str
    web: bool


class AnswerSettings(Watching):
    prompt_hash: str
    temperature: float = Field(default=0, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**31)
    without_options: bool = False
    """Only the closed questions are asked, as open ones."""
    agent: AgentSettings | None = None

    def deciding(self) -> dict[str, Any]:
        """What could change an answer; where and how fast the model runs does not."""
        fps = None if self.frames else self.fps or BENCHMARK_FPS
        agent = {f"agent {name}": value for name, value in self.agent} if self.agent else {}
        return self.model_dump() | {
            "model": self.model.label,
            "fps": fps,
            "agent": bool(agent),
            **agent,
        }


class JudgeSettings(JobSettings):
    max_tokens: int = Field(default=2048, ge=1)
    temperature: float = Field(default=0, ge=0)
    repeat: int = 0
    """Above 0, the judgments only measure the judge against itself."""


class QuestionDrafting(JobSettings):
    max_tokens: int = Field(default=2048, ge=1)
    temperature: float = Field(default=0.7, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**31)


class SynthesisSettings(JobSettings):
    max_tokens: int = Field(default=2048, ge=1)
    temperature: float = Field(default=0.4, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**31)
    synthesis_id: int = 0


class FilterSettings(Watching):
    frames: Literal[1] = 1
    judge: JudgeSettings
    orders: int = Field(default=3, ge=2)


def model_in(work: Work) -> ModelSpec:
    return ModelSpec.model_validate(json.loads(work.settings)["model"])
