"""How many tokens a model can take, and why a prompt that has more is refused."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cfgtui.engine.models.interface import Prompt, Reply
from cfgtui.engine.models.local.chat import ChatEncoder
from cfgtui.engine.video.sampling import Frames

_LENGTH_SETTINGS = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length")
_LONGEST_CONTEXT = 2**31
"""A tokenizer that knows no limit states a far larger number."""


def context_length(config: Any, tokenizer: Any) -> int:
    """The most tokens that a prompt and its reply can have together.

    A sliding window is no limit: it only narrows what some of the layers attend to.
    """
    text_config = config.get_text_config()
    lengths = (getattr(text_config, setting, None) for setting in _LENGTH_SETTINGS)
    length = next(filter(None, lengths), None) or tokenizer.model_max_length
    rope = getattr(text_config, "rope_parameters", None) or {}
    factor = rope.get("factor") or 1
    # Checkpoints with other kinds of scaling, such as Gemma 3, state the scaled length themselves.
    if rope.get("rope_type") == "dynamic":
        length *= factor
    elif rope.get("rope_type") == "yarn":
        length = max(length, rope.get("original_max_position_embeddings", length) * factor)
    return int(min(length, _LONGEST_CONTEXT))


def refuse_too_long(
    chat: ChatEncoder, prompts: Sequence[Prompt], lengths: Sequence[int], frames: Frames | None
) -> Mapping[int, Reply]:
    """The error of each prompt that leaves no room for a reply, by its position.

    `lengths` are the prompts' tokens, with the frames.
    """
    context = chat.context_length
    refusals = {}
    with_too_many_frames = []
    for position, (prompt, length) in enumerate(zip(prompts, lengths, strict=True)):
        if length < context:
            continue
        if frames and chat.count_tokens(prompt.text, None) < _prompt_budget(context, prompt):
            with_too_many_frames.append(position)
        else:
            refusals[position] = Reply(
                error=f"The prompt has {length:,} tokens, and the model's context holds "
                f"{context:,}. Shorten its text, or use a model with a longer context."
            )
    if frames and with_too_many_frames:
        longest = max(with_too_many_frames, key=lambda position: lengths[position])
        count = _frames_that_fit(chat, prompts[longest], lengths[longest], frames)
        count //= len(frames.by_view())
        remedy = (
            f"Use --frames {count}, which leaves room for the reply."
            if count
            else "Even one frame leaves no room for the reply. Use a lower --max-pixels."
        )
        error = (
            f"With {len(frames.pictures)} frames the prompt has {lengths[longest]:,} tokens, and "
            f"the model's context holds {context:,}. {remedy}"
        )
        # These come first, because a run is refused only before its first good reply.
        refusal = Reply(error=error, too_many_frames=True)
        return dict.fromkeys(with_too_many_frames, refusal) | refusals
    return refusals


def _prompt_budget(context: int, prompt: Prompt) -> int:
    """The tokens that a prompt should keep to. Its reply gets up to a quarter of the context."""
    return context - min(prompt.max_tokens or context, context // 4)


def _frames_that_fit(chat: ChatEncoder, prompt: Prompt, length: int, frames: Frames) -> int:
    """How many of the frames leave room for the reply, which may be none.

    Not every frame costs the same, so each estimate is encoded, and lowered until it fits.
    """
    budget = _prompt_budget(chat.context_length, prompt)
    text_length = chat.count_tokens(prompt.text, None)
    count = len(frames.pictures)
    while length > budget and count > 1:
        count = max(1, count * (budget - text_length) // (length - text_length))
        length = chat.count_tokens(prompt.text, _evenly_spaced(frames, count))
    return count if length <= budget else 0


def _evenly_spaced(frames: Frames, count: int) -> Frames:
    chosen = [int((part + 0.5) * len(frames.times) / count) for part in range(count)]
    return replace(
        frames,
        pictures=tuple(frames.pictures[index] for index in chosen),
        times=tuple(frames.times[index] for index in chosen),
        views=frames.views and tuple(frames.views[index] for index in chosen),
    )
