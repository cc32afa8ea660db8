"""A transformers model in this process, on CUDA when there is one and else on the CPU."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import llguidance.hf
import numpy as np
import torch
import transformers
from llguidance import LLTokenizer
from transformers.video_utils import VideoMetadata

from cfgtui.engine.models.constraint import SchemaConstraint
from cfgtui.engine.models.interface import Prompt, Reply
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.answers import Usage
from cfgtui.store.errors import UserError
from cfgtui.store.settings import ModelSpec


class LocalModel:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        device = spec.device or ("auto" if torch.cuda.is_available() else "cpu")
        config = transformers.AutoConfig.from_pretrained(spec.id, trust_remote_code=False)
        self._sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        processor: Any = transformers.AutoProcessor if self._sees else transformers.AutoTokenizer
        model: Any = (
            transformers.AutoModelForImageTextToText
            if self._sees
            else transformers.AutoModelForCausalLM
        )
        self._processor = processor.from_pretrained(spec.id, trust_remote_code=False)
        if not self._processor.chat_template:
            raise UserError(f"{spec.label} has no chat template. Use an instruction-tuned model.")
        self._tokenizer = self._processor.tokenizer if self._sees else self._processor
        self._model = model.from_pretrained(
            spec.id,
            device_map=device,
            dtype=torch.float32 if device == "cpu" else "auto",
            trust_remote_code=False,
        )
        ends = self._model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id]
        self._ends = [end for end in dict.fromkeys(ends) if end is not None]
        controls = {
            token.content
            for token in self._tokenizer.added_tokens_decoder.values()
            if token.special and len(token.content) > 1
        } | {getattr(self._processor, "video_token", None) or "<video>"}
        self._controls = re.compile("|".join(map(re.escape, controls)))

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        if frames and not self._sees:
            raise UserError(f"{self._spec.label} reads only text, and this job shows it frames.")
        for position, prompt in enumerate(prompts):
            try:
                reply = self._reply(prompt, frames)
            except torch.OutOfMemoryError:
                reply = Reply(error="Out of GPU memory. Use fewer --frames or --max-pixels.")
            yield position, reply

    @torch.inference_mode()
    def _reply(self, prompt: Prompt, frames: Frames | None) -> Reply:
        started = time.monotonic()
        inputs = self._inputs(prompt.text, frames).to(self._model.device)
        options: dict[str, Any] = {"do_sample": prompt.temperature > 0}
        if prompt.temperature:
            torch.manual_seed(prompt.seed)
            options["temperature"] = prompt.temperature
        if prompt.schema:
            constraint = SchemaConstraint(self._grammar_tokenizer, prompt.schema)
            options["logits_processor"] = transformers.LogitsProcessorList([constraint])
        output = self._model.generate(
            **inputs, max_new_tokens=prompt.max_tokens, eos_token_id=self._ends, **options
        )
        read = inputs["input_ids"].shape[1]
        written = output[0, read:].tolist()
        return Reply(
            text=self._tokenizer.decode(written, skip_special_tokens=True),
            cut_off=written[-1] not in self._ends,
            usage=Usage(
                tokens=read + len(written),
                input_tokens=read,
                output_tokens=len(written),
                seconds=time.monotonic() - started,
            ),
        )

    def _inputs(self, text: str, frames: Frames | None) -> Any:
        # A question that spells out a control token, such as <image>, must stay text.
        text = self._controls.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)
        parts, media = self._media(frames) if frames else ([], {})
        content = [*parts, {"type": "text", "text": text}] if self._sees else text
        chat = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        return self._processor(text=[chat], add_special_tokens=False, return_tensors="pt", **media)

    def _media(self, frames: Frames) -> tuple[list[dict[str, str]], dict[str, Any]]:
        """The chat's placeholders for the frames, and the processor's arguments for them."""
        if getattr(self._processor, "video_processor", None) is None:
            return [{"type": "image"} for _ in frames.pictures], {"images": [list(frames.pictures)]}
        # Processors compute times as index / fps, so milliseconds keep a variable rate true.
        metadata = VideoMetadata(
            total_num_frames=round(frames.seconds * 1000),
            fps=1000,
            duration=frames.seconds,
            frames_indices=[round(seconds * 1000) for seconds in frames.times],
        )
        return [{"type": "video"}], {
            "videos": [[np.stack([np.asarray(picture) for picture in frames.pictures])]],
            "video_metadata": [metadata],
            "do_sample_frames": False,
        }

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self._tokenizer, eos_token=self._ends)


def load(spec: ModelSpec) -> LocalModel:
    transformers.logging.disable_progress_bar()
    with _explained(spec):
        return LocalModel(spec)


def check(spec: ModelSpec) -> str:
    with _explained(spec):
        config = transformers.AutoConfig.from_pretrained(spec.id, trust_remote_code=False)
    return f"{spec.id} is a {config.model_type} model."


@contextmanager
def _explained(spec: ModelSpec) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        cause = " ".join(str(error).split())[:200]
        raise UserError(
            f"{spec.label} could not be downloaded or loaded. Check its name, the network and the "
            f"device, then run `cfgtui engine retry`. The cause: {cause}"
        ) from error
