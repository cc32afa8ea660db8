import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from cfgtui.engine import UserError, open_project
from cfgtui.engine.video.locating import open_file
from cfgtui.store.database.connection import Database
from cfgtui.store.database.migrations import STEPS, migrate
from cfgtui.store.dataset import items
from tests.support.projects import change_settings, edit, item


def test_a_migration_runs_after_a_backup_and_keeps_the_items(project, tmp_path):
    step = tmp_path / "next.sql"
    step.write_text("ALTER TABLE videos ADD COLUMN note TEXT;\n")
    questions_before = items.questions(project.db)
    migrate(project.db, [*STEPS, step])
    assert project.db.value("SELECT count(note) FROM videos") == 0
    assert items.questions(project.db) == questions_before
    (backup,) = (project.folder / "backups").iterdir()
    with closing(Database(backup)) as backup_db:
        assert backup_db.value("PRAGMA user_version") == len(STEPS)
        assert items.questions(backup_db) == questions_before


def test_a_migration_that_fails_changes_nothing(project, tmp_path):
    step = tmp_path / "next.sql"
    step.write_text("DROP TABLE engines;\nNOT SQL;\n")
    with pytest.raises(sqlite3.OperationalError):
        migrate(project.db, [*STEPS, step])
    assert project.db.value("PRAGMA user_version") == len(STEPS)
    assert project.db.value("SELECT count(*) FROM engines") == 0
    assert project.db.value("SELECT count(*) FROM questions") == 4


def test_a_newer_format_is_refused(project):
    project.db.execute("PRAGMA user_version = 999")
    with pytest.raises(UserError, match=r"format 999.*Upgrade cfgtui"):
        open_project()


def test_the_error_for_a_damaged_database_names_the_file_and_suggests_a_backup(project):
    project.db.close()
    project.db.path.write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match=r"cfgtui\.db.*backup"):
        open_project()


@pytest.mark.parametrize(
    ("bad_line", "message"),
    [("aprovals = 2", "aprovals"), ("approvals = 0", "approvals"), ("approvals 2", "line 4")],
)
def test_the_error_for_bad_settings_points_to_the_mistake(project, bad_line, message):
    with pytest.raises(UserError, match=message):
        change_settings(project, "approvals = 2", bad_line)


def test_a_project_is_found_from_one_of_its_subfolders(project, monkeypatch):
    monkeypatch.delenv("CFGTUI_PROJECT")
    monkeypatch.chdir(project.folder / "videos")
    with open_project() as opened:
        assert opened.folder == project.folder


def test_a_project_moves_with_its_videos(project, tmp_path):
    project.db.close()
    shutil.move(project.folder, tmp_path / "moved")
    with open_project(tmp_path / "moved") as moved:
        assert open_file(moved, 1).path == tmp_path / "moved" / "videos" / "pour.mp4"


def test_writers_wait_for_each_other_and_no_edit_is_lost(project):
    def append_to_question():
        for _ in range(20):
            with project.db.write():
                edit(project, "open", text=item(project, "open").content.text + "!")
        project.db.close()

    writers = [threading.Thread(target=append_to_question) for _ in range(4)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert item(project, "open").content.text.count("!") == 80


def test_a_writer_waits_at_least_a_minute_for_the_lock(project):
    assert project.db.value("PRAGMA busy_timeout") >= 60_000
