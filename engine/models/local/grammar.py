"""Constrain a reply to a JSON schema, after any reasoning that the model does first."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import llguidance.numpy
import numpy as np
import numpy.typing as npt
from llguidance import LLExecutor, LLMatcher, LLTokenizer

from cfgtui.engine.models.local.reasoning_format import ReasoningFormat

# The spacing is fixed because, left free, small models fill their replies with blank lines.
_SPACING: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_MAX_LINE_BREAKS = 2
"""How many tokens of line breaks may stand between the reasoning and the JSON."""


Bitmask = npt.NDArray[np.uint8]
"""One bit for each token, from the lowest bit of each byte on, which is set if it is allowed."""


def allowed_tokens(grammars: Sequence["Grammar"]) -> Bitmask:
    """A row for each grammar, with the tokens that it allows next. All cores share the work."""
    masks = llguidance.numpy.allocate_token_bitmask(len(grammars), grammars[0].vocab_size)
    matchers = [(grammar.matcher, row) for row, grammar in enumerate(grammars)]
    llguidance.numpy.fill_next_token_bitmask_par(_executor(), matchers, masks)
    rows = masks.view(np.uint8)
    for grammar, row in zip(grammars, rows, strict=True):
        grammar.amend(row)
    return rows


@cache
def _executor() -> LLExecutor:
    return LLExecutor()


class Grammar:
    """Constrains one reply to a JSON schema."""

    def __init__(self, tokenizer: LLTokenizer, schema: Mapping[str, Any]) -> None:
        grammar = LLMatcher.grammar_from_json_schema(dict(schema), overrides=_SPACING)
        self.matcher = LLMatcher(tokenizer, grammar, log_level=0)
        self.vocab_size = tokenizer.vocab_size

    def amend(self, allowed: Bitmask) -> None:
        """Change the tokens that the schema allows next into those that the reply may have."""

    def consume(self, token: int) -> None:
        """Advance past a token of the reply."""
        self.matcher.consume_token(token)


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

    def amend(self, allowed: Bitmask) -> None:
        """Allow the reasoning, and what may stand before and after it."""
        if self._rest_of_opening:
            allowed[:] = 0
            _allow(allowed, self._rest_of_opening[:1])
        elif self._is_reasoning:
            allowed[:] = 0xFF
        else:
            if self._may_open:
                _allow(allowed, self._opening_ids[:1])
            if self._line_breaks_left:
                _allow(allowed, self._line_break_ids)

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
            self.matcher.try_consume_tokens(self._format.token_ids(rest.lstrip()))
        else:
            self._line_breaks_left = _MAX_LINE_BREAKS


def _allow(allowed: Bitmask, tokens: Sequence[int]) -> None:
    for token in tokens:
        allowed[token // 8] |= 1 << token % 8
