"""The engine's loop: lease jobs, commit each result as it arrives, and exit when idle.

Each job is performed on a thread of its own, and only this loop touches the project.
"""

import gc
import logging
import threading
import time
from collections.abc import Callable, Sized
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from cfgtui.engine.jobs.kinds.catalog import HANDLERS
from cfgtui.engine.jobs.runtime.executor import Executor, JobResult, LocalExecutor, ProcessDiedError
from cfgtui.engine.jobs.settings import model_of_job
from cfgtui.engine.models.interface import HaltedError
from cfgtui.engine.projects import reload_settings
from cfgtui.store.dataset import videos
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import budgets, engines, jobs
from cfgtui.store.job_queue.jobs import Job
from cfgtui.store.permissions import unix_account

_WATCH_SECONDS = 0.25
_GRACE_SECONDS = 3  # for the replies that are on their way when the engine is stopped

log = logging.getLogger("cfgtui.engine")


@dataclass
class _InHand:
    job: Job
    name: str
    wanted: int = 0
    done: int = 0
    loads: bool = False
    """Whether its first result waits for a local model to be fetched and loaded."""
    fault: Exception | None = None
    """Of storing, which makes its later results worthless."""
    began: float = field(default_factory=time.monotonic)


class Worker:
    """Works through one account's jobs, with one model at a time."""

    def __init__(self, project: Project, make_executor: Callable[[ModelSpec], Executor]) -> None:
        self._project, self._db, self._account = project, project.db, unix_account()
        self._make_executor = make_executor
        self._executor: Executor | None = None
        self._in_hand: dict[int, _InHand] = {}
        self._news: SimpleQueue[tuple[_InHand, JobResult | Exception | None]] = SimpleQueue()
        self._halted = False
        self._refusals: list[tuple[Job, str]] = []
        """Faults that the like of each job would meet too. They wait until none is in hand."""
        self._stop_by: float | None = None
        self._clock = time.monotonic()

    def stop(self) -> None:
        self._stop_by = self._stop_by or time.monotonic() + _GRACE_SECONDS

    def work_until_idle(self) -> bool:
        """Say whether every job's thread has ended."""
        try:
            while not self._has_stopped():
                if not self._halted and (job := self._lease()):
                    self._begin(job)
                elif self._in_hand:
                    self._process_result()
                elif self._halted:
                    self._recommence()
                elif self._retires():
                    break
        finally:
            self._halt()
            self._close_executor()
        return not self._in_hand

    def _has_stopped(self) -> bool:
        """Keep the engine's lease, and heed whoever stops it, or pauses or cancels its jobs."""
        db = self._db
        engine = engines.of_account(db, self._account)
        if engine is None or engine.asked_to_stop:
            self.stop()
        elif engine.lease_until - time.time() < engines.LEASE_SECONDS / 2:
            engines.renew_lease(db, self._account)
        if self._stop_by or self._in_hand.keys() - jobs.leased_ids(db, self._account):
            self._halt()
        if not self._stop_by or (self._in_hand and time.monotonic() < self._stop_by):
            return False
        with db.write():
            for job in [*(h.job for h in self._in_hand.values()), *(j for j, _ in self._refusals)]:
                jobs.requeue(db, job)
            engines.unregister(db, self._account)
        log.info("Stopped. Unfinished jobs stay queued.")
        return True

    def _retires(self) -> bool:
        with self._db.write():
            if jobs.next_job(self._db, self._account, ()):
                return False
            engines.unregister(self._db, self._account)
        log.info("Idle; exiting.")
        return True

    def _lease(self) -> Job | None:
        in_hand = [held.job for held in self._in_hand.values()]
        wanted = [held.wanted for held in self._in_hand.values()]
        if in_hand and self._executor and not self._executor.has_room(wanted):
            return None
        job = jobs.next_job(self._db, self._account, in_hand)
        if job is None or (in_hand and not self._can_join(job, in_hand)):
            return None
        with self._db.write():
            budgets.pause_if_spent(self._db, job.id)
            if jobs.next_job(self._db, self._account, in_hand) != job:
                return None
            jobs.lease(self._db, job)
        return job

    def _can_join(self, job: Job, in_hand: list[Job]) -> bool:
        # A last attempt is made alone, so that only the video that kills the process is failed.
        suspected = any(each.crashes + 1 >= jobs.MAX_ATTEMPTS for each in (job, *in_hand))
        if suspected or any(HANDLERS[each.spec.kind].alone for each in (job, *in_hand)):
            return False
        return self._executor is not None and self._executor.spec == model_of_job(job.spec)

    def _begin(self, job: Job) -> None:
        if not self._in_hand:
            self._clock = time.monotonic()
        held = self._in_hand[job.id] = _InHand(job, self._name_of(job))
        try:
            project = reload_settings(self._project)  # settings and prompts may have been edited
            with self._db.read():
                inputs = HANDLERS[job.spec.kind].gather(project, job.spec)
        except Exception as error:  # noqa: BLE001
            self._end(held, error)
            return
        held.wanted = len(inputs)
        jobs.set_remaining(self._db, job, held.wanted)
        if not held.wanted:
            self._end(held, None)
            return
        alone = HANDLERS[job.spec.kind].alone
        if alone or self._executor is None or self._executor.spec != model_of_job(job.spec):
            self._close_executor()
            self._executor = (LocalExecutor if alone else self._make_executor)(
                model_of_job(job.spec)
            )
            if self._executor.spec.backend == "hf":
                jobs.set_note(self._db, job.spec, "loading the model")
                held.loads = True
        threading.Thread(
            target=self._perform, args=(self._executor, held, inputs), daemon=True
        ).start()

    def _perform(self, executor: Executor, held: _InHand, inputs: Sized) -> None:
        try:
            for step in executor.perform(held.job.spec.kind, inputs):
                self._news.put((held, step))
        except Exception as error:  # noqa: BLE001 - one video must not end a night's run
            self._news.put((held, error))
        else:
            self._news.put((held, None))

    def _process_result(self) -> None:
        try:
            held, news = self._news.get(timeout=_WATCH_SECONDS)
        except Empty:
            return
        if not isinstance(news, JobResult):
            self._end(held, held.fault or news)
        elif not held.fault:
            try:
                self._store(held, news)
            except Exception as error:  # noqa: BLE001
                held.fault = error
                self._halt()

    def _store(self, held: _InHand, step: JobResult) -> None:
        db, job, now = self._db, held.job, time.monotonic()
        with db.write():
            if held.loads:
                jobs.set_note(db, job.spec, None)
                held.loads = False
            error = HANDLERS[job.spec.kind].store(db, job.spec, step.result)
            jobs.count_result(db, job, error)
            jobs.add_cost(db, job, now - self._clock, step.usd if step.path else None, step.path)
            budgets.spend(db, job.id, step.usd)
            budgets.pause_if_spent(db, job.id)
        self._clock, held.wanted, held.done = now, held.wanted - 1, held.done + (not error)
        if error:
            log.warning("%s: %s", held.name, error)

    def _end(self, held: _InHand, error: Exception | None) -> None:
        db, job = self._db, held.job
        del self._in_hand[job.id]
        if HANDLERS[job.spec.kind].alone:
            self._close_executor()
        if error is None:
            jobs.finish(db, job)
            log.info("%s: %d done in %.1f s.", held.name, held.done, time.monotonic() - held.began)
        elif isinstance(error, HaltedError):
            jobs.requeue(db, job)
            self._halt()
            log.info("%s: halted with %d left.", held.name, held.wanted)
        elif isinstance(error, ProcessDiedError):
            jobs.recover(db, self._account, job.id)
            log.warning("%s: its actor died with %d left.", held.name, held.wanted)
        elif isinstance(error, UserError):
            self._refusals.append((job, str(error)))
            self._halt()
            log.error("%s: %s", held.name, error)
        else:
            cause = f"{type(error).__name__}: {error}"[:300]
            jobs.fail(db, job, f"{cause} (see `cfgtui engine logs`)")
            log.error("%s: failed unexpectedly.", held.name, exc_info=error)

    def _halt(self) -> None:
        if self._executor and not self._halted:
            self._executor.halt(True)
        self._halted = True

    def _recommence(self) -> None:
        if self._refusals:
            self._close_executor()
        while self._refusals:
            jobs.fail(self._db, *self._refusals.pop(), and_its_like=True)
        if self._executor:
            self._executor.halt(False)
        self._halted = False

    def _close_executor(self) -> None:
        if self._executor:
            self._executor.close()
            self._executor = None
            gc.collect()  # free the last model's memory before the next one needs it

    def _name_of(self, job: Job) -> str:
        job_spec = job.spec
        run = [each.name for each in runs.list_all(self._db) if each.id == job_spec.run_id]
        video = [] if job_spec.video_id is None else [videos.get(self._db, job_spec.video_id).name]
        return " · ".join([job_spec.kind.replace("_", " "), *run, *video])
