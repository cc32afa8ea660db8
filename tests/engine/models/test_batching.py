"""Whatever shares its batch, an answer is the one that transformers' own `generate` gives."""

import json
from dataclasses import replace
from functools import cache

import pytest

from cfgtui.engine.models.interface import ExecutionMode, Prompt
from cfgtui.engine.models.local.batching import flash_attention, forward
from cfgtui.engine.models.local.batching.architectures import SUPPORTED_ARCHITECTURES
from cfgtui.engine.models.local.batching.masked_attention import MaskedAttention
from cfgtui.engine.models.local.batching.step import Step
from tests.support import batching, tiny
from tests.support.batching import (
    FRAMES,
    GEMMA,
    PROMPTS,
    QWEN,
    chat_of,
    generate_each,
    largest_gap,
    mixed_requests,
)
from tests.support.local_models import StepRecord, ask, ask_at_once, load

TOLERANCE = 1e-3
QWEN3 = ("qwen3_vl", "qwen3_vl_text")


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    return cache(lambda types: tiny.save(tmp_path_factory.mktemp(types[0]), *types))


@pytest.fixture(scope="module")
def expected_of(folder_of):
    return cache(lambda types: generate_each(folder_of(types), types, mixed_requests(types)))


@pytest.fixture
def record(monkeypatch):
    return StepRecord(monkeypatch)


@pytest.fixture
def gap_of(folder_of, expected_of, record):
    """A function that runs the mixed batch, and returns its distance from `generate`."""

    def run(types, **settings):
        record.logits.clear()
        ask_at_once(load(folder_of(types), **settings), mixed_requests(types))
        return largest_gap(expected_of(types)[1], record.logits)

    return run


@pytest.mark.parametrize("types", sorted(SUPPORTED_ARCHITECTURES), ids="+".join)
def test_each_reply_in_a_mixed_batch_is_that_of_one_generate(
    types, folder_of, expected_of, record, gap_of, monkeypatch
):
    texts, logits = expected_of(types)
    requests = mixed_requests(types)
    replies = [reply for some in ask_at_once(load(folder_of(types)), requests) for reply in some]
    assert {reply.path for reply in replies} == {ExecutionMode.BATCHED}
    assert [reply.text for reply in replies] == list(texts.values())
    assert largest_gap(logits, record.logits) < TOLERANCE
    assert max(reply.usage.output_tokens for reply in replies) > tiny.SLIDING_WINDOW
    assert any("What falls?" in batch and len(batch) > 1 for batch in record.batches)

    # The comparison can fail: it does if every position after the prefix is one too high.
    positions = Step.positions.fget
    monkeypatch.setattr(Step, "positions", property(lambda step: positions(step) + 1))
    assert gap_of(types) > 10 * TOLERANCE


@pytest.mark.parametrize("types", [QWEN, QWEN3], ids="+".join)
def test_qwen_fails_that_comparison_without_its_position_shift(types, gap_of, monkeypatch):
    monkeypatch.setattr(Step, "positions", Step.indices)
    assert gap_of(types) > 10 * TOLERANCE


def test_gemma_fails_that_comparison_without_its_window(gap_of, monkeypatch):
    attend = MaskedAttention.__call__
    monkeypatch.setattr(MaskedAttention, "__call__", lambda *args: attend(*args[:-1], None))
    assert gap_of(GEMMA) > 10 * TOLERANCE


@pytest.mark.parametrize(("types", "long_prefix"), [(QWEN, 2048), (QWEN, 0), (QWEN3, 0)])
def test_the_segments_planned_for_flash_attention_give_the_same_logits(
    types, long_prefix, gap_of, monkeypatch
):
    calls = []

    def attend(*arguments):
        calls.append(1)
        return batching.attend_in_segments(*arguments)

    monkeypatch.setattr(flash_attention, "is_available", lambda model: True)
    monkeypatch.setattr(flash_attention, "attend_in_segments", attend)
    monkeypatch.setattr(flash_attention, "_TILE_ROWS", 4)
    monkeypatch.setattr(forward, "_LONG_PREFIX", long_prefix)
    assert gap_of(types, cuda_kernels=True) < TOLERANCE
    assert calls


