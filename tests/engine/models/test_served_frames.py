"""Frames sent as one video, and read back by the rules that vLLM applies to a request."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from cfgtui.engine import read_results
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.served.frames import encode_frames
from cfgtui.engine.video import sampling
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.folder.settings import ModelSpec
from tests.support.agents import call
from tests.support.clips import number_in
from tests.support.projects import change_settings

SPEC = ModelSpec(backend="openai", id="m", base_url="http://127.0.0.1/v1", frames_as="video")


def decode_as_vllm(parts, fields):
    """Return the pictures that vLLM takes from a request, and the metadata that it gives them."""
    [url] = [part["video_url"]["url"] for part in parts if part["type"] == "video_url"]
    header, _, data = url.partition(",")
    assert header == "data:video/jpeg;base64"
    options = fields.get("media_io_kwargs", {}).get("video", {})
    jpegs = data.split(",")[: options.get("num_frames", 32)]
    pictures = [Image.open(io.BytesIO(base64.b64decode(jpeg, validate=True))) for jpeg in jpegs]
    metadata = {
        "fps": options.get("fps", 1),
        "frames_indices": options.get("frames_indices", list(range(len(pictures)))),
        "total_num_frames": options.get("total_num_frames", len(pictures)),
        "duration": options.get("duration"),
    }
    # vLLM refuses a request that breaks any of these.
    assert [type(index) for index in metadata["frames_indices"]] == [int] * len(pictures)
    assert type(metadata["total_num_frames"]) is int
    assert metadata["total_num_frames"] >= len(pictures)
    return pictures, metadata


def send_and_decode(frames):
    encoded = encode_frames(SPEC, frames)
    return decode_as_vllm(encoded.parts, encoded.request_fields)


@pytest.fixture(scope="module")
def uneven_video(clip_folder):
    """A video of 150 frames in 28 s, whose frame rate varies."""
    path = clip_folder / "variable.mp4"
    return VideoFile(path, build_index(path), "fingerprint")


@pytest.mark.parametrize("count", [2, 5, 33, 60])
@pytest.mark.parametrize("clip", [None, (3, 20)])
def test_every_frame_arrives_with_its_time_and_the_true_rate(uneven_video, clip, count):
    frames = sampling.sample_frames(uneven_video, clip, count, 128 * 64)
    pictures, metadata = send_and_decode(frames)
    numbers = sampling.choose_frames(uneven_video.index, clip, count)
    assert [number_in(picture) for picture in pictures] == numbers
    times = [index / metadata["fps"] for index in metadata["frames_indices"]]
    assert times == pytest.approx(frames.times, abs=0.001)
    seconds = 17 if clip else uneven_video.index.seconds
    assert metadata["total_num_frames"] / metadata["fps"] == pytest.approx(seconds, abs=0.001)


def test_one_frame_is_sent_twice_even_of_a_clip_with_no_length(uneven_video):
    pictures, metadata = send_and_decode(sampling.sample_frames(uneven_video, (0, 0), 1, 128 * 64))
    assert [number_in(picture) for picture in pictures] == [0, 0]
    assert metadata["frames_indices"] == [0, 0]


@pytest.mark.parametrize(
    ("times", "seconds", "pair_times", "seconds_per_pair"),
    [
        ((10.2, 10.6, 11.0, 11.4), 1.6, ["10.4", "11.2"], 0.8),
        ((1, 3, 5), 6, ["2.0", "5.0"], 4),
        ((15,), 30, ["15.0"], 30),
    ],
)
def test_qwens_processors_derive_the_true_times(
    tmp_path, times, seconds, pair_times, seconds_per_pair
):
    tiny = pytest.importorskip("tests.support.tiny", reason="cfgtui[local] is not installed")
    from transformers import AutoProcessor
    from transformers.video_utils import VideoMetadata

    frames = sampling.Frames((Image.new("RGB", (64, 64)),) * len(times), times, seconds)
    encoded = encode_frames(SPEC, frames)
    pictures, metadata = decode_as_vllm(encoded.parts, encoded.request_fields)

    def process(model_type):
        folder = tiny.save(tmp_path / model_type, model_type, f"{model_type}_text")
        processor = AutoProcessor.from_pretrained(folder)
        chat = [{"role": "user", "content": [{"type": "video"}]}]
        inputs = processor(
            text=[processor.apply_chat_template(chat, tokenize=False)],
            videos=[np.stack(pictures)],
            video_metadata=[VideoMetadata(**metadata)],
            **encoded.request_fields["mm_processor_kwargs"],
        )
        assert inputs["video_grid_thw"][0][0] == len(pair_times)
        return inputs, processor.decode(inputs["input_ids"][0])

    inputs, _ = process("qwen2_5_vl")
    assert list(inputs["second_per_grid_ts"]) == pytest.approx([seconds_per_pair])
    _, prompt = process("qwen3_vl")
    assert [time for time in pair_times if f"<{time} seconds>" in prompt] == pair_times


@pytest.mark.parametrize("options", [[], ["--agent"]])
def test_a_run_sends_a_video_and_records_that(project, server, cli, options):
    entry = f'backend = "openai"\nid = "m"\nbase_url = "{server.url}"\nframes_as = "video"'
    change_settings(project, "# [models.smol]", f"[models.qwen]\n{entry}")
    # An agent's last turn has no frames here.
    server.script = lambda request: (
        call("answer", text="A") if "You called" in request.text else call("fly")
    )
    cli("run", "a", "--model", "qwen", "--frames", 40, "--limit", 1, *options, "--no-engine")
    run_engine(project.folder, None)
    pictures, _ = decode_as_vllm(server.requests[0].parts, server.requests[0].body)
    assert [number_in(picture) for picture in pictures] == list(range(40))
    assert list(read_results(project, "a")["path"]) == ["served as video"]


def test_a_local_model_is_not_said_to_get_its_frames_in_a_served_form(project, cli):
    options = ["--model", "hf:some/model", "--frames-as", "video", "--no-engine"]
    assert "is for a served model" in cli("run", "a", *options, status=2).err
