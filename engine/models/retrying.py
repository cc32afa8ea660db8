"""Ask a model again when its reply cannot be used."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.video.sampling import Frames

MAX_ATTEMPTS_PER_PROMPT = 3
_RETRY_TEMPERATURE = 0.3  # a greedy model would only repeat its unusable reply


class ParsedReply(Protocol):
    """What a reply was parsed into, such as a judgment or a draft."""

    @property
    def failure(self) -> str | None:
        """Why the reply cannot be used, or None if it can."""


R = TypeVar("R", bound=ParsedReply)


def retry_until_valid(
    model: Model,
    prompts: Sequence[Prompt],
    frames: Frames | None,
    parse: Callable[[int, Reply], R],
) -> Iterator[tuple[int, list[R]]]:
    """Ask each prompt until its reply parses, and yield its position with all its attempts.

    `parse` takes a prompt's position and a reply. The last attempt is the outcome, and may still be
    a failure.
    """
    attempts: dict[int, list[R]] = {position: [] for position in range(len(prompts))}
    for attempt in range(MAX_ATTEMPTS_PER_PROMPT):
        positions = list(attempts)
        if not positions:
            return
        batch = [_prompt_for_attempt(prompts[position], attempt) for position in positions]
        for index, reply in model.ask(batch, frames):
            position = positions[index]
            parsed = parse(position, reply)
            attempts[position].append(parsed)
            # An error is final, since the back end has already retried it.
            if not parsed.failure or reply.error or attempt + 1 == MAX_ATTEMPTS_PER_PROMPT:
                yield position, attempts.pop(position)


def _prompt_for_attempt(prompt: Prompt, attempt: int) -> Prompt:
    temperature = max(prompt.temperature, _RETRY_TEMPERATURE if attempt else 0)
    return replace(prompt.reseeded(attempt), temperature=temperature)
