"""Hold a local model's output to a JSON schema."""

from collections.abc import Mapping
from typing import Any

import llguidance.numpy
import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import LogitsProcessor

# Fixed spacing: given the choice, small models fill their whole budget with blank lines.
_SPACING: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class SchemaConstraint(LogitsProcessor):
    """Masks the tokens that would break the schema. It serves one sequence, once."""

    def __init__(self, tokenizer: LLTokenizer, schema: Mapping[str, Any]) -> None:
        grammar = LLMatcher.grammar_from_json_schema(dict(schema), overrides=_SPACING)
        self._matcher = LLMatcher(tokenizer, grammar, log_level=0)
        self._mask = llguidance.numpy.allocate_token_bitmask(1, tokenizer.vocab_size)
        self._started = False

    def __call__(self, input_ids: torch.LongTensor, scores: torch.FloatTensor) -> torch.FloatTensor:
        if self._started:
            self._matcher.consume_token(int(input_ids[0, -1]))
        self._started = True
        llguidance.numpy.fill_next_token_bitmask(self._matcher, self._mask)
        allowed = np.unpackbits(
            self._mask.view(np.uint8), count=scores.shape[-1], bitorder="little"
        )
        scores.masked_fill_(torch.from_numpy(allowed == 0).to(scores.device), -torch.inf)
        return scores
