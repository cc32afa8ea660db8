"""The tokens that one forward pass adds to the sequences of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
import numpy.typing as npt

Integers = npt.NDArray[np.int64]


class Chunk(NamedTuple):
    """The next tokens of one sequence, and where its earlier ones are in the cache."""

    tokens: Sequence[int]
    prefix_start: int
    prefix_length: int
    position_shift: int
    """What the model adds to a token's index to get its position."""
    own_start: int
    own_length: int
    """How many tokens after the prefix are in the cache already."""


@dataclass(frozen=True)
class Step:
    """The chunks' tokens in a single row. Each array has one entry for each token."""

    ids: Integers
    prefix_start: Integers
    prefix_length: Integers
    position_shift: Integers
    own_start: Integers
    own_index: Integers

    @classmethod
    def from_chunks(cls, chunks: Sequence[Chunk]) -> Self:
        """Lay the chunks side by side. Those with the same prefix must be neighbours."""
        counts = np.array([len(chunk.tokens) for chunk in chunks])
        ids = np.array([token for chunk in chunks for token in chunk.tokens])
        columns = np.array([chunk[1:] for chunk in chunks]).repeat(counts, axis=0).T
        prefix_start, prefix_length, position_shift, own_start, own_length = columns
        index_in_chunk = np.arange(len(ids)) - (counts.cumsum() - counts).repeat(counts)
        own_index = own_length + index_in_chunk
        return cls(ids, prefix_start, prefix_length, position_shift, own_start, own_index)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def indices(self) -> Integers:
        """Each token's index in its whole sequence, which begins with the prefix."""
        return self.prefix_length + self.own_index

    @property
    def positions(self) -> Integers:
        """The position that each token would have if its sequence ran alone."""
        return self.indices + self.position_shift

    @property
    def slots(self) -> Integers:
        """Where each token goes in the cache."""
        return self.own_start + self.own_index

    def padded(self, length: int) -> Self:
        """The step with more tokens, which have no prefix and go to the cache's scratch slot."""
        padding = np.zeros(length - len(self), np.int64)
        return type(self)(*(np.append(getattr(self, f.name), padding) for f in fields(self)))


def run_starts(values: Integers) -> Integers:
    """The index at which each run of equal values begins."""
    return np.flatnonzero(np.append(True, values[1:] != values[:-1]))
