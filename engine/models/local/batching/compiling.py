"""Fuse a model's element-wise operations with `torch.compile`, which pays on a GPU.

Only parts that every layer repeats are compiled, for inputs of any length, so it is done once.
"""

import logging
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

import torch
from torch._dynamo.exc import TorchDynamoException

from cfgtui.engine.models.local.batching import qwen_vision
from cfgtui.engine.models.local.batching.architectures import has_experts
from cfgtui.store.errors import shorten_error

_SAMPLE_TOKENS = 1000
_SAMPLE_GRID = (6, 22, 26)  # Frames, rows and columns of patches. No two sizes may coincide.

log = logging.getLogger("cfgtui.engine")


def compile_model(model: Any) -> None:
    """Compile now, so that no answer is charged for it. If that fails, the model runs as it is."""
    started = monotonic()
    decoder = model.get_decoder()
    names = ["input_layernorm", "post_attention_layernorm"]
    if not has_experts(model.config):
        names.append("mlp")
    ids = torch.zeros(1, _SAMPLE_TOKENS, dtype=torch.long, device=model.device)
    parts = [getattr(layer, name) for layer in decoder.layers for name in names]
    _compile(parts, lambda: decoder(input_ids=ids, use_cache=False))

    if model.config.model_type in qwen_vision.QWEN_TYPES:
        tower = model.model.visual
        grid = torch.tensor([_SAMPLE_GRID], device=model.device)
        weight = tower.patch_embed.proj.weight
        patches = weight.new_zeros(int(grid.prod()), weight[0].numel())
        _compile(tower.blocks, lambda: tower(patches, grid_thw=grid))
    log.info("Compiled in %.1f s.", monotonic() - started)


def _compile(modules: Sequence[torch.nn.Module], run_sample: Callable[[], object]) -> None:
    for module in modules:
        module.forward = torch.compile(module.forward, dynamic=True)
    try:
        run_sample()
    except TorchDynamoException as error:  # such as on a machine without a C compiler
        for module in modules:
            del module.forward
        log.warning("The model runs more slowly, as compiling failed: %s", shorten_error(error))
