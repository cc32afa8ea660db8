"""Read a chat completion, in any provider's layout, into a reply."""

import re
from collections.abc import Mapping
from typing import Any

from cfgtui.engine.models.costs import estimate_text_tokens
from cfgtui.engine.models.interface import Reply, with_reasoning
from cfgtui.engine.models.replies import without_reasoning
from cfgtui.engine.models.served.errors import ErrorKind, ServerError, read_error
from cfgtui.engine.models.served.request_body import ChatRequest

_FINISHED = {"", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls"}
_CUT_OFF = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}
# Gemini adds its own reason, as in "content_filter: RECITATION", and gateways pass that on alone.
_FILTERED = re.compile("content_filter|safety|recitation|blocklist|prohibited|spii|refusal")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

_NO_REPLY_WARNING = (
    "The server returned reasoning and no reply. Check that its reasoning parser suits the model."
)
_TRUNCATED_WARNING = (
    "The server counted far fewer input tokens than were sent, so it may have dropped part of the "
    "prompt. Give it a longer context (OLLAMA_CONTEXT_LENGTH for Ollama), or lower --frames."
)
_MAX_TOKENS_PER_FRAME = 256  # Gemma 3 and Gemini take about this many, however large the frame
_MIN_MISSING_TOKENS = 1000


def read_completion(completion: object, request: ChatRequest) -> Reply:
    """Return a completion's reply, without its usage. Raise ServerError if it holds none."""
    choice = _first_choice(completion)
    message = choice.get("message")
    finish_reason = str(choice.get("finish_reason") or "").lower()
    if finish_reason not in _FINISHED | _CUT_OFF:
        raise _abnormal_finish(choice)
    # Gemini leaves the message out when thinking has used up the limit.
    if not isinstance(message, dict) and finish_reason not in _CUT_OFF:
        raise _not_a_completion()
    reasoning, text = _split_message(_as_object(message))
    has_reply = bool(without_reasoning(text).strip())
    input_tokens, output_tokens = count_tokens(completion)
    used_limit = bool(request.token_limit and (output_tokens or 0) >= request.token_limit)
    cut_off = finish_reason in _CUT_OFF or (used_limit and not has_reply)
    warnings = list(request.warnings)
    if reasoning.strip() and not has_reply and not cut_off:
        warnings.append(_NO_REPLY_WARNING)
    is_ollama = _as_object(completion).get("system_fingerprint") == "fp_ollama"
    if input_tokens and _looks_truncated(request, input_tokens, is_ollama=is_ollama):
        warnings.append(_TRUNCATED_WARNING)
    return Reply(
        text=storable(with_reasoning(reasoning, text)),
        cut_off=cut_off,
        path=request.frames.mode,
        warnings=tuple(warnings),
    )


def count_tokens(completion: object) -> tuple[int | None, int | None]:
    """Return the input tokens with the cached ones, and the output tokens with the thinking."""
    usage = _as_object(_as_object(completion).get("usage"))
    input_tokens = _count(usage, "prompt_tokens")
    output_tokens = _count(usage, "completion_tokens")
    if input_tokens is None:
        return None, output_tokens
    cached = max(
        _count(_as_object(usage.get("prompt_tokens_details")), "cached_tokens") or 0,
        (_count(usage, "cache_read_input_tokens") or 0)
        + (_count(usage, "cache_creation_input_tokens") or 0),
    )
    if cached > input_tokens:  # so they cannot be among them
        input_tokens += cached
    total = _count(usage, "total_tokens")
    if total is not None and total >= input_tokens:
        # Gemini counts thinking only in the total. Others count it in both.
        output_tokens = max(output_tokens or 0, total - input_tokens)
    return input_tokens, output_tokens


def storable(text: str) -> str:
    """Replace NULs and halves of surrogate pairs, which JSON can spell and SQLite cannot keep."""
    return _UNSTORABLE.sub("\ufffd", text)


def _first_choice(completion: object) -> Mapping[str, Any]:
    match completion:
        case {"error": error} | [{"error": error}] if error:
            raise read_error(200, error, {})
        case {"choices": [{"error": error}, *_]} if error:
            raise read_error(200, error, {})
        case {"object": "error"}:
            raise read_error(200, completion, {})
        case {"choices": [dict(choice), *_]}:
            return choice
    raise _not_a_completion()


def _not_a_completion() -> ServerError:
    return ServerError(ErrorKind.BROKEN_OFF, 200, "it sent something other than a chat completion")


def _abnormal_finish(choice: Mapping[str, Any]) -> ServerError:
    reasons = [choice["finish_reason"], choice.get("native_finish_reason")]
    reason = ", ".join(dict.fromkeys(str(reason) for reason in reasons if reason))
    if _FILTERED.search(reason.lower()):
        message = f"its content filter withheld the reply ({reason})"
        return ServerError(ErrorKind.CONTENT_FILTER, 200, message)
    return ServerError(ErrorKind.BROKEN_OFF, 200, f"it broke off its reply ({reason})")


def _split_message(message: Mapping[str, Any]) -> tuple[str, str]:
    """Return a message's reasoning and its text."""
    content = message.get("content")
    thoughts, texts = [], []
    for part in content if isinstance(content, list) else [content]:
        match part:
            case {"type": "thinking" | "reasoning" | "redacted_thinking"} | {"thought": True}:
                thoughts.append(_text_of(part))
            case None | str() | dict():
                texts.append(_text_of(part))
            case _:
                raise _not_a_completion()
    # A server may repeat the same reasoning under several of these names.
    fields = ("reasoning_content", "reasoning", "reasoning_details")
    thoughts.append(next(filter(None, (_text_of(message.get(name)) for name in fields)), ""))
    reasoning = "\n".join(dict.fromkeys(filter(None, thoughts)))
    return reasoning, "".join(texts) or _text_of(message.get("refusal"))


def _text_of(part: object) -> str:
    """The readable text in a string, a part of a message, or a list of them."""
    if isinstance(part, list):
        return "".join(map(_text_of, part))
    if isinstance(part, dict):
        keys = ("text", "thinking", "reasoning", "summary", "refusal")
        return next(filter(None, (_text_of(part.get(key)) for key in keys)), "")
    return part if isinstance(part, str) else ""


def _looks_truncated(request: ChatRequest, counted: int, *, is_ollama: bool) -> bool:
    """Whether the server counted fewer input tokens than any model would take for the request."""
    text = estimate_text_tokens(request.prompt.text)
    pictures = min(
        request.estimated_input_tokens - text, request.frames.count * _MAX_TOKENS_PER_FRAME
    )
    if text + pictures - counted < _MIN_MISSING_TOKENS:
        return False
    # A context is usually a power of two, and truncation fills it to the last token or so.
    fills_context = any(0 <= 2**power - counted <= 1 for power in range(11, 21))
    if is_ollama or fills_context:
        return counted < 0.7 * (text + pictures)
    return counted < 0.5 * text + 0.2 * pictures  # some models take only 64 tokens for a frame


def _as_object(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(usage: Mapping[str, Any], name: str) -> int | None:
    value = usage.get(name)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**40 else None
