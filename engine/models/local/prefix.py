"""Run many sequences on one copy of their common prefix.

The sequences lie side by side in a single row after the prefix. A mask lets each token see the
prefix and its own sequence only, and its position is the one that it would have alone. So nothing
is padded, and a batch adds only its own tokens to the cache.
"""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

SUPPORTED_ARCHITECTURES = frozenset(
    {
        ("smolvlm", "llama"),
        ("qwen2_5_vl", "qwen2_5_vl_text"),
        ("qwen3_vl", "qwen3_vl_text"),
        ("internvl", "qwen2"),
        ("internvl", "qwen3"),
        ("llava_onevision", "qwen2"),
        ("gemma3", "gemma3_text"),
        *((name, name) for name in ("llama", "qwen2", "qwen3", "gemma3_text")),
    }
)
"""Pairs of a model's type and its language model's. A test checks the logits of each."""

_PER_TOKEN_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "mm_token_type_ids")
_SPARE_TOKENS = 1024
_SHARED = -1  # stands for the prefix among the sequence ids


def shareable_length(config: Any) -> int:
    """The longest sequence for which a shared prefix is exact, which is 0 for an unknown model."""
    text_config = config.get_text_config()
    if (config.model_type, text_config.model_type) not in SUPPORTED_ARCHITECTURES:
        return 0
    # Past its trained length, a dynamic rotary embedding depends on a batch's longest sequence.
    dynamic_rope = "dynamic" in str(text_config.to_dict().get("rope_parameters"))
    return int(text_config.max_position_embeddings) if dynamic_rope else sys.maxsize


def common_length(ids: Sequence[Sequence[int]]) -> int:
    """The length of the prefix that the sequences can share.

    Each keeps at least one token of its own, whose logits begin its reply.
    """
    limit = min(map(len, ids)) - 1
    # What the first and the last in sorted order have in common, all of them have.
    first, last = min(map(tuple, ids)), max(map(tuple, ids))
    return next((index for index in range(limit) if first[index] != last[index]), limit)


class SharedPrefix:
    """The key-value cache of a prefix, which any number of sequences can continue."""

    def __init__(self, model: Any, inputs: Mapping[str, Any], length: int) -> None:
        """Run the first `length` tokens of `inputs`, which must include all its frames."""
        self.length = length
        self._model = model
        self._cache = Cache(layer_class_to_replicate=_PreallocatedLayer)
        self._position_shift = 0
        text_config = model.config.get_text_config()
        has_sliding_window = "sliding_attention" in getattr(text_config, "layer_types", ())
        self._window = text_config.sliding_window if has_sliding_window else None
        if length:
            prefix_inputs = {
                name: value[:, :length] if name in _PER_TOKEN_INPUTS else value
                for name, value in inputs.items()
            }
            if "video_grid_thw" in prefix_inputs:
                # Qwen's video tokens share positions, which shifts those of all later tokens. The
                # model would keep that shift as state between calls, so it is applied here.
                prefix_inputs["position_ids"], shifts = model.model.get_rope_index(**prefix_inputs)
                self._position_shift = int(shifts)
            model(**prefix_inputs, cache=self._cache, use_cache=True, logits_to_keep=1)
        self.rewind()

    def rewind(self) -> None:
        """Forget every sequence, and keep the prefix."""
        layer: Any
        for layer in self._cache.layers:
            layer.truncate(self.length)
        self._lengths: dict[int, int] = {}
        # For each cached token: its index within its own sequence, and which sequence that is.
        self._indices = torch.arange(self.length, device=self._model.device)
        self._sequence_ids = torch.full_like(self._indices, _SHARED)

    def extend(self, tokens: Mapping[int, Sequence[int]]) -> torch.Tensor:
        """Add tokens to the numbered sequences, and return the logits after each one's last."""
        rows: list[tuple[int, int, int]] = []  # (token id, sequence id, index in that sequence)
        last_rows = []
        for sequence_id, new_tokens in tokens.items():
            start = self._lengths.get(sequence_id, self.length)
            rows += ((token, sequence_id, index) for index, token in enumerate(new_tokens, start))
            last_rows.append(len(rows) - 1)
            self._lengths[sequence_id] = start + len(new_tokens)
        ids, sequence_ids, indices = torch.tensor(rows, device=self._model.device).T
        self._sequence_ids = torch.cat([self._sequence_ids, sequence_ids])
        self._indices = torch.cat([self._indices, indices])
        output = self._model(
            input_ids=ids[None],
            position_ids=self._position_ids(indices)[None],
            attention_mask=self._attention_masks(sequence_ids[:, None], indices[:, None]),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=torch.tensor(last_rows),
        )
        logits: torch.Tensor = output.logits[0]
        return logits

    def _position_ids(self, indices: torch.Tensor) -> torch.Tensor:
        return indices + self._position_shift

    def _attention_masks(self, sequence_ids: torch.Tensor, indices: torch.Tensor) -> Any:
        own_or_shared = (self._sequence_ids == _SHARED) | (self._sequence_ids == sequence_ids)
        visible = own_or_shared & (self._indices <= indices)
        if self._window is None:
            return self._additive_mask(visible)
        in_window = visible & (self._indices > indices - self._window)
        return {
            "full_attention": self._additive_mask(visible),
            "sliding_attention": self._additive_mask(in_window),
        }

    def _additive_mask(self, visible: torch.Tensor) -> torch.Tensor:
        """A mask to add to the scores, which every attention implementation takes unchanged."""
        mask = torch.zeros(1, 1, *visible.shape, dtype=self._model.dtype, device=visible.device)
        return mask.masked_fill_(~visible, torch.finfo(mask.dtype).min)


class _PreallocatedLayer(DynamicLayer):
    """A cache layer that writes into spare space. Its parent copies the cache at every token."""

    _buffers: tuple[torch.Tensor, ...] = ()
    """The keys and the values, each of shape (batch, heads, capacity in tokens, head size)."""

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start = self.get_seq_length()
        end = start + key_states.shape[2]
        if not self._buffers or end > self._buffers[0].shape[2]:
            old_buffers = self._buffers
            self._buffers = tuple(
                states.new_empty(*states.shape[:2], end + _SPARE_TOKENS, states.shape[3])
                for states in (key_states, value_states)
            )
            for buffer, old_buffer in zip(self._buffers, old_buffers, strict=False):
                buffer[:, :, :start] = old_buffer[:, :, :start]
            self.device = key_states.device
            self.is_initialized = True
        for buffer, states in zip(self._buffers, (key_states, value_states), strict=True):
            buffer[:, :, start:end] = states
        return self.truncate(end)

    def truncate(self, length: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Make the first `length` tokens the layer's contents, and return their keys and values."""
        keys, values = (buffer[:, :, :length] for buffer in self._buffers)
        self.keys, self.values = keys, values
        return keys, values
