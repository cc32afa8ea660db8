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

from cfgtui.engine.jobs.crew import Crew, LostError, OwnCrew, Step
from cfgtui.engine.jobs.kinds import KINDS
from cfgtui.engine.jobs.settings import model_in
from cfgtui.engine.models.interface import HaltedError
from cfgtui.engine.projects import reread
from cfgtui.store import budgets, engines, jobs, runs, videos
from cfgtui.store.authors import unix_account
from cfgtui.store.errors import UserError
from cfgtui.store.jobs import Job
from cfgtui.store.project import Project
from cfgtui.store.settings import ModelSpec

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

    def __init__(self, project: Project, hire: Callable[[ModelSpec], Crew]) -> None:
        self._project, self._db, self._account = project, project.db, unix_account()
        self._hire = hire
        self._crew: Crew | None = None
        self._in_hand: dict[int, _InHand] = {}
        self._news: SimpleQueue[tuple[_InHand, Step | Exception | None]] = SimpleQueue()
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
                    self._hear()
                elif self._halted:
                    self._recommence()
                elif self._retires():
                    break
        finally:
            self._halt()
            self._dismiss_crew()
        return not self._in_hand

    def _has_stopped(self) -> bool:
        """Keep the engine's lease, and heed whoever stops it, or pauses or cancels its jobs."""
        db = self._db
        engine = engines.of(db, self._account)
        if engine is None or engine.asked_to_stop:
            self.stop()
        elif engine.lease_until - time.time() < engines.LEASE_SECONDS / 2:
            engines.renew(db, self._account)
        if self._stop_by or self._in_hand.keys() - jobs.leased(db, self._account):
            self._halt()
        if not self._stop_by or (self._in_hand and time.monotonic() < self._stop_by):
            return False
        with db.write():
            for job in [*(h.job for h in self._in_hand.values()), *(j for j, _ in self._refusals)]:
                jobs.put_back(db, job)
            engines.retire(db, self._account)
        log.info("Stopped. Unfinished jobs stay queued.")
        return True

    def _retires(self) -> bool:
        with self._db.write():
            if jobs.next_up(self._db, self._account, ()):
                return False
            engines.retire(self._db, self._account)
        log.info("Idle; exiting.")
        return True

    def _lease(self) -> Job | None:
        in_hand = [held.job for held in self._in_hand.values()]
        wanted = [held.wanted for held in self._in_hand.values()]
        if in_hand and self._crew and not self._crew.has_room(wanted):
            return None
        job = jobs.next_up(self._db, self._account, in_hand)
        if job is None or (in_hand and not self._can_join(job, in_hand)):
            return None
        with self._db.write():
            budgets.pause_if_spent(self._db, job.id)
            if jobs.next_up(self._db, self._account, in_hand) != job:
                return None
            jobs.lease(self._db, job)
        return job

    def _can_join(self, job: Job, in_hand: list[Job]) -> bool:
        # A last attempt is made alone, so that only the video that kills the process is failed.
        suspected = any(each.deaths + 1 >= jobs.MAX_ATTEMPTS for each in (job, *in_hand))
        if suspected or any(KINDS[each.work.kind].alone for each in (job, *in_hand)):
            return False
        return self._crew is not None and self._crew.spec == model_in(job.work)

    def _begin(self, job: Job) -> None:
        if not self._in_hand:
            self._clock = time.monotonic()
        held = self._in_hand[job.id] = _InHand(job, self._name_of(job))
        try:
            project = reread(self._project)  # settings and prompts may have been edited
            with self._db.read():
                inputs = KINDS[job.work.kind].gather(project, job.work)
        except Exception as error:  # noqa: BLE001
            self._end(held, error)
            return
        held.wanted = len(inputs)
        jobs.expect(self._db, job, held.wanted)
        if not held.wanted:
            self._end(held, None)
            return
        alone = KINDS[job.work.kind].alone
        if alone or self._crew is None or self._crew.spec != model_in(job.work):
            self._dismiss_crew()
            self._crew = (OwnCrew if alone else self._hire)(model_in(job.work))
            if self._crew.spec.backend == "hf":
                jobs.annotate(self._db, job.work, "loading the model")
                held.loads = True
        threading.Thread(target=self._perform, args=(self._crew, held, inputs), daemon=True).start()

    def _perform(self, crew: Crew, held: _InHand, inputs: Sized) -> None:
        try:
            for step in crew.perform(held.job.work.kind, inputs):
                self._news.put((held, step))
        except Exception as error:  # noqa: BLE001 - one video must not end a night's run
            self._news.put((held, error))
        else:
            self._news.put((held, None))

    def _hear(self) -> None:
        try:
            held, news = self._news.get(timeout=_WATCH_SECONDS)
        except Empty:
            return
        if not isinstance(news, Step):
            self._end(held, held.fault or news)
        elif not held.fault:
            try:
                self._store(held, news)
            except Exception as error:  # noqa: BLE001
                held.fault = error
                self._halt()

    def _store(self, held: _InHand, step: Step) -> None:
        db, job, now = self._db, held.job, time.monotonic()
        with db.write():
            if held.loads:
                jobs.annotate(db, job.work, None)
                held.loads = False
            error = KINDS[job.work.kind].store(db, job.work, step.result)
            jobs.count(db, job, error)
            jobs.charge(db, job, now - self._clock, step.usd if step.path else None, step.path)
            budgets.spend(db, job.id, step.usd)
            budgets.pause_if_spent(db, job.id)
        self._clock, held.wanted, held.done = now, held.wanted - 1, held.done + (not error)
        if error:
            log.warning("%s: %s", held.name, error)

    def _end(self, held: _InHand, error: Exception | None) -> None:
        db, job = self._db, held.job
        del self._in_hand[job.id]
        if KINDS[job.work.kind].alone:
            self._dismiss_crew()
        if error is None:
            jobs.finish(db, job)
            log.info("%s: %d done in %.1f s.", held.name, held.done, time.monotonic() - held.began)
        elif isinstance(error, HaltedError):
            jobs.put_back(db, job)
            self._halt()
            log.info("%s: halted with %d left.", held.name, held.wanted)
        elif isinstance(error, LostError):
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
        if self._crew and not self._halted:
            self._crew.halt(True)
        self._halted = True

    def _recommence(self) -> None:
        if self._refusals:
            self._dismiss_crew()
        while self._refusals:
            jobs.fail(self._db, *self._refusals.pop(), and_its_like=True)
        if self._crew:
            self._crew.halt(False)
        self._halted = False

    def _dismiss_crew(self) -> None:
        if self._crew:
            self._crew.close()
            self._crew = None
            gc.collect()  # free the last model's memory before the next one needs it

    def _name_of(self, job: Job) -> str:
        work = job.work
        run = [each.name for each in runs.every(self._db) if each.id == work.run_id]
        video = [] if work.video_id is None else [videos.get(self._db, work.video_id).name]
        return " · ".join([work.kind.replace("_", " "), *run, *video])
