"""Models of real architectures, with random weights and a vocabulary of bytes."""

import json

import tokenizers
import torch
import transformers

SLIDING_WINDOW = 16
_CONTROL_TOKENS = (
    "<end>",
    "<turn>",
    "<image>",
    "<video>",
    "<img>",
    "</img>",
    "<|vision_start|>",
    "<|vision_end|>",
    "<|image_pad|>",
    "<|video_pad|>",
    "<fake_token_around_image>",
    "<global-img>",
)
_SMALL = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2}
_VISION = {**_SMALL, "num_hidden_layers": 1, "image_size": 32, "patch_size": 8}
_EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
_SQUARE = {"size": {"height": 32, "width": 32}}


def _tokenizer(**special_tokens):
    """A byte tokenizer that, like real ones, merges across the end of a video and a question."""
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    merges = [("Ċ", "Ċ"), ("ĊĊ", "W"), ("h", "e")]  # "Ċ" stands for a newline.
    words = [*alphabet, *map("".join, merges)]
    vocabulary = {word: number for number, word in enumerate(words)}
    core = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, merges))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(False, use_regex=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    core.add_special_tokens(list(_CONTROL_TOKENS))
    return transformers.TokenizersBackend(
        tokenizer_object=core,
        eos_token="<end>",
        pad_token="<end>",
        extra_special_tokens=special_tokens,
    )


def _token_id(token):
    return _tokenizer().convert_tokens_to_ids(token)


def _chat_template(placeholder):
    return (
        "<turn>user {% set content = messages[0].content %}"
        "{% if content is string %}{{ content }}{% else %}"
        "{% for part in content %}{{ part.text if part.type == 'text' else '" + placeholder + "' }}"
        "{% endfor %}{% endif %}<end><turn>model "
    )


def _text_settings(model_type, **overrides):
    # Weights this large make the logits depend strongly on positions.
    return {
        **_SMALL,
        "model_type": model_type,
        "num_hidden_layers": 2,
        "num_key_value_heads": 1,
        "head_dim": 16,
        "vocab_size": 288,
        "max_position_embeddings": 32768,
        "initializer_range": 0.3,
        "bos_token_id": None,
        "pad_token_id": None,
        "eos_token_id": _token_id("<end>"),
        **(_EXPERTS if "moe" in model_type else {}),
    } | overrides


def _sliding_window_settings(model_type):
    layers = ["sliding_attention", "full_attention"]
    overrides = (
        {"use_sliding_window": True} if "qwen" in model_type else {"query_pre_attn_scalar": 16}
    )
    return _text_settings(
        model_type, sliding_window=SLIDING_WINDOW, layer_types=layers, **overrides
    )


def _qwen(config_class, text_settings, vision, processor_class, video_processor_class, patch):
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    sizes = {"hidden_size": 32, "intermediate_size": 48, "out_hidden_size": 32, "num_heads": 2}
    pixels = {"patch_size": patch, "size": {"shortest_edge": 32**2, "longest_edge": 256**2}}
    config = config_class(
        text_config=text_settings | {"rope_parameters": rope},
        vision_config=sizes | {"depth": 2, "patch_size": patch} | vision,
        image_token_id=_token_id("<|image_pad|>"),
        video_token_id=_token_id("<|video_pad|>"),
        vision_start_token_id=_token_id("<|vision_start|>"),
        vision_end_token_id=_token_id("<|vision_end|>"),
    )
    processor = processor_class(
        transformers.Qwen2VLImageProcessor(**pixels),
        _tokenizer(),
        video_processor_class(**pixels),
        chat_template=_chat_template("<|vision_start|><|video_pad|><|vision_end|>"),
    )
    return config, processor


def _qwen2_5_vl(text_model_type):
    vision = {"fullatt_block_indexes": [1]}
    return _qwen(
        transformers.Qwen2_5_VLConfig,
        _text_settings(text_model_type),
        vision,
        transformers.Qwen2_5_VLProcessor,
        transformers.Qwen2VLVideoProcessor,
        patch=14,
    )


def _qwen3_vl(text_model_type):
    vision = {"deepstack_visual_indexes": [0], "num_position_embeddings": 16}
    return _qwen(
        transformers.Qwen3VLMoeConfig if "moe" in text_model_type else transformers.Qwen3VLConfig,
        _text_settings(text_model_type),
        vision,
        transformers.Qwen3VLProcessor,
        transformers.Qwen3VLVideoProcessor,
        patch=16,
    )


def _internvl(text_model_type):
    special_tokens = {
        "start_image_token": "<img>",
        "end_image_token": "</img>",
        "video_token": "<video>",
    }
    config = transformers.InternVLConfig(
        text_config=_text_settings(text_model_type),
        vision_config=_VISION,
        image_token_id=_token_id("<image>"),
        image_seq_length=4,
    )
    processor = transformers.InternVLProcessor(
        transformers.GotOcr2ImageProcessor(**_SQUARE),
        _tokenizer(context_image_token="<image>", **special_tokens),
        transformers.InternVLVideoProcessor(**_SQUARE),
        image_seq_length=4,
        chat_template=_chat_template("<video>\n"),
    )
    return config, processor


def _llava_onevision(text_model_type):
    config = transformers.LlavaOnevisionConfig(
        text_config=_text_settings(text_model_type),
        vision_config=_VISION | {"model_type": "siglip_vision_model", "vision_use_head": False},
        image_token_index=_token_id("<image>"),
        video_token_index=_token_id("<video>"),
    )
    processor = transformers.LlavaOnevisionProcessor(
        transformers.LlavaOnevisionImageProcessor(**_SQUARE),
        _tokenizer(),
        transformers.LlavaOnevisionVideoProcessor(**_SQUARE),
        num_image_tokens=16,
        vision_feature_select_strategy="full",
        chat_template=_chat_template("<video>\n"),
    )
    return config, processor


def _gemma3(text_model_type):
    config = transformers.Gemma3Config(
        text_config=_sliding_window_settings(text_model_type),
        vision_config=_VISION,
        mm_tokens_per_image=4,
        boi_token_index=_token_id("<img>"),
        eoi_token_index=_token_id("</img>"),
        image_token_index=_token_id("<image>"),
    )
    processor = transformers.Gemma3Processor(
        transformers.Gemma3ImageProcessor(**_SQUARE),
        _tokenizer(boi_token="<img>", eoi_token="</img>", image_token="<image>"),
        image_seq_length=4,
        chat_template=_chat_template("<img>"),
    )
    return config, processor


def _smolvlm(text_model_type):
    sizes = {"size": {"longest_edge": 32}, "max_image_size": {"longest_edge": 32}}
    config = transformers.SmolVLMConfig(
        text_config=_text_settings(text_model_type),
        vision_config=_VISION,
        image_token_id=_token_id("<image>"),
        pad_token_id=_token_id("<end>"),
    )
    processor = transformers.SmolVLMProcessor(
        transformers.SmolVLMImageProcessor(**sizes),
        _tokenizer(),
        transformers.SmolVLMVideoProcessor(**sizes),
        image_seq_len=4,
        chat_template=_chat_template("<video>"),
    )
    return config, processor


def _video_llama_3(text_model_type):
    pixels = {"patch_size": 8, "size": {"shortest_edge": 32**2, "longest_edge": 128**2}}
    config = transformers.VideoLlama3Config(
        text_config=_text_settings(text_model_type),
        vision_config=_SMALL | {"num_hidden_layers": 1, "patch_size": 8},
        image_token_id=_token_id("<|image_pad|>"),
        video_token_id=_token_id("<|video_pad|>"),
    )
    processor = transformers.VideoLlama3Processor(
        transformers.VideoLlama3ImageProcessor(**pixels),
        _tokenizer(),
        transformers.VideoLlama3VideoProcessor(**pixels),
        chat_template=_chat_template("<|video_pad|>\n"),
    )
    return config, processor


def _text_only(text_model_type):
    tokenizer = _tokenizer()
    tokenizer.chat_template = _chat_template("")
    settings = (
        _sliding_window_settings(text_model_type)
        if text_model_type in ("qwen2", "qwen3", "gemma3_text")
        else _text_settings(text_model_type)
    )
    return transformers.AutoConfig.for_model(**settings), tokenizer


_MULTIMODAL_BUILDERS = {
    "smolvlm": _smolvlm,
    "qwen2_5_vl": _qwen2_5_vl,
    "qwen3_vl": _qwen3_vl,
    "qwen3_vl_moe": _qwen3_vl,
    "internvl": _internvl,
    "llava_onevision": _llava_onevision,
    "gemma3": _gemma3,
    "video_llama_3": _video_llama_3,
}


def is_multimodal(model_type):
    return model_type in _MULTIMODAL_BUILDERS


def save(folder, model_type, text_model_type):
    """Write a tiny model and its processor to a folder, and return the folder."""
    config, processor = _MULTIMODAL_BUILDERS.get(model_type, _text_only)(text_model_type)
    torch.manual_seed(0)
    model_class = (
        transformers.AutoModelForImageTextToText
        if is_multimodal(model_type)
        else transformers.AutoModelForCausalLM
    )
    model = model_class.from_config(config)
    for weights in model.parameters():
        if weights.dim() > 1:  # some start at zero, which would hide the frames
            torch.nn.init.normal_(weights, std=0.2)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def change_text_config(folder, **settings):
    """Change settings of a saved model's language model, and return the folder."""
    path = folder / "config.json"
    config = json.loads(path.read_text())
    config.get("text_config", config).update(settings)
    path.write_text(json.dumps(config))
    return folder


def extend_template(folder, ending):
    """Add to the end of a saved model's chat template, where its reply begins."""
    path = folder / "chat_template.jinja"
    path.write_text(path.read_text() + ending)
    return folder
