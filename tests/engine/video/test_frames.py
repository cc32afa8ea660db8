import base64
import io
import random
import struct
from contextlib import closing

import pytest
from PIL import Image

from cfgtui.engine.services.model_frames import frames_seen
from cfgtui.engine.video import decord_process, sampling
from cfgtui.engine.video.index import build_index, decode, open_video
from cfgtui.engine.video.library import CUT_OFF_TAG, import_videos, open_file
from cfgtui.engine.video.reader import FrameReader, VideoFile
from cfgtui.store.dataset import videos
from tests.support.clips import FRAMES, KINDS, SIZE, number_in, write_clip
from tests.support.projects import result

SPINNING_DECORD = """
import os, signal
os.write(1, b"+a warning"), os.write(2, b"a warning")
if signal.alarm(0):  # bring its deadline forward
    open("spun", "w").close()
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    sum(range(10**10))  # in native code, where no handler of Python's runs
"""


def opened(path):
    return VideoFile(path, build_index(path))


def test_frame_n_is_the_same_picture_in_any_order_of_access(video):
    assert len(video.index) == FRAMES
    order = [*random.Random(0).sample(range(FRAMES), 25), FRAMES - 1, 13, 12, 11, 0]
    with closing(FrameReader(video, SIZE)) as reader:
        assert [number_in(reader.read(number)) for number in order] == order


def test_stepping_meets_every_frame_at_its_own_time_from_the_first(video):
    written = KINDS[video.path.name]
    ticks = [tick for tick in written.get("ticks", range(FRAMES)) if tick >= 0]
    times = [float((tick - ticks[0]) / written.get("rate", 25)) for tick in ticks]
    assert [video.index.time_of(n) for n in range(FRAMES)] == pytest.approx(times, abs=1e-3)
    with closing(FrameReader(video, SIZE)) as reader:
        assert [number_in(reader.read(n)) for n in range(FRAMES)] == list(range(FRAMES))


def test_a_model_gets_the_frames_that_the_index_names(video):
    frames = sampling.sample_frames(video, None, 5, 10**6)
    numbers = sampling.choose_frames(video.index, None, 5)
    assert [number_in(picture) for picture in frames.pictures] == numbers
    assert frames.times == tuple(video.index.time_of(number) for number in numbers)
    assert frames.pictures[0].width / frames.pictures[0].height == pytest.approx(2, abs=0.03)


def test_decord_reads_an_ordinary_file(tmp_path):
    video = opened(write_clip(tmp_path / "plain.mp4"))
    pixels = decord_process.read_frames(video.path, video.index.times, [3, 30], SIZE)
    assert video.index.plain
    assert [number_in(Image.fromarray(frame)) for frame in pixels] == [3, 30]


def test_decord_is_not_trusted_when_its_times_differ_from_the_index(tmp_path):
    video = opened(write_clip(tmp_path / "plain.mp4"))
    assert decord_process.read_frames(video.path, video.index.times[1:], [3], SIZE) is None


def test_a_decord_that_warns_and_spins_is_ended_unheard_and_the_frames_still_come(
    tmp_path, monkeypatch, capfd
):
    (tmp_path / "decord.py").write_text(SPINNING_DECORD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(decord_process, "_idle", [])
    pictures = sampling.decode_frames(opened(write_clip(tmp_path / "a.mp4")), [3, 30], 10**6)
    assert [number_in(picture) for picture in pictures] == [3, 30]
    assert ((tmp_path / "spun").exists(), decord_process._idle) == (True, [])
    assert capfd.readouterr() == ("", "")


def test_times_come_from_real_timestamps(tmp_path):
    index = build_index(write_clip(tmp_path / "variable.mp4", ticks=[10, 11, 12, 35, 60]))
    assert [index.time_of(n) for n in range(5)] == pytest.approx([0, 0.04, 0.08, 1, 2])
    assert [index.frame_at(seconds) for seconds in (0, 0.99, 1, 9)] == [0, 2, 3, 4]


def test_a_clip_range_and_a_pixel_limit_bound_what_a_model_gets(tmp_path):
    frames = sampling.sample_frames(opened(write_clip(tmp_path / "a.mp4")), (0.4, 0.8), 2, 64 * 32)
    assert [(number_in(p), p.size) for p in frames.pictures] == [(12, (64, 32)), (17, (64, 32))]


def test_the_frames_command_writes_frame_n_upright_and_in_proportion(video, cli, tmp_path):
    at = video.index.time_of(77) + 0.001
    cli("frames", video.path, "out", "--index", 149, "--index", 0, "--at", at)
    written = {int(path.stem): Image.open(path) for path in (tmp_path / "out").iterdir()}
    assert {number: number_in(picture) for number, picture in written.items()} == {
        0: 0,
        77: 77,
        149: 149,
    }
    assert written[0].width / written[0].height == pytest.approx(2, abs=0.03)


def test_the_frames_command_gives_a_projects_video_as_a_run_sees_it(project, cli, server):
    cli("run", "a", *server.options, "--frames", 3, "--limit", 1)
    urls = [part["image_url"]["url"] for part in server.requests[0].parts if "image_url" in part]
    seen = [number_in(Image.open(io.BytesIO(base64.b64decode(u.partition(",")[2])))) for u in urls]
    written = cli("frames", "pour", "out", "--frames", 3, "--json").json["frames"]
    assert (
        [each["index"] for each in written]
        == seen
        == frames_seen(project.db, result(project, "a", "closed"))
    )


@pytest.mark.parametrize(
    ("options", "complaint"),
    [(["--index", 40], "from 0 to 39"), (["--at", 9], "lasts 1.60 s"), (["--fps", 0], "above 0")],
)
def test_a_frame_that_does_not_exist_is_refused(project, cli, options, complaint):
    assert complaint in cli("frames", "pour", "out", *options, status=2).err


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi"])
def test_a_cut_off_file_is_flagged_and_only_its_real_frames_count(empty, capfd, tmp_path, name):
    options = {"codec": "mpeg4"} if name.endswith("avi") else {"header_first": name.endswith("mp4")}
    path = write_clip(tmp_path / name, 200, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    report = import_videos(empty, [path])
    cut = open_file(empty, 1)
    with open_video(path) as container:
        plainly = [number_in(frame.to_image()) for frame in decode(container)]
    with closing(FrameReader(cut, SIZE)) as reader:
        backwards = [number_in(reader.read(n)) for n in range(len(cut.index) - 1, -1, -1)]
    assert 50 < len(plainly) < 200
    assert backwards[::-1] == plainly
    assert report.cut_off == [str(path)]
    assert capfd.readouterr() == ("", "")


def test_a_header_that_claims_more_frames_is_flagged_and_the_rest_go_on(empty, cli, tmp_path):
    path = write_clip(tmp_path / "clips" / "boastful.avi", codec="mpeg4")
    write_clip(tmp_path / "clips" / "sound.avi", codec="mpeg4")
    data = bytearray(path.read_bytes())
    for header, count_at in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", data, data.index(header) + count_at, 400)
    path.write_bytes(data)
    assert "boastful.avi ends early" in cli("import", "videos", "clips").err
    assert [len(open_file(empty, video).index) for video in (1, 2)] == [40, 40]
    assert [CUT_OFF_TAG in videos.details_by_id(empty.db)[n].tags for n in (1, 2)] == [True, False]


def test_no_whole_file_is_taken_for_cut_off(empty, kinds):
    report = import_videos(empty, [kinds])
    assert (report.cut_off, report.unreadable) == ([], [])
