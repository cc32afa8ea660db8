"""Models of real architectures, with random weights and a vocabulary of bytes."""

import tokenizers
import torch
import transformers as tf

WINDOW = 16
_CONTROLS = (
    *("<end>", "<turn>", "<image>", "<video>", "<img>", "</img>"),
    *("<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"),
    *("<fake_token_around_image>", "<global-img>"),
)
_SMALL = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2}
_EYES = {**_SMALL, "num_hidden_layers": 1, "image_size": 32, "patch_size": 8}
_SQUARE = {"size": {"height": 32, "width": 32}}


def _tokenizer(**roles):
    """Like real ones, it merges across the place where a video ends and a question begins."""
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    merges = [("Ċ", "Ċ"), ("ĊĊ", "W"), ("h", "e")]
    words = [*alphabet, *map("".join, merges)]
    core = tokenizers.Tokenizer(tokenizers.models.BPE({w: n for n, w in enumerate(words)}, merges))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(False, use_regex=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    core.add_special_tokens(list(_CONTROLS))
    return tf.TokenizersBackend(
        tokenizer_object=core, eos_token="<end>", pad_token="<end>", extra_special_tokens=roles
    )


def _id(token):
    return _tokenizer().convert_tokens_to_ids(token)


def _template(picture):
    return (
        "<turn>user {% set said = messages[0].content %}{% if said is string %}{{ said }}{% else %}"
        "{% for part in said %}{{ part.text if part.type == 'text' else '" + picture + "' }}"
        "{% endfor %}{% endif %}<end><turn>model "
    )


def _text(model_type, **more):
    # Weights this large make the logits depend strongly on positions.
    return {
        **_SMALL,
        "model_type": model_type,
        "num_hidden_layers": 2,
        "num_key_value_heads": 1,
        "head_dim": 16,
        "vocab_size": 288,
        "initializer_range": 0.3,
        "bos_token_id": None,
        "pad_token_id": None,
        "eos_token_id": _id("<end>"),
    } | more


def _sliding(model_type):
    layers = ["sliding_attention", "full_attention"]
    more = {"use_sliding_window": True} if "qwen" in model_type else {"query_pre_attn_scalar": 16}
    return _text(model_type, sliding_window=WINDOW, layer_types=layers, **more)


def _qwen(config, text, eyes, processor, video_processor, patch):
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    sizes = {"hidden_size": 32, "intermediate_size": 48, "out_hidden_size": 32, "num_heads": 2}
    pixels = {"patch_size": patch, "size": {"shortest_edge": 32**2, "longest_edge": 256**2}}
    return config(
        text_config=text | {"rope_parameters": rope},
        vision_config=sizes | {"depth": 2, "patch_size": patch} | eyes,
        image_token_id=_id("<|image_pad|>"),
        video_token_id=_id("<|video_pad|>"),
        vision_start_token_id=_id("<|vision_start|>"),
        vision_end_token_id=_id("<|vision_end|>"),
    ), processor(
        tf.Qwen2VLImageProcessor(**pixels),
        _tokenizer(),
        video_processor(**pixels),
        chat_template=_template("<|vision_start|><|video_pad|><|vision_end|>"),
    )


def _qwen2_5_vl(text):
    eyes = {"fullatt_block_indexes": [1]}
    parts = (tf.Qwen2_5_VLProcessor, tf.Qwen2VLVideoProcessor, 14)
    return _qwen(tf.Qwen2_5_VLConfig, _text(text), eyes, *parts)


def _qwen3_vl(text):
    eyes = {"deepstack_visual_indexes": [0], "num_position_embeddings": 16}
    parts = (tf.Qwen3VLProcessor, tf.Qwen3VLVideoProcessor, 16)
    return _qwen(tf.Qwen3VLConfig, _text(text), eyes, *parts)


def _internvl(text):
    roles = {"start_image_token": "<img>", "end_image_token": "</img>", "video_token": "<video>"}
    return tf.InternVLConfig(
        text_config=_text(text),
        vision_config=_EYES,
        image_token_id=_id("<image>"),
        image_seq_length=4,
    ), tf.InternVLProcessor(
        tf.GotOcr2ImageProcessor(**_SQUARE),
        _tokenizer(context_image_token="<image>", **roles),
        tf.InternVLVideoProcessor(**_SQUARE),
        image_seq_length=4,
        chat_template=_template("<video>\n"),
    )


def _llava_onevision(text):
    return tf.LlavaOnevisionConfig(
        text_config=_text(text),
        vision_config=_EYES | {"model_type": "siglip_vision_model", "vision_use_head": False},
        image_token_index=_id("<image>"),
        video_token_index=_id("<video>"),
    ), tf.LlavaOnevisionProcessor(
        tf.LlavaOnevisionImageProcessor(**_SQUARE),
        _tokenizer(),
        tf.LlavaOnevisionVideoProcessor(**_SQUARE),
        num_image_tokens=16,
        vision_feature_select_strategy="full",
        chat_template=_template("<video>\n"),
    )


def _gemma3(text):
    return tf.Gemma3Config(
        text_config=_sliding(text),
        vision_config=_EYES,
        mm_tokens_per_image=4,
        boi_token_index=_id("<img>"),
        eoi_token_index=_id("</img>"),
        image_token_index=_id("<image>"),
    ), tf.Gemma3Processor(
        tf.Gemma3ImageProcessor(**_SQUARE),
        _tokenizer(boi_token="<img>", eoi_token="</img>", image_token="<image>"),
        image_seq_length=4,
        chat_template=_template("<img>"),
    )


def _smolvlm(text):
    sizes = {"size": {"longest_edge": 32}, "max_image_size": {"longest_edge": 32}}
    return tf.SmolVLMConfig(
        text_config=_text(text),
        vision_config=_EYES,
        image_token_id=_id("<image>"),
        pad_token_id=_id("<end>"),
    ), tf.SmolVLMProcessor(
        tf.SmolVLMImageProcessor(**sizes),
        _tokenizer(),
        tf.SmolVLMVideoProcessor(**sizes),
        image_seq_len=4,
        chat_template=_template("<video>"),
    )


def _reader(text):
    tokenizer = _tokenizer()
    tokenizer.chat_template = _template("")
    slides = text.startswith(("qwen", "gemma"))
    return tf.AutoConfig.for_model(**(_sliding if slides else _text)(text)), tokenizer


_SEEING = {
    "smolvlm": _smolvlm,
    "qwen2_5_vl": _qwen2_5_vl,
    "qwen3_vl": _qwen3_vl,
    "internvl": _internvl,
    "llava_onevision": _llava_onevision,
    "gemma3": _gemma3,
}


def is_multimodal(model_type):
    return model_type in _SEEING


def save(folder, model_type, text_type):
    config, processor = _SEEING.get(model_type, _reader)(text_type)
    torch.manual_seed(0)
    maker = tf.AutoModelForImageTextToText if is_multimodal(model_type) else tf.AutoModelForCausalLM
    model = maker.from_config(config)
    for weights in model.parameters():
        if weights.dim() > 1:  # some start at zero, which would hide the frames
            torch.nn.init.normal_(weights, std=0.2)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
