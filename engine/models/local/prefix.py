"""Run many sequences on one copy of their common prefix.

The sequences lie side by side in a single row after the prefix. A mask lets each token see the
prefix and its own sequence only, and its position is the one that it would have alone. So nothing
is padded, and a batch adds only its own tokens to the cache.
"""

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
        *((text, text) for text in ("llama", "qwen2", "qwen3", "gemma3_text")),
    }
)
"""The types of a model and of its language model. A test compares each one's logits."""

_BY_TOKEN = ("input_ids", "attention_mask", "token_type_ids", "mm_token_type_ids")
_SPARE_TOKENS = 1024
_SHARED = -1


def can_share(config: Any, longest: int) -> bool:
    text = config.get_text_config()
    # Past its usual length, a dynamic rotary embedding depends on the longest sequence in a batch.
    stretches = "dynamic" in str(text.to_dict().get("rope_parameters"))
    return (config.model_type, text.model_type) in SUPPORTED_ARCHITECTURES and not (
        stretches and longest > text.max_position_embeddings
    )


def common_length(ids: Sequence[Sequence[int]]) -> int:
    """Each sequence keeps at least one token of its own, whose logits begin its reply."""
    most = min(map(len, ids)) - 1
    first, last = min(map(tuple, ids)), max(map(tuple, ids))
    return next((at for at in range(most) if first[at] != last[at]), most)


class SharedPrefix:
    def __init__(self, model: Any, inputs: Mapping[str, Any], length: int) -> None:
        """Run the first `length` tokens of `inputs`, which hold all its frames."""
        self.length = length
        self._model = model
        self._cache = Cache(layer_class_to_replicate=_Layer)
        self._shift = 0
        text = model.config.get_text_config()
        slides = "sliding_attention" in getattr(text, "layer_types", ())
        self._window = text.sliding_window if slides else None
        if length:
            given = {k: v[:, :length] if k in _BY_TOKEN else v for k, v in inputs.items()}
            if "video_grid_thw" in given:
                # Qwen's frames share positions. Left to itself, it keeps that offset as state.
                given["position_ids"], shifts = model.model.get_rope_index(**given)
                self._shift = int(shifts)
            model(**given, cache=self._cache, use_cache=True, logits_to_keep=1)
        self.rewind()

    def rewind(self) -> None:
        """Forget every sequence, and keep the prefix."""
        layer: Any
        for layer in self._cache.layers:
            layer.keep(self.length)
        self._lengths: dict[int, int] = {}
        self._places = torch.arange(self.length, device=self._model.device)
        self._owners = torch.full_like(self._places, _SHARED)

    def extend(self, tokens: Mapping[int, Sequence[int]]) -> torch.Tensor:
        """Add tokens to the numbered sequences, and return the logits after each one's last."""
        rows: list[tuple[int, int, int]] = []
        lasts = []
        for number, its in tokens.items():
            start = self._lengths.get(number, self.length)
            rows += ((token, number, place) for place, token in enumerate(its, start))
            lasts.append(len(rows) - 1)
            self._lengths[number] = start + len(its)
        ids, owners, places = torch.tensor(rows, device=self._model.device).T
        self._owners = torch.cat([self._owners, owners])
        self._places = torch.cat([self._places, places])
        output = self._model(
            input_ids=ids[None],
            position_ids=self._positions(places)[None],
            attention_mask=self._masks(owners[:, None], places[:, None]),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=torch.tensor(lasts),
        )
        logits: torch.Tensor = output.logits[0]
        return logits

    def _positions(self, places: torch.Tensor) -> torch.Tensor:
        return places + self._shift

    def _masks(self, owners: torch.Tensor, places: torch.Tensor) -> Any:
        seen = ((self._owners == _SHARED) | (self._owners == owners)) & (self._places <= places)
        if self._window is None:
            return self._added(seen)
        near = seen & (self._places > places - self._window)
        return {"full_attention": self._added(seen), "sliding_attention": self._added(near)}

    def _added(self, seen: torch.Tensor) -> torch.Tensor:
        """As what is added to the scores, which every kind of attention takes as it is."""
        mask = torch.zeros(1, 1, *seen.shape, dtype=self._model.dtype, device=seen.device)
        return mask.masked_fill_(~seen, torch.finfo(mask.dtype).min)


class _Layer(DynamicLayer):
    """Writes into spare room, where its parent copies the whole cache at every token."""

    _room: tuple[torch.Tensor, ...] = ()

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start = self.get_seq_length()
        end = start + key_states.shape[2]
        if not self._room or end > self._room[0].shape[2]:
            old = self._room
            self._room = tuple(
                new.new_empty(*new.shape[:2], end + _SPARE_TOKENS, new.shape[3])
                for new in (key_states, value_states)
            )
            for room, before in zip(self._room, old, strict=False):
                room[:, :, :start] = before[:, :, :start]
            self.device, self.is_initialized = key_states.device, True
        for room, new in zip(self._room, (key_states, value_states), strict=True):
            room[:, :, start:end] = new
        return self.keep(end)

    def keep(self, length: int) -> tuple[torch.Tensor, torch.Tensor]:
        keys, values = (room[:, :, :length] for room in self._room)
        self.keys, self.values = keys, values
        return keys, values
