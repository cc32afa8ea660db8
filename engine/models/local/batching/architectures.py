"""The models that can be batched."""

import sys
from typing import Any

SUPPORTED_ARCHITECTURES = frozenset(
    {
        ("smolvlm", "llama"),
        ("qwen2_5_vl", "qwen2_5_vl_text"),
        ("qwen3_vl", "qwen3_vl_text"),
        ("qwen3_vl_moe", "qwen3_vl_moe_text"),
        ("internvl", "qwen2"),
        ("internvl", "qwen3"),
        ("llava_onevision", "qwen2"),
        ("gemma3", "gemma3_text"),
        *((name, name) for name in ("llama", "qwen2", "qwen3", "qwen3_moe", "gemma3_text")),
    }
)
"""Pairs of a model's type and its language model's. A test checks the logits of each."""


def batchable_length(config: Any) -> int:
    """The longest sequence for which batching is exact, which is 0 for an unknown model."""
    text_config = config.get_text_config()
    if (config.model_type, text_config.model_type) not in SUPPORTED_ARCHITECTURES:
        return 0
    # Past its trained length, a dynamic rotary embedding depends on a batch's longest sequence.
    return int(text_config.max_position_embeddings) if has_dynamic_rope(config) else sys.maxsize


def has_dynamic_rope(config: Any) -> bool:
    """Whether the model's rotary embedding changes with the length of its input."""
    return "dynamic" in str(config.get_text_config().to_dict().get("rope_parameters"))


def has_experts(config: Any) -> bool:
    """Whether the model is a mixture of experts."""
    return "moe" in config.model_type
