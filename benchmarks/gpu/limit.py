"""The least time that a video can take on this device, from its measured rates."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

_SECONDS = 2
"""A GPU lowers its clock under a lasting load, so a rate is measured for this long."""


@dataclass(frozen=True)
class Rates:
    """What the device does in a second."""

    operations: float
    bytes: float


def measure_rates() -> Rates:
    """Time a large matrix product of random numbers, and a large copy."""
    on_gpu = torch.cuda.is_available()
    options = {"device": "cuda", "dtype": torch.bfloat16} if on_gpu else {}
    side = 8192 if on_gpu else 1024
    left, right = torch.randn(2, side, side, **options)
    source, target = torch.randn(2, 16 * side**2, **options)
    return Rates(
        operations=2 * side**3 * _calls_per_second(lambda: left @ right),
        bytes=2 * source.nbytes * _calls_per_second(lambda: target.copy_(source)),
    )


def count_operations(model: Any, inputs: Any) -> float:
    """The multiplications and additions of Qwen2.5-VL's vision tower and prefix, for one video."""
    text, vision = model.config.text_config, model.config.vision_config
    tower = model.model.visual
    tokens = inputs["input_ids"].shape[1]
    frame_pairs, rows, columns = inputs["video_grid_thw"][0].tolist()
    patches = frame_pairs * rows * columns

    per_patch = _count_weights(tower.patch_embed) + _count_weights(tower.blocks)
    per_patch += _count_weights(tower.merger) / vision.spatial_merge_size**2
    products = 2 * (patches * per_patch + tokens * _count_weights(model.get_decoder().layers))
    # Attention takes four operations for each query, key and dimension. Half are masked in text.
    full_layers = len(vision.fullatt_block_indexes)
    window = min(rows * columns, (vision.window_size // vision.patch_size) ** 2)
    keys = full_layers * rows * columns + (vision.depth - full_layers) * window
    attention = 4 * patches * keys * vision.hidden_size
    attention += 2 * tokens**2 * text.hidden_size * text.num_hidden_layers
    return products + attention


def count_cache_reads(model: Any, inputs: Any, steps: int) -> float:
    """The bytes to read if each step reads the prefix once. The batch shares the weights' reads."""
    key_width = model.get_decoder().layers[0].self_attn.k_proj.out_features
    per_token = 2 * key_width * model.config.text_config.num_hidden_layers * model.dtype.itemsize
    return steps * inputs["input_ids"].shape[1] * per_token


def _count_weights(module: torch.nn.Module) -> int:
    return sum(weights.numel() for weights in module.parameters())


def _calls_per_second(work: Callable[[], torch.Tensor]) -> float:
    work()[0].cpu()
    calls, started_at = 0, time.perf_counter()
    while time.perf_counter() - started_at < _SECONDS:
        for _ in range(20):
            result = work()
        result.view(-1)[0].item()  # This waits for the device.
        calls += 20
    return calls / (time.perf_counter() - started_at)
