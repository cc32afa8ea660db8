"""A local model's context: what exceeds it is refused, and a reply stops at its end."""

import re

import pytest
import transformers

from cfgtui.engine.models.interface import ExecutionMode, Prompt
from cfgtui.engine.models.local.context import context_length
from tests.support import tiny
from tests.support.local_models import ask, even_frames, load, script_replies

BOTH_PATHS = pytest.mark.parametrize("shared_prefix", [True, False])
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 1000}


@pytest.fixture
def rambler(tmp_path, monkeypatch):
    """A function that makes a model with this context, which never ends a reply."""

    def make(context, types=("llama", "llama"), rope=None, **settings):
        folder = tiny.save(tmp_path / "model", *types)
        tiny.change_text_config(folder, max_position_embeddings=context)
        if rope:
            tiny.change_text_config(folder, rope_parameters=rope | {"rope_theta": 1e4})
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        script_replies(monkeypatch, tokenizer, lambda prompt: "a" * 200)
        return load(folder, **settings)

    return make


@pytest.mark.parametrize(
    ("length", "rope", "expected"),
    [
        (1000, {"rope_type": "default"}, 1000),
        (1000, {"rope_type": "dynamic", "factor": 2.0}, 2000),
        (1000, YARN, 4000),
        (4000, YARN, 4000),
        (1000, {"rope_type": "linear", "factor": 8.0}, 1000),
    ],
)
def test_the_context_is_the_language_models_with_its_rope_scaling(length, rope, expected):
    text = {"model_type": "qwen2", "max_position_embeddings": length, "rope_parameters": rope}
    assert context_length(transformers.InternVLConfig(text_config=text), None) == expected


def test_gemmas_context_is_neither_its_sliding_window_nor_scaled_twice():
    text = {"sliding_window": 1024, "rope_scaling": {"rope_type": "linear", "factor": 8.0}}
    assert context_length(transformers.Gemma3Config(text_config=text), None) == 131_072


@pytest.mark.parametrize(
    ("types", "shared_prefix"),
    [
        (("smolvlm", "llama"), True),
        (("smolvlm", "llama"), False),
        (("qwen3_vl", "qwen3_vl_text"), True),
        (("gemma3", "gemma3_text"), True),
    ],
)
def test_too_many_frames_are_refused_unrun_with_a_number_that_fits(rambler, types, shared_prefix):
    model = rambler(600, types, shared_prefix=shared_prefix)
    passes = []
    model._runner._model.register_forward_hook(lambda *_: passes.append(1))
    prompts = [Prompt("Why?", 20), Prompt("Which hand lifts the jug, and how?", 20)]
    short, long = ask(model, prompts, even_frames(80))
    assert (short.too_many_frames, short.error, passes) == (True, long.error, [])
    count = int(re.search(r"--frames (\d+)", short.error)[1])
    replies = ask(model, prompts, even_frames(count))
    assert [reply.usage.output_tokens for reply in replies] == [20, 20]
    assert replies[1].usage.input_tokens > 500


def test_when_no_frame_fits_the_remedy_is_fewer_pixels(rambler):
    [reply] = ask(rambler(60, ("smolvlm", "llama")), [Prompt("Why?", 5)], even_frames(4))
    assert reply.too_many_frames
    assert "--max-pixels" in reply.error


@BOTH_PATHS
@pytest.mark.parametrize("frames", [None, even_frames(2)], ids=["no frames", "frames"])
def test_a_text_that_is_too_long_fails_alone(rambler, frames, shared_prefix):
    model = rambler(300, ("qwen3_vl", "qwen3_vl_text"), shared_prefix=shared_prefix)
    long, short = ask(model, [Prompt("Why? " * 70, 3), Prompt("Why?", 3)], frames)
    assert ("Shorten its text" in long.error, long.too_many_frames) == (True, False)
    assert (short.error, short.text) == (None, "aaa")


@BOTH_PATHS
def test_a_reply_is_cut_off_at_the_end_of_the_context(rambler, shared_prefix):
    model = rambler(50, shared_prefix=shared_prefix)
    *unlimited, limited = ask(model, [Prompt("Why?", limit) for limit in (None, 16_384, 5)])
    for reply in unlimited:
        assert (reply.cut_off, reply.usage.tokens) == (True, 50)
        assert "end of the model's context" in reply.warnings[0]
    assert (limited.usage.output_tokens, limited.warnings) == (5, ())


def test_with_dynamic_rope_only_a_reply_past_the_trained_length_leaves_the_batch(rambler):
    model = rambler(40, rope={"rope_type": "dynamic", "factor": 2.0})
    short, long = ask(model, [Prompt("Why?", 5), Prompt("How?", None)])
    assert (short.path, long.path) == (ExecutionMode.BATCHED, ExecutionMode.PLAIN)
    assert long.usage.tokens == 80
