"""What the engine asks of a model, whichever back end runs it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Protocol

from cfgtui.engine.video.sampling import Frames
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.hashing import digest

SEEDS = 2**31
"""How many there are. Servers take no more."""


@dataclass(frozen=True)
class Prompt:
    text: str
    max_tokens: int
    temperature: float = 0
    seed: int = 0
    schema: Mapping[str, Any] | None = None
    """A JSON schema that the reply is held to, where the back end can."""

    def reseeded(self, by: int) -> "Prompt":
        return replace(self, seed=(self.seed + by) % SEEDS)


def seed_for(*parts: object) -> int:
    return int(digest(*parts), 16) % SEEDS


def object_schema(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The schema of an object with exactly these keys, in this order."""
    return {
        "type": "object",
        "properties": keys,
        "required": list(keys),
        "additionalProperties": False,
    }


class ExecutionMode(StrEnum):
    """How a model was run."""

    SHARED_PREFIX = "shared prefix"
    PLAIN = "plain"
    SERVED = "served"


class HaltedError(Exception):
    """The engine has told the model to stop."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    cut_off: bool = False
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    """Why this one prompt failed."""
    path: ExecutionMode | None = None


class Model(Protocol):
    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        """Yield each prompt's position with its reply, as soon as it is ready and in any order.

        Several threads may ask at once, and are served in turn. Raises UserError for a fault that
        every later prompt would meet too, and HaltedError once the event that the model was
        loaded with is set.
        """
