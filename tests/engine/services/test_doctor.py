import sqlite3
from itertools import takewhile

import pytest

from cfgtui.engine.services.doctor import CheckLevel, check_setup
from cfgtui.store.folder import hosts


def sqlite_warnings(monkeypatch, version):
    """Return the checks of SQLite that `doctor` reports when it has this version."""
    monkeypatch.setattr(sqlite3, "sqlite_version_info", tuple(map(int, version.split("."))))
    checks = takewhile(lambda check: check.name != "videos", check_setup())
    return [check for check in checks if check.name == "sqlite"]


@pytest.mark.parametrize("version", ["3.40.1", "3.44.5", "3.45.7", "3.50.6", "3.51.0", "3.51.2"])
def test_a_sqlite_with_the_wal_reset_bug_is_warned_of(project, monkeypatch, version):
    [check] = sqlite_warnings(monkeypatch, version)
    assert check.level is CheckLevel.WARNING
    assert "WAL-reset" in check.detail
    assert "3.51.3 or later" in check.detail


@pytest.mark.parametrize("version", ["3.44.6", "3.50.7", "3.50.8", "3.51.3", "3.53.0"])
def test_a_sqlite_with_the_fix_is_not(project, monkeypatch, version):
    assert not sqlite_warnings(monkeypatch, version)


def test_a_project_that_is_not_in_wal_mode_cannot_meet_the_bug(project, monkeypatch):
    project.close()
    monkeypatch.setattr(hosts, "network_file_system", lambda _: "nfs4")
    assert not sqlite_warnings(monkeypatch, "3.40.1")
