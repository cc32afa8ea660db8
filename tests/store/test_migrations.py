"""A migration is all or nothing, however it is interrupted."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from cfgtui.engine import open_project
from cfgtui.store.database.migrations import STEPS
from cfgtui.store.evaluation import stored_results
from tests.released.saved_projects import IN_PROGRESS, query, restore

# Opens a project, and kills itself as a statement with the given start is about to run.
OPEN_AND_DIE = """
import os, signal, sqlite3, sys
from functools import partial
from cfgtui.engine import open_project

folder, moment = sys.argv[1:]

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def die_at_the_moment(statement):
    if moment in statement:
        die()

class DyingConnection(sqlite3.Connection):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.execute("PRAGMA cache_size = 1")  # So that unfinished work reaches the disk.
        self.set_trace_callback(die_at_the_moment)

    def backup(self, target):
        super().backup(target, pages=20, progress=die if moment == "backup" else None)

sqlite3.connect = partial(sqlite3.connect, factory=DyingConnection)
open_project(folder)
"""


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


@pytest.fixture
def old_project(tmp_path, server):
    return restore(IN_PROGRESS, tmp_path / "old", server)


@pytest.mark.parametrize(
    "moment", ["backup", "CREATE TABLE stored_results", "TRIGGER store_one_result", "COMMIT"]
)
def test_a_kill_during_the_migration_loses_nothing(old_project, moment):
    database = old_project / "cfgtui.db"
    before = dump(database)
    results_before = query(old_project, "SELECT * FROM results")

    killed = subprocess.run([sys.executable, "-c", OPEN_AND_DIE, old_project, moment], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert query(old_project, "PRAGMA user_version") == [(1,)]
    assert dump(database) == before

    with open_project(old_project) as project:
        assert project.db.value("PRAGMA user_version") == len(STEPS)
        assert project.db.integrity_problems() == []
        assert stored_results.count_inconsistent(project.db) == 0
        assert project.db.value("SELECT count(*) FROM stored_results") == len(results_before) > 0
    assert query(old_project, "SELECT * FROM results") == results_before
    assert dump(old_project / "backups" / "cfgtui-format-1.db") == before


def test_a_command_says_once_that_it_upgrades_the_project(old_project):
    command = [sys.executable, "-m", "cfgtui.tui", "status", "--json", "--project", old_project]
    first, second = (subprocess.run(command, capture_output=True, check=True) for _ in range(2))
    assert (b"Upgrading" in first.stderr, second.stderr) == (True, b"")
    assert first.stdout == second.stdout


def test_a_users_own_view_survives_the_migration(old_project):
    query(
        old_project, "CREATE VIEW my_scores AS SELECT run, avg(correct) FROM results GROUP BY run"
    )
    before = query(old_project, "SELECT * FROM my_scores")
    open_project(old_project).close()
    assert query(old_project, "SELECT * FROM my_scores") == before != []
