"""Run a checkpoint that brings its own code, and make sure that it sees its frames."""

from collections.abc import Sequence
from inspect import signature
from typing import Any

import torch
import transformers
from PIL import Image

from cfgtui.engine.models.local.chat import ChatEncoder
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError, shorten_error
from cfgtui.store.folder.settings import ModelSpec


def is_own_code(*parts: object) -> bool:
    """Whether a model or a processor is of a checkpoint's own class, and not of transformers'."""
    return any(not type(part).__module__.startswith("transformers.") for part in parts)


def takes_conversation(processor: Any) -> bool:
    """Whether the processor is called with a whole conversation, as VideoLLaMA3's is."""
    return "conversation" in signature(processor.__call__).parameters


class ConversationEncoder(ChatEncoder):
    """Encodes prompts with a processor that applies the chat template itself."""

    def encode(self, text: str, frames: Frames | None, **options: bool) -> Any:
        """The model's input tensors for one prompt."""
        content: list[dict[str, Any]] = []
        for label, view in frames.by_view() if frames else ():
            if label:
                content.append({"type": "text", "text": self.escape_control_tokens(label)})
            content.append(
                {
                    "type": "video",
                    "video": list(view.pictures),
                    "num_frames": len(view.pictures),
                    "timestamps": list(view.times),
                }
            )
        content.append({"type": "text", "text": self.escape_control_tokens(text)})
        return self.processor(
            conversation=[{"role": "user", "content": content}],
            add_system_prompt=True,
            add_generation_prompt=True,
            return_tensors="pt",
            **self.template_variables,
        )

    def encode_together(self, texts: Sequence[str], frames: Frames | None) -> None:
        """Return None, because such a processor does not say where it puts the frames."""


def to_model(inputs: Any, model: Any) -> Any:
    """Move inputs to the model's device. A checkpoint's own code also needs pixels in its type."""
    inputs = inputs.to(model.device)
    if is_own_code(model):
        for name, value in inputs.items():
            if torch.is_tensor(value) and value.is_floating_point():
                inputs[name] = value.to(model.dtype)
    return inputs


def check_sees_frames(spec: ModelSpec, model: Any, chat: ChatEncoder) -> None:
    """Raise UserError unless black frames and white frames give the model different logits.

    Code that takes its frames in some other way can accept ours, and ignore them.
    """
    logits = []
    for colour in ("black", "white"):
        frames = Frames((Image.new("RGB", (224, 224), colour),) * 2, (0.5, 1.5), 2)
        try:
            output = model.generate(
                **to_model(chat.encode("What do you see?", frames), model),
                max_new_tokens=1,
                do_sample=False,
                output_logits=True,
                return_dict_in_generate=True,
            )
            logits.append(output.logits[0])
        except Exception as error:  # A checkpoint's own code can raise anything.
            raise own_code_error(spec, error) from error
    if torch.equal(*logits):
        raise UserError(
            f"{spec.label} would not see the frames: its own code gives the same reply whatever "
            "they show. Use a form of it that transformers supports, or serve it."
        )


def own_code_error(spec: ModelSpec, error: Exception) -> UserError:
    """Explain an error that may have come from a checkpoint's own code."""
    return UserError(
        f"{spec.label} could not be loaded or run with its own code, which may need other "
        f"packages, or another version of transformers than {transformers.__version__}. Check its "
        "name, use a form of it that transformers supports, or serve it. "
        f"The cause: {type(error).__name__}: {shorten_error(error, 200)}"
    )
