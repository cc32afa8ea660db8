"""Rewrite the slow parts of Qwen's vision towers, with the same results."""

from typing import Any

import torch
from torch import nn
from transformers import AttentionInterface

from cfgtui.engine.models.local.batching import flash_attention

QWEN_TYPES = frozenset({"qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe"})
_ALIGNMENT = 64


def speed_up(tower: Any, *, use_flash: bool) -> None:
    """Change a vision tower in place."""
    tower.patch_embed.proj = _PatchProjection(tower.patch_embed.proj)
    # With "flash" in the name, the tower passes all its windows at once and does not loop.
    name = "cfgtui_flash_windows" if use_flash else "cfgtui_flash_windows_by_size"
    attend = _attend_with_flash if use_flash else _attend_by_size
    AttentionInterface.register(name, torch.compiler.disable(attend))
    tower.config._attn_implementation = name
    if use_flash:
        for block in tower.blocks:
            if hasattr(block.mlp, "gate_proj"):
                align_width(block.mlp)


def align_width(mlp: Any) -> None:
    """Widen a gated MLP with zeros, as a GPU's fast matrix products need aligned rows."""
    extra = -mlp.down_proj.in_features % _ALIGNMENT
    for linear in (mlp.gate_proj, mlp.up_proj):
        linear.weight.data = nn.functional.pad(linear.weight.data, (0, 0, 0, extra))
        linear.bias.data = nn.functional.pad(linear.bias.data, (0, extra))
    mlp.down_proj.weight.data = nn.functional.pad(mlp.down_proj.weight.data, (0, extra))


class _PatchProjection(nn.Module):
    """A convolution whose kernel covers its whole input, as one matrix product."""

    def __init__(self, convolution: nn.Conv3d) -> None:
        super().__init__()
        self.weight = convolution.weight
        self.bias = convolution.bias

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(patches.flatten(1), self.weight.flatten(1), self.bias)


def _attend_with_flash(
    module: nn.Module, *states: torch.Tensor, scaling: float, **windows: Any
) -> tuple[torch.Tensor, None]:
    query, keys, values = (tensor[0].transpose(0, 1) for tensor in states)
    starts = windows["cu_seq_lens_q"].int()
    segments = (starts, starts, None)
    longest = int(windows["max_length_q"])
    output, _ = flash_attention.attend_in_segments(query, keys, values, segments, longest, scaling)
    return output, None


def _attend_by_size(
    module: nn.Module, *states: torch.Tensor, scaling: float, **windows: Any
) -> tuple[torch.Tensor, None]:
    """Attend within each window, with one call for all the windows of one size."""
    query, keys, values = (tensor[0].transpose(0, 1) for tensor in states)
    starts = windows["cu_seq_lens_q"].to(query.device)
    sizes = starts.diff()
    output = torch.empty_like(query)
    for size in sizes.unique().tolist():
        rows = starts[:-1][sizes == size, None] + torch.arange(size, device=query.device)
        q, k, v = (tensor[rows].transpose(1, 2) for tensor in (query, keys, values))
        attended = nn.functional.scaled_dot_product_attention(q, k, v, scale=scaling)
        output[rows] = attended.transpose(1, 2)
    return output, None
