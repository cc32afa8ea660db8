"""The memory that a model runs in: how much is used, and how large a batch it allows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import torch

_MB = 2**20
_USABLE = 0.8  # of what is free
_MOST_SEQUENCES = 64
_MOST_READ = 8192  # each token is scored against the whole batch's, so the work grows as its square


def is_out_of_memory(error: BaseException) -> bool:
    on_the_cpu = isinstance(error, MemoryError) or "can't allocate memory" in str(error)
    return on_the_cpu or isinstance(error, torch.OutOfMemoryError)


class MemoryMonitor:
    """On GPUs, what torch has allocated there. Elsewhere, the process's resident memory."""

    def __init__(self, model: Any) -> None:
        self._gpus = {each.device for each in model.parameters() if each.device.type == "cuda"}
        self._text, self._width = model.config.get_text_config(), model.dtype.itemsize

    def mark(self) -> float:
        """Begin a new peak, and return the megabytes in use."""
        if not self._gpus:
            with suppress(OSError):
                Path("/proc/self/clear_refs").write_text("5")
            return psutil.Process().memory_info().rss / _MB
        for gpu in self._gpus:
            torch.cuda.reset_peak_memory_stats(gpu)
        return sum(torch.cuda.memory_allocated(gpu) for gpu in self._gpus) / _MB

    def peak(self) -> float:
        """The most megabytes in use since the mark, once the work so far has ended."""
        for gpu in self._gpus:
            torch.cuda.synchronize(gpu)
        if self._gpus:
            return sum(torch.cuda.max_memory_allocated(gpu) for gpu in self._gpus) / _MB
        with suppress(OSError):
            if found := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
                return int(found[1]) / 1024
        return psutil.Process().memory_info().rss / _MB

    def free(self) -> int:
        """In bytes. A batch is spread over the GPUs as the layers are, so the fullest decides."""
        if not self._gpus:
            return psutil.virtual_memory().available
        return len(self._gpus) * min(
            torch.cuda.mem_get_info(gpu)[0]
            + torch.cuda.memory_reserved(gpu)
            - torch.cuda.memory_allocated(gpu)
            for gpu in self._gpus
        )

    def batch_size(self, prefix: int, sizes: Sequence[tuple[int, int]]) -> int:
        """How many of these sequences fit, given the tokens that each reads and may write."""
        text, room = self._text, _USABLE * self.free()
        head = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads
        cached = 2 * text.num_hidden_layers * text.num_key_value_heads * head * self._width
        working = (3 * text.intermediate_size + 8 * text.hidden_size) * self._width
        read = written = 0
        for count, size in enumerate(sizes[:_MOST_SEQUENCES]):
            read, written = read + size[0], written + size[1]
            masks = read * (prefix + read) * 2 * (1 + self._width)
            logits = (count + 1) * text.vocab_size * 4
            needed = (read + written) * cached + read * working + masks + logits
            if count and (needed > room or read > _MOST_READ):
                return count
        return min(len(sizes), _MOST_SEQUENCES)
