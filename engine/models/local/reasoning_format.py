"""How a model marks its reasoning, as its chat template shows."""

import re
from collections.abc import Sequence
from typing import Any

from cfgtui.engine.models.interface import with_reasoning
from cfgtui.engine.models.reasoning import split_reasoning

_THINK_TAGS = ("<think>", "</think>")
_KNOWN_TAGS = (_THINK_TAGS, ("[THINK]", "[/THINK]"), ("<thought>", "</thought>"))
_TAG_TOKENS = 12
"""No closing tag is split into more tokens than this."""


class ReasoningFormat:
    """A model's tags for reasoning, and whether its template has opened or closed them for it."""

    def __init__(self, tokenizer: Any, template: str, rendered_prompt: str) -> None:
        """`rendered_prompt` is any prompt in the template, up to where the reply begins."""
        self._tokenizer = tokenizer
        in_template = [tags for tags in _KNOWN_TAGS if any(tag in template for tag in tags)]
        self.opening, self.closing = in_template[0] if in_template else _THINK_TAGS
        self._thinking_model = bool(in_template)
        self.opened_by_prompt = rendered_prompt.rstrip().endswith(self.opening)
        """Whether a reply begins inside the reasoning, as DeepSeek-R1's does."""
        self._closed_by_prompt = rendered_prompt.rstrip().endswith(self.closing)
        self._hidden_tokens = {
            token_id: token.content
            for token_id, token in tokenizer.added_tokens_decoder.items()
            if token.special and token.content not in (self.opening, self.closing)
        }

    def may_open(self, prompt_text: str) -> bool:
        """Whether the model may open its reasoning itself: by nature, or because it is asked to."""
        if self.opened_by_prompt or self._closed_by_prompt:
            return False
        return self._thinking_model or self.opening in prompt_text

    def token_ids(self, text: str) -> list[int]:
        """The token ids of a piece of a reply."""
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def text_after_closing(self, ids: Sequence[int]) -> str | None:
        """What follows the closing tag if a reply's last tokens hold that, and else None."""
        _, closing, rest = self._decode(ids[-_TAG_TOKENS:]).partition(self.closing)
        return rest if closing else None

    def reply_text(self, ids: Sequence[int]) -> str:
        """Decode a reply. Its reasoning is in <think> tags, which stay open if it never ended."""
        text = self._decode(ids)
        if self.opened_by_prompt and not text.lstrip().startswith(self.opening):
            text = self.opening + text
        if not split_reasoning(text)[0] and (marked := self._marked_by_hidden_tokens(ids)):
            return marked
        return text.replace(self.opening, _THINK_TAGS[0]).replace(self.closing, _THINK_TAGS[1])

    def _marked_by_hidden_tokens(self, ids: Sequence[int]) -> str | None:
        """The reply in <think> tags, if other special tokens mark its reasoning, as in Gemma 4."""
        reasoning, reply = split_reasoning(self._tokenizer.decode(list(ids)))
        if not reasoning:
            return None
        hidden = re.compile("|".join(map(re.escape, self._hidden_tokens.values())))
        return with_reasoning(hidden.sub("", reasoning), hidden.sub("", reply))

    def _decode(self, ids: Sequence[int]) -> str:
        # `skip_special_tokens` would also drop the tags, which some models count as special.
        text: str = self._tokenizer.decode([id_ for id_ in ids if id_ not in self._hidden_tokens])
        return text
