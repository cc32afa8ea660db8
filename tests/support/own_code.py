"""The code of a tiny checkpoint that is called as VideoLLaMA3 is. `save` copies it into one.

Its model calls itself a causal one and generates from embeddings, and its processor takes a whole
conversation.
"""

import json
import shutil

import numpy as np
import torch
import transformers

_TEMPLATE = (
    "{% if add_system_prompt %}<turn>system Be brief.<end>{% endif %}<turn>user "
    "{% for part in messages[0].content %}{% if part.type == 'video' %}"
    "{% for i in range(part.num_frames) %}Time {{ part.timestamps[i] }}s:<image>{% endfor %}"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}<end>"
    "{% if add_generation_prompt %}<turn>model {% endif %}"
)


class OwnConfig(transformers.Qwen2Config):
    model_type = "own_video"


class OwnModel(transformers.Qwen2ForCausalLM):
    config_class = OwnConfig

    def __init__(self, config):
        super().__init__(config)
        self.model.vision_encoder = torch.nn.Linear(3, config.hidden_size)
        self.post_init()

    def embed(self, input_ids, pixel_values):
        embeddings = self.model.embed_tokens(input_ids).clone()
        if pixel_values is not None and not self.config.blind:
            is_frame = input_ids == self.config.image_token_index
            embeddings[is_frame] = self.model.vision_encoder(pixel_values)
        return embeddings

    def forward(
        self, input_ids=None, inputs_embeds=None, pixel_values=None, modals=None, **options
    ):
        if inputs_embeds is None:
            inputs_embeds = self.embed(input_ids, pixel_values)
        return super().forward(inputs_embeds=inputs_embeds, **options)

    def generate(self, input_ids, pixel_values=None, modals=None, **options):
        return super().generate(inputs_embeds=self.embed(input_ids, pixel_values), **options)


class OwnProcessor:
    chat_template = _TEMPLATE

    def __init__(self, tokenizer):
        self.tokenizer = tokenizer

    @classmethod
    def register_for_auto_class(cls):
        """AutoProcessor calls this."""

    @classmethod
    def from_pretrained(cls, folder, **options):
        return cls(transformers.TokenizersBackend.from_pretrained(folder))

    def apply_chat_template(self, conversation, **options):
        return self.tokenizer.apply_chat_template(conversation, chat_template=_TEMPLATE, **options)

    def __call__(self, text=None, conversation=None, return_tensors=None, **options):
        chat = self.apply_chat_template(conversation, tokenize=False, **options)
        inputs = dict(self.tokenizer(chat, return_tensors=return_tensors))
        for part in conversation[0]["content"]:
            if part["type"] == "video":
                colours = np.array([np.asarray(frame).mean((0, 1)) for frame in part["video"]])
                inputs["pixel_values"] = torch.tensor(colours / 255, dtype=torch.float32)
                inputs["modals"] = ["video"]
        return transformers.BatchFeature(inputs)


def save(folder, *, blind=False, processor=True):
    """Turn a saved tiny Qwen2 into a checkpoint with this code, and return its folder."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    config = OwnConfig(
        **json.loads((folder / "config.json").read_text()) | {"model_type": "own_video"},
        blind=blind,
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
    )
    config.auto_map = {"AutoConfig": "own.OwnConfig", "AutoModelForCausalLM": "own.OwnModel"}
    if processor:
        config.auto_map["AutoProcessor"] = "own.OwnProcessor"
    torch.manual_seed(0)
    OwnModel(config).save_pretrained(folder)
    shutil.copy(__file__, folder / "own.py")
    return folder
