"""Replay a step's hundreds of small kernels with one call, instead of starting each from Python."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

_Forward = Callable[..., torch.Tensor]


@dataclass(frozen=True)
class _Graph:
    graph: torch.cuda.CUDAGraph
    inputs: list[torch.Tensor]
    output: torch.Tensor


class CudaGraphs:
    """Captures a function once for each shape of its inputs.

    A graph holds the addresses of all that the function reads, so it must be dropped if any move.
    """

    def __init__(self, stream: torch.cuda.Stream) -> None:
        self._stream = stream
        self._pool = torch.cuda.graph_pool_handle()
        self._graphs: dict[tuple[torch.Size, ...], _Graph] = {}

    def run(self, forward: _Forward, inputs: Sequence[torch.Tensor]) -> torch.Tensor:
        """Return `forward(*inputs)`, which the next call may overwrite."""
        shapes = tuple(tensor.shape for tensor in inputs)
        with torch.cuda.device(self._stream.device):
            if shapes not in self._graphs:
                self._graphs[shapes] = self._capture(forward, inputs)
            captured = self._graphs[shapes]
            for target, source in zip(captured.inputs, inputs, strict=True):
                target.copy_(source)
            captured.graph.replay()
        return captured.output

    def _capture(self, forward: _Forward, inputs: Sequence[torch.Tensor]) -> _Graph:
        own_inputs = [tensor.to(self._stream.device) for tensor in inputs]
        graph = torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        # `torch.cuda.graph` would also empty the allocator's cache, which the next video needs.
        with torch.cuda.stream(self._stream):
            forward(*own_inputs)  # Libraries set themselves up on a first call.
            # Other threads may pin memory meanwhile.
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                output = forward(*own_inputs)
            finally:
                graph.capture_end()
        torch.cuda.synchronize()
        return _Graph(graph, own_inputs, output)
