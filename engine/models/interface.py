"""What the engine asks of a model, whichever back end runs it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import ExecutionMode as ExecutionMode
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.hashing import digest

_SEED_LIMIT = 2**31
"""Seeds stay below this, as servers take no larger ones."""


@dataclass(frozen=True)
class Prompt:
    """The text to send to a model, and how to sample its reply."""

    text: str
    max_tokens: int | None
    """The reply's token limit, reasoning included. With None, only the model's own limit holds."""
    temperature: float = 0
    seed: int = 0
    schema: Mapping[str, Any] | None = None
    """A JSON schema that constrains the reply, if the back end supports that."""

    def reseeded(self, offset: int) -> "Prompt":
        """The same prompt with its seed moved on, so that it is sampled differently."""
        return replace(self, seed=(self.seed + offset) % _SEED_LIMIT)


def seed_for(*parts: object) -> int:
    """A seed that depends only on the arguments."""
    return int(digest(*parts), 16) % _SEED_LIMIT


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON schema of an object with exactly these properties, in this order."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


class HaltedError(Exception):
    """The engine has told the model to stop."""


class UnavailableError(Exception):
    """The model's server is down or has asked for a pause, so its jobs wait and then go on."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds that the server asked to wait, if it named any."""


class NeverAnsweredError(UnavailableError, UserError):
    """The server has not answered since the model was loaded, so its URL may well be wrong.

    Jobs wait for it only if it has answered earlier in the same engine.
    """


@dataclass(frozen=True)
class Reply:
    """A model's reply to one prompt, or the error that took its place."""

    text: str = ""
    """All that the model wrote. Reasoning that came apart from it is added by `with_reasoning`."""
    cut_off: bool = False
    """Whether the reply reached `max_tokens` before it ended."""
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    """Why this one prompt failed."""
    path: ExecutionMode | None = None
    content_filtered: bool = False
    """Whether the error is that the provider's content filter withheld the reply."""
    too_many_frames: bool = False
    """Whether the error is that the frames exceed the model's limit or its context."""
    warnings: tuple[str, ...] = ()
    """What may have changed the reply, such as a refused parameter. Equal sentences are counted."""
    failed_attempts_usd: float = 0
    """What attempts that gave no reply cost. Budgets count it, and the answer's usage does not."""


def with_reasoning(reasoning: str, text: str) -> str:
    """Put reasoning that a model gave apart before its reply, in tags that every reader knows."""
    return f"<think>{reasoning}</think>{text}" if reasoning.strip() else text


class Model(Protocol):
    """A loaded model, or a connection to one."""

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        """Yield each prompt's position with its reply, as soon as it is ready and in any order.

        Several threads may ask at once, and are served in turn. Raises UserError for a fault that
        every later prompt would meet too, UnavailableError for one that passes by itself, and
        HaltedError once the event that the model was loaded with is set.
        """
