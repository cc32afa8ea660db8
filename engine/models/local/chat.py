"""Turn prompts and frames into a model's inputs, through its own chat template."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from transformers.video_utils import VideoMetadata

from cfgtui.engine.video.sampling import Frames

_TIME_AWARE_TYPES = frozenset({"smolvlm", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe"})
"""The model types whose processors encode the frames' times. Others get them in the prompt."""


@dataclass(frozen=True)
class EncodedPrompts:
    """Several prompts about the same frames, which were processed only once."""

    ids: list[list[int]]
    """The token ids of each prompt."""
    first_inputs: Any
    """All of the model's inputs for the first prompt, with the pixels."""


class ChatEncoder:
    """Encodes prompts with a model's processor, or with its tokenizer if it reads only text."""

    def __init__(self, processor: Any, model_type: str) -> None:
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self.multimodal = self.tokenizer is not processor
        self.processor = processor
        self._encodes_times = model_type in _TIME_AWARE_TYPES
        control_tokens = {
            token.content
            for token in self.tokenizer.added_tokens_decoder.values()
            if token.special and len(token.content) > 1
        }
        control_tokens.add(getattr(processor, "video_token", None) or "<video>")
        self._control_tokens = re.compile("|".join(map(re.escape, control_tokens)))

    def encode(self, text: str, frames: Frames | None, **options: bool) -> Any:
        """The model's input tensors for one prompt. The options go to the processor."""
        media = self._media_inputs(frames) if frames else {}
        chat = [self._render_chat(text, frames)]
        return self.processor(
            text=chat, add_special_tokens=False, return_tensors="pt", **media, **options
        )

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
        reply = self._escape_control_tokens(reply)
        # The reply's turn is what a whole conversation adds to its prompt, for which "?" will do.
        turns = [
            {"role": role, "content": [{"type": "text", "text": text}] if self.multimodal else text}
            for role, text in (("user", "?"), ("assistant", reply))
        ]
        prompt = self._render_chat("?", None)
        conversation = self.processor.apply_chat_template(turns, tokenize=False)
        reply_turn = conversation[len(prompt) :]
        if not conversation.startswith(prompt) or reply not in reply_turn:
            reply_turn = reply
        ids = self.tokenizer(reply_turn, add_special_tokens=False)["input_ids"]
        for position, token in enumerate(ids):
            if token in eos_ids:
                return list(ids[: position + 1])
        return [*ids, eos_ids[0]]

    def _escape_control_tokens(self, text: str) -> str:
        """Break up text that spells out a control token, such as <image>, so that it stays text."""

        def insert_space(match: re.Match[str]) -> str:
            token = match.group()
            return f"{token[0]} {token[1:]}"

        return self._control_tokens.sub(insert_space, text)

    @property
    def _takes_video(self) -> bool:
        return getattr(self.processor, "video_processor", None) is not None

    def _render_chat(self, text: str, frames: Frames | None) -> str:
        text = self._escape_control_tokens(text)
        parts = []
        if frames and self._takes_video:
            parts.append({"type": "video"})
            if not self._encodes_times:
                times = ", ".join(f"{seconds:.2f}" for seconds in frames.times)
                text = f"The frames are at {times} s.\n{text}"
        elif frames:
            for seconds in frames.times:
                parts += [{"type": "text", "text": f"Frame at {seconds:.2f} s:"}, {"type": "image"}]
        content = [*parts, {"type": "text", "text": text}] if self.multimodal else text
        chat: str = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        return chat

    def _media_inputs(self, frames: Frames) -> dict[str, Any]:
        if not self._takes_video:
            return {"images": [list(frames.pictures)]}
        # Processors compute times as index / fps, so at 1000 fps an index is a time in
        # milliseconds, which is right for a variable frame rate too.
        metadata = VideoMetadata(
            total_num_frames=max(1, round(frames.seconds * 1000)),
            fps=1000,
            duration=frames.seconds,
            frames_indices=[round(seconds * 1000) for seconds in frames.times],
        )
        return {
            "videos": [[np.stack([np.asarray(picture) for picture in frames.pictures])]],
            "video_metadata": [metadata],
            "do_sample_frames": False,
        }
