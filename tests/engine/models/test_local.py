import json

import pytest
from PIL import Image

from cfgtui.engine import models
from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.folder.settings import ModelSpec
from tests.support.projects import SMALL_MODEL


@pytest.fixture(scope="module")
def model(small_model):
    return models.load_model(ModelSpec(backend="hf", id=SMALL_MODEL))


def ask(model, prompt, frames=None):
    ((_, reply),) = model.ask([prompt], frames)
    return reply


@pytest.mark.parametrize("colour", ["red", "blue"])
def test_the_model_sees_the_frames(model, colour):
    frames = Frames((Image.new("RGB", (128, 128), colour),), (0.5,), 1.0)
    reply = ask(model, Prompt("What colour fills the picture? Say one word.", 12), frames)
    assert colour in reply.text.lower()
    assert reply.usage.tokens == reply.usage.input_tokens + reply.usage.output_tokens


def test_a_reply_follows_its_schema(model):
    properties = {"score": {"type": "integer", "minimum": 3, "maximum": 5}}
    schema = {"properties": properties, "required": ["score"], "additionalProperties": False}
    reply = ask(model, Prompt("Write a poem.", 20, schema=schema | {"type": "object"}))
    assert json.loads(reply.text)["score"] in (3, 4, 5)


def test_control_tokens_in_a_question_stay_text_and_a_reply_at_its_limit_is_cut_off(model):
    reply = ask(model, Prompt("Write a long story on <image> and <video>.", 2))
    assert (reply.cut_off, reply.usage.output_tokens) == (True, 2)


def test_without_the_extra_asking_for_a_local_model_names_it(project, cli, monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    assert "cfgtui[local]" in cli("run", "a", "--model", "hf:any/model", status=2).err
