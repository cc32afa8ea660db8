import os
import signal
import socket
import time
from types import SimpleNamespace

import psutil
import pytest

from cfgtui.engine import UserError, open_project, projects
from cfgtui.engine.jobs.runtime import control
from cfgtui.store.folder import hosts
from cfgtui.store.job_queue import engines
from cfgtui.store.permissions import unix_account
from tests.support.projects import edit, item, result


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


def while_waiting(monkeypatch, module, *actions):
    """Replace the module's pauses with these actions, one for each pause."""
    remaining = iter(actions)
    clock = SimpleNamespace(sleep=lambda _: next(remaining)(), time=time.time)
    monkeypatch.setattr(module, "time", clock)


@pytest.fixture
def hold_elsewhere(project, server, cli):
    """Queue a run, close the project, and return the file with which another host holds it."""
    cli("run", "a", "--limit", 1, "--frames", 1, *server.options, "--no-engine")
    project.close()
    hold = project.folder / hosts.IN_USE_FOLDER / "0@login1"
    hold.touch()
    yield hold
    hold.unlink(missing_ok=True)


def test_a_foreground_engine_waits_for_each_host_that_has_the_project_open(
    project, server, cli, hold_elsewhere, monkeypatch
):
    next_hold = hold_elsewhere.with_name("0@login2")

    def check_nothing_has_begun():
        assert not server.requests
        assert list(hold_elsewhere.parent.iterdir()) == [hold_elsewhere]

    steps = (check_nothing_has_begun, lambda: hold_elsewhere.rename(next_hold), next_hold.unlink)
    while_waiting(monkeypatch, projects, lambda: None, *steps)
    output = cli("engine", "start", "--foreground", "--json")
    waits = [line for line in output.err.splitlines() if line.startswith("Waiting")]
    assert waits == [
        f"Waiting for {unix_account()} to close the project on {host}."
        for host in ("login1", "login2")
    ]
    assert not output.json["running"]
    assert result(project, "a", "closed").correct


def test_other_commands_are_told_at_once_and_never_take_a_hold(cli, hold_elsewhere, monkeypatch):
    monkeypatch.delattr(hosts.Path, "touch")
    for command in (["status"], ["engine", "start"]):
        assert f"in use on login1 by {unix_account()}" in cli(*command, status=2).err


def test_sigterm_ends_the_wait_and_leaves_the_jobs_queued(
    project, cli, hold_elsewhere, monkeypatch
):
    handler = signal.getsignal(signal.SIGTERM)
    while_waiting(monkeypatch, projects, lambda: signal.raise_signal(signal.SIGTERM))
    assert "stay queued" in cli("engine", "start", "--foreground", status=1).err
    assert list(hold_elsewhere.parent.iterdir()) == [hold_elsewhere]
    assert [job.open_jobs for job in control.my_progress(project)] == [1]
    assert signal.getsignal(signal.SIGTERM) is handler


def test_a_foreground_engine_outwaits_one_that_was_killed_on_another_host(
    project, cli, hold_elsewhere, monkeypatch
):
    engines.register(project.db, unix_account(), "login1", 1, None)
    while_waiting(monkeypatch, projects, lambda: os.utime(hold_elsewhere, (0, 0)))
    end_lease = "UPDATE engines SET lease_until = 0"
    while_waiting(monkeypatch, control, lambda: project.db.execute(end_lease))
    assert "lease of your engine on login1" in cli("engine", "start", "--foreground").err
    assert result(project, "a", "closed").correct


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
