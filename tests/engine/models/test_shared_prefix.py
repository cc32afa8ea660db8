"""The shared prefix gives the logits that transformers' own `generate` gives for each question."""

import json
from collections import defaultdict
from dataclasses import replace
from functools import cache
from operator import itemgetter
from threading import Event

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from cfgtui.engine import models
from cfgtui.engine.models.interface import ExecutionMode, HaltedError, Prompt
from cfgtui.engine.models.local import prefix, runner
from cfgtui.engine.models.local.chat import ChatEncoder
from cfgtui.engine.models.local.memory import MemoryMonitor
from cfgtui.engine.models.local.prefix import SUPPORTED_ARCHITECTURES, SharedPrefix
from cfgtui.engine.models.local.sampler import Sampler
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.folder.settings import ModelSpec
from tests.support import tiny

PROMPTS = [
    Prompt("Why?", 24),
    Prompt("Which hand lifts the jug, and by which of its parts?", 3),
    Prompt("How do you steady the cup?", 20),
]
TIMES = (0.25, 1.5, 2.75, 61.0)
TOLERANCE = 1e-3
ARCHITECTURES = pytest.mark.parametrize("types", sorted(SUPPORTED_ARCHITECTURES), ids="+".join)
QWEN = ("qwen2_5_vl", "qwen2_5_vl_text")
GEMMA = ("gemma3", "gemma3_text")


def noise_frames(seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (len(TIMES), 64, 96, 3), np.uint8)
    return Frames(tuple(map(Image.fromarray, pixels)), TIMES, 64.0)


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    return cache(lambda types: tiny.save(tmp_path_factory.mktemp(types[0]), *types))


@pytest.fixture
def load(folder_of):
    def load_tiny_model(types, halted=None, **options):
        spec = ModelSpec(backend="hf", id=str(folder_of(types)), device="cpu", **options)
        return models.load_model(spec, halted)

    return load_tiny_model


@pytest.fixture
def logits(monkeypatch):
    """The logits that each prompt's tokens were chosen from, by the prompt's text."""
    by_prompt = defaultdict(list)
    choose = Sampler.choose

    def spy(sampler, scores):
        by_prompt[sampler.prompt.text].append(scores.clone())
        return choose(sampler, scores)

    monkeypatch.setattr(Sampler, "choose", spy)
    return by_prompt


def ask(model, prompts=PROMPTS, frames=None):
    replies = sorted(model.ask(prompts, frames), key=itemgetter(0))
    return [reply for _, reply in replies]


def chat_of(folder, types):
    processor_class = (
        transformers.AutoProcessor if tiny.is_multimodal(types[0]) else transformers.AutoTokenizer
    )
    return ChatEncoder(processor_class.from_pretrained(folder), types[0])


def largest_gap(folder, types, frames, logits):
    """How far the logits are from those of `generate`, run on a fresh copy of the model."""
    model_class = transformers.AutoModelForCausalLM
    if tiny.is_multimodal(types[0]):
        model_class = transformers.AutoModelForImageTextToText
    model = model_class.from_pretrained(folder)
    chat = chat_of(folder, types)
    gaps = []
    for prompt in PROMPTS:
        inputs = chat.encode(prompt.text, frames)
        options = {"output_logits": True, "return_dict_in_generate": True, "do_sample": False}
        expected = model.generate(**inputs, max_new_tokens=prompt.max_tokens, **options).logits
        actual = logits[prompt.text]
        gaps += [float((a[0] - b).abs().max()) for a, b in zip(expected, actual, strict=False)]
        gaps.append(abs(len(expected) - len(actual)))
    return max(gaps)


@ARCHITECTURES
def test_logits_equal_those_of_one_generate_a_question(types, folder_of, load, logits):
    model = load(types)
    frames = noise_frames() if tiny.is_multimodal(types[0]) else None
    if frames:  # another video first, as Qwen keeps state from one to the next
        ask(model, frames=Frames(noise_frames(1).pictures[:2], TIMES[:2], 2.0))
        other_video_logits = logits.pop("Why?")[0]
        logits.clear()
    replies = ask(model, frames=frames)
    assert {reply.path for reply in replies} == {ExecutionMode.SHARED_PREFIX}
    assert largest_gap(folder_of(types), types, frames, logits) < TOLERANCE
    assert max(reply.usage.output_tokens for reply in replies) > tiny.SLIDING_WINDOW
    if frames:
        assert (other_video_logits - logits["Why?"][0]).abs().max() > 10 * TOLERANCE
        encoded = chat_of(folder_of(types), types).encode_together(["Why?", "How?"], frames)
        assert prefix.common_length(encoded.ids) > tiny.SLIDING_WINDOW


