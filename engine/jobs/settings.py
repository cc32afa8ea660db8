"""The settings that each kind of job is made with."""

import json
from typing import Any, Literal

from pydantic import Field

from cfgtui.engine.models.settings import (
    DEFAULT_FPS,
    FrameSettings,
    JobSettings,
)
from cfgtui.store.folder.settings import ModelSpec, StrictModel
from cfgtui.store.job_queue.jobs import JobSpec

DEFAULT_QUESTIONS_PER_VIDEO = 14


class AgentSettings(StrictModel):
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


class AnswerSettings(FrameSettings):
    prompt_hash: str
    temperature: float = Field(default=0, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**31)
    without_options: bool = False
    """Only the closed questions are asked, as open ones."""
    agent: AgentSettings | None = None

    def decisive_settings(self) -> dict[str, Any]:
        """What could change an answer; where and how fast the model runs does not."""
        fps = None if self.frames else self.fps or DEFAULT_FPS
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


class QuestionDraftSettings(JobSettings):
    max_tokens: int = Field(default=2048, ge=1)
    temperature: float = Field(default=0.7, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**31)


class SynthesisSettings(JobSettings):
    max_tokens: int = Field(default=2048, ge=1)
    temperature: float = Field(default=0.4, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**31)
    synthesis_id: int = 0


class FilterSettings(FrameSettings):
    frames: Literal[1] = 1
    judge: JudgeSettings
    orders: int = Field(default=3, ge=2)


def model_of_job(job_spec: JobSpec) -> ModelSpec:
    return ModelSpec.model_validate(json.loads(job_spec.settings)["model"])
