"""The memory that a model runs in: how much it uses, and how much is left."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import torch

MB = 2**20
_UNUSED_GPU_SHARE = 0.1
"""This much of a GPU is left for a step's own tensors and for fragmentation."""
_USABLE_CPU_SHARE = 0.5
"""Of the free memory. The rest is for frames and for a pass's own tensors."""


@dataclass
class WorkingMemory:
    """The most memory that a piece of work took, beyond what was in use before it."""

    bytes: int = 0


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
        self.weights_bytes = sum(int(weights.nbytes) for weights in model.parameters())

    def reset_peak(self) -> float:
        """Start measuring a new peak, and return the megabytes in use."""
        if not self._gpus:
            with suppress(OSError):
                Path("/proc/self/clear_refs").write_text("5")  # Linux then resets VmHWM, the peak
            return psutil.Process().memory_info().rss / MB
        for gpu in self._gpus:
            torch.cuda.reset_peak_memory_stats(gpu)
        return sum(torch.cuda.memory_allocated(gpu) for gpu in self._gpus) / MB

    def peak_mb(self) -> float:
        """The most megabytes in use since the reset. It waits for the GPUs to finish their work."""
        for gpu in self._gpus:
            torch.cuda.synchronize(gpu)
        if self._gpus:
            return sum(torch.cuda.max_memory_allocated(gpu) for gpu in self._gpus) / MB
        with suppress(OSError):
            if match := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
                return int(match[1]) / 1024
        return psutil.Process().memory_info().rss / MB

    @contextmanager
    def gpu_working_memory(self) -> Iterator[WorkingMemory]:
        """Wait for the block's work on the GPUs, and measure it. Without a GPU it takes none."""
        working = WorkingMemory()
        before_mb = self.reset_peak() if self._gpus else 0
        yield working
        if self._gpus:
            working.bytes = round((self.peak_mb() - before_mb) * MB)

    def spare_bytes(self) -> int:
        """The bytes that a cache can take. It is spread over the GPUs, so the fullest decides."""
        if not self._gpus:
            return int(_USABLE_CPU_SHARE * psutil.virtual_memory().available)
        return len(self._gpus) * min(map(_spare_gpu_bytes, self._gpus))


def _spare_gpu_bytes(gpu: torch.device) -> int:
    free, total = torch.cuda.mem_get_info(gpu)
    reusable = torch.cuda.memory_reserved(gpu) - torch.cuda.memory_allocated(gpu)
    return int(free + reusable - _UNUSED_GPU_SHARE * total)
