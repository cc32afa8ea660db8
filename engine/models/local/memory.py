"""The memory that a model runs in: how much is used, and how large a batch it allows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import torch

_MB = 2**20
_USABLE_SHARE = 0.8  # of the free memory
_MAX_SEQUENCES = 64
# Each token is scored against those of the whole batch, so the work grows with the square of this.
_MAX_INPUT_TOKENS = 8192

RESERVED_OUTPUT_TOKENS = 1024
"""A batch is sized for replies of at most this length, as most end far below a large limit."""


def is_out_of_memory(error: BaseException) -> bool:
    """Whether an error means that memory ran out, on a GPU or on the CPU."""
    on_the_cpu = isinstance(error, MemoryError) or "can't allocate memory" in str(error)
    return on_the_cpu or isinstance(error, torch.OutOfMemoryError)


class MemoryMonitor:
    """Measures a model's memory: what torch allocates on its GPUs, or else the process's own."""

    def __init__(self, model: Any) -> None:
        self._gpus = {
            weights.device for weights in model.parameters() if weights.device.type == "cuda"
        }
        self._config = model.config.get_text_config()
        self._bytes_per_value = model.dtype.itemsize

    def reset_peak(self) -> float:
        """Start measuring a new peak, and return the megabytes in use."""
        if not self._gpus:
            with suppress(OSError):
                Path("/proc/self/clear_refs").write_text("5")  # Linux then resets VmHWM, the peak
            return psutil.Process().memory_info().rss / _MB
        for gpu in self._gpus:
            torch.cuda.reset_peak_memory_stats(gpu)
        return sum(torch.cuda.memory_allocated(gpu) for gpu in self._gpus) / _MB

    def peak_mb(self) -> float:
        """The most megabytes in use since the reset. It waits for the GPUs to finish their work."""
        for gpu in self._gpus:
            torch.cuda.synchronize(gpu)
        if self._gpus:
            return sum(torch.cuda.max_memory_allocated(gpu) for gpu in self._gpus) / _MB
        with suppress(OSError):
            if match := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
                return int(match[1]) / 1024
        return psutil.Process().memory_info().rss / _MB

    def free_bytes(self) -> int:
        """The bytes that a batch can use. It is spread over the GPUs, so the fullest decides."""
        if not self._gpus:
            return psutil.virtual_memory().available
        return len(self._gpus) * min(
            torch.cuda.mem_get_info(gpu)[0]
            + torch.cuda.memory_reserved(gpu)
            - torch.cuda.memory_allocated(gpu)
            for gpu in self._gpus
        )

    def batch_size(self, prefix_length: int, sizes: Sequence[tuple[int, int]]) -> int:
        """How many of these sequences fit in one batch, which is always at least one.

        Each size is a sequence's input tokens after the prefix, and its limit on output tokens.
        """
        config = self._config
        value_bytes = self._bytes_per_value
        available = _USABLE_SHARE * self.free_bytes()
        # For each token: its place in the cache, and roughly one layer's activations.
        activation_values = 3 * config.intermediate_size + 8 * config.hidden_size
        input_tokens = output_tokens = 0
        for count, (inputs, outputs) in enumerate(sizes[:_MAX_SEQUENCES]):
            input_tokens += inputs
            output_tokens += min(outputs, RESERVED_OUTPUT_TOKENS)
            cache = (input_tokens + output_tokens) * self._cache_bytes_per_token()
            activations = input_tokens * activation_values * value_bytes
            # Up to two attention masks, each made as booleans and then in the model's type.
            masks = input_tokens * (prefix_length + input_tokens) * 2 * (1 + value_bytes)
            logits = (count + 1) * config.vocab_size * 4  # in float32
            needed = cache + activations + masks + logits
            if count > 0 and (needed > available or input_tokens > _MAX_INPUT_TOKENS):
                return count
        return min(len(sizes), _MAX_SEQUENCES)

    def has_room_for(self, tokens: int) -> bool:
        """Whether the cache can grow by this many tokens."""
        return tokens * self._cache_bytes_per_token() <= _USABLE_SHARE * self.free_bytes()

    def _cache_bytes_per_token(self) -> int:
        """The size of a key and a value in every layer."""
        config = self._config
        head_dim = getattr(config, "head_dim", None)
        if not head_dim:
            head_dim = config.hidden_size // config.num_attention_heads
        values = 2 * config.num_hidden_layers * config.num_key_value_heads * head_dim
        return int(values * self._bytes_per_value)
