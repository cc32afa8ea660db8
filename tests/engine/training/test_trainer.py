"""The trainer, in this process, with a model's own settings."""

import json
import re

import pytest
from transformers import dynamic_module_utils

from cfgtui.engine import models
from cfgtui.engine.models import lineage
from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.models.video_input import VideoInput
from cfgtui.engine.training.checkpoints import TrainInputs
from cfgtui.engine.training.design import Example, Recipe
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.sampling import sample_frames
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.errors import UserError
from tests.support.clips import write_clip

pytest.importorskip("peft", reason="cfgtui[train] is not installed")
import safetensors.torch
import torch

from cfgtui.engine.models.local import loading
from cfgtui.engine.training.adapter_merging import merge_adapter
from cfgtui.engine.training.trainer import train
from tests.support import own_code, tiny
from tests.support.local_models import ask, spec_of


@pytest.fixture
def train_on(tmp_path):
    """A function that trains an adapter for a step, on short clips and one whole video."""
    path = write_clip(tmp_path / "pour.mp4", 40)
    video = VideoFile(path, build_index(path), "fingerprint")
    examples = [
        Example(video_id=1, clip=clip, form="open", prompt="Why?", reply="To pour.")
        for clip in [*[(0, 0.1)] * 30, None]
    ]

    def train_adapter(spec, steps=1, **sampling):
        recipe = Recipe(model=spec, batch_size=1, max_tokens=20, **sampling)
        folder = tmp_path / "adapter"
        train(TrainInputs(recipe, examples, {1: VideoInput(video, recipe)}, folder, 1, steps, 1))
        adapter_lineage = lineage.Lineage(base=spec.id, fingerprints=())
        (folder / lineage.LINEAGE_FILE).write_text(adapter_lineage.model_dump_json())
        return folder

    return train_adapter


def test_too_many_frames_are_refused_before_the_first_step(train_on, tmp_path, capsys):
    folder = tiny.save(tmp_path / "model", "smolvlm", "llama")
    spec = spec_of(tiny.change_text_config(folder, max_position_embeddings=500))
    with pytest.raises(UserError, match=r"too long.*--frames \d+") as refusal:
        train_on(spec, fps=30)
    assert "loss" not in capsys.readouterr().out
    count = int(re.search(r"--frames (\d+)", str(refusal.value))[1])
    assert (train_on(spec, frames=count) / lineage.LOSSES_FILE).exists()


def test_a_tuned_model_keeps_the_template_variables_of_its_training(train_on, tmp_path):
    folder = tiny.save(tmp_path / "model", "qwen3_vl", "qwen3_vl_text")
    tiny.extend_template(folder, "effort {{ reasoning_effort }}")
    adapter = train_on(spec_of(folder, extra_body={"reasoning_effort": "low"}), frames=1)
    merge_adapter(spec_of(adapter), tmp_path / "merged")
    for spec, effort in [
        (spec_of(adapter), "low"),
        (spec_of(tmp_path / "merged"), "low"),
        (spec_of(adapter, extra_body={"reasoning_effort": "high"}), "high"),
    ]:
        _, chat = loading.load(spec)
        assert chat.tokenizer.decode(chat.encode("Why?", None)["input_ids"][0]).endswith(effort)


def test_own_code_is_trained_only_with_the_flag_and_its_vision_encoder_stays_frozen(
    train_on, tmp_path, monkeypatch
):
    monkeypatch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.syspath_prepend(tmp_path / "modules")
    folder = own_code.save(tiny.save(tmp_path / "model", "qwen2", "qwen2"))
    with pytest.raises(UserError, match="--trust-remote-code"):
        train_on(spec_of(folder), frames=2)
    adapter = train_on(spec_of(folder, trust_remote_code=True), frames=2)
    tuned = safetensors.torch.load_file(adapter / "adapter_model.safetensors")
    assert {".layers." in name for name in tuned} == {True}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("family", ["qwen2_5_vl", "qwen3_vl"])
def test_on_a_gpu_it_learns_in_bf16_and_the_batch_gives_what_it_learned(family, train_on, tmp_path):
    folder = tiny.save(tmp_path / "model", family, f"{family}_text")
    on_gpu = {"device": None}
    adapter = train_on(spec_of(folder).model_copy(update=on_gpu), 120, frames=2, learning_rate=0.01)
    assert torch.load(adapter / "training_args.bin", weights_only=False).bf16
    losses = json.loads((adapter / lineage.LOSSES_FILE).read_text())
    assert losses[-1] < losses[0] / 2

    model = models.load_model(spec_of(adapter).model_copy(update=on_gpu))
    assert model._runner._model.dtype is torch.bfloat16
    video = tmp_path / "pour.mp4"
    frames = sample_frames(VideoFile(video, build_index(video), ""), (0, 0.1), 2, 448**2)
    assert ask(model, [Prompt("Why?", 20)], frames)[0].text == "To pour."
