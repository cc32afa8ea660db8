"""Constrain a reply to a JSON schema, after any reasoning that the model does first."""

from collections.abc import Mapping, Sequence
from typing import Any

import llguidance.numpy
import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer

from cfgtui.engine.models.local.reasoning_format import ReasoningFormat

# The spacing is fixed because, left free, small models fill their replies with blank lines.
_SPACING: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_MAX_LINE_BREAKS = 2
"""How many tokens of line breaks may stand between the reasoning and the JSON."""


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


class GrammarAfterReasoning(Grammar):
    """Leaves a thinking model's reasoning free, and constrains what follows it.

    Where the template has not opened the reasoning, the model chooses with its first token
    between opening it and beginning the JSON.
    """

    def __init__(
        self, tokenizer: LLTokenizer, schema: Mapping[str, Any], reasoning: ReasoningFormat
    ) -> None:
        super().__init__(tokenizer, schema)
        self._format = reasoning
        self._opening_ids = reasoning.token_ids(reasoning.opening)
        self._line_break_ids = [*reasoning.token_ids("\n")[-1:], *reasoning.token_ids("\n\n")[-1:]]
        self._is_reasoning = reasoning.opened_by_prompt
        self._may_open = not reasoning.opened_by_prompt
        self._rest_of_opening: Sequence[int] = ()
        self._reasoning_ids: list[int] = []
        self._line_breaks_left = 0

    def forbidden_tokens(self, vocab_size: int) -> torch.Tensor:
        """A mask of the tokens that may not come next."""
        if self._rest_of_opening:
            return torch.arange(vocab_size) != self._rest_of_opening[0]
        if self._is_reasoning:
            return torch.zeros(vocab_size, dtype=torch.bool)
        forbidden = super().forbidden_tokens(vocab_size)
        if self._may_open:
            forbidden[self._opening_ids[0]] = False
        if self._line_breaks_left:
            forbidden[self._line_break_ids] = False
        return forbidden

    def consume(self, token: int) -> None:
        """Advance past a token of the reasoning, or of the JSON."""
        if self._rest_of_opening:
            self._rest_of_opening = self._rest_of_opening[1:]
        elif self._is_reasoning:
            self._consume_reasoning(token)
        elif self._may_open and token == self._opening_ids[0]:
            self._is_reasoning = True
            self._rest_of_opening = self._opening_ids[1:]
        elif self._line_breaks_left and token in self._line_break_ids:
            self._line_breaks_left -= 1
        else:
            self._line_breaks_left = 0
            super().consume(token)
        self._may_open = False

    def _consume_reasoning(self, token: int) -> None:
        self._reasoning_ids.append(token)
        rest = self._format.text_after_closing(self._reasoning_ids)
        if rest is None:
            return
        self._is_reasoning = False
        if rest.strip():  # One token, such as >{", has ended the tag and begun the JSON.
            self._matcher.try_consume_tokens(self._format.token_ids(rest.lstrip()))
        else:
            self._line_breaks_left = _MAX_LINE_BREAKS
