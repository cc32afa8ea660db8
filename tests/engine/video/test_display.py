"""Mirroring, rotation and colour are right, and are the same for people and for models."""

import io
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from cfgtui.engine.video import colour, decord_process, sampling
from cfgtui.engine.video.cache import FrameCache
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.preview import FrameRequest, Preview
from cfgtui.engine.video.reader import VideoFile
from cfgtui.tui.viewers.browser import BrowserViewer
from tests.support.waiting import until

SAMPLES = Path(__file__).with_name("samples")
COLOURS = {"R": (255, 0, 0), "G": (0, 255, 0), "B": (0, 0, 255), "W": (255, 255, 255)}

# The corner of the display matrix, and the quarters of a stored RGBW as `ffmpeg` shows them.
ORIENTATIONS = {
    (1, 0, 0, 1): "RGBW",
    (0, 1, -1, 0): "BRWG",
    (-1, 0, 0, -1): "WBGR",
    (0, -1, 1, 0): "GWRB",
    (-1, 0, 0, 1): "GRWB",
    (1, 0, 0, -1): "BWRG",
    (0, 1, 1, 0): "RBGW",
    (0, -1, -1, 0): "WGBR",
}


def write_quarters(path, matrix):
    """Write a 128×64 video that is stored as red and green above blue and white."""
    pixels = np.array(list(COLOURS.values()), np.uint8).reshape(2, 2, 3)
    picture = Image.fromarray(pixels).resize((128, 64), Image.Resampling.NEAREST)
    a, b, c, d = (value << 16 for value in matrix)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=10, width=128, height=64)
        stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        for _ in range(3):
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path


def quarters_of(picture):
    """Name the colours from the top left to the bottom right."""
    pixels = np.asarray(picture.resize((2, 2), Image.Resampling.NEAREST)).reshape(4, 3)
    names = {value: name for name, value in COLOURS.items()}
    return "".join(names[tuple(255 * (pixel > 127))] for pixel in pixels)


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
