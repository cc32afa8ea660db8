"""What only a GPU runs: bf16, FlashAttention, compiled layers and CUDA graphs."""

from functools import cache

import pytest
import torch

from cfgtui.engine import models
from cfgtui.engine.models.interface import ExecutionMode
from cfgtui.engine.models.local import loading, sampler
from cfgtui.engine.models.local.batching import flash_attention, forward, scheduler
from cfgtui.engine.models.local.batching.architectures import SUPPORTED_ARCHITECTURES
from cfgtui.engine.models.local.batching.kv_cache import KVCache
from cfgtui.engine.models.local.batching.step import Step
from cfgtui.store.folder.settings import ModelSpec
from tests.support import batching, tiny
from tests.support.batching import QWEN, generate_each, largest_gap, mixed_requests
from tests.support.local_models import StepRecord, ask_at_once

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    return cache(lambda types: tiny.save(tmp_path_factory.mktemp(types[0]), *types))


@pytest.fixture
def error_of(folder_of, monkeypatch):
    """A function that gives the relative error of a model's logits, against `generate` in fp32.

    The model is made to write the same tokens, as one rounding could send it another way.
    """
    torch.compiler.reset()
    expected_of = cache(lambda types: generate_each(folder_of(types), types, mixed_requests(types)))
    choose_tokens = sampler.choose_tokens

    def run(types, **settings):
        expected, errors = expected_of(types)[1], []

        def choose_expected(samplers, logits):
            wanted = torch.stack([expected[s.prompt.text][len(s.output_ids)] for s in samplers])
            errors.extend((logits.float().cpu() - wanted).norm(dim=1) / wanted.norm(dim=1))
            choose_tokens(samplers, wanted)

        monkeypatch.setattr(sampler, "choose_tokens", choose_expected)
        model = models.load_model(ModelSpec(backend="hf", id=str(folder_of(types)), **settings))
        assert model._runner._model.dtype is torch.bfloat16
        replies = [reply for some in ask_at_once(model, mixed_requests(types)) for reply in some]
        path = ExecutionMode.BATCHED if model._runner.scheduler else ExecutionMode.PLAIN
        assert {(reply.path, reply.usage.peak_memory_mb > 0) for reply in replies} == {(path, True)}
        return float(torch.stack(errors).mean())

    return run


@pytest.mark.parametrize("types", sorted(SUPPORTED_ARCHITECTURES), ids="+".join)
@pytest.mark.parametrize("cuda_kernels", [False, True])
def test_in_bf16_a_batch_is_as_near_to_fp32_as_one_generate(types, cuda_kernels, error_of, caplog):
    assert error_of(types, cuda_kernels=cuda_kernels) < 2 * error_of(types, shared_prefix=False)
    assert "compiling failed" not in caplog.text


def test_wrong_positions_fail_that_comparison(error_of, monkeypatch):
    positions = Step.positions.fget
    monkeypatch.setattr(Step, "positions", property(lambda step: positions(step) + 1))
    assert error_of(QWEN) > 2 * error_of(QWEN, shared_prefix=False)


def test_it_holds_with_split_prefixes_and_a_cache_that_keeps_moving(error_of, monkeypatch):
    monkeypatch.setattr(forward, "_LONG_PREFIX", 0)
    monkeypatch.setattr(scheduler, "_RESERVED_REPLY_TOKENS", 1)
    grow = KVCache._grow

    def grow_by_the_least(cache, needed, force):
        cache._spare_bytes = lambda: 0
        return grow(cache, needed, force=True)

    monkeypatch.setattr(KVCache, "_grow", grow_by_the_least)
    assert error_of(QWEN, cuda_kernels=True) < 2 * error_of(QWEN, shared_prefix=False)


def test_in_fp32_each_reply_is_that_of_one_generate(folder_of, monkeypatch):
    monkeypatch.setattr(loading, "_default_dtype", lambda device: torch.float32)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    requests = mixed_requests(QWEN)
    texts, logits = generate_each(folder_of(QWEN), QWEN, requests)
    record = StepRecord(monkeypatch)
    replies = ask_at_once(
        models.load_model(ModelSpec(backend="hf", id=str(folder_of(QWEN)))), requests
    )
    assert [reply.text for some in replies for reply in some] == list(texts.values())
    assert largest_gap(logits, record.logits) < 1e-3


def test_the_kernel_does_what_the_tests_on_a_cpu_take_it_to_do():
    torch.manual_seed(0)
    query = torch.randn(150, 4, 128, device="cuda").bfloat16()
    keys, values = torch.randn(2, 3000, 4, 128, device="cuda").bfloat16()
    # Segments overlap in their keys, and some have no keys or no queries.
    table = [[0, 126, 133, 133, 140, 150], [1, 1, 0, 2000, 700, 0], [2500, 2500, 0, 0, 3]]
    segments = tuple(torch.tensor(row, dtype=torch.int32, device="cuda") for row in table)
    actual = flash_attention.attend_in_segments(query, keys, values, segments, 128, 0.1)
    in_fp32 = (tensor.float() for tensor in (query, keys, values))
    expected = batching.attend_in_segments(*in_fp32, segments, 128, 0.1)
    for got, wanted in zip(actual, expected, strict=True):
        torch.testing.assert_close(got.float(), wanted, atol=0.02, rtol=0.02)
