"""Turn prompts and frames into a model's inputs, through its own chat template."""

import re
import sys
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cfgtui.engine.models.local import timing
from cfgtui.engine.models.local.reasoning_format import ReasoningFormat
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError

_TIME_AWARE_TYPES = frozenset({"smolvlm", "qwen3_vl", "qwen3_vl_moe", "video_llama_3"})
"""The model types whose processors encode the frames' times. Others get them in the prompt."""
_RATE_AWARE_TYPES = frozenset({"qwen2_5_vl"})
"""The model types whose processors encode only the frames' rate."""


@dataclass(frozen=True)
class EncodedPrompts:
    """Several prompts about the same frames, which were processed only once."""

    ids: list[list[int]]
    """The token ids of each prompt."""
    first_inputs: Any
    """All of the model's inputs for the first prompt, with the pixels."""

    @property
    def common_length(self) -> int:
        """The length of the prefix that the prompts can share.

        Each keeps at least one token of its own, whose logits begin its reply.
        """
        limit = min(map(len, self.ids)) - 1
        # What the first and the last in sorted order have in common, all of them have.
        first, last = min(self.ids), max(self.ids)
        return next((index for index in range(limit) if first[index] != last[index]), limit)


class ChatEncoder:
    """Encodes prompts with a model's processor, or with its tokenizer if it reads only text."""

    def __init__(
        self,
        processor: Any,
        model_type: str,
        template_variables: Mapping[str, Any] | None = None,
        context_length: int = sys.maxsize,
    ) -> None:
        tokenizer = getattr(processor, "tokenizer", processor)
        self.multimodal = tokenizer is not processor
        # A processor may switch its tokenizer's padding on, while another thread uses ours.
        self.tokenizer = deepcopy(tokenizer) if self.multimodal else tokenizer
        self.processor = processor
        self.context_length = context_length
        """The most tokens that a prompt and its reply can have together."""
        self._model_type = model_type
        template = str(processor.chat_template)
        variables = template_variables or {}
        self.template_variables = {
            name: value
            for name, value in variables.items()
            if re.search(rf"\b{re.escape(name)}\b", template)
        }
        self.warnings = tuple(
            f"The model's chat template has no variable {name}, so setting it changes nothing."
            for name in variables
            if name not in self.template_variables
        )
        control_tokens = {
            token.content
            for token in self.tokenizer.added_tokens_decoder.values()
            if token.special and len(token.content) > 1
        }
        control_tokens.add(getattr(processor, "video_token", None) or "<video>")
        self._control_tokens = re.compile("|".join(map(re.escape, control_tokens)))
        self.reasoning = ReasoningFormat(self.tokenizer, template, self._render_chat("?", None))

    def encode(self, text: str, frames: Frames | None, **options: bool) -> Any:
        """The model's input tensors for one prompt. The options go to the processor."""
        media = self._media_inputs(frames) if frames else {}
        chat = [self._render_chat(text, frames)]
        return self.processor(
            text=chat, add_special_tokens=False, return_tensors="pt", **media, **options
        )

    def count_tokens(self, text: str, frames: Frames | None) -> int:
        """The number of input tokens of one prompt, with its frames."""
        return int(self.encode(text, frames)["input_ids"].shape[1])

    def encode_together(self, texts: Sequence[str], frames: Frames | None) -> EncodedPrompts | None:
        """Encode several prompts, and process their frames once.

        Return None if that would not give the same tokens as encoding each alone, as when the
        template puts a prompt's own words before the frames.
        """
        chats = [self._render_chat(text, frames) for text in texts]
        options = {"return_text_replacement_offsets": True} if frames else {}
        first_inputs = self.encode(texts[0], frames, **options)
        # The processor expands each placeholder for frames into many tokens. The text up to the
        # last placeholder is expanded once, and reused for every prompt.
        expanded_prefix = ""
        end = 0
        for placeholder in first_inputs.pop("text_replacement_offsets", [[]])[0]:
            span = placeholder["span"]
            expanded_prefix += chats[0][end : span[0]] + placeholder["replacement"]
            end = span[1]
        if any(chat[:end] != chats[0][:end] for chat in chats):
            return None
        expanded = [expanded_prefix + chat[end:] for chat in chats]
        ids = self.tokenizer(expanded, add_special_tokens=False)["input_ids"]
        if ids[0] != first_inputs["input_ids"][0].tolist():
            return None
        return EncodedPrompts(ids, first_inputs)

    def reply_ids(self, reply: str, eos_ids: Sequence[int]) -> list[int]:
        """The token ids of a reply to train on, as the template spaces it, with its end token."""
        reply = self.escape_control_tokens(reply)
        # The reply's turn is what a whole conversation adds to its prompt, for which "?" will do.
        turns = [
            {"role": role, "content": [{"type": "text", "text": text}] if self.multimodal else text}
            for role, text in (("user", "?"), ("assistant", reply))
        ]
        prompt = self._render_chat("?", None)
        conversation = self._apply_template(turns, add_generation_prompt=False)
        reply_turn = conversation[len(prompt) :]
        if not conversation.startswith(prompt) or reply not in reply_turn:
            reply_turn = reply
        if self.reasoning.opened_by_prompt and self.reasoning.closing not in reply_turn:
            # Otherwise the model would learn to give its reply as reasoning that never ends.
            reply_turn = f"\n{self.reasoning.closing}\n\n{reply_turn}"
        ids = self.tokenizer(reply_turn, add_special_tokens=False)["input_ids"]
        for position, token in enumerate(ids):
            if token in eos_ids:
                return list(ids[: position + 1])
        return [*ids, eos_ids[0]]

    def escape_control_tokens(self, text: str) -> str:
        """Break up text that spells out a control token, such as <image>, so that it stays text."""

        def insert_space(match: re.Match[str]) -> str:
            token = match.group()
            return f"{token[0]} {token[1:]}"

        return self._control_tokens.sub(insert_space, text)

    @property
    def _takes_video(self) -> bool:
        return getattr(self.processor, "video_processor", None) is not None

    def _encodes_times(self, frames: Frames) -> bool:
        if self._model_type in _RATE_AWARE_TYPES:
            return timing.covers_clip_evenly(frames)
        return self._model_type in _TIME_AWARE_TYPES

    def _render_chat(self, text: str, frames: Frames | None) -> str:
        text = self.escape_control_tokens(text)
        parts = []
        for label, view in frames.by_view() if frames else ():
            if self._takes_video and not self._encodes_times(view):
                times = ", ".join(f"{seconds:.2f}" for seconds in view.times)
                if label:
                    label += f" Its frames are at {times} s."
                else:
                    text = f"The frames are at {times} s.\n{text}"
            if label:
                parts.append({"type": "text", "text": self.escape_control_tokens(label)})
            if self._takes_video:
                parts.append({"type": "video"})
                continue
            for seconds in view.times:
                parts += [{"type": "text", "text": f"Frame at {seconds:.2f} s:"}, {"type": "image"}]
        chat = self._render_turn(parts, text)
        if parts and chat == self._render_turn([p for p in parts if p["type"] == "text"], text):
            raise UserError(
                "The model would not see the frames, because its chat template has no place for "
                "them. Use a form of it whose template takes video, or serve it."
            )
        return chat

    def _render_turn(self, parts: Sequence[Mapping[str, str]], text: str) -> str:
        content = [*parts, {"type": "text", "text": text}] if self.multimodal else text
        turn = {"role": "user", "content": content}
        return self._apply_template([turn], add_generation_prompt=True)

    def _apply_template(
        self, turns: Sequence[Mapping[str, Any]], *, add_generation_prompt: bool
    ) -> str:
        chat: str = self.processor.apply_chat_template(
            turns,
            add_generation_prompt=add_generation_prompt,
            tokenize=False,
            **self.template_variables,
        )
        return chat

    def _media_inputs(self, frames: Frames) -> dict[str, Any]:
        if not self._takes_video:
            return {"images": [list(frames.pictures)]}
        # Qwen encodes frames in pairs. It repeats the last of an odd number, but refuses just one.
        group = getattr(self.processor.video_processor, "temporal_patch_size", None) or 1
        views = []
        for _, view in frames.by_view():
            missing = max(0, group - len(view.pictures))
            pictures = view.pictures + view.pictures[-1:] * missing
            views.append(
                replace(view, pictures=pictures, times=view.times + view.times[-1:] * missing)
            )
        return {
            "videos": [[np.stack(list(map(np.asarray, view.pictures))) for view in views]],
            "video_metadata": [timing.video_metadata(view) for view in views],
            "do_sample_frames": False,
        }
