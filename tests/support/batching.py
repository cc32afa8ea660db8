"""Requests of unlike sizes for a batch, and what `generate` makes of each prompt alone."""

import torch
import transformers

from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.models.local.chat import ChatEncoder
from tests.support import tiny
from tests.support.local_models import frames_at

QWEN = ("qwen2_5_vl", "qwen2_5_vl_text")
GEMMA = ("gemma3", "gemma3_text")
PROMPTS = [
    Prompt("Why?", 24),
    Prompt("Which hand lifts the jug, and by which of its parts?", 3),
    Prompt("How do you steady the cup?", 20),
]
FRAMES = frames_at((0.25, 1.5, 2.75, 61.0), 64.0)


def mixed_requests(types):
    """Prompts about two videos of different lengths and sizes, and prompts without frames."""
    sees = tiny.is_multimodal(types[0])
    other_frames = frames_at((0.5, 1.5), 2.0, seed=1, size=(168, 140))
    return [
        (PROMPTS, FRAMES if sees else None),
        ([Prompt("What falls?", 12)], other_frames if sees else None),
        ([Prompt(f"Grade this reply, which is {word}.", 8) for word in ("good", "poor")], None),
    ]


def chat_of(folder, types):
    processor_class = (
        transformers.AutoProcessor if tiny.is_multimodal(types[0]) else transformers.AutoTokenizer
    )
    return ChatEncoder(processor_class.from_pretrained(folder), types[0])


def generate_each(folder, types, requests, device="cpu"):
    """The text and the logits that one `generate` in fp32 gives, by the prompt's text."""
    model_class = transformers.AutoModelForCausalLM
    if tiny.is_multimodal(types[0]):
        model_class = transformers.AutoModelForImageTextToText
    model = model_class.from_pretrained(folder, dtype=torch.float32).to(device)
    chat = chat_of(folder, types)
    options = {"output_logits": True, "return_dict_in_generate": True, "do_sample": False}
    texts, logits = {}, {}
    for prompts, frames in requests:
        for prompt in prompts:
            inputs = chat.encode(prompt.text, frames).to(device)
            output = model.generate(**inputs, max_new_tokens=prompt.max_tokens, **options)
            new_ids = output.sequences[0, inputs["input_ids"].shape[1] :]
            texts[prompt.text] = chat.tokenizer.decode(new_ids, skip_special_tokens=True)
            logits[prompt.text] = torch.cat(output.logits).cpu()
    return texts, logits


def largest_gap(expected_logits, logits):
    """How far the logits of any step are from those expected. Another length counts as far."""
    gaps = []
    for text, expected in expected_logits.items():
        actual = logits[text]
        gaps += [float((a - b).abs().max()) for a, b in zip(expected, actual, strict=False)]
        gaps.append(abs(len(expected) - len(actual)))
    return max(gaps)


def attend_in_segments(query, keys, values, segments, longest_query, scale):
    """What FlashAttention's kernel computes, in plain torch. A CUDA test compares the two."""
    query_starts, key_starts, key_counts = segments
    if key_counts is None:
        key_counts = key_starts.diff()
    output = torch.zeros_like(query)
    log_sums = torch.full((query.shape[1], len(query)), torch.inf, device=query.device)
    for number, count in enumerate(key_counts.tolist()):
        rows = slice(*query_starts[number : number + 2].tolist())
        assert rows.stop - rows.start <= longest_query
        if count:
            columns = slice(int(key_starts[number]), int(key_starts[number]) + count)
            scores = torch.einsum("qhd,khd->hqk", query[rows], keys[columns]) * scale
            output[rows] = torch.einsum("hqk,khd->qhd", scores.softmax(2), values[columns])
            log_sums[:, rows] = scores.logsumexp(2)
    return output, log_sums
