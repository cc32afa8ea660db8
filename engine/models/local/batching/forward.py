"""Run a transformers model on a prefix, or on one step of a batch."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.cache_utils import Cache, DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from cfgtui.engine.models.local.batching import architectures, flash_attention, qwen_vision
from cfgtui.engine.models.local.batching.compiling import compile_model
from cfgtui.engine.models.local.batching.cuda_graphs import CudaGraphs
from cfgtui.engine.models.local.batching.kv_cache import KVCache
from cfgtui.engine.models.local.batching.masked_attention import MaskedAttention
from cfgtui.engine.models.local.batching.step import Chunk, Step

_ATTENTION_NAME = "cfgtui_batched"
_PER_TOKEN_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "mm_token_type_ids")
_GRAPH_SIZES = (8, 16, 32, 64, 96, 128, 192, 256, 384, 512)
_LONG_PREFIX = 2048
_LONG_PREFIX_SPLITS = 8

_Attention = Callable[[torch.Tensor, torch.Tensor, float, int | None], torch.Tensor]

log = logging.getLogger("cfgtui.engine")


@dataclass(frozen=True)
class PrefixInputs:
    """The model's inputs for a prefix, with all of its frames."""

    tensors: Mapping[str, Any]
    position_shift: int

    @property
    def bytes(self) -> int:
        """The memory that they take."""
        return sum(value.nbytes for value in self.tensors.values() if torch.is_tensor(value))


@dataclass(frozen=True)
class _StepContext:
    """What the attention function needs to know in a step, which the model passes on to it."""

    cache: KVCache
    slots: torch.Tensor
    attention: _Attention


