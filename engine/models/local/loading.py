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
    found = lineage.read(spec.id)
    return found.base if found and not found.merged else spec.id


def load(spec: ModelSpec, *, dtype: str | None = None) -> tuple[Any, ChatEncoder]:
    name = base_weights(spec)
    if name != spec.id and not Path(spec.id, lineage.LOSSES_FILE).exists():
        raise UserError(
            f"The training of {spec.id} has not finished. Give `cfgtui finetune` again."
        )
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    multimodal = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    reader: Any = transformers.AutoProcessor if multimodal else transformers.AutoTokenizer
    processor = reader.from_pretrained(name, trust_remote_code=False)
    if not processor.chat_template:
        raise UserError(f"{spec.label} has no chat template. Use an instruction-tuned model.")
    loader: Any = (
        transformers.AutoModelForImageTextToText
        if multimodal
        else transformers.AutoModelForCausalLM
    )
    device = spec.device or ("auto" if torch.cuda.is_available() else "cpu")
    model = loader.from_pretrained(
        name, device_map=device, dtype=dtype or _precision_on(device), trust_remote_code=False
    )
    if name != spec.id:
        models.require_extra("A tuned model", "train", "peft")
        import peft

        model = peft.PeftModel.from_pretrained(model, spec.id).merge_and_unload()
    return model, ChatEncoder(processor, config.model_type)


def eos_token_ids(model: Any, chat: ChatEncoder) -> list[int]:
    """The tokens that end a reply."""
    usual = model.generation_config.eos_token_id
    ends = [*(usual if isinstance(usual, list) else [usual]), chat.tokenizer.eos_token_id]
    return [end for end in dict.fromkeys(ends) if end is not None]


def _precision_on(device: str) -> torch.dtype | str:
    if device == "cpu":
        return torch.float32
    if device.startswith(("auto", "cuda")) and torch.cuda.is_available():
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    return "auto"
