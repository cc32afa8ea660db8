"""Ask a model again when its reply cannot be used."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.video.sampling import Frames

MAX_ATTEMPTS_PER_PROMPT = 3
_RETRY_TEMPERATURE = 0.3  # a greedy model would only repeat its unusable reply


class ParsedReply(Protocol):
    @property
    def failure(self) -> str | None: ...


R = TypeVar("R", bound=ParsedReply)


def retry_until_valid(
    model: Model,
    prompts: Sequence[Prompt],
    frames: Frames | None,
    read: Callable[[int, Reply], R],
) -> Iterator[tuple[int, list[R]]]:
    """Yield each prompt's position with the readings of its replies, the last being final."""
    readings: dict[int, list[R]] = {position: [] for position in range(len(prompts))}
    for attempt in range(MAX_ATTEMPTS_PER_PROMPT):
        waiting = list(readings)
        asked = [_for_attempt(prompts[position], attempt) for position in waiting]
        for number, reply in model.ask(asked, frames) if asked else ():
            position = waiting[number]
            readings[position].append(reading := read(position, reply))
            # The back end has already retried an error.
            if not reading.failure or reply.error or attempt + 1 == MAX_ATTEMPTS_PER_PROMPT:
                yield position, readings.pop(position)


def _for_attempt(prompt: Prompt, attempt: int) -> Prompt:
    temperature = max(prompt.temperature, _RETRY_TEMPERATURE if attempt else 0)
    return replace(prompt.reseeded(attempt), temperature=temperature)
