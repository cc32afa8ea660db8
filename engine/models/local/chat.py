"""Turn prompts and frames into a model's inputs, through its own chat template."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from transformers.video_utils import VideoMetadata

from cfgtui.engine.video.sampling import Frames

_READ_TIMES = frozenset({"smolvlm", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe"})
"""Those whose processors pass the frames' times on. Others are told them in words."""


@dataclass(frozen=True)
class EncodedPrompts:
    ids: list[list[int]]
    """For each prompt."""
    first: Any
    """All of the model's inputs for the first prompt, with the pixels."""


class ChatEncoder:
    def __init__(self, processor: Any, model_type: str) -> None:
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self.multimodal = self.tokenizer is not processor
        self.processor = processor
        self._reads_times = model_type in _READ_TIMES
        controls = {
            token.content
            for token in self.tokenizer.added_tokens_decoder.values()
            if token.special and len(token.content) > 1
        } | {getattr(processor, "video_token", None) or "<video>"}
        self._controls = re.compile("|".join(map(re.escape, controls)))

    def encode(self, text: str, frames: Frames | None, **options: bool) -> Any:
        media = self._media(frames) if frames else {}
        chat = [self._chat(text, frames)]
        return self.processor(
            text=chat, add_special_tokens=False, return_tensors="pt", **media, **options
        )

    def encode_together(self, texts: Sequence[str], frames: Frames | None) -> EncodedPrompts | None:
        """Process the frames once. None if this template puts a prompt's own words before them."""
        chats = [self._chat(text, frames) for text in texts]
        options = {"return_text_replacement_offsets": True} if frames else {}
        first = self.encode(texts[0], frames, **options)
        head, end = "", 0
        for placeholder in first.pop("text_replacement_offsets", [[]])[0]:
            head += chats[0][end : placeholder["span"][0]] + placeholder["replacement"]
            end = placeholder["span"][1]
        if any(chat[:end] != chats[0][:end] for chat in chats):
            return None
        whole = [head + chat[end:] for chat in chats]
        ids = self.tokenizer(whole, add_special_tokens=False)["input_ids"]
        return EncodedPrompts(ids, first) if ids[0] == first["input_ids"][0].tolist() else None

    def reply_ids(self, reply: str, ends: Sequence[int]) -> list[int]:
        """What the model should write, in its template's spacing, up to the token that ends it."""
        reply = self._inert(reply)
        turns = [
            {"role": role, "content": [{"type": "text", "text": text}] if self.multimodal else text}
            for role, text in (("user", "?"), ("assistant", reply))
        ]
        asked, whole = (
            self._chat("?", None),
            self.processor.apply_chat_template(turns, tokenize=False),
        )
        fits = whole.startswith(asked) and reply in whole[len(asked) :]
        ids = self.tokenizer(whole[len(asked) :] if fits else reply, add_special_tokens=False)[
            "input_ids"
        ]
        end = next((at for at, token in enumerate(ids) if token in ends), None)
        return [*ids, ends[0]] if end is None else list(ids[: end + 1])

    def _inert(self, text: str) -> str:
        """Text that spells out a control token, such as <image>, must stay text."""
        return self._controls.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

    @property
    def _takes_video(self) -> bool:
        return getattr(self.processor, "video_processor", None) is not None

    def _chat(self, text: str, frames: Frames | None) -> str:
        text, parts = self._inert(text), []
        if frames and self._takes_video:
            parts.append({"type": "video"})
            if not self._reads_times:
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

    def _media(self, frames: Frames) -> dict[str, Any]:
        if not self._takes_video:
            return {"images": [list(frames.pictures)]}
        # Processors compute times as index / fps, so milliseconds keep a variable rate true.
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
