import os
import socket
from types import SimpleNamespace

import psutil
import pytest

from cfgtui.engine import UserError, open_project
from cfgtui.store.folder import hosts
from tests.support.projects import edit, item


def test_a_second_host_is_told_which_one_has_the_project(project, monkeypatch):
    first = socket.gethostname()
    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    with pytest.raises(UserError, match=f"in use on {first}"):
        open_project()
    project.close()
    open_project().close()
    assert not list((project.folder / hosts.IN_USE_FOLDER).iterdir())


def test_a_host_that_crashed_is_forgotten(project):
    (left := project.folder / hosts.IN_USE_FOLDER / "0@crashed").touch()
    os.utime(left, (0, left.stat().st_mtime - hosts.LEASE_SECONDS - 1))
    open_project().close()
    assert not left.exists()


def test_on_a_network_file_system_it_warns_and_leaves_wal(project, cli, monkeypatch):
    project.close()
    mounts = [("/", "ext4"), (project.folder.parent, "autofs"), (project.folder.parent, "nfs4")]
    listed = [SimpleNamespace(mountpoint=str(place), fstype=kind) for place, kind in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)
    assert "network file system (nfs4)" in cli("status").err
    with open_project() as opened:
        edit(opened, "open", answer="Still saved.")
        assert opened.db.value("PRAGMA journal_mode") == "delete"
    del listed[1:]
    with open_project() as opened:
        assert opened.db.value("PRAGMA journal_mode") == "wal"
        assert item(opened, "open").content.answer == "Still saved."
