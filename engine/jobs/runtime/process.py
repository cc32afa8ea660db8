"""Be a project's engine: take its place in the register, and work until idle or stopped."""

import logging
import os
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.executor import Executor, LocalExecutor
from cfgtui.engine.jobs.runtime.worker import Worker, log
from cfgtui.engine.projects import open_project
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import engines, jobs
from cfgtui.store.permissions import unix_account


def run_engine(folder: Path, ray: str | None) -> bool:
    """Log to stderr. Return False if a stop left requests hanging, which an exit would wait for."""
    with open_project(folder) as project, ExitStack() as leaving:

        def make_executor(spec: ModelSpec) -> Executor:
            # A served model needs no GPU of ours, and its key and rate limits stay in one process.
            if ray is None or spec.backend == "openai":
                return LocalExecutor(spec)
            from cfgtui.engine.jobs.runtime import ray_executor

            leaving.callback(ray_executor.disconnect)
            return ray_executor.RayExecutor(spec, ray)

        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        leaving.callback(log.removeHandler, handler)
        worker = Worker(project, make_executor)
        for number in (signal.SIGTERM, signal.SIGINT):
            leaving.callback(signal.signal, number, signal.signal(number, lambda *_: worker.stop()))
        _take_over(project.db, ray)
        return worker.work_until_idle()


def _take_over(db: Database, ray: str | None) -> None:
    account, me = unix_account(), (socket.gethostname(), os.getpid())
    with db.write():
        engine = engines.of_account(db, account)
        if engine is None or (engine.host, engine.pid) != me:
            if engine and control.is_alive(engine):
                raise UserError(
                    f"Your engine is already running, as process {engine.pid} on "
                    f"{engine.host}. Run `cfgtui engine stop` first."
                )
            engines.register(db, account, *me, ray)
        jobs.recover(db, account)
