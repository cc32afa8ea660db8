"""Mirroring, rotation and colour are right, and are the same for people and for models."""

import io
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cfgtui.engine.video import colour, decord_process, sampling
from cfgtui.engine.video.cache import FrameCache
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.preview import FrameRequest, Preview
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.tui.viewers.browser import BrowserViewer
from tests.support.orientations import ORIENTATIONS, quarters_of, write_quarters
from tests.support.waiting import until

SAMPLES = Path(__file__).with_name("samples")


def bars_of(picture):
    return np.asarray(picture.convert("RGB").resize((8, 1), Image.Resampling.NEAREST), int)


def preview_of(video, cache, number):
    preview = Preview(video, cache, FrameRequest(number, nearby_only=True))
    try:
        return until(lambda: preview.picture(number))
    finally:
        preview.close(wait=True)


@pytest.fixture(scope="module")
def browser():
    with closing(BrowserViewer(lambda request: None)) as viewer:
        yield viewer


@pytest.fixture
def show_everywhere(browser, cli, tmp_path):
    """A function that returns a file's frame 1 from each place where a frame is shown."""

    def show(path):
        video = VideoFile(path, build_index(path), "fingerprint")
        cache = FrameCache(tmp_path / "cache", 1e9)
        cli("frames", path, "out", "--index", 1)
        return {
            "model": sampling.sample_frames(video, (0.1, 0.2), 1, 10**6).pictures[0],
            "frames": Image.open(tmp_path / "out" / "1.png").copy(),
            "player": preview_of(video, cache, 1),
            "player, from its cache": preview_of(video, cache, 1),
            "browser": Image.open(io.BytesIO(browser.read_jpeg(video, 1))),
        }

    return show


@pytest.mark.parametrize(("matrix", "quarters"), ORIENTATIONS.items(), ids=ORIENTATIONS.values())
def test_each_orientation_is_shown_as_ffmpeg_shows_it(show_everywhere, tmp_path, matrix, quarters):
    size = (128, 64) if matrix[0] else (64, 128)
    for place, picture in show_everywhere(write_quarters(tmp_path / "a.mp4", matrix)).items():
        assert (quarters_of(picture), picture.size) == (quarters, size), place


def test_a_mirror_tag_swaps_left_and_right(show_everywhere):
    for place, picture in show_everywhere(SAMPLES / "mirrored.mp4").items():
        assert quarters_of(picture) == "GRWB", place


@pytest.mark.parametrize(
    "name", ["hlg", "pq", "bt2020", "display-p3", "bt601", "bt709", "full-range"]
)
def test_colours_are_near_those_that_the_video_was_made_from(show_everywhere, name):
    source = bars_of(Image.open(SAMPLES / "bars.png"))
    for place, picture in show_everywhere(SAMPLES / f"{name}.mp4").items():
        assert np.abs(bars_of(picture) - source).max() <= 10, place


@pytest.mark.parametrize("name", ["bt601", "bt709", "full-range"])
def test_ordinary_colours_are_left_to_decord(name):
    index = build_index(SAMPLES / f"{name}.mp4")
    assert index.plain
    assert decord_process.read_frames(SAMPLES / f"{name}.mp4", index.times, [1], (64, 24)).any()


@pytest.mark.parametrize("transfer", [colour.ColorTrc.SMPTE2084, colour.ColorTrc.ARIB_STD_B67])
def test_highlights_above_white_stay_apart(transfer):
    # HLG has its reference white at 0.75 and PQ at 0.58. Both reach 1,000 nits or more.
    white = 0.58 if transfer == colour.ColorTrc.SMPTE2084 else 0.75
    signal = np.array([[[level * 65535] * 3 for level in (0, white, white + 0.1, 1)]], np.uint16)
    greys = colour.to_standard(signal, transfer, colour.ColorPrimaries.BT2020)[0, :, 0]
    assert greys[0] == 0
    assert 230 < greys[1] < greys[2] < greys[3]


def test_a_preview_that_format_2_cached_is_not_reused(tmp_path):
    old_preview = tmp_path / "cache" / "fingerprint-0" / "1.jpg"
    old_preview.parent.mkdir(parents=True)
    Image.new("RGB", (128, 64), "white").save(old_preview)
    video = VideoFile(
        SAMPLES / "mirrored.mp4", build_index(SAMPLES / "mirrored.mp4"), "fingerprint"
    )
    assert quarters_of(preview_of(video, FrameCache(tmp_path / "cache", 1e9), 1)) == "GRWB"


def test_frames_are_sampled_without_decord_or_polars():
    script = f"""
import subprocess, sys
from pathlib import Path
sys.modules.update(decord=None, polars=None)
from cfgtui import engine
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.sampling import sample_frames
engine.create_project("project")
with engine.open_project("project") as project:
    engine.import_videos(project, engine.ImportVideosRequest(paths={str(SAMPLES / "bt709.mp4")!r}))
    subprocess.Popen = None  # A worker would start for each video, only to find no decord.
    sample_frames(open_file(project, 1), None, 1, 10**6).pictures[0].save("frame.png")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    source = bars_of(Image.open(SAMPLES / "bars.png"))
    assert np.abs(bars_of(Image.open("frame.png")) - source).max() <= 10
