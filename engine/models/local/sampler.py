"""Choose one reply's tokens from a model's logits. Every execution mode uses this."""

from collections.abc import Collection, Sequence

import torch

from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.models.local.grammar import Grammar


class Sampler:
    """Samples one reply, token by token.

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
        self.prompt = prompt
        self.input_ids = input_ids
        self.output_ids: list[int] = []
        self._eos_ids = eos_ids
        self._penalty = repetition_penalty
        self._seen = set(input_ids)
        self._grammar = grammar
        self._generator = torch.Generator().manual_seed(prompt.seed)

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
        return self.reached_eos or len(self.output_ids) == self.prompt.max_tokens

    def choose(self, logits: torch.Tensor) -> int:
        """Choose the next token from its logits, and append it to the reply."""
        scores = logits.to(torch.float32, copy=True)
        if self._penalty != 1:
            seen = [token for token in self._seen if token < len(scores)]
            seen_scores = scores[seen]
            scores[seen] = torch.where(
                seen_scores < 0, seen_scores * self._penalty, seen_scores / self._penalty
            )
        if self._grammar:
            scores.masked_fill_(
                self._grammar.forbidden_tokens(len(scores)).to(scores.device), -torch.inf
            )
        token = self._sample(scores) if self.prompt.temperature else int(scores.argmax())
        if self._grammar:
            self._grammar.consume(token)
        self._seen.add(token)
        self.output_ids.append(token)
        return token

    def _sample(self, scores: torch.Tensor) -> int:
        """Draw a token with one uniform number, by finding it in the cumulative probabilities."""
        probabilities = ((scores - scores.max()) / self.prompt.temperature).softmax(0)
        cumulative = probabilities.cumsum(0)
        point = torch.rand((), generator=self._generator).item() * cumulative[-1]
        return int(torch.searchsorted(cumulative, point, right=True).clamp(max=len(scores) - 1))
