import os
import socket
from types import SimpleNamespace

import psutil
import pytest

from cfgtui.engine import UserError, open_project
from cfgtui.store.folder import hosts
from tests.support.projects import edit, item


def test_a_second_host_is_told_which_host_is_using_the_project(project, monkeypatch):
    first_host = socket.gethostname()
    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    with pytest.raises(UserError, match=f"in use on {first_host}"):
        open_project()
    project.close()
    open_project().close()
    assert not list((project.folder / hosts.IN_USE_FOLDER).iterdir())


def test_the_expired_lease_of_a_crashed_host_is_removed(project):
    lease_file = project.folder / hosts.IN_USE_FOLDER / "0@crashed"
    lease_file.touch()
    expired_at = lease_file.stat().st_mtime - hosts.LEASE_SECONDS - 1
    os.utime(lease_file, (0, expired_at))
    open_project().close()
    assert not lease_file.exists()


def test_a_network_file_system_gives_a_warning_and_turns_wal_off(project, cli, monkeypatch):
    project.close()
    root = SimpleNamespace(mountpoint="/", fstype="ext4")
    automount = SimpleNamespace(mountpoint=str(project.folder.parent), fstype="autofs")
    nfs = SimpleNamespace(mountpoint=str(project.folder.parent), fstype="nfs4")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [root, automount, nfs])
    assert "network file system (nfs4)" in cli("status").err
    with open_project() as on_nfs:
        edit(on_nfs, "open", answer="Still saved.")
        assert on_nfs.db.value("PRAGMA journal_mode") == "delete"

    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [root])
    with open_project() as on_local_disk:
        assert on_local_disk.db.value("PRAGMA journal_mode") == "wal"
        assert item(on_local_disk, "open").content.answer == "Still saved."
