"""What the scheduler works on: requests, each with a prefix and the sequences that continue it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from cfgtui.engine.models.local.batching.forward import PrefixInputs
from cfgtui.engine.models.local.batching.step import Chunk
from cfgtui.engine.models.local.sampler import Sampler


class Ending(Enum):
    """Why a sequence has left the batch."""

    DONE = auto()
    OUT_OF_MEMORY = auto()
    TOO_LONG_TO_BATCH = auto()


@dataclass(eq=False)
class Sequence:
    """One prompt and its reply so far."""

    position: int
    """The prompt's place among those that were asked together."""
    sampler: Sampler
    span: range | None = None
    """Its slots in the cache, once it has joined the batch."""
    cached: int = 0
    """How many of its tokens after the prefix are in the cache."""
    seconds: float = 0
    """Its share of the model's time."""
    peak_mb: float = 0
    """The memory that it would have needed alone."""


@dataclass(eq=False)
class Request:
    """The unfinished sequences that share one prefix, which holds their frames if they have any."""

    sequences: list[Sequence]
    prefix_length: int
    inputs: PrefixInputs | None
    """These are dropped once they have run, because pixels take much memory."""
    encode_again: Callable[[], PrefixInputs]
    on_end: Callable[[Sequence, Ending], None]
    on_error: Callable[[Exception], None]
    span: range = range(0)
    """The prefix's slots in the cache, while the request is running."""
    position_shift: int = 0
    prefill_bytes: int = 0
    """The memory that running the prefix took on the GPU."""

    def own_length(self, sequence: Sequence) -> int:
        """How many tokens a sequence has after the prefix."""
        return sequence.sampler.length - self.prefix_length

    def next_chunk(self, sequence: Sequence, max_tokens: int) -> Chunk:
        """The first of a running sequence's tokens that are not in the cache yet."""
        assert sequence.span is not None
        tokens = sequence.sampler.tokens_from(self.prefix_length + sequence.cached)[:max_tokens]
        prefix = (self.span.start, self.prefix_length, self.position_shift)
        return Chunk(tokens, *prefix, sequence.span.start, sequence.cached)