def test_an_architecture_that_was_not_shown_equal_takes_the_plain_path(folder_of, gap_of):
    types = ("mistral", "mistral")
    assert gap_of(types) < TOLERANCE
    assert {reply.path for reply in ask(load(folder_of(types)), PROMPTS)} == {ExecutionMode.PLAIN}


def test_a_models_repetition_penalty_is_kept_and_its_sampling_is_not(tmp_path, expected_of):
    types = ("llama", "llama")
    folder = tiny.save(tmp_path, *types)
    defaults = {"repetition_penalty": 1.5, "do_sample": True, "top_k": 1, "temperature": 0.1}
    path = folder / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | defaults))
    model = load(folder)
    texts, _ = generate_each(folder, types, mixed_requests(types))
    replies = ask_at_once(model, mixed_requests(types))
    assert [reply.text for some in replies for reply in some] == list(texts.values())
    assert texts != expected_of(types)[0]
    assert ask(model, [replace(PROMPTS[0], temperature=1)])[0].text != texts["Why?"]


@pytest.mark.parametrize(
    ("model_type", "times_text"),
    [
        (("smolvlm", "llama"), "01:01"),
        (QWEN3, "<31.9 seconds>"),
        (("internvl", "qwen2"), "0.25, 1.50, 2.75, 61.00 s"),
        (("llava_onevision", "qwen2"), "0.25, 1.50, 2.75, 61.00 s"),
        (GEMMA, "Frame at 61.00 s"),
    ],
)
def test_each_model_is_told_the_frames_true_times(model_type, times_text, folder_of):
    chat = chat_of(folder_of(model_type), model_type)
    assert times_text in chat.tokenizer.decode(chat.encode("Why?", FRAMES)["input_ids"][0])


def test_qwen_2_5_gets_every_frame_at_its_true_rate(folder_of):
    inputs = chat_of(folder_of(QWEN), QWEN).encode("Why?", FRAMES)
    assert (inputs["video_grid_thw"][0, 0], inputs["second_per_grid_ts"][0]) == (2, 32)


def test_a_sampled_or_constrained_reply_depends_on_neither_its_batch_nor_the_path(folder_of):
    schema = {"type": "object", "properties": {"n": {"enum": [1, 2]}}, "required": ["n"]}
    prompts = [replace(prompt, temperature=1, seed=n) for n, prompt in enumerate(PROMPTS)]
    prompts.append(Prompt("Grade it.", 20, schema=schema | {"additionalProperties": False}))
    model = load(folder_of(QWEN))
    plain = load(folder_of(QWEN), shared_prefix=False)
    batched = [reply.text for reply in ask(model, prompts, FRAMES)]
    assert batched == [ask(model, [prompt], FRAMES)[0].text for prompt in prompts]
    assert batched == [reply.text for reply in ask(plain, prompts, FRAMES)]
    assert json.loads(batched[-1])["n"] in (1, 2)
    assert ask(model, [replace(prompts[0], seed=9)], FRAMES)[0].text != batched[0]


@pytest.mark.parametrize(
    "types",
    [one for one in sorted(SUPPORTED_ARCHITECTURES) if tiny.is_multimodal(one[0])],
    ids="+".join,
)
def test_two_labelled_views_give_the_reply_of_one_generate(types, folder_of, record):
    frames = replace(FRAMES, times=FRAMES.times[:2] * 2, views=("top", "top", "wrist", "wrist"))
    requests = [(PROMPTS[:2], frames)]
    chat = chat_of(folder_of(types), types)
    text = chat.tokenizer.decode(chat.encode("Why?", frames)["input_ids"][0])
    assert 0 < text.index('"top"') < text.index('"wrist"') < text.index("Why?")
    ask_at_once(load(folder_of(types)), requests)
    expected = generate_each(folder_of(types), types, requests)[1]
    assert largest_gap(expected, record.logits) < TOLERANCE
