"""How the batch fills, what it does when memory runs short, and how its costs are divided."""

from dataclasses import replace
from itertools import count
from threading import Event

import pytest
import torch

from cfgtui.engine import models
from cfgtui.engine.models.interface import HaltedError, Prompt
from cfgtui.engine.models.local import sampler, threads
from cfgtui.engine.models.local.batching import flash_attention, scheduler
from cfgtui.engine.models.local.batching.forward import BatchedModel
from cfgtui.engine.models.local.memory import MemoryMonitor
from tests.support import tiny
from tests.support.batching import FRAMES, PROMPTS, QWEN, mixed_requests
from tests.support.local_models import StepRecord, ask, ask_at_once, load, spec_of

REQUESTS = mixed_requests(QWEN)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("model"), *QWEN)


@pytest.fixture(scope="module")
def expected(folder):
    plain = load(folder, shared_prefix=False)
    return [ask(plain, prompts, frames) for prompts, frames in REQUESTS]


@pytest.fixture
def record(monkeypatch):
    return StepRecord(monkeypatch)


def texts_of(replies):
    return [[reply.error or reply.text for reply in some] for some in replies]


def count_vision_passes(model):
    passes = []
    model._runner._model.model.visual.register_forward_hook(lambda *_: passes.append(1))
    return passes


def fail_when(monkeypatch, method, condition, error=torch.OutOfMemoryError):
    """Make a forward pass fail after it has written to the cache. Return the list of failures."""
    original, failures = getattr(BatchedModel, method), []

    def run_and_fail(model, work, *arguments):
        result = original(model, work, *arguments)
        if condition(work):
            failures.append(work)
            raise error
        return result

    monkeypatch.setattr(BatchedModel, method, run_and_fail)
    return failures


def test_answers_join_and_leave_the_batch_and_each_video_is_seen_once(folder, expected, record):
    model = load(folder)
    passes = count_vision_passes(model)
    assert texts_of(ask_at_once(model, REQUESTS)) == texts_of(expected)
    assert len(passes) == 2
    assert "What falls?" not in record.batches[0]
    assert any({"Why?", "What falls?"} <= set(batch) for batch in record.batches)
    assert record.batches[-1] == ["Why?"]


def test_with_no_memory_to_spare_replies_take_turns_on_one_prefix(
    folder, expected, record, monkeypatch
):
    monkeypatch.setattr(MemoryMonitor, "spare_bytes", lambda self: 0)
    monkeypatch.setattr(scheduler, "_RESERVED_REPLY_TOKENS", 2)
    model = load(folder)
    passes = count_vision_passes(model)
    assert texts_of(ask_at_once(model, REQUESTS[:1])) == texts_of(expected[:1])
    assert (len(passes), len(record.batches[0])) == (1, 1)
    assert texts_of(ask_at_once(model, REQUESTS)) == texts_of(expected)


@pytest.mark.parametrize("spare_tokens", [40, 100, 200, 400, 10_000])
def test_replies_that_outgrow_their_room_are_the_same_in_any_memory(
    folder, expected, monkeypatch, spare_tokens
):
    monkeypatch.setattr(scheduler, "_RESERVED_REPLY_TOKENS", 1)
    model = load(folder)
    cache = model._runner.scheduler._cache
    monkeypatch.setattr(
        MemoryMonitor,
        "spare_bytes",
        lambda self: (spare_tokens - cache.capacity) * cache.bytes_per_token,
    )
    assert texts_of(ask_at_once(model, REQUESTS)) == texts_of(expected)


def test_a_large_token_limit_takes_no_memory_before_it_is_used(folder, record, monkeypatch):
    monkeypatch.setattr(MemoryMonitor, "spare_bytes", lambda self: 2**20)
    schema = {"enum": ["yes", "no"]}
    ask(load(folder), [Prompt(f"Is it {n}?", 16_384, schema=schema) for n in range(8)])
    assert len(record.batches[0]) == 8


