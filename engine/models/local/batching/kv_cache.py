"""The keys and values of every prefix and sequence in the batch."""

from bisect import insort
from collections.abc import Callable
from typing import Any

import torch

SCRATCH_SLOT = 0
"""The slot that a step's padding writes to."""


class KVCache:
    """One buffer of keys and one of values for each layer, with a slot for each token.

    A prefix or a sequence holds a span of adjacent slots. The buffers grow when no gap is wide
    enough, as far as memory allows.
    """

    def __init__(self, model: Any, spare_bytes: Callable[[], int]) -> None:
        config = model.config.get_text_config()
        head_dim = getattr(config, "head_dim", None)
        head_dim = head_dim or config.hidden_size // config.num_attention_heads
        self._slot_shape = (config.num_key_value_heads, head_dim)
        self._dtype = model.dtype
        self._spare_bytes = spare_bytes
        self._grows_cheaply = model.device.type == "cpu"
        values = 2 * config.num_hidden_layers * config.num_key_value_heads * head_dim
        self.bytes_per_token = int(values * model.dtype.itemsize)
        self.generation = 0
        """Counts how often the buffers have moved, which outdates the CUDA graphs."""
        self.clear()

    def clear(self) -> None:
        """Release every span, and the buffers' memory."""
        self._buffers: dict[int, torch.Tensor] = {}
        self._spans = [range(SCRATCH_SLOT, SCRATCH_SLOT + 1)]
        self.capacity = 0
        self.generation += 1
        torch.cuda.empty_cache()

    def allocate(self, length: int, *, force: bool = False) -> range | None:
        """Reserve a span, or return None if memory is too short. `force` tries even then."""
        start = 0
        for span in self._spans:
            if span.start - start >= length:
                break
            start = span.stop
        span = range(start, start + length)
        if span.stop > self.capacity and not self._grow(span.stop, force):
            return None
        insort(self._spans, span, key=lambda span: span.start)
        return span

    def release(self, span: range) -> None:
        """Free a span's slots for others."""
        self._spans.remove(span)

    def move(self, source: range, target: range) -> None:
        """Copy a span's contents to the start of another, and release it."""
        for buffer in self._buffers.values():
            moved = buffer[:, source.start : source.stop]
            buffer[:, target.start : target.start + len(source)] = moved
        self.release(source)

    def write(
        self, layer: int, slots: torch.Tensor | slice, keys: torch.Tensor, values: torch.Tensor
    ) -> torch.Tensor:
        """Store keys and values of the shape (1, heads, tokens, head size) in these slots.

        Return all of the layer's keys and values, in the shape (2, slots, heads, head size).
        """
        if layer not in self._buffers:  # Only now is it known which device runs this layer.
            self._buffers[layer] = self._new_buffer(keys.device)
        buffer = self._buffers[layer]
        if isinstance(slots, torch.Tensor):
            slots = slots.to(buffer.device)
        buffer[0, slots] = keys[0].transpose(0, 1).to(buffer.dtype)
        buffer[1, slots] = values[0].transpose(0, 1).to(buffer.dtype)
        return buffer

    def _grow(self, needed: int, force: bool) -> bool:
        spare_slots = self._spare_bytes() // self.bytes_per_token
        if needed > self.capacity + spare_slots and not force:
            return False
        # On a GPU the graphs must be captured again, so it grows in few and large steps.
        wanted = max(needed, self.capacity, 0 if self._grows_cheaply else spare_slots // 3)
        used = self._spans[-1].stop
        self.capacity = max(needed, self.capacity + min(wanted, spare_slots))
        self.generation += 1
        for layer in self._buffers:
            buffer = self._new_buffer(self._buffers[layer].device)
            buffer[:, :used] = self._buffers[layer][:, :used]
            self._buffers[layer] = buffer
        torch.cuda.empty_cache()
        return True

    def _new_buffer(self, device: torch.device) -> torch.Tensor:
        return torch.empty(2, self.capacity, *self._slot_shape, dtype=self._dtype, device=device)
