"""Load a model with its chat template. A tuned one is its base, with the adapter merged in."""

from pathlib import Path
from typing import Any

import torch
import transformers

from cfgtui.engine import models
from cfgtui.engine.models import lineage
from cfgtui.engine.models.local.chat import ChatEncoder
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec


def base_weights(spec: ModelSpec) -> str:
    """The name or folder of the full weights: an adapter's base, or else the model itself."""
    tuned = lineage.read_lineage(spec.id)
    return tuned.base if tuned and not tuned.merged else spec.id


def load(spec: ModelSpec, *, dtype: str | None = None) -> tuple[Any, ChatEncoder]:
    """Load a model onto its device, and return it with the encoder for its prompts."""
    name = base_weights(spec)
    is_adapter = name != spec.id
    if is_adapter and not Path(spec.id, lineage.LOSSES_FILE).exists():
        raise UserError(
            f"The training of {spec.id} has not finished. Give `cfgtui finetune` again."
        )
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    multimodal = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    processor_class: Any = transformers.AutoProcessor if multimodal else transformers.AutoTokenizer
    processor = processor_class.from_pretrained(name, trust_remote_code=False)
    if not processor.chat_template:
        raise UserError(f"{spec.label} has no chat template. Use an instruction-tuned model.")
    model_class: Any = (
        transformers.AutoModelForImageTextToText
        if multimodal
        else transformers.AutoModelForCausalLM
    )
    device = spec.device or ("auto" if torch.cuda.is_available() else "cpu")
    model = model_class.from_pretrained(
        name, device_map=device, dtype=dtype or _default_dtype(device), trust_remote_code=False
    )
    if is_adapter:
        models.require_extra("A tuned model", "train", "peft")
        import peft

        model = peft.PeftModel.from_pretrained(model, spec.id).merge_and_unload()
    return model, ChatEncoder(processor, config.model_type)


def eos_token_ids(model: Any, chat: ChatEncoder) -> list[int]:
    """The tokens that end a reply."""
    configured = model.generation_config.eos_token_id
    if not isinstance(configured, list):
        configured = [configured]
    tokens = dict.fromkeys([*configured, chat.tokenizer.eos_token_id])
    return [token for token in tokens if token is not None]


def _default_dtype(device: str) -> torch.dtype | str:
    if device == "cpu":
        return torch.float32
    if device.startswith(("auto", "cuda")) and torch.cuda.is_available():
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    return "auto"
