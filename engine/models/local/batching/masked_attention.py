"""Attention over the cache with a mask, which works on any device and with sliding windows.

Each prefix is read once for all of its sequences. Prefixes of about the same size share one call.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from cfgtui.engine.models.local.batching.step import Integers, Step, run_starts

_SHARED = -1  # stands for the prefix among the owners of keys
_UNREACHABLE = 2**62  # is the index of a padding key, which no token has come to yet


@dataclass(frozen=True)
class _Group:
    """The step's tokens that have one prefix, and the keys that any of them may see."""

    rows: Integers
    slots: Integers
    owners: Integers
    """For each key, the first slot of its sequence."""
    indices: Integers


@dataclass(frozen=True)
class _Call:
    """Several groups, padded to one size."""

    rows: torch.Tensor
    slots: torch.Tensor
    mask: torch.Tensor


class MaskedAttention:
    """The attention of one step, for all layers."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._calls: dict[tuple[int | None, torch.device], list[_Call]] = {}

    def __call__(
        self, query: torch.Tensor, cached: torch.Tensor, scale: float, window: int | None
    ) -> torch.Tensor:
        """Attend, with queries of the shape (tokens, queries a key head, key heads, head size)."""
        if (window, query.device) not in self._calls:
            self._calls[window, query.device] = self._plan(window, query)
        output = torch.empty_like(query)
        for call in self._calls[window, query.device]:
            keys, values = (
                half.index_select(0, call.slots).unflatten(0, (len(call.rows), -1)).transpose(1, 2)
                for half in cached
            )
            # The heads that share a key head go into the query axis, so that no key is repeated.
            folded = query[call.rows].flatten(1, 2).transpose(1, 2)
            attended = torch.nn.functional.scaled_dot_product_attention(
                folded, keys, values, call.mask, scale=scale
            )
            output[call.rows] = attended.transpose(1, 2).unflatten(1, (-1, query.shape[1]))
        return output

    def _plan(self, window: int | None, query: torch.Tensor) -> list[_Call]:
        by_size = defaultdict(list)
        for rows in np.split(np.arange(len(self._step)), run_starts(self._step.prefix_start)[1:]):
            group = self._group(rows, window)
            by_size[len(rows).bit_length(), len(group.slots).bit_length()].append(group)
        return [self._pad(groups, window, query) for groups in by_size.values()]

    def _group(self, rows: Integers, window: int | None) -> _Group:
        step = self._step
        prefix_start, prefix_length = step.prefix_start[rows[0]], step.prefix_length[rows[0]]
        in_prefix = np.arange(prefix_length)
        if window:
            in_prefix = in_prefix[in_prefix > prefix_length + step.own_index[rows].min() - window]
        last_rows = rows[np.append(run_starts(step.own_start[rows])[1:], len(rows)) - 1]
        lengths = step.own_index[last_rows] + 1
        owners = step.own_start[last_rows].repeat(lengths)
        in_own = np.arange(len(owners)) - (lengths.cumsum() - lengths).repeat(lengths)
        return _Group(
            rows,
            slots=np.append(prefix_start + in_prefix, owners + in_own),
            owners=np.append(np.full(len(in_prefix), _SHARED), owners),
            indices=np.append(in_prefix, prefix_length + in_own),
        )

    def _pad(self, groups: Sequence[_Group], window: int | None, query: torch.Tensor) -> _Call:
        def stack(arrays: Sequence[Integers], fill: int | None = None) -> torch.Tensor:
            """Pad the arrays with `fill`, or else each with its last entry."""
            table = np.empty((len(arrays), max(map(len, arrays))), np.int64)
            for row, array in zip(table, arrays, strict=True):
                row[: len(array)] = array
                row[len(array) :] = array[-1] if fill is None else fill
            return torch.from_numpy(table).to(query.device)

        step, step_indices = self._step, self._step.indices
        query_owners = stack([step.own_start[group.rows] for group in groups])[:, :, None]
        query_indices = stack([step_indices[group.rows] for group in groups])[:, :, None]
        owners = stack([group.owners for group in groups])[:, None]
        indices = stack([group.indices for group in groups], _UNREACHABLE)[:, None]
        visible = ((owners == _SHARED) | (owners == query_owners)) & (indices <= query_indices)
        if window:
            visible &= indices > query_indices - window
        mask = torch.where(visible, 0, -torch.inf).to(query.dtype)
        return _Call(
            rows=stack([group.rows for group in groups]),
            slots=stack([group.slots for group in groups]).flatten(),
            mask=mask.repeat_interleave(query.shape[1], dim=1)[:, None],
        )
