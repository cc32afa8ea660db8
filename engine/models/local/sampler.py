"""Choose the next token of each reply from a model's logits. Every execution mode uses this."""

from array import array
from collections.abc import Collection, Sequence

import numpy as np
import torch

from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.models.local.grammar import Bitmask, Grammar, allowed_tokens


class Sampler:
    """The state of one reply.

    It has a random stream of its own, so the reply does not depend on the rest of its batch.
    """

    def __init__(
        self,
        prompt: Prompt,
        input_ids: Sequence[int],
        eos_ids: Collection[int],
        repetition_penalty: float,
        grammar: Grammar | None,
    ) -> None:
        assert prompt.max_tokens is not None
        self.prompt = prompt
        self.input_ids = input_ids
        self.output_ids: list[int] = []
        self.tokens_left = prompt.max_tokens
        self.grammar = grammar
        self.penalty = repetition_penalty
        self._eos_ids = eos_ids
        self._seen = set(input_ids)
        self.seen_ids = array("q", self._seen)
        """Each token of the prompt and the reply, once."""
        self._generator = torch.Generator().manual_seed(prompt.seed)
        self.random_number = self._draw()
        """The uniform number that decides the next token."""

    @property
    def reached_eos(self) -> bool:
        """Whether the model has ended the reply itself."""
        return bool(self.output_ids) and self.output_ids[-1] in self._eos_ids

    @property
    def length(self) -> int:
        """The number of tokens in the prompt and the reply so far."""
        return len(self.input_ids) + len(self.output_ids)

    @property
    def done(self) -> bool:
        """Whether the reply has ended, or has been cut off at its token limit."""
        return self.reached_eos or not self.tokens_left

    def tokens_from(self, index: int) -> list[int]:
        """The tokens of the prompt and the reply, from this one on."""
        return [*self.input_ids[index:], *self.output_ids[max(0, index - len(self.input_ids)) :]]

    def append(self, token: int) -> None:
        """Add a token to the reply."""
        if self.grammar:
            self.grammar.consume(token)
        if token not in self._seen:
            self._seen.add(token)
            self.seen_ids.append(token)
        self.output_ids.append(token)
        self.tokens_left -= 1
        self.random_number = self._draw()

    def _draw(self) -> float:
        return torch.rand((), generator=self._generator).item() if self.prompt.temperature else 0


def choose_tokens(samplers: Sequence[Sampler], logits: torch.Tensor) -> None:
    """Append a token to each reply, from its row of logits, with one read from the device."""
    # This comes first, so that it overlaps with the GPU's work on the logits.
    grammars = {row: sampler.grammar for row, sampler in enumerate(samplers) if sampler.grammar}
    allowed = allowed_tokens(list(grammars.values())) if grammars else None
    seen = _seen_entries(samplers, logits.shape[1])

    scores = logits.to(torch.float32, copy=True)
    if len(seen):
        _penalize(scores, seen.to(scores.device), samplers[0].penalty)
    if allowed is not None:
        _forbid(scores, list(grammars), allowed)
    tokens = scores.max(dim=1).indices
    if rows := [row for row, sampler in enumerate(samplers) if sampler.prompt.temperature]:
        tokens[rows] = _sample(scores[rows], [samplers[row] for row in rows])
    for sampler, token in zip(samplers, tokens.tolist(), strict=True):
        sampler.append(token)


def _seen_entries(samplers: Sequence[Sampler], vocab_size: int) -> torch.Tensor:
    """The entries of the flattened scores that the repetition penalty applies to."""
    if samplers[0].penalty == 1:  # It is the model's, and so the same for all.
        return torch.empty(0)
    ids = np.frombuffer(b"".join(sampler.seen_ids for sampler in samplers), np.int64)
    rows = np.arange(len(samplers)).repeat([len(sampler.seen_ids) for sampler in samplers])
    return torch.from_numpy((rows * vocab_size + ids)[ids < vocab_size])


def _penalize(scores: torch.Tensor, entries: torch.Tensor, penalty: float) -> None:
    seen = scores.view(-1)[entries]
    scores.view(-1)[entries] = torch.where(seen < 0, seen * penalty, seen / penalty)


def _forbid(scores: torch.Tensor, rows: list[int], allowed: Bitmask) -> None:
    bits = 1 << torch.arange(8, dtype=torch.uint8, device=scores.device)
    is_forbidden = (torch.from_numpy(allowed).to(scores.device)[:, :, None] & bits).flatten(1) == 0
    # A model often has more logits than its tokenizer has tokens.
    missing = scores.shape[1] - is_forbidden.shape[1]
    is_forbidden = torch.nn.functional.pad(is_forbidden, (0, missing), value=True)
    scores[rows] = scores[rows].masked_fill_(is_forbidden, -torch.inf)


def _sample(scores: torch.Tensor, samplers: Sequence[Sampler]) -> torch.Tensor:
    """Draw each token with one uniform number, by finding it in the cumulative probabilities."""
    settings = [[sampler.prompt.temperature, sampler.random_number] for sampler in samplers]
    temperatures, numbers = torch.tensor(settings, device=scores.device).split(1, dim=1)
    probabilities = ((scores - scores.amax(1, keepdim=True)) / temperatures).softmax(1)
    cumulative = probabilities.cumsum(1)
    tokens = torch.searchsorted(cumulative, numbers * cumulative[:, -1:], right=True)
    return tokens[:, 0].clamp(max=scores.shape[1] - 1)