@pytest.mark.parametrize(
    "condition",
    [lambda chunks: len(chunks) > 1, lambda chunks: sum(len(c.tokens) for c in chunks) > 20],
    ids=["too many replies", "too many tokens"],
)
def test_a_step_that_runs_out_of_memory_costs_no_answer(folder, expected, monkeypatch, condition):
    failures = fail_when(monkeypatch, "step", condition)
    assert texts_of(ask_at_once(load(folder), REQUESTS)) == texts_of(expected)
    assert failures


def test_a_prefix_that_runs_out_of_memory_beside_others_runs_again_alone(
    folder, expected, monkeypatch
):
    model = load(folder)
    running = model._runner.scheduler
    failures = fail_when(monkeypatch, "prefill", lambda inputs: len(running.running) > 1)
    assert texts_of(ask_at_once(model, REQUESTS)) == texts_of(expected)
    assert failures


def test_a_video_too_large_for_all_of_the_memory_fails_alone(folder, expected, monkeypatch):
    def is_the_larger_video(inputs):
        return inputs.tensors.get("video_grid_thw", torch.zeros(1, 3))[0, 0] == 1

    fail_when(monkeypatch, "prefill", is_the_larger_video)
    first, [failed], last = texts_of(ask_at_once(load(folder), REQUESTS))
    assert [first, last] == texts_of(expected[::2])
    assert "--frames" in failed


def test_an_error_reaches_those_who_asked_and_the_model_goes_on(folder, expected, monkeypatch):
    model = load(folder)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        fail_when(patch, "step", lambda chunks: True, ZeroDivisionError)
        ask(model, PROMPTS, FRAMES)
    assert texts_of(ask_at_once(model, REQUESTS)) == texts_of(expected)


def test_the_models_time_is_divided_and_tokens_and_memory_count_as_if_alone(
    folder, expected, record, monkeypatch
):
    model = load(folder, usd_per_hour=3600)
    monkeypatch.setattr(scheduler, "monotonic", count().__next__)  # Each pass takes a second.
    usages = [reply.usage for some in ask_at_once(model, REQUESTS) for reply in some]
    assert [u.tokens for u in usages] == [reply.usage.tokens for some in expected for reply in some]
    assert sum(u.seconds for u in usages) == pytest.approx(len(REQUESTS) + len(record.batches))
    assert all(usage.cost_usd == pytest.approx(usage.seconds) for usage in usages)
    assert usages[1].seconds < usages[2].seconds < usages[0].seconds
    alone = [reply.usage.peak_memory_mb for reply in ask(model, *REQUESTS[1])]
    assert alone == [usages[3].peak_memory_mb]


def test_it_asks_for_more_jobs_as_far_as_their_frames_fit_the_bound(folder, monkeypatch):
    model = load(folder)
    assert model.capacity().jobs == 2
    ask(model, [replace(PROMPTS[0], max_tokens=1)], FRAMES)
    model._runner.scheduler.last_prefill_seconds = 0.5
    assert model.capacity().jobs == 10
    monkeypatch.setattr(threads, "_BYTES_AHEAD", 3 * model._largest_request_bytes)
    assert model.capacity().jobs == 3


@pytest.mark.parametrize("shared_prefix", [True, False])
def test_a_halted_model_stops_between_tokens(folder, record, monkeypatch, shared_prefix):
    halted = Event()
    choose_tokens = sampler.choose_tokens
    monkeypatch.setattr(sampler, "choose_tokens", lambda *a: halted.set() or choose_tokens(*a))
    model = models.load_model(spec_of(folder, shared_prefix=shared_prefix), halted)
    with pytest.raises(HaltedError):
        ask(model, PROMPTS, FRAMES)
    assert len(record.batches) == 1


def test_inputs_that_other_threads_prepare_give_the_same_texts(folder, expected, monkeypatch):
    monkeypatch.setattr(threads, "_count_preparing_threads", lambda runner: 4)
    assert texts_of(ask_at_once(load(folder), 8 * REQUESTS)) == 8 * texts_of(expected)


def test_cuda_kernels_are_used_only_on_request(folder, monkeypatch):
    monkeypatch.setattr(flash_attention, "is_available", lambda model: True)
    assert not load(folder)._runner.scheduler.model.uses_flash
    assert load(folder, cuda_kernels=True)._runner.scheduler.model.uses_flash