class BatchedModel:
    """A model whose sequences lie side by side in one row, each at the positions of its own."""

    def __init__(self, model: Any, cache: KVCache, *, cuda_kernels: bool) -> None:
        self._model = model
        self._cache = cache
        self._device = model.device
        config, decoder = model.config, model.get_decoder()
        self._queries_per_key_head = (
            decoder.config.num_attention_heads // decoder.config.num_key_value_heads
        )
        decoder.config._attn_implementation = _ATTENTION_NAME
        # transformers makes no mask if it is given one with four dimensions.
        self._no_mask = torch.zeros(1, 1, 1, 1, dtype=model.dtype, device=self._device)

        has_flash = cuda_kernels and flash_attention.is_available(model)
        if cuda_kernels and not has_flash:
            log.warning("cuda_kernels is ignored: it needs a model in bf16, wholly on one GPU.")
        has_window = any(getattr(module, "sliding_window", None) for module in decoder.modules())
        self.uses_flash = has_flash and not has_window
        if config.model_type in qwen_vision.QWEN_TYPES:
            qwen_vision.speed_up(model.model.visual, use_flash=has_flash)
        # Experts and dynamic RoPE read values from the GPU within a step, which no graph can do.
        is_static = not (
            architectures.has_experts(config) or architectures.has_dynamic_rope(config)
        )
        self._graph_stream = None
        self._graphs: dict[int, CudaGraphs] = {}
        """Those for the cache's present generation."""
        self._pins_pixels = has_flash and self._device.type == "cuda"
        if has_flash and self._device.type == "cuda":
            compile_model(model)
            if self.uses_flash and is_static:
                self._graph_stream = torch.cuda.Stream(self._device)

    def prepare_prefix(self, inputs: Mapping[str, Any], length: int) -> PrefixInputs:
        """Keep a prompt's first `length` tokens, with all its frames. Any thread may call this."""
        tensors = {
            name: value[:, :length] if name in _PER_TOKEN_INPUTS else value
            for name, value in inputs.items()
        }
        shift = 0
        if "video_grid_thw" in tensors:
            # Qwen's video tokens share positions, which shifts those of all later tokens. The
            # model would keep that shift as state between calls, so it is applied here.
            tensors["position_ids"], shift = self._model.model.get_rope_index(**tensors)
        if self._pins_pixels:
            for name, value in tensors.items():
                if name.startswith("pixel_values"):
                    pinned = torch.empty(value.shape, dtype=self._model.dtype, pin_memory=True)
                    tensors[name] = pinned.copy_(value)
        return PrefixInputs(tensors, int(shift))

    def prefill(self, inputs: PrefixInputs, start: int) -> None:
        """Run a prefix, and store its keys and values in the cache from this slot on."""
        length = inputs.tensors["input_ids"].shape[1]
        if not length:
            return
        tensors = {
            name: value.to(self._device) if torch.is_tensor(value) else value
            for name, value in inputs.tensors.items()
        }
        computed = Cache(layer_class_to_replicate=DynamicLayer)
        self._model(**tensors, cache=computed, use_cache=True, logits_to_keep=1)
        layer: Any
        for number, layer in enumerate(computed.layers):
            self._cache.write(number, slice(start, start + length), layer.keys, layer.values)

    def step(self, chunks: Sequence[Chunk]) -> torch.Tensor:
        """Add the chunks to their sequences, and return the logits after each one's last token."""
        step = Step.from_chunks(chunks)
        last_rows = np.cumsum([len(chunk.tokens) for chunk in chunks]) - 1
        if not self.uses_flash:
            return self._run(_token_table(step), torch.from_numpy(last_rows), MaskedAttention(step))

        is_decoding = len(step) == len(chunks) <= _GRAPH_SIZES[-1]
        splits = 1
        if is_decoding:
            step = step.padded(next(size for size in _GRAPH_SIZES if size >= len(step)))
            last_rows = np.arange(len(step))
            if step.prefix_length.max() > _LONG_PREFIX:
                splits = _LONG_PREFIX_SPLITS
        segments = flash_attention.plan_segments(step, splits, self._queries_per_key_head)
        inputs = (_token_table(step), torch.from_numpy(last_rows), torch.from_numpy(segments).int())
        if is_decoding and self._graph_stream is not None:
            generation = self._cache.generation
            if generation not in self._graphs:
                self._graphs = {generation: CudaGraphs(self._graph_stream)}
            return self._graphs[generation].run(self._run_with_flash, inputs)[: len(chunks)]
        return self._run_with_flash(*inputs)[: len(chunks)]

    def release_memory(self) -> None:
        """Empty the cache, and drop the graphs that read it."""
        self._graphs = {}
        self._cache.clear()

    def _run_with_flash(
        self, tokens: torch.Tensor, last_rows: torch.Tensor, segments: torch.Tensor
    ) -> torch.Tensor:
        attention = flash_attention.FlashAttention(segments.to(self._device))
        return self._run(tokens, last_rows, attention)

    def _run(
        self, tokens: torch.Tensor, last_rows: torch.Tensor, attention: _Attention
    ) -> torch.Tensor:
        ids, positions, slots = tokens.to(self._device)
        output = self._model(
            input_ids=ids[None],
            position_ids=positions[None],
            attention_mask=self._no_mask,
            use_cache=False,
            logits_to_keep=last_rows.to(self._device) if self.uses_flash else last_rows,
            step_context=_StepContext(self._cache, slots, attention),
        )
        logits: torch.Tensor = output.logits[0]
        return logits


def _token_table(step: Step) -> torch.Tensor:
    return torch.from_numpy(np.stack([step.ids, step.positions, step.slots]))


def _attend(
    module: Any,
    query: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    attention_mask: torch.Tensor | None,
    step_context: _StepContext | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """The language model's attention function: ours in a step, and else that of transformers."""
    if step_context is None:
        return sdpa_attention_forward(module, query, keys, values, attention_mask, **options)
    cached = step_context.cache.write(module.layer_idx, step_context.slots, keys, values)
    by_key_head = query[0].unflatten(0, (keys.shape[1], -1)).permute(2, 1, 0, 3)
    window = options.get("sliding_window")
    output = step_context.attention(by_key_head, cached, options["scaling"], window)
    return output.transpose(1, 2).flatten(1, 2)[None], None


AttentionInterface.register(_ATTENTION_NAME, _attend)
AttentionMaskInterface.register(_ATTENTION_NAME, sdpa_mask)
