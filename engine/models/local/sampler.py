"""Choose one reply's tokens from a model's logits. Both paths choose through this."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import llguidance.numpy
import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer

from cfgtui.engine.models.interface import Prompt

# Fixed spacing: given the choice, small models fill their whole budget with blank lines.
_SPACING: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Grammar:
    """Holds one reply to a JSON schema."""

    def __init__(self, tokenizer: LLTokenizer, schema: Mapping[str, Any]) -> None:
        grammar = LLMatcher.grammar_from_json_schema(dict(schema), overrides=_SPACING)
        self._matcher = LLMatcher(tokenizer, grammar, log_level=0)
        self._mask = llguidance.numpy.allocate_token_bitmask(1, tokenizer.vocab_size)

    def forbidden(self, vocabulary: int) -> torch.Tensor:
        llguidance.numpy.fill_next_token_bitmask(self._matcher, self._mask)
        allowed = np.unpackbits(self._mask.view(np.uint8), count=vocabulary, bitorder="little")
        return torch.from_numpy(allowed == 0)

    def consume(self, token: int) -> None:
        self._matcher.consume_token(token)


class Sampler:
    """It has a random stream of its own, so a reply does not depend on the rest of its batch."""

    def __init__(
        self,
        prompt: Prompt,
        read: Sequence[int],
        ends: Collection[int],
        repetition_penalty: float,
        grammar: Grammar | None,
    ) -> None:
        self.prompt = prompt
        self.read = read
        self.written: list[int] = []
        self._ends = ends
        self._penalty = repetition_penalty
        self._seen = set(read)
        self._grammar = grammar
        self._random = torch.Generator().manual_seed(prompt.seed)

    @property
    def ended(self) -> bool:
        return bool(self.written) and self.written[-1] in self._ends

    @property
    def done(self) -> bool:
        return self.ended or len(self.written) >= self.prompt.max_tokens

    def choose(self, logits: torch.Tensor) -> int:
        scores = logits.to(torch.float32, copy=True)
        if self._penalty != 1:
            seen = [token for token in self._seen if token < len(scores)]
            its = scores[seen]
            scores[seen] = torch.where(its < 0, its * self._penalty, its / self._penalty)
        if self._grammar:
            scores.masked_fill_(self._grammar.forbidden(len(scores)).to(scores.device), -torch.inf)
        if self.prompt.temperature:
            shares = ((scores - scores.max()) / self.prompt.temperature).softmax(0).cumsum(0)
            point = torch.rand((), generator=self._random).item() * shares[-1]
            token = int(torch.searchsorted(shares, point, right=True).clamp(max=len(scores) - 1))
        else:
            token = int(scores.argmax())
        if self._grammar:
            self._grammar.consume(token)
        self._seen.add(token)
        self.written.append(token)
        return token
