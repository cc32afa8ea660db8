"""An import of videos accounts for every file that it is given."""

import os
import shutil
from pathlib import Path

import pytest

from cfgtui.engine.video import sampling
from cfgtui.engine.video.locating import open_file
from cfgtui.store.dataset import videos
from tests.support.clips import number_in, write_clip
from tests.support.projects import write_json

SAMPLES = Path(__file__).with_name("samples")
CONTAINERS = ["bt601.mp4", "cam.MTS", "old.wmv", "phone.3gp", "rec.ts"]


@pytest.fixture
def clips(tmp_path):
    (tmp_path / "clips").mkdir()
    shutil.copy(SAMPLES / "bt601.mp4", tmp_path / "clips" / "good.mp4")
    return tmp_path / "clips"


def video_names(project):
    return [video.name for video in videos.list_all(project.db)]


@pytest.mark.parametrize("order", [("videos", "qa"), ("qa", "videos")])
def test_other_containers_are_added_and_named_without_their_extension(
    empty_project, cli, tmp_path, order
):
    (tmp_path / "videos").mkdir()
    for name in CONTAINERS:
        shutil.copy(SAMPLES / name, tmp_path / "videos")
    write_json(tmp_path / "qa.json", [{"video": "cam", "question": "What?", "answer": "Bars."}])
    outputs = {kind: cli("import", kind, "qa.json" if kind == "qa" else kind) for kind in order}
    assert outputs["videos"].out.startswith("Videos: 5 added.\n`cfgtui undo ")
    assert outputs["videos"].err == ""
    assert sorted(video_names(empty_project)) == CONTAINERS
    assert empty_project.db.value("SELECT video_name FROM questions") == "cam.MTS"
    for video_id in videos.all_ids(empty_project.db):
        frames = sampling.sample_frames(open_file(empty_project, video_id), None, 2, 10**6)
        assert frames.seconds == pytest.approx(1, abs=0.05)
        assert frames.pictures[1].getpixel((16, 48)) == pytest.approx((200, 40, 40), abs=10)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.m2ts", "libx264"), ("a.asf", "wmv2"), ("a.mxf", "mpeg2video")]
)
def test_frame_n_is_right_in_other_containers(empty_project, cli, tmp_path, name, codec):
    write_clip(tmp_path / "clips" / name, codec=codec)
    assert cli("import", "videos", "clips").err == ""
    pictures = sampling.decode_frames(open_file(empty_project, 1), [0, 17, 39], 10**6)
    assert [number_in(picture) for picture in pictures] == [0, 17, 39]


def test_other_files_are_counted_as_skipped(empty_project, cli, clips):
    names = ["._good.mp4", "1.jpg", "2.jpg", "3.JPG", "notes.txt"]
    for name in names:
        (clips / name).touch()
    summary = cli("import", "videos", "clips").out
    assert "1 added, 5 skipped." in summary
    assert "._good.mp4, 1.jpg and 2 like it, notes.txt." in summary
    report = cli("import", "videos", "clips", "clips", "--json").json
    assert report["skipped"] == [str(clips / name) for name in names]


def test_a_skipped_file_or_linked_folder_is_added_by_its_own_path(empty_project, cli, clips):
    shutil.copy(clips / "good.mp4", clips / "odd.bin")
    write_clip(clips.parent / "elsewhere" / "far.mp4")
    (clips / "linked").symlink_to(clips.parent / "elsewhere")
    (clips / "loop").symlink_to(clips)
    report = cli("import", "videos", "clips", "--json").json
    assert report["skipped"] == [str(clips / "linked"), str(clips / "odd.bin")]
    report = cli("import", "videos", "clips", "clips/odd.bin", "clips/linked", "--json").json
    assert (report["added"], report["skipped"]) == (2, [])


def test_a_folder_that_cannot_be_listed_is_named(empty_project, cli, clips, monkeypatch):
    (clips / "private").mkdir()
    scandir = os.scandir

    def refuse_private(path):  # A folder's mode would not stop a test that runs as root.
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_private)
    assert "private: Permission denied" in cli("import", "videos", "clips", status=1).err
    assert video_names(empty_project) == ["good.mp4"]


@pytest.mark.parametrize("name", [b"caf\xe9.mp4", b"caf\xe9/a.mp4"])
def test_a_name_that_is_not_utf_8_is_reported_and_the_rest_are_added(
    empty_project, cli, clips, name
):
    path = clips / os.fsdecode(name)
    path.parent.mkdir(exist_ok=True)
    shutil.copy(clips / "good.mp4", path)
    (clips / os.fsdecode(b"r\xe9sum\xe9.txt")).touch()
    output = cli("import", "videos", "clips", status=1)
    assert "caf\\xe9" in output.err
    assert "is not UTF-8. Rename it" in output.err
    assert "1 added, 1 unreadable, 1 skipped" in output.out
    assert video_names(empty_project) == ["good.mp4"]
    assert len(cli("import", "videos", path, "--json", status=2).json["unreadable"]) == 1


def test_every_unreadable_file_is_named_at_once(empty_project, cli, clips):
    (clips / "empty.mp4").touch()
    (clips / "dangling.mp4").symlink_to(clips / "gone.mp4")
    os.mkfifo(clips / "pipe.mp4")
    shutil.copy(SAMPLES / "ycgco.mp4", clips)
    output = cli("import", "videos", *clips.iterdir(), status=1)
    assert "1 added, 4 unreadable." in output.out
    for problem in (
        "empty.mp4 cannot be read as video",
        "dangling.mp4 is a link to a file that is missing",
        "pipe.mp4 is not a regular file",
        "ycgco.mp4 has a colour matrix that cannot be converted",
    ):
        assert problem in output.err


def test_every_missing_path_is_named_and_nothing_is_added(empty_project, cli, clips):
    error = cli("import", "videos", "one.mp4", "clips", "two", status=2).err
    assert "one.mp4 does not exist" in error
    assert "two does not exist" in error
    assert video_names(empty_project) == []


def test_a_folder_without_videos_is_refused_only_if_no_other_has_any(empty_project, cli, clips):
    (clips.parent / "labels").mkdir()
    write_json(clips.parent / "labels" / "qa.json", [])
    assert "labels holds no video files" in cli("import", "videos", "labels", status=2).err
    assert "1 added, 1 skipped." in cli("import", "videos", "labels", "clips").out
