"""Models with the shapes of Qwen2.5-VL-7B and Qwen2.5-7B, which cost their time and memory.

Their weights are random, except for a few rows that make them recite. So their replies end by
themselves, after as many tokens as real ones have.
"""

import json
from itertools import islice, pairwise, product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import tokenizers
import torch
import transformers

from cfgtui import sample_data
from cfgtui.engine import prompts

OPEN_ANSWER_TOKENS = 80
_REASON_TOKENS = 16
_CLOSED_ANSWER = ("B", ".")
_END, _CHOOSE = "<|im_end|>", "<|choose|>"
_VISION_TOKENS = {
    "vision_start_token_id": "<|vision_start|>",
    "vision_end_token_id": "<|vision_end|>",
    "image_token_id": "<|image_pad|>",
    "video_token_id": "<|video_pad|>",
}
_CHAT_TEMPLATE = """\
{% set content = messages[0].content %}<|im_start|>user
{% if content is string %}{{ content }}{% else %}{% for part in content %}\
{{ part.text or '<|vision_start|><|video_pad|><|vision_end|>' }}{% endfor %}{% endif %}<|im_end|>
<|im_start|>assistant
{% if 'Reply with the letter' in content | string %}<|choose|>{% endif %}"""
_LOUDNESS = 30
"""An embedding of this size outweighs all that the random layers add to it."""

_LANGUAGE = {
    "vocab_size": 152_064,
    "hidden_size": 3584,
    "intermediate_size": 18_944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
    "max_position_embeddings": 128_000,
}
_TINY_LANGUAGE = _LANGUAGE | {
    "vocab_size": 49_408,
    "hidden_size": 256,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
}
_VISION = {
    "depth": 32,
    "hidden_size": 1280,
    "intermediate_size": 3420,
    "num_heads": 16,
    "fullatt_block_indexes": [7, 15, 23, 31],
}
_TINY_VISION = {
    "depth": 2,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_heads": 2,
    "fullatt_block_indexes": [1],
}


def save(answerer: Path, judge: Path, *, tiny: bool) -> None:
    """Save the model that answers about videos, and the one that judges text."""
    language = _TINY_LANGUAGE if tiny else _LANGUAGE
    tokenizer, words = _make_tokenizer(language["vocab_size"])
    token_id = tokenizer.convert_tokens_to_ids
    language = language | {"bos_token_id": None, "eos_token_id": token_id(_END)}
    rope = {"rope_type": "default", "rope_theta": 1e6}

    config = transformers.Qwen2_5_VLConfig(
        text_config=language | {"rope_parameters": rope | {"mrope_section": [16, 24, 24]}},
        vision_config=(_TINY_VISION if tiny else _VISION)
        | {"out_hidden_size": language["hidden_size"], "tokens_per_second": 2},
        **{name: token_id(token) for name, token in _VISION_TOKENS.items()},
    )
    lines = [[*words[: OPEN_ANSWER_TOKENS - 1], _END], [_CHOOSE, *_CLOSED_ANSWER, _END]]
    _save_reciter(transformers.AutoModelForImageTextToText, config, map(token_id, lines), answerer)
    size = {"shortest_edge": 56**2, "longest_edge": 3584**2}
    transformers.Qwen2_5_VLProcessor(
        transformers.Qwen2VLImageProcessor(size=size),
        tokenizer,
        transformers.Qwen2VLVideoProcessor(size=size),
        chat_template=_CHAT_TEMPLATE,
    ).save_pretrained(answerer)

    # The judge's schema decides the rest, so it need only fill each string and close it.
    config = transformers.Qwen2Config(**language, rope_parameters=rope)
    lines = [[*words[:_REASON_TOKENS], '"']]
    _save_reciter(transformers.AutoModelForCausalLM, config, map(token_id, lines), judge)
    tokenizer.save_pretrained(judge)


def _make_tokenizer(size: int) -> tuple[Any, list[str]]:
    """Return a tokenizer in which each word of the prompts is one token, and those words.

    Made-up words fill the rest of its vocabulary, as a schema's cost depends on that.
    """
    files = [*Path(prompts.__file__).parent.glob("*.jinja"), *sample_data.FOLDER.glob("*.json")]
    core = tokenizers.Tokenizer(tokenizers.models.BPE())
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(initial_alphabet=alphabet, show_progress=False)
    core.train(sorted(map(str, files)), trainer)

    saved = json.loads(core.to_str())
    vocabulary = saved["model"]["vocab"]
    # "Ġ" stands for the space before a word.
    words = [word for word in vocabulary if word[0] == "Ġ" and word[1:].isalpha() and len(word) > 4]
    controls = ["<|im_start|>", _END, _CHOOSE, *_VISION_TOKENS.values()]
    made_up = ("Ġ" + "".join(letters) for letters in product(ascii_lowercase, repeat=4))
    unused = (word for word in made_up if word not in vocabulary)
    for word in islice(unused, size - len(vocabulary) - len(controls)):
        vocabulary[word] = len(vocabulary)
    core = tokenizers.Tokenizer.from_str(json.dumps(saved))
    core.add_special_tokens(controls)
    tokenizer = transformers.TokenizersBackend(
        tokenizer_object=core, eos_token=_END, pad_token=_END, chat_template=_CHAT_TEMPLATE
    )
    return tokenizer, words


@torch.no_grad()
def _save_reciter(model_class: Any, config: Any, lines: Any, folder: Path) -> None:
    """Save a model that follows each token of a line with the next, and others with the first."""
    lines = list(lines)
    pairs = [(slice(None), lines[0][0]), *(pair for line in lines for pair in pairwise(line))]
    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        model = model_class.from_config(config, dtype=torch.bfloat16)
        width = model.lm_head.in_features
        directions = torch.linalg.qr(torch.randn(width, len(pairs))).Q.T
    for (token, successor), direction in zip(pairs, directions, strict=True):
        model.get_input_embeddings().weight[token] = _LOUDNESS * width**0.5 * direction
        model.lm_head.weight[successor] += direction
    model.generation_config.repetition_penalty = 1.05  # as the real ones have
    model.save_pretrained(folder)
