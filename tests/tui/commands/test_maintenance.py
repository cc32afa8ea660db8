import grp
import os
import stat
import threading

import pytest

from cfgtui.engine import open_project
from cfgtui.engine.annotation import queues
from cfgtui.engine.video.cache import FrameCache
from cfgtui.engine.video.locating import open_file
from cfgtui.store.dataset import items
from cfgtui.store.folder.project import managed_paths
from cfgtui.store.review import claims
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.verdicts import Decision
from tests.support.projects import (
    FIRST,
    SECOND,
    answer,
    change_settings,
    decide,
    edit,
    item,
    write_json,
)
from tests.support.sessions import open_session

GROUP = grp.getgrgid(os.getgid()).gr_name


@pytest.fixture
def private_umask():
    previous = os.umask(0o077)
    yield
    os.umask(previous)


@pytest.fixture
def doctor(cli):
    """Run `cfgtui doctor`, and return its checks by name."""

    def run(status=0):
        checks = cli("doctor", "--json", status=status).json["checks"]
        return {check["name"]: check for check in checks}

    return run


def kinds_and_modes(paths):
    return {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in paths}


def test_a_backup_made_while_someone_writes_is_a_consistent_snapshot(project, cli):
    open_session(project)
    stop = threading.Event()

    def edit_two_questions_together():
        while not stop.is_set():
            with project.db.write():
                for key in ("open", "other"):
                    edit(project, key, text=item(project, key).content.text + "!")
        project.db.close()

    writer = threading.Thread(target=edit_two_questions_together)
    writer.start()
    try:
        for number in range(3):
            cli("backup", f"copies/{number}")
            with open_project(f"copies/{number}") as copy:
                edits = [item(copy, key).content.text.count("!") for key in ("open", "other")]
                assert edits[0] == edits[1]
                assert claims.list_all(copy.db) == []
                assert open_file(copy, 1).path.exists()
    finally:
        stop.set()
        writer.join()
    assert edits[0] > 0


@pytest.mark.parametrize("name", ["copy", "copy.db"])
def test_a_backup_replaces_nothing(project, cli, name):
    cli("backup", name)
    assert "already exists" in cli("backup", name, status=2).err


def test_all_that_a_shared_project_makes_is_open_to_its_group(project, cli, server, private_umask):
    cli("init", project.folder, "--group", GROUP)
    cli("run", "a", *server.options)
    cli("backup", project.folder / "backups" / "today")
    out = project.folder / "export"
    cli("export", "cfg-bench", out)
    paths = [*managed_paths(project.folder), out, *out.iterdir()]
    assert {"cfgtui.db-wal", "today", "logs"} <= {path.name for path in paths}
    assert kinds_and_modes(paths) == {(True, 0o2770), (False, 0o660)}
    assert len(items.questions(project.db)) == 4


def test_a_new_shared_project_and_its_cache_are_open_to_the_group(cli, tmp_path, private_umask):
    folder = tmp_path / "new"
    folder.mkdir()
    folder.chmod(0o1777)
    cli("init", folder, "--group", GROUP)
    with open_project(folder) as project:
        FrameCache.for_project(project).put("fingerprint", 0, b"frame")
        paths = managed_paths(folder)
        assert {"cfgtui.db-wal", "cfgtui.db-shm", "0.jpg"} <= {path.name for path in paths}
        assert kinds_and_modes(paths) == {(True, 0o2770), (False, 0o660)}


def test_an_unknown_group_makes_nothing(cli, tmp_path):
    assert "no Unix group" in cli("init", "new", "--group", "no such group", status=2).err
    assert not (tmp_path / "new").exists()


def test_doctor_passes_a_sound_project_and_reaches_its_endpoints(project, doctor, server):
    model_settings = f'backend = "openai"\nid = "scripted"\nbase_url = "{server.url}"'
    change_settings(project, "# [models.smol]", f"[models.mine]\n{model_settings}")
    checks = doctor()
    for name in ("database", "videos", "model mine"):
        assert checks[name]["level"] == "ok"
    change_settings(project, 'id = "scripted"', 'id = "misspelt"')
    assert "It has: scripted" in doctor(status=1)["model mine"]["detail"]


def test_doctor_names_each_fault(project, doctor, cli):
    cli("init", project.folder, "--group", GROUP)
    (project.folder / "cfgtui.toml").chmod(0o600)
    (project.folder / "videos" / "pour.mp4").write_bytes(b"")
    project.db.execute("UPDATE items SET state = 'verified' WHERE key = 'open'")
    checks = doctor(status=1)
    failed = {name: check["detail"] for name, check in checks.items() if check["level"] == "failed"}
    assert "cfgtui.toml is closed to the group" in failed.pop("sharing")
    assert "pour.mp4" in failed.pop("videos")
    assert "differs from their history: 1" in failed.pop("database")
    assert not failed


def test_a_misspelt_video_drops_out_once_its_question_is_rejected(project, cli, doctor, tmp_path):
    typo = {"question_key": "typo", "video_name": "puor.mp4", "question": "Why?", "answer": "So."}
    cli("import", "qa", write_json(tmp_path / "typo.json", [typo]))
    waiting = queues.queue_sizes(project.db, SECOND)[Queue.ANNOTATE]
    assert "reject its questions" in doctor(status=1)["videos"]["detail"]
    decide(project, "typo", FIRST, Decision.REJECT)
    status = cli("status", "--json").json
    assert (status["videos"], status["missing_videos"]) == (2, 0)
    assert doctor()["videos"]["level"] == "ok"
    # Both the question and the video's missing caption have left the queue.
    assert queues.queue_sizes(project.db, SECOND)[Queue.ANNOTATE] == waiting - 2


def test_doctor_finds_a_stored_result_that_differs_from_its_history(project, cli):
    answer(project, "a", "closed", choice="Both hands.")
    project.db.execute("UPDATE stored_results SET correct = 1")
    assert "stored results that differ from their history: 1" in cli("doctor", status=1).out
