"""Work out how many frames would fit, when a server refuses a request as too large."""

import json
import re
from dataclasses import dataclass

from cfgtui.engine.models.served.request_body import ChatRequest

# In each tuple, the first pattern that matches gives the number.
_IMAGE_LIMIT = (
    r"at most (\d+) image",  # vLLM
    r"number of images \((\d+)\)",  # Azure
    r"image count \d+ exceeds limit (\d+)",  # SGLang
    r"too (?:many images|much media).*?(?:max[a-z :]*|> )(\d+)",  # Azure, Anthropic
)
_BYTE_LIMIT = (r"limit\D{1,6}(\d+) bytes",)  # Gemini
_TOKEN_LIMIT = (
    r'"n_ctx": (\d+)',  # llama.cpp
    r"(?:context (?:length|size|window)|(?:model|allowed|prompt) length)(?: is| of)? \(?(\d+)",
    r"(?:tokens allowed|configured limit of|\(tpm\): limit) \(?(\d+)",  # Gemini, OpenAI
    r" >=? (\d+)",  # Anthropic, SGLang
)
# Newer versions of vLLM stop counting at the limit, and then say "at least".
_INPUT_TOKENS = (
    r'"n_prompt_tokens": (\d+)',  # llama.cpp
    r"(\d+) (?:tokens )?(?:in|from) the (?:input )?messages",  # OpenAI, SGLang
    r"(?<!at least )\b(\d+) input tokens",  # vLLM
    r"\((?:length )?(\d+)(?: tokens)?\) (?:is longer|exceeds)",  # vLLM, SGLang, Gemini
    r"(?:resulted in|too long:|context limit:|=>|, requested) (\d+)",  # OpenAI, Anthropic, SGLang
)
_INPUT_AND_REPLY_TOKENS = (r"requested about (\d+)",)  # OpenRouter

_CHARACTERS_PER_TOKEN = 3  # on the low side, so that the text is sure to fit


@dataclass(frozen=True)
class Remedy:
    """What to change so that a request fits."""

    advice: str
    fewer_frames: bool = False
    """Whether the frames are the cause."""


def find_remedy(details: str, request: ChatRequest) -> Remedy:
    """Say what would fit, from the numbers in the server's error where it gives any."""
    frames = request.frames.count
    image_limit = 1 if "only supports one image" in details else _find(_IMAGE_LIMIT, details)
    if frames and image_limit == 0:
        return Remedy("This server takes no images. Use a model that does.", fewer_frames=True)
    if image_limit and image_limit < frames:
        return _use_frames(image_limit)
    if frames > 1 and (byte_limit := _find(_BYTE_LIMIT, details)):
        size = len(json.dumps(request.frames.parts)) + len(request.prompt.text)
        return _use_frames(max(1, min(frames - 1, frames * byte_limit // size)))
    if token_limit := _find(_TOKEN_LIMIT, details):
        return _fit_context(details, request, token_limit)
    return _guess(frames)


def _fit_context(details: str, request: ChatRequest, context: int) -> Remedy:
    frames = request.frames.count
    reply_limit = request.token_limit or 0
    input_tokens = _find(_INPUT_TOKENS, details)
    if total := _find(_INPUT_AND_REPLY_TOKENS, details):
        input_tokens = total - reply_limit
    reply_room = min(reply_limit, context // 2)
    input_room = context - reply_room
    lower_limit = ""
    if reply_room < reply_limit:
        lower_limit = f"Lower the token limit, as with --max-tokens {reply_room}."
    if input_tokens is None:
        input_tokens = request.estimated_input_tokens
        if input_tokens <= input_room and not lower_limit:
            return _guess(frames)  # the server has shown the estimate to be too low
    if input_tokens <= input_room:
        return Remedy(lower_limit) if lower_limit else _guess(frames)
    text_tokens = len(request.prompt.text) // _CHARACTERS_PER_TOKEN
    if text_tokens >= input_room:
        return _guess(0)
    fitting = frames * (input_room - text_tokens) // (input_tokens - text_tokens)
    if not fitting:
        return _guess(min(frames, 1))
    return Remedy(f"{_use_frames(fitting).advice} {lower_limit}".strip(), fewer_frames=True)


def _use_frames(count: int) -> Remedy:
    advice = f"Use --frames {count}, or set max_frames = {count} in the model's entry."
    return Remedy(advice, fewer_frames=True)


def _guess(frames: int) -> Remedy:
    if frames > 1:
        advice = f"{frames} frames are too many. Try --frames {frames // 2}, or lower --max-pixels."
        return Remedy(advice, fewer_frames=True)
    if frames:
        return Remedy("Not even one frame fits. Lower --max-pixels.", fewer_frames=True)
    return Remedy("Lower --max-tokens, or give the model a longer context.")


def _find(patterns: tuple[str, ...], details: str) -> int | None:
    matches = (re.search(pattern, details) for pattern in patterns)
    return next((int(match[1]) for match in matches if match), None)
