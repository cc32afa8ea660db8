"""Run this process as a project's engine: register it, and work until idle or stopped."""

import logging
import os
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

from cfgtui.engine import models
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.executor import Executor, LocalExecutor
from cfgtui.engine.jobs.runtime.worker import Worker, log
from cfgtui.engine.projects import open_project
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import engines, leases
from cfgtui.store.permissions import unix_account


def run_engine(folder: Path, ray: str | None) -> bool:
    """Work through this account's jobs, with local models on the Ray cluster if one is named.

    The log goes to stderr. Return False if a stop left requests in flight, which a normal exit
    would wait for.
    """
    with open_project(folder) as project, ExitStack() as cleanup:

        def make_executor(spec: ModelSpec) -> Executor:
            # A served model needs no GPU of ours, and its key and rate limits stay in one process.
            if ray is None or not models.backend_of(spec).runs_locally:
                return LocalExecutor(spec)
            from cfgtui.engine.jobs.runtime import ray_executor

            cleanup.callback(ray_executor.disconnect)
            return ray_executor.RayExecutor(spec, ray)

        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        cleanup.callback(log.removeHandler, handler)

        worker = Worker(project, make_executor)
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            previous_handler = signal.signal(signal_number, lambda *_: worker.stop())
            cleanup.callback(signal.signal, signal_number, previous_handler)
        _register_and_recover(project.db, ray)
        return worker.work_until_idle()


def _register_and_recover(db: Database, ray: str | None) -> None:
    """Become this account's engine, and requeue the jobs of any engine that crashed."""
    account = unix_account()
    host = socket.gethostname()
    pid = os.getpid()
    with db.write():
        engine = engines.of_account(db, account)
        # `control.start` has already registered an engine that runs in the background.
        if engine is None or (engine.host, engine.pid) != (host, pid):
            if engine and control.is_alive(engine):
                raise UserError(
                    f"Your engine is already running, as process {engine.pid} on "
                    f"{engine.host}. Run `cfgtui engine stop` first."
                )
            engines.register(db, account, host, pid, ray)
        leases.recover(db, account)
