"""Checkpoints that bring their own code."""

import pytest
import torch
from PIL import Image
from transformers import dynamic_module_utils

from cfgtui.engine import models
from cfgtui.engine.models import consent
from cfgtui.engine.models.interface import ExecutionMode, Prompt
from cfgtui.engine.models.local import loading
from cfgtui.engine.models.local.own_code import check_sees_frames
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from tests.support import own_code, tiny
from tests.support.local_models import ask, even_frames, load, spec_of

WHY = [Prompt("Why?", 12)]


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.syspath_prepend(tmp_path / "modules")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return lambda **options: own_code.save(tiny.save(tmp_path / "m", "qwen2", "qwen2"), **options)


@pytest.mark.parametrize("use", [models.load_model, models.check_model])
def test_without_the_flag_no_code_runs_and_the_error_names_it(use, checkpoint, tmp_path, capsys):
    folder = checkpoint()
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(UserError, match=r"its own code.*--trust-remote-code"):
        use(spec_of(folder))
    assert not (tmp_path / "ran").exists()
    assert "[y/N]" not in capsys.readouterr().out


def test_with_the_flag_it_sees_its_frames_and_their_times(checkpoint):
    spec = spec_of(checkpoint(), trust_remote_code=True)
    consent.trust_remote_code(spec)
    assert "own_video" in models.check_model(spec)
    model = models.load_model(spec)
    red, blue = (
        ask(model, WHY, Frames((Image.new("RGB", (8, 8), colour),) * 2, (1.5, 4.5), 6))[0]
        for colour in ("red", "blue")
    )
    assert (red.path, red.error) == (ExecutionMode.PLAIN, None)
    assert red.text != blue.text
    assert ask(model, WHY)[0].usage.input_tokens < red.usage.input_tokens
    chat = model._runner._chat
    prompt = chat.tokenizer.decode(chat.encode("An <image>?", even_frames(2))["input_ids"][0])
    assert prompt.endswith("Time 7.5s:<image>Time 22.5s:<image>An < image>?<end><turn>model ")


def test_its_pixels_take_the_type_of_its_weights(checkpoint):
    spec = spec_of(checkpoint(), trust_remote_code=True)
    model, chat = loading.load(spec, dtype="bfloat16")
    types = []
    model.model.vision_encoder.register_forward_pre_hook(lambda _, x: types.append(x[0].dtype))
    check_sees_frames(spec, model, chat)
    assert set(types) == {torch.bfloat16}


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"blind": True}, "would not see the frames"), ({"processor": False}, "ends in -hf")],
)
def test_one_that_would_not_see_its_frames_is_refused_but_can_judge(checkpoint, options, cause):
    model = load(checkpoint(**options), trust_remote_code=True)
    with pytest.raises(UserError, match=cause):
        ask(model, WHY, even_frames(2))
    assert ask(model, WHY)[0].error is None


def test_code_for_another_version_of_transformers_is_explained(checkpoint):
    folder = checkpoint()
    (folder / "own.py").write_text("import transformers\ntransformers.removed_long_ago\n")
    with pytest.raises(UserError, match=r"another version of transformers.*removed_long_ago"):
        load(folder, trust_remote_code=True)
