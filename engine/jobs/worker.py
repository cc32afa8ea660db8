"""The engine's loop: lease a job, commit each result as it arrives, and exit when idle."""

import gc
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cfgtui.engine import models
from cfgtui.engine.jobs import (
    answer,
    control,
    draft_captions,
    draft_qa,
    filter,
    judge,
    judge_probes,
)
from cfgtui.engine.jobs.kind import Kind
from cfgtui.engine.models.interface import Model
from cfgtui.engine.projects import open_project
from cfgtui.store import engines, jobs
from cfgtui.store.authors import unix_account
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.jobs import Job, JobKind
from cfgtui.store.project import Project
from cfgtui.store.settings import ModelSpec

KINDS: dict[JobKind, Kind[Any, Any]] = {
    JobKind.ANSWER: answer.KIND,
    JobKind.JUDGE: judge.KIND,
    JobKind.DRAFT_CAPTIONS: draft_captions.KIND,
    JobKind.DRAFT_QA: draft_qa.KIND,
    JobKind.FILTER: filter.KIND,
    JobKind.JUDGE_PROBES: judge_probes.KIND,
}

_WATCH_SECONDS = 0.25

log = logging.getLogger("cfgtui.engine")


class Worker:
    """Works through one account's jobs, with one model in memory at a time."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._db = project.db
        self._account = unix_account()
        self._loaded: tuple[ModelSpec, Model] | None = None

    def work_until_idle(self) -> None:
        self._take_over()
        try:
            with _stoppable(self._db, self._account):
                while job := self._next_job():
                    self._attempt(job)
            log.info("Idle; exiting.")
        except KeyboardInterrupt:
            with self._db.write():
                jobs.put_back(self._db, self._account)
                engines.retire(self._db, self._account)
            log.info("Stopped. Unfinished jobs stay queued.")

    def _take_over(self) -> None:
        me = (socket.gethostname(), os.getpid())
        with self._db.write():
            engine = engines.of(self._db, self._account)
            if engine is None or (engine.host, engine.pid) != me:
                if engine and control.is_alive(engine):
                    raise UserError(
                        f"Your engine is already running, as process {engine.pid} on "
                        f"{engine.host}. Run `cfgtui engine stop` first."
                    )
                engines.register(self._db, self._account, *me)
            jobs.recover(self._db, self._account)

    def _next_job(self) -> Job | None:
        with self._db.write():
            job = jobs.lease(self._db, self._account)
            if job is None:
                engines.retire(self._db, self._account)
        return job

    def _attempt(self, job: Job) -> None:
        log.info("Job %d: %s, size %d.", job.id, job.work.kind, len(job.work.keys))
        try:
            self._do(job)
        except UserError as error:
            log.error("Job %d: %s", job.id, error)
            jobs.fail(self._db, job, str(error), and_its_like=True)
        except Exception as error:  # one video must not end a night's run
            log.exception("Job %d failed unexpectedly.", job.id)
            cause = f"{type(error).__name__}: {error}"[:300]
            jobs.fail(self._db, job, f"{cause} (see `cfgtui engine logs`)")
        else:
            jobs.finish(self._db, job)

    def _do(self, job: Job) -> None:
        kind = KINDS[job.work.kind]
        # Settings and prompts may have been edited since the last job.
        with open_project(self._project.folder) as project, project.db.read():
            inputs = kind.gather(project, job.work)
        jobs.expect(self._db, job, len(inputs))
        if not len(inputs):
            return
        for result in kind.perform(inputs, self._model(inputs.model)):
            with self._db.write():
                error = kind.store(self._db, job.work, result)
                jobs.count(self._db, job, error)
            if error:
                log.warning("Job %d: %s", job.id, error)

    def _model(self, spec: ModelSpec) -> Model:
        if self._loaded is None or self._loaded[0] != spec:
            self._loaded = None
            gc.collect()  # free the last model's memory before the next one needs it
            log.info("Loading %s.", spec.label)
            self._loaded = (spec, models.load(spec))
        return self._loaded[1]


def serve(folder: Path | None) -> None:
    """Be the engine of a project until it is idle or stopped, logging to stderr."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    with open_project(folder) as project:
        Worker(project).work_until_idle()


@contextmanager
def _stoppable(db: Database, account: str) -> Iterator[None]:
    """Keep the lease, and raise KeyboardInterrupt on SIGTERM or a request to stop."""
    finished = threading.Event()
    main_thread = threading.get_ident()

    def watch() -> None:
        while not finished.wait(_WATCH_SECONDS):
            with suppress(UserError):  # the main thread meets and reports a failing database too
                engine = engines.of(db, account)
                if engine and engine.asked_to_stop:
                    signal.pthread_kill(main_thread, signal.SIGTERM)
                    break
                if engine and engine.lease_until - time.time() < engines.LEASE_SECONDS / 2:
                    engines.renew(db, account)
        db.close()

    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
        signal.signal(signal.SIGTERM, previous)