@ARCHITECTURES
def test_wrong_positions_fail_that_comparison(types, folder_of, load, logits, monkeypatch):
    position_ids = SharedPrefix._position_ids
    monkeypatch.setattr(SharedPrefix, "_position_ids", lambda *args: position_ids(*args) + 1)
    frames = noise_frames() if tiny.is_multimodal(types[0]) else None
    ask(load(types), frames=frames)
    assert largest_gap(folder_of(types), types, frames, logits) > 10 * TOLERANCE


@pytest.mark.parametrize(
    ("types", "wrong_state"),
    [
        (QWEN, {"_position_shift": 0}),
        (("qwen3_vl", "qwen3_vl_text"), {"_position_shift": 0}),
        (GEMMA, {"_window": 999}),
    ],
)
def test_qwen_without_its_position_shift_and_gemma_without_its_window_fail_it_too(
    types, wrong_state, folder_of, load, logits, monkeypatch
):
    rewind = SharedPrefix.rewind

    def corrupt_and_rewind(self):
        vars(self).update(wrong_state)
        rewind(self)

    monkeypatch.setattr(SharedPrefix, "rewind", corrupt_and_rewind)
    ask(load(types), frames=noise_frames())
    assert largest_gap(folder_of(types), types, noise_frames(), logits) > 10 * TOLERANCE


@pytest.mark.parametrize("types", [QWEN, GEMMA], ids="+".join)
def test_a_multimodal_model_judges_text_alone_just_as_exactly(types, folder_of, load, logits):
    model = load(types)
    ask(model, frames=noise_frames())
    logits.clear()
    ask(model)
    assert largest_gap(folder_of(types), types, None, logits) < TOLERANCE


def test_an_architecture_that_was_not_shown_equal_takes_the_plain_path(folder_of, load, logits):
    types = ("mistral", "mistral")
    assert {reply.path for reply in ask(load(types))} == {ExecutionMode.PLAIN}
    assert largest_gap(folder_of(types), types, None, logits) < TOLERANCE


def test_a_models_repetition_penalty_is_kept_and_its_sampling_is_not(tmp_path, logits):
    folder = tiny.save(tmp_path, "llama", "llama")
    defaults = {"repetition_penalty": 1.5, "do_sample": True, "top_k": 1, "temperature": 0.1}
    path = folder / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | defaults))
    model = models.load_model(ModelSpec(backend="hf", id=str(folder), device="cpu"))
    greedy = ask(model)[0].text
    assert largest_gap(folder, ("llama", "llama"), None, logits) < TOLERANCE
    assert ask(model, [replace(PROMPTS[0], temperature=1)])[0].text != greedy


@pytest.mark.parametrize(
    ("model_type", "times_text"),
    [
        (("smolvlm", "llama"), "01:01"),
        (("qwen3_vl", "qwen3_vl_text"), "<31.9 seconds>"),
        (("internvl", "qwen2"), "0.25, 1.50, 2.75, 61.00 s"),
        (("llava_onevision", "qwen2"), "0.25, 1.50, 2.75, 61.00 s"),
        (GEMMA, "Frame at 61.00 s"),
    ],
)
def test_each_model_is_told_the_frames_true_times(model_type, times_text, folder_of):
    chat = chat_of(folder_of(model_type), model_type)
    assert times_text in chat.tokenizer.decode(chat.encode("Why?", noise_frames())["input_ids"][0])


def test_qwen_2_5_gets_every_frame_at_its_true_rate(folder_of):
    inputs = chat_of(folder_of(QWEN), QWEN).encode("Why?", noise_frames())
    assert (inputs["video_grid_thw"][0, 0], inputs["second_per_grid_ts"][0]) == (2, 32)


def test_a_sampled_or_constrained_reply_depends_on_neither_its_batch_nor_the_path(load):
    schema = {"type": "object", "properties": {"n": {"enum": [1, 2]}}, "required": ["n"]}
    prompts = [replace(prompt, temperature=1, seed=n) for n, prompt in enumerate(PROMPTS)]
    prompts.append(Prompt("Grade it.", 20, schema=schema | {"additionalProperties": False}))
    model = load(QWEN)
    plain = load(QWEN, shared_prefix=False)
    batched = [reply.text for reply in ask(model, prompts, noise_frames())]
    assert batched == [ask(model, [prompt], noise_frames())[0].text for prompt in prompts]
    assert batched == [reply.text for reply in ask(plain, prompts, noise_frames())]
    assert json.loads(batched[-1])["n"] in (1, 2)
    assert ask(model, [replace(prompts[0], seed=9)], noise_frames())[0].text != batched[0]


