"""Load a model with its chat template. A tuned one is its base, with the adapter merged in."""

from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import dynamic_module_utils

from cfgtui.engine import models
from cfgtui.engine.models import lineage
from cfgtui.engine.models.local import own_code
from cfgtui.engine.models.local.chat import ChatEncoder
from cfgtui.engine.models.local.context import context_length
from cfgtui.engine.models.local.template_variables import template_variables
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec

# Wherever transformers would ask on the terminal whether to run code, it now raises an error.
dynamic_module_utils.TIME_OUT_REMOTE_CODE = 0


def base_weights(spec: ModelSpec) -> str:
    """The name or folder of the full weights: an adapter's base, or else the model itself."""
    tuned = lineage.read_lineage(spec.id)
    return tuned.base if tuned and not tuned.merged else spec.id


def load_config(spec: ModelSpec) -> Any:
    """Load the configuration of the model, or of an adapter's base."""
    return transformers.AutoConfig.from_pretrained(
        base_weights(spec), trust_remote_code=spec.trust_remote_code
    )


def load(spec: ModelSpec, *, dtype: str | None = None) -> tuple[Any, ChatEncoder]:
    """Load a model onto its device, and return it with the encoder for its prompts."""
    name = base_weights(spec)
    is_adapter = name != spec.id
    if is_adapter and not Path(spec.id, lineage.LOSSES_FILE).exists():
        raise UserError(
            f"The training of {spec.id} has not finished. Give `cfgtui finetune` again."
        )
    variables = template_variables(spec)
    config = load_config(spec)
    processor_class, model_class = _auto_classes(spec, config)
    processor = processor_class.from_pretrained(name, trust_remote_code=spec.trust_remote_code)
    if not getattr(processor, "chat_template", None):
        raise UserError(f"{spec.label} has no chat template. Use an instruction-tuned model.")
    encoder_class = (
        own_code.ConversationEncoder if own_code.takes_conversation(processor) else ChatEncoder
    )
    context = context_length(config, getattr(processor, "tokenizer", processor))
    chat = encoder_class(processor, config.model_type, variables, context)
    device = spec.device or ("auto" if torch.cuda.is_available() else "cpu")
    model = model_class.from_pretrained(
        name,
        device_map=device,
        dtype=dtype or _default_dtype(device),
        trust_remote_code=spec.trust_remote_code,
    )
    if is_adapter:
        models.require_extra("A tuned model", "train", "peft")
        import peft

        model = peft.PeftModel.from_pretrained(model, spec.id).merge_and_unload()
    return model, chat


def require_vision(spec: ModelSpec, model: Any, chat: ChatEncoder) -> None:
    """Raise UserError if the model would not see the frames that it is shown."""
    if chat.multimodal:
        if own_code.is_own_code(model, chat.processor):
            own_code.check_sees_frames(spec, model, chat)
        return
    message = f"{spec.label} reads only text, and this job shows it frames."
    if own_code.is_own_code(model):
        message += (
            " Its own code has no processor for them. Use a form of it that transformers "
            "supports, whose name often ends in -hf, or serve it."
        )
    elif getattr(model.config, "auto_map", None) and not spec.trust_remote_code:
        message += " If its own code takes frames, and you trust it, give --trust-remote-code."
    raise UserError(message)


def eos_token_ids(model: Any, chat: ChatEncoder) -> list[int]:
    """The tokens that end a reply."""
    configured = model.generation_config.eos_token_id
    if not isinstance(configured, list):
        configured = [configured]
    tokens = dict.fromkeys([*configured, chat.tokenizer.eos_token_id])
    return [token for token in tokens if token is not None]


def _auto_classes(spec: ModelSpec, config: Any) -> tuple[Any, Any]:
    """The classes that load the checkpoint's processor and its model."""
    own_classes = getattr(config, "auto_map", None) if spec.trust_remote_code else None
    known_multimodal = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    if known_multimodal or "AutoModelForImageTextToText" in (own_classes or ()):
        return transformers.AutoProcessor, transformers.AutoModelForImageTextToText
    # Own code often calls a multimodal model a causal one. If it is indeed only that,
    # AutoProcessor gives its tokenizer.
    processor_class = transformers.AutoProcessor if own_classes else transformers.AutoTokenizer
    return processor_class, transformers.AutoModelForCausalLM


def _default_dtype(device: str) -> torch.dtype | str:
    if device == "cpu":
        return torch.float32
    if device.startswith(("auto", "cuda")) and torch.cuda.is_available():
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    return "auto"
