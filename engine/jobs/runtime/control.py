"""Start, watch and stop the engine process, through the database."""

import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from cfgtui.engine import models
from cfgtui.store import permissions
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.folder.project import LOGS_FOLDER, Project
from cfgtui.store.job_queue import engines, jobs, leases
from cfgtui.store.job_queue.engines import EngineProcess
from cfgtui.store.job_queue.jobs import JobProgress
from cfgtui.store.permissions import unix_account

_ENGINE_MODULE = "cfgtui.engine.jobs.runtime"
_POLL_SECONDS = 0.2
_START_TIME_TOLERANCE_SECONDS = 5


def is_alive(engine: EngineProcess) -> bool:
    """Whether a registered engine still runs. On another host, only its lease can tell."""
    if engine.host != socket.gethostname():
        return engine.lease_until > time.time()
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(engine.pid)
        # A process that began after the last renewal has merely been given the same id.
        renewed_at = engine.lease_until - engines.LEASE_SECONDS
        latest_start = renewed_at + _START_TIME_TOLERANCE_SECONDS
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < latest_start
    return False


def running_engines(project: Project) -> list[EngineProcess]:
    """The live engines of every account."""
    return [engine for engine in engines.list_all(project.db) if is_alive(engine)]


def my_engines(project: Project) -> list[EngineProcess]:
    """This account's live engine, in a list that is empty if there is none."""
    return [engine for engine in running_engines(project) if engine.account == unix_account()]


def wait_for_lease_elsewhere(project: Project, on_wait: Callable[[EngineProcess], None]) -> None:
    """Wait until this account has no engine on another host. `on_wait` is given any that it has.

    The lease of an engine that was killed can outlast its host's hold on the project.
    """
    for engine in my_engines(project):
        if engine.host != socket.gethostname():
            on_wait(engine)
    while any(engine.host != socket.gethostname() for engine in my_engines(project)):
        time.sleep(_POLL_SECONDS)


def my_progress(project: Project) -> list[JobProgress]:
    """The progress of this account's jobs."""
    return [
        progress for progress in jobs.progress(project.db) if progress.account == unix_account()
    ]


def log_path(project: Project) -> Path:
    """Where this account's background engine writes its log."""
    return project.folder / LOGS_FOLDER / f"engine-{unix_account()}.log"


def log_tail(project: Project, lines: int) -> list[str]:
    """The last lines of this account's engine log."""
    path = log_path(project)
    if not path.exists():
        return []
    with path.open(encoding="utf-8", errors="replace") as log:
        return [line.rstrip("\n") for line in deque(log, lines)]


def ray_address(project: Project, address: str | None) -> str | None:
    """The Ray cluster to use: this address, or else the one in the project's settings."""
    address = address or project.settings.ray
    if address:
        models.require_extra("An engine on Ray", "ray", "ray")
    return address or None


def start(project: Project, ray: str | None = None) -> bool:
    """Start this account's engine if it has work and none is running. Return whether one runs.

    An engine unregisters in the transaction that finds its queue empty, and its successor is
    registered in one transaction here, so a new job is never left without an engine.
    """
    account = unix_account()
    with project.db.write():
        if my_engines(project):
            return True
        if not any(progress.open_jobs for progress in my_progress(project)):
            return False
        crashed_engine = engines.of_account(project.db, account)
        if crashed_engine and not ray:
            ray = crashed_engine.ray
        ray = ray_address(project, ray)
        permissions.make_folder(log_path(project).parent)
        with log_path(project).open("ab") as log:
            permissions.inherit_group_access(log_path(project))
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", _ENGINE_MODULE, str(project.folder), ray or ""],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # so that it outlives the terminal
            )
        engines.register(project.db, account, socket.gethostname(), child.pid, ray)
    threading.Thread(target=child.wait, daemon=True).start()  # so that it leaves no zombie
    return True


def ask_to_stop(project: Project, *, all_accounts: bool = False) -> int:
    """Ask this account's engine, or every engine, to stop. Return how many were asked."""
    targets = running_engines(project) if all_accounts else my_engines(project)
    for engine in targets:
        engines.ask_to_stop(project.db, engine.account)
    return len(targets)


def stop(project: Project, *, all_accounts: bool = False, timeout: float = 30) -> int:
    """Ask engines to stop, wait until they have, and return how many there were."""
    count = ask_to_stop(project, all_accounts=all_accounts)
    deadline = time.monotonic() + timeout
    while any(engine.asked_to_stop for engine in running_engines(project)):
        if time.monotonic() > deadline:
            raise UserError("The engine was asked to stop, and will when its current step ends.")
        time.sleep(_POLL_SECONDS)
    return count


def retry(project: Project, run: str | None = None) -> int:
    """Queue this account's failed jobs, or one run's, start the engine, and return their number."""
    return _change_jobs(project, run, jobs.retry, then_start=True)


def pause(project: Project, run: str | None = None) -> int:
    """Pause this account's jobs, or one run's, and return their number."""
    return _change_jobs(project, run, jobs.pause)


def resume(project: Project, run: str | None = None) -> int:
    """Queue this account's paused jobs, or one run's, start the engine, and return their number."""
    return _change_jobs(project, run, jobs.resume, then_start=True)


def cancel(project: Project, run: str | None = None) -> int:
    """Cancel this account's unfinished jobs, or one run's, and return their number."""
    return _change_jobs(project, run, jobs.cancel)


def follow_progress(project: Project) -> Iterator[list[JobProgress]]:
    """Yield this account's progress until its engine is gone, restarting one that crashes."""
    restarts = 0
    last_result_count = 0
    while True:
        engine = engines.of_account(project.db, unix_account())
        progress = my_progress(project)
        yield progress
        if engine is None:
            return
        result_count = sum(group.done + group.failed for group in progress)
        if result_count != last_result_count:
            restarts = 0
            last_result_count = result_count
        # The second look tells a crash from an engine that has just unregistered and exited.
        if not is_alive(engine) and engines.of_account(project.db, engine.account) == engine:
            restarts += 1
            if restarts > leases.MAX_ATTEMPTS or not start(project):
                return
        time.sleep(_POLL_SECONDS)


def _change_jobs(
    project: Project,
    run: str | None,
    change: Callable[[Database, str, int | None], int],
    *,
    then_start: bool = False,
) -> int:
    run_id = None if run is None else runs.get(project.db, run).id
    count = change(project.db, unix_account(), run_id)
    if then_start:
        start(project)
    return count
