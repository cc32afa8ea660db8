"""The same work, done with transformers alone."""

import time
from collections.abc import Sequence
from typing import Any

import transformers

from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.models.local.chat import ChatEncoder
from cfgtui.engine.video.sampling import Frames


def generate_each(
    model: Any, chat: ChatEncoder, prompts: Sequence[Prompt], frames: Frames
) -> tuple[float, list[str]]:
    """Return the seconds and the texts of one `generate` a prompt, after one call to warm up.

    The frames are decoded already, which is in the baseline's favour.
    """

    def generate(prompt: Prompt) -> str:
        inputs = chat.encode(prompt.text, frames).to(model.device)
        output = model.generate(**inputs, max_new_tokens=prompt.max_tokens, do_sample=False)
        new_tokens = output[0, inputs["input_ids"].shape[1] :]
        return chat.tokenizer.decode(new_tokens, skip_special_tokens=True)

    generate(prompts[0])
    started_at = time.perf_counter()
    texts = list(map(generate, prompts))
    return time.perf_counter() - started_at, texts


def generate_batch(
    model: Any, chat: ChatEncoder, prompts: Sequence[Prompt], new_tokens: int
) -> float:
    """Return the seconds that `generate_batch` takes from its first request to its last token.

    It gets token ids, follows no schema, stores nothing and is not charged for setting itself up,
    all of which is in its favour.
    """
    ids = [chat.encode(prompt.text, None)["input_ids"][0].tolist() for prompt in prompts]
    config = transformers.GenerationConfig(
        max_new_tokens=new_tokens, do_sample=False, eos_token_id=-1
    )
    # On a CPU it would take nearly all of the machine's memory for its cache.
    share = 0.05 if model.device.type == "cpu" else None
    batching = transformers.ContinuousBatchingConfig(max_memory_percent=share)
    outputs = model.generate_batch(ids, config, batching, record_timestamps=True).values()
    assert [len(output.generated_tokens) for output in outputs] == [new_tokens] * len(ids)
    started_at = min(output.created_time for output in outputs)
    return max(output.timestamps[-1] for output in outputs) - started_at
