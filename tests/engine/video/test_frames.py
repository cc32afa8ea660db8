import random
import struct
from contextlib import closing

import pytest
from PIL import Image

from cfgtui.engine.services.model_frames import frames_seen
from cfgtui.engine.video import decord_process, sampling
from cfgtui.engine.video.index import build_index, decode, open_video
from cfgtui.engine.video.library import CUT_OFF_TAG, import_videos
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.reader import open_reader
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.dataset import videos
from tests.support.clips import FRAMES, KINDS, SIZE, number_in, numbers_sent, write_clip
from tests.support.projects import result

# A stand-in for decord that prints warnings and then hangs.
HANGING_DECORD = """
import os, signal
os.write(1, b"+a warning")
os.write(2, b"a warning")
if signal.alarm(0):  # The worker has set a timeout, which is shortened here.
    open("hung", "w").close()
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    sum(range(10**10))  # This runs in native code, where no Python signal handler can.
"""


def index_file(path):
    return VideoFile(path, build_index(path))


def test_frame_n_is_the_same_picture_in_any_order_of_access(video):
    assert len(video.index) == FRAMES
    order = [*random.Random(0).sample(range(FRAMES), 25), FRAMES - 1, 13, 12, 11, 0]
    with closing(open_reader(video, SIZE)) as reader:
        assert [number_in(reader.read(number)) for number in order] == order


def test_reading_in_order_gives_every_frame_and_times_count_from_the_first(video):
    options = KINDS[video.path.name]
    ticks = [tick for tick in options.get("ticks", range(FRAMES)) if tick >= 0]
    times = [float((tick - ticks[0]) / options.get("rate", 25)) for tick in ticks]
    assert [video.index.time_of(n) for n in range(FRAMES)] == pytest.approx(times, abs=1e-3)
    with closing(open_reader(video, SIZE)) as reader:
        assert [number_in(reader.read(n)) for n in range(FRAMES)] == list(range(FRAMES))


def test_a_model_gets_the_frames_that_the_index_names(video):
    frames = sampling.sample_frames(video, None, 5, 10**6)
    numbers = sampling.choose_frames(video.index, None, 5)
    assert [number_in(picture) for picture in frames.pictures] == numbers
    assert frames.times == tuple(video.index.time_of(number) for number in numbers)
    assert frames.pictures[0].width / frames.pictures[0].height == pytest.approx(2, abs=0.03)


def test_decord_reads_an_ordinary_file(tmp_path):
    video = index_file(write_clip(tmp_path / "plain.mp4"))
    pixels = decord_process.read_frames(video.path, video.index.times, [3, 30], SIZE)
    assert video.index.plain
    assert [number_in(Image.fromarray(frame)) for frame in pixels] == [3, 30]


def test_decord_is_not_trusted_when_its_times_differ_from_the_index(tmp_path):
    video = index_file(write_clip(tmp_path / "plain.mp4"))
    assert decord_process.read_frames(video.path, video.index.times[1:], [3], SIZE) is None


def test_a_hanging_decord_is_ended_silently_and_the_frames_are_still_decoded(
    tmp_path, monkeypatch, capfd
):
    (tmp_path / "decord.py").write_text(HANGING_DECORD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(decord_process, "_idle_workers", [])
    pictures = sampling.decode_frames(index_file(write_clip(tmp_path / "a.mp4")), [3, 30], 10**6)
    assert [number_in(picture) for picture in pictures] == [3, 30]
    assert (tmp_path / "hung").exists()
    assert decord_process._idle_workers == []
    assert capfd.readouterr() == ("", "")


def test_times_come_from_real_timestamps(tmp_path):
    index = build_index(write_clip(tmp_path / "variable.mp4", ticks=[10, 11, 12, 35, 60]))
    assert [index.time_of(n) for n in range(5)] == pytest.approx([0, 0.04, 0.08, 1, 2])
    assert [index.frame_at(seconds) for seconds in (0, 0.99, 1, 9)] == [0, 2, 3, 4]


def test_a_clip_range_and_a_pixel_limit_bound_what_a_model_gets(tmp_path):
    video = index_file(write_clip(tmp_path / "a.mp4"))
    frames = sampling.sample_frames(video, clip=(0.4, 0.8), count=2, max_pixels=64 * 32)
    assert [number_in(picture) for picture in frames.pictures] == [12, 17]
    assert [picture.size for picture in frames.pictures] == [(64, 32), (64, 32)]


def test_the_frames_command_writes_frame_n_upright_and_in_proportion(video, cli, tmp_path):
    seconds = video.index.time_of(77) + 0.001
    cli("frames", video.path, "out", "--index", 149, "--index", 0, "--at", seconds)
    pictures = {int(path.stem): Image.open(path) for path in (tmp_path / "out").iterdir()}
    numbers = {name: number_in(picture) for name, picture in pictures.items()}
    assert numbers == {0: 0, 77: 77, 149: 149}
    assert pictures[0].width / pictures[0].height == pytest.approx(2, abs=0.03)


def test_the_frames_command_gives_a_projects_video_as_a_run_sees_it(project, cli, server):
    cli("run", "a", *server.options, "--frames", 3, "--limit", 1)
    sent_to_model = numbers_sent(server.requests[0])
    stills = cli("frames", "pour", "out", "--frames", 3, "--json").json["frames"]
    assert [still["index"] for still in stills] == sent_to_model
    assert frames_seen(project, result(project, "a", "closed")) == sent_to_model


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--index", 40], "from 0 to 39"), (["--at", 9], "lasts 1.60 s"), (["--fps", 0], "above 0")],
)
def test_a_frame_that_does_not_exist_is_refused(project, cli, options, message):
    assert message in cli("frames", "pour", "out", *options, status=2).err


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi"])
def test_a_cut_off_file_is_flagged_and_only_its_real_frames_count(
    empty_project, capfd, tmp_path, name
):
    options = {"codec": "mpeg4"} if name.endswith("avi") else {"header_first": name.endswith("mp4")}
    path = write_clip(tmp_path / name, 200, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    report = import_videos(empty_project, [path])
    video = open_file(empty_project, 1)
    with open_video(path) as container:
        in_order = [number_in(frame.to_image()) for frame in decode(container)]
    with closing(open_reader(video, SIZE)) as reader:
        backwards = [number_in(reader.read(n)) for n in reversed(range(len(video.index)))]
    assert 50 < len(in_order) < 200
    assert backwards[::-1] == in_order
    assert report.cut_off == [str(path)]
    assert capfd.readouterr() == ("", "")


def test_a_header_that_claims_more_frames_is_flagged_and_other_files_are_imported(
    empty_project, cli, tmp_path
):
    path = write_clip(tmp_path / "clips" / "overstated.avi", codec="mpeg4")
    write_clip(tmp_path / "clips" / "valid.avi", codec="mpeg4")
    data = bytearray(path.read_bytes())
    # An AVI file states its number of frames in two headers.
    for header, count_offset in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", data, data.index(header) + count_offset, 400)
    path.write_bytes(data)
    assert "overstated.avi ends early" in cli("import", "videos", "clips").err
    assert [len(open_file(empty_project, video).index) for video in (1, 2)] == [40, 40]
    assert [CUT_OFF_TAG in videos.details_by_id(empty_project.db)[n].tags for n in (1, 2)] == [
        True,
        False,
    ]


def test_no_complete_file_is_flagged_as_cut_off(empty_project, clip_folder):
    report = import_videos(empty_project, [clip_folder])
    assert (report.cut_off, report.unreadable) == ([], [])
