"""A full disk, a read-only project and a damaged database: a clear message, and nothing lost."""

import sqlite3
from pathlib import Path

import pytest

from cfgtui.engine import UserError
from cfgtui.engine.formats.imports.questions import import_questions
from cfgtui.store.dataset import items
from tests.support.projects import edit, item, write_json


def test_a_full_disk_refuses_a_save_and_an_import_and_keeps_what_was_saved(project, tmp_path):
    edit(project, "open", answer="Saved.")
    project.db.value("PRAGMA max_page_count = 1")  # SQLite raises this to the present size.
    with pytest.raises(UserError, match="Free some disk space"):
        edit(project, "open", answer="long " * 100_000)
    rows = [{"video": "v", "question": f"Why {n}?", "answer": "So."} for n in range(3000)]
    with pytest.raises(UserError, match="Free some disk space"):
        import_questions(project, [write_json(tmp_path / "q.json", rows)])
    assert item(project, "open").content.answer == "Saved."
    assert len(items.questions(project.db)) == 4
    assert project.db.integrity_problems() == []


def test_an_export_onto_a_full_disk_leaves_the_previous_export_intact(project, cli, monkeypatch):
    cli("export", "cfg-bench", "out", "--all")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    edit(project, "open", answer="Changed.")
    write_bytes = Path.write_bytes

    def fail_on_the_captions(path, data):
        if "caption" in path.name:
            raise OSError(28, "No space left on device", str(path))
        write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", fail_on_the_captions)
    assert "No space left" in cli("export", "cfg-bench", "out", "--all", status=2).err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_a_read_only_database_is_read_and_names_its_permissions(project, cli, monkeypatch):
    connect = sqlite3.connect

    # File permissions do not stop root, so SQLite itself is told to refuse writes.
    def connect_read_only(path, **options):
        return connect(f"file:{path}?mode=ro", uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", connect_read_only)
    assert cli("status", "--json").json["videos"] == 2
    assert "Check the permissions" in cli("balance", status=2).err


@pytest.mark.parametrize("intact_bytes", [0, 8192])
def test_a_damaged_database_is_named_and_left_as_it_is(project, cli, intact_bytes):
    project.close()
    data = project.db.path.read_bytes()
    damaged = data[:intact_bytes].ljust(len(data), b"\xff")
    project.db.path.write_bytes(damaged)
    assert "Restore it from a backup" in cli("status", status=2).err
    assert project.db.path.read_bytes() == damaged
