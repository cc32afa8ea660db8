"""No command destroys a project or an input, and none leaves stale or partial files behind."""

import errno
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from cfgtui.engine.formats.exports.replacing import MANIFEST_FILE
from cfgtui.store.folder.staging import staging_folder
from tests.support.projects import answer, write_json

SPLIT = ("--split", "train=1,test=1")


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.name != MANIFEST_FILE)
    return {path.relative_to(folder).as_posix() for path in paths}


def test_no_command_replaces_a_file_of_a_project(project, cli):
    for run in "ab":
        answer(project, run, "closed", choice="My left hand.")
    cli("freeze", "v1")
    cli("backup", "copy.db")
    Path("link.csv").symlink_to(project.folder / "cfgtui.toml")
    causes = {
        "project/cfgtui.db": "belongs to the project",
        "project/videos/../cfgtui.db-wal": "belongs to the project",
        "link.csv": "belongs to the project",
        "project/releases/v1/cfgtui.db": "belongs to the project",
        "project/releases/v1/prompts/answer.jinja": "belongs to the project",
        "project/videos/pour.mp4": "one of the project's videos",
        "copy.db": "is a database",
    }
    for target, cause in causes.items():
        inode = Path(target).stat().st_ino
        for command in ("export csv", "score --latex"):
            assert cause in cli(*command.split(), target, status=2).err
        assert Path(target).stat().st_ino == inode
    for command in ("backup", "export cfg-bench", "frames pour.mp4", "audit a b --pairs"):
        assert "belongs to" in cli(*command.split(), "project/cfgtui.db-journal", status=2).err
    cli("export", "csv", "project/releases/v1/questions.csv")


def test_an_audit_replaces_neither_an_input_nor_one_output_with_another(cli):
    for name in "ab":
        write_json(Path(name), [{"id": "q", "correct": True}])
    before = Path("b").read_bytes()
    os.link("b", "same")
    os.mkfifo("pipe")
    for options, cause in {
        "--pairs b": "is an input",
        "--markdown report --latex ./a": "is an input",
        "--markdown same": "is an input",
        "--latex report --pairs report": "two outputs",
        "--pairs pipe": "a device or a pipe",
    }.items():
        assert cause in cli("audit", "a", "b", *options.split(), status=2).err
    assert files_in(".") == {"a", "b", "same", "pipe"}
    assert Path("a").read_bytes() == Path("b").read_bytes() == before


def test_frames_does_not_replace_the_video_that_it_reads(project, cli):
    shutil.copyfile("project/videos/pour.mp4", "0.png")
    assert "is an input" in cli("frames", "0.png", ".", "--index", 0, status=2).err


@pytest.mark.parametrize("name", ["training", "cfg-bench", "hf", "lmms-eval", "csv"])
def test_an_export_leaves_no_file_of_the_earlier_one(project, cli, name):
    for first, second in (((), SPLIT), (SPLIT, ())):
        cli("export", name, "out", "--all", *first)
        Path("out/notes.txt").write_text("Mine.")
        report = cli("export", name, "out", "--all", *second, "--json").json
        cli("export", name, "fresh/out", "--all", *second)
        assert files_in("out") == files_in("fresh/out") | {"notes.txt"}
        assert report["warnings"] == []
        shutil.rmtree("fresh")
    assert report["removed"]


def test_an_edited_file_and_another_formats_export_are_left_alone(project, cli):
    cli("export", "csv", "out", "--all")
    cli("export", "training", "out", "--all", *SPLIT)
    Path("out/test.jsonl").write_text("Edited.")
    assert "left alone: out/test.jsonl" in cli("export", "training", "out", "--all").err
    assert files_in("out") == {"questions.csv", "train.jsonl", "test.jsonl", "dataset_info.json"}


def test_a_manifest_removes_nothing_outside_its_folder(project, cli):
    cli("export", "training", "out", "--all")
    manifest = json.loads(Path("out", MANIFEST_FILE).read_text())
    manifest["training"]["../mine.jsonl"] = manifest["training"]["train.jsonl"]
    write_json(Path("out", MANIFEST_FILE), manifest)
    shutil.copyfile("out/train.jsonl", "mine.jsonl")
    cli("export", "training", "out", "--all")
    assert Path("mine.jsonl").exists()


@pytest.mark.parametrize(
    ("name", "file"),
    [("hf", "README.md"), ("lmms-eval", "hooks.py"), ("training", "dataset_info.json")],
)
def test_someone_elses_file_with_a_common_name_is_not_replaced(project, cli, name, file):
    Path(file).write_text("Mine.")
    assert "not written by an export" in cli("export", name, ".", "--all", status=2).err
    assert Path(file).read_text() == "Mine."


def test_a_dataset_warns_of_videos_without_a_file(project, cli):
    write_json(Path("q.json"), [{"video": "absent.mp4", "question": "Why?", "answer": "So."}])
    cli("import", "qa", "q.json")
    assert "no file: absent.mp4. Add" in cli("export", "hf", "out", "--all").err


def test_what_a_killed_command_left_is_cleared_and_a_running_ones_is_not(project, cli):
    script = """
import os, pathlib
from cfgtui.store.folder.staging import staging_folder
folders = ["project/releases", "copies", "out", "out/test"]
stagings = [staging_folder(pathlib.Path(folder)) for folder in folders]
for staging in stagings:
    (staging.__enter__() / "half").touch()
pathlib.Path(f"out/.caption.json.{os.getpid()}.partial").touch()
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert len(list(Path().rglob("*partial*"))) == 5
    for command in ("freeze v1", "backup copies/today", "export cfg-bench out"):
        cli(*command.split())
    assert list(Path().rglob("*partial*")) == []

    Path("copies/.partial-notes").mkdir()
    Path("copies/.partial-notes/mine.txt").touch()
    with staging_folder(Path("copies")) as running:
        cli("backup", "copies/tomorrow")
        assert running.is_dir()
    assert Path("copies/.partial-notes/mine.txt").exists()


@pytest.mark.parametrize("fills_at", ["database", "settings"])
def test_a_full_disk_at_a_backups_destination_names_it(
    project, cli, tmp_path, monkeypatch, fills_at
):
    connect = sqlite3.connect

    def connect_to_full_disk(path, **options):
        connection = connect(path, **options)
        if "elsewhere" in str(path):
            connection.execute("PRAGMA max_page_count = 2")
        return connection

    def copy_to_full_disk(source, target):
        raise OSError(errno.ENOSPC, "No space left on device", str(source), None, str(target))

    if fills_at == "database":
        monkeypatch.setattr(sqlite3, "connect", connect_to_full_disk)
    else:
        monkeypatch.setattr(shutil, "copyfile", copy_to_full_disk)
    message = cli("backup", "elsewhere/today", status=2).err
    assert message.startswith(f"Error: {tmp_path}/elsewhere/today cannot be written")
    assert "Free some disk space" in message
    assert files_in("elsewhere") == set()
