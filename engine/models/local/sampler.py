"""Choose one reply's tokens from a model's logits. Every execution mode uses this."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import llguidance.numpy
import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer

from cfgtui.engine.models.interface import Prompt

# The spacing is fixed because, left free, small models fill their replies with blank lines.
_SPACING: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Grammar:
    """Constrains one reply to a JSON schema."""

    def __init__(self, tokenizer: LLTokenizer, schema: Mapping[str, Any]) -> None:
        grammar = LLMatcher.grammar_from_json_schema(dict(schema), overrides=_SPACING)
        self._matcher = LLMatcher(tokenizer, grammar, log_level=0)
        self._mask = llguidance.numpy.allocate_token_bitmask(1, tokenizer.vocab_size)

    def forbidden_tokens(self, vocab_size: int) -> torch.Tensor:
        """A mask of the tokens that the schema does not allow next."""
        llguidance.numpy.fill_next_token_bitmask(self._matcher, self._mask)
        allowed = np.unpackbits(self._mask.view(np.uint8), count=vocab_size, bitorder="little")
        return torch.from_numpy(allowed == 0)

    def consume(self, token: int) -> None:
        """Advance past a token of the reply."""
        self._matcher.consume_token(token)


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