def test_a_video_is_encoded_once_however_many_batches_its_questions_take(load, monkeypatch):
    model = load(QWEN)
    passes = []
    expected_texts = [reply.text for reply in ask(model, frames=noise_frames())]
    model._runner._model.model.visual.register_forward_hook(lambda *_: passes.append(1))
    sizes = []
    run_batch = runner.ModelRunner._run_batch

    def record_size(self, shared_prefix, samplers, *arguments):
        sizes.append(len(samplers))
        run_batch(self, shared_prefix, samplers, *arguments)

    monkeypatch.setattr(runner.ModelRunner, "_run_batch", record_size)
    monkeypatch.setattr(MemoryMonitor, "free_bytes", lambda self: 1)
    monkeypatch.setattr(prefix, "_SPARE_TOKENS", 2)
    assert [reply.text for reply in ask(model, frames=noise_frames())] == expected_texts
    assert (passes, sizes) == ([1], [1, 1, 1])


def test_out_of_memory_halves_the_batch_and_at_worst_fails_a_question(load, monkeypatch):
    model = load(QWEN)
    extend = SharedPrefix.extend
    expected_texts = [reply.text for reply in ask(model, frames=noise_frames())]

    def extend_with_little_memory(self, tokens):
        logits = extend(self, tokens)
        if sum(map(len, tokens.values())) > 50:
            raise torch.OutOfMemoryError
        return logits

    monkeypatch.setattr(SharedPrefix, "extend", extend_with_little_memory)
    replies = ask(model, frames=noise_frames())
    assert [reply.text for reply in replies] == [expected_texts[0], "", expected_texts[2]]
    assert "Out of memory" in replies[1].error


def test_a_video_too_large_for_memory_fails_its_questions(load, monkeypatch):
    monkeypatch.setattr(SharedPrefix, "rewind", lambda self: torch.empty(2**60, dtype=torch.uint8))
    assert all("--frames" in reply.error for reply in ask(load(QWEN), frames=noise_frames()))


def test_shared_work_is_divided_and_tokens_count_as_if_asked_alone(load, monkeypatch):
    alone = ask(load(QWEN, shared_prefix=False), frames=noise_frames())
    model = load(QWEN, usd_per_hour=3600)
    ticks = iter(range(1000))
    monkeypatch.setattr(runner, "monotonic", lambda: next(ticks))
    usages = [reply.usage for reply in ask(model, frames=noise_frames())]
    assert [usage.tokens for usage in usages] == [reply.usage.tokens for reply in alone]
    steps = max(usage.output_tokens for usage in usages)
    assert sum(usage.seconds for usage in usages) == pytest.approx(1 + steps)
    assert usages[1].seconds < usages[2].seconds < usages[0].seconds
    assert all(usage.cost_usd == pytest.approx(usage.seconds) for usage in usages)
    assert all(usage.peak_memory_mb > 100 for usage in usages)


@pytest.mark.parametrize("shared_prefix", [True, False])
def test_a_halted_model_stops_between_tokens(load, monkeypatch, shared_prefix):
    halted = Event()
    choose = Sampler.choose

    def halt_and_choose(sampler, scores):
        halted.set()
        return choose(sampler, scores)

    monkeypatch.setattr(Sampler, "choose", halt_and_choose)
    with pytest.raises(HaltedError):
        ask(load(QWEN, halted, shared_prefix=shared_prefix), frames=noise_frames())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@ARCHITECTURES
def test_on_cuda_it_runs_in_bf16_and_stays_near_the_plain_path(types, folder_of, logits):
    frames = noise_frames() if tiny.is_multimodal(types[0]) else None
    first_logits = []
    for shared in (True, False):
        model = models.load_model(
            ModelSpec(backend="hf", id=str(folder_of(types)), shared_prefix=shared)
        )
        assert model._runner._model.dtype is torch.bfloat16
        assert all(reply.usage.peak_memory_mb > 0 for reply in ask(model, frames=frames))
        first_logits.append(torch.stack([logits.pop(prompt.text)[0].float() for prompt in PROMPTS]))
    assert (first_logits[0] - first_logits[1]).abs().max() < 0.1 * first_logits[1].abs().max()
