"""Attention over the cache with torch's variable-length FlashAttention, which copies no key.

A token attends apart to its prefix and to its own sequence, and the parts are then weighted by
their sums of exponentials. So one read of a prefix serves all of its sequences, as in Hydragen
(arXiv 2402.05099). A long prefix is split further, to give every multiprocessor some work.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from cfgtui.engine.models.local.batching.step import Integers, Step, run_starts

_TILE_ROWS = 128
"""The kernel works on this many queries at once, and so they share one read of their keys."""
_LONGEST_CONTEXT = 2**30


def is_available(model: Any) -> bool:
    """Whether the model is in half precision, and wholly on one GPU that has FlashAttention."""
    devices = {weights.device for weights in model.parameters()}
    return (
        len(devices) == 1
        and model.device.type == "cuda"
        and torch.version.cuda is not None
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(model.device) >= (8, 0)
        and model.dtype in (torch.bfloat16, torch.float16)
    )


def attend_in_segments(
    query: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    segments: tuple[torch.Tensor, torch.Tensor, torch.Tensor | None],
    longest_query: int,
    scale: float,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Attend within each segment. Return the output, and the log of each sum of exponentials.

    The tensors have the shape (tokens, heads, head size). The segments are the starts of their
    queries, the starts of their keys, and their numbers of keys if those do not follow each other.
    """
    query_starts, key_starts, key_counts = segments
    # torch.nn.attention.varlen calls this too, but only its newest versions pass `seqused_k` on.
    output, log_sums, *_ = torch.ops.aten._flash_attention_forward(
        query,
        keys,
        values,
        query_starts,
        key_starts,
        longest_query,
        longest_query if key_counts is None else _LONGEST_CONTEXT,
        dropout_p=0.0,
        is_causal=False,
        return_debug_mask=False,
        scale=scale,
        seqused_k=key_counts,
    )
    return output, log_sums


def plan_segments(step: Step, splits: int, queries_per_key_head: int) -> Integers:
    """Lay out `splits` parts of each prefix, and then each token's own keys, as segments.

    The table has a row each for the starts of queries, the starts of keys and the numbers of keys.
    Its shape depends only on the step's length and `splits`, as a CUDA graph needs.
    """
    count = len(step)
    tokens = np.arange(count)
    group_starts = run_starts(step.prefix_start)
    in_group = tokens - group_starts.repeat(np.diff(group_starts, append=count))
    tiles = tokens[in_group % max(1, _TILE_ROWS // queries_per_key_head) == 0]
    split = np.arange(splits)[:, None]
    part = -(-step.prefix_length[tiles] // splits)

    table = np.zeros((3, splits + 1, count), np.int64)
    query_starts, key_starts, key_counts = table
    query_starts[:] = count  # The segments that are left over have no queries.
    query_starts[:splits, : len(tiles)] = tiles
    key_starts[:splits, : len(tiles)] = step.prefix_start[tiles] + split * part
    key_counts[:splits, : len(tiles)] = (step.prefix_length[tiles] - split * part).clip(0, part)
    table[:, splits] = tokens, step.own_start, step.own_index + 1
    query_starts += np.arange(splits + 1)[:, None] * count
    query_starts *= queries_per_key_head
    end = [[(splits + 1) * count * queries_per_key_head], [0], [0]]
    return np.append(table.reshape(3, -1), end, axis=1)


@dataclass(frozen=True)
class FlashAttention:
    """The attention of one step, for all layers."""

    segments: torch.Tensor
    """The table from `plan_segments`, as 32-bit integers."""

    def __call__(
        self, query: torch.Tensor, cached: torch.Tensor, scale: float, window: int | None
    ) -> torch.Tensor:
        """Attend, with queries of the shape (tokens, queries a key head, key heads, head size)."""
        assert window is None
        tokens, queries_per_key_head, key_heads, head_size = query.shape
        query_starts, key_starts, key_counts = self.segments
        parts = (len(query_starts) - 1) // tokens
        output, log_sums = attend_in_segments(
            query.expand(parts, *query.shape).reshape(-1, key_heads, head_size),
            cached[0],
            cached[1],
            (query_starts, key_starts, key_counts[:-1]),
            max(_TILE_ROWS, queries_per_key_head),
            scale,
        )
        # The kernel gives +inf for a part without keys.
        log_sums = log_sums.nan_to_num(posinf=-torch.inf).T.reshape(parts, -1, key_heads, 1)
        weighted: torch.Tensor = output.unflatten(0, (parts, -1)) * log_sums.softmax(0)
        return weighted.sum(0).to(query.dtype).view(query.shape)
