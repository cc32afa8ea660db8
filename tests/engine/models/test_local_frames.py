"""Every family of local model takes any number of frames, and is told their true times."""

from functools import cache

import pytest

from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.models.local import loading
from cfgtui.engine.models.local.batching.architectures import SUPPORTED_ARCHITECTURES
from cfgtui.store.errors import UserError
from tests.support import tiny
from tests.support.local_models import ask, even_frames, frames_at, load, spec_of

QWEN = ("qwen2_5_vl", "qwen2_5_vl_text")
VIDEO_LLAMA = ("video_llama_3", "qwen2")
FAMILIES = [types for types in sorted(SUPPORTED_ARCHITECTURES) if tiny.is_multimodal(types[0])]


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    return cache(lambda types: tiny.save(tmp_path_factory.mktemp(types[0]), *types))


def encode(folder, frames):
    """The model's inputs, and the prompt as text."""
    _, chat = loading.load(spec_of(folder))
    inputs = chat.encode("Why?", frames)
    return inputs, chat.tokenizer.decode(inputs["input_ids"][0])


@pytest.mark.parametrize("types", [*FAMILIES, VIDEO_LLAMA], ids="+".join)
def test_one_frame_and_an_odd_number_are_answered_alike_on_both_paths(types, folder_of):
    shared, plain = (load(folder_of(types), shared_prefix=choice) for choice in (True, False))
    for count in (1, 3):
        [reply] = ask(shared, [Prompt("Why?", 3)], even_frames(count))
        [plain_reply] = ask(plain, [Prompt("Why?", 3)], even_frames(count))
        assert (reply.error, reply.text) == (None, plain_reply.text)


@pytest.mark.parametrize(
    ("types", "times", "text"),
    [
        (("qwen3_vl", "qwen3_vl_text"), [12], "<12.0 seconds>"),
        (("qwen3_vl", "qwen3_vl_text"), [12, 13, 14], "<14.0 seconds>"),
        (VIDEO_LLAMA, [12, 13, 14], "Time 14.0s"),
        (QWEN, [12, 13, 14], "12.00, 13.00, 14.00 s"),
    ],
)
def test_frames_from_a_part_of_a_clip_keep_their_times(types, times, text, folder_of):
    assert text in encode(folder_of(types), frames_at(times, 30))[1]


@pytest.mark.parametrize(
    ("times", "seconds_per_pair"),
    [
        ([12.25, 12.75, 13.25, 13.75], 1),
        ([12, 12.5, 13], 1),
        ([12, 12.04], 0.08),
        ([0, 10, 20, 30], 20),
    ],
)
def test_qwen_2_5_is_told_the_span_of_the_frames_and_not_of_the_clip(
    times, seconds_per_pair, folder_of
):
    inputs, _ = encode(folder_of(QWEN), frames_at(times, 30))
    assert float(inputs["second_per_grid_ts"][0]) == pytest.approx(seconds_per_pair)


@pytest.mark.parametrize(
    ("times", "seconds"),
    [([0.233, 0.733, 1.233, 1.767], 2), ([0, 0.5, 1, 1.5], 2)],
    ids=["times rounded to frames", "every frame of a slow video"],
)
def test_frames_that_cover_their_clip_give_qwen_2_5_just_the_clips_rate(times, seconds, folder_of):
    inputs, text = encode(folder_of(QWEN), frames_at(times, seconds))
    assert (inputs["second_per_grid_ts"][0], "frames are at" in text) == (1, False)


def test_a_template_with_no_place_for_frames_is_refused(tmp_path):
    template = tiny.save(tmp_path, "internvl", "qwen2") / "chat_template.jinja"
    template.write_text(template.read_text().replace("<video>\n", ""))
    with pytest.raises(UserError, match="would not see the frames"):
        ask(load(tmp_path), [Prompt("Why?", 3)], even_frames(2))
