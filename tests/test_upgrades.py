import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cfgtui.engine import open_project
from cfgtui.store.database.migrations import STEPS
from cfgtui.store.dataset import items

KEPT = Path(__file__).with_name("formats")


def holds(now, then):
    """Later releases may add keys, and take none away."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then) if isinstance(then, float) else then)


@pytest.mark.parametrize("number", range(1, len(STEPS) + 1))
def test_a_project_of_every_released_format_opens_whole(cli, tmp_path, number):
    kept = KEPT / str(number)
    shutil.copytree(kept, tmp_path / "old")
    with closing(sqlite3.connect(tmp_path / "old" / "cfgtui.db")) as db:
        db.executescript((kept / "project.sql").read_text())
        tables = [
            row[0] for row in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        ]
        counts = {
            table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables
        }

    with open_project("old") as project:
        assert counts == {t: project.db.value(f"SELECT count(*) FROM {t}") for t in tables}
        assert (project.db.integrity_problems(), items.count_inconsistent_states(project.db)) == (
            [],
            0,
        )
    for command, then in json.loads((kept / "reports.json").read_text()).items():
        assert holds(cli(*command.split(), "--json", "--project", "old").json, then), command
