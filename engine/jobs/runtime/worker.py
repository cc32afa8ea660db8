"""The engine's loop: lease jobs, commit each result as it arrives, and exit when idle.

Each job is performed on a thread of its own, and only this loop touches the project.
"""

import gc
import logging
import threading
import time
from collections.abc import Callable, Sized
from dataclasses import dataclass, field
from functools import cached_property
from queue import Empty, SimpleQueue

from cfgtui.engine import models
from cfgtui.engine.jobs.kinds.catalog import HANDLERS
from cfgtui.engine.jobs.runtime.executor import (
    ExclusiveExecutor,
    Executor,
    JobResult,
    ProcessDiedError,
)
from cfgtui.engine.jobs.runtime.outages import Outages
from cfgtui.engine.jobs.settings import model_of_job
from cfgtui.engine.models.interface import HaltedError, UnavailableError
from cfgtui.engine.projects import reload_settings
from cfgtui.store.dataset import changes, videos
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import budgets, engines, leases, model_warnings
from cfgtui.store.job_queue.jobs import Job
from cfgtui.store.permissions import unix_account

_POLL_SECONDS = 0.25
_GRACE_SECONDS = 3  # for the replies that are in flight when the engine is stopped

log = logging.getLogger("cfgtui.engine")

_Message = JobResult | Exception | None
"""What a job's thread reports: a result, the error that ended it, or None when it is complete."""


@dataclass
class _RunningJob:
    job: Job
    name: str
    remaining: int = 0
    done: int = 0
    awaited_keys: set[str] = field(default_factory=set)
    """The keys that it had to leave out when it began."""
    loading: bool = False
    """Whether its first result waits for a local model to be fetched and loaded."""
    store_error: Exception | None = None
    """Set if a result could not be stored, after which its later results are dropped."""
    started: float = field(default_factory=time.monotonic)

    @cached_property
    def model(self) -> ModelSpec:
        return model_of_job(self.job.spec)


class Worker:
    """Works through one account's jobs, with one model at a time.

    To interrupt any job, it halts the executor and waits for every running job to end. Those that
    were only interrupted go back to the queue, and leasing then resumes.
    """

    def __init__(self, project: Project, make_executor: Callable[[ModelSpec], Executor]) -> None:
        self._project = project
        self._db = project.db
        self._account = unix_account()
        self._make_executor = make_executor
        self._executor: Executor | None = None
        self._running: dict[int, _RunningJob] = {}
        self._messages: SimpleQueue[tuple[_RunningJob, _Message]] = SimpleQueue()
        self._halted = False
        self._fatal_errors: list[tuple[Job, str]] = []
        """Errors that similar jobs would meet too. They are recorded once no job is running."""
        self._proven_settings: set[str] = set()
        """The settings with which a model has begun a reply. Until then, their jobs run alone."""
        self._outages = Outages()
        self._stop_deadline: float | None = None
        self._charged_until = time.monotonic()
        """Jobs overlap, so each result is charged only the time since the one before it."""

    def stop(self) -> None:
        """Ask the loop to end after a short grace period. A signal handler may call this."""
        if self._stop_deadline is None:
            self._stop_deadline = time.monotonic() + _GRACE_SECONDS

    def work_until_idle(self) -> bool:
        """Work until no job is queued or the engine is stopped. Return whether all jobs ended."""
        try:
            while True:
                self._poll_database()
                if self._must_exit():
                    self._release_jobs_and_unregister()
                    break
                if not self._halted and (job := self._lease_next_job()):
                    self._start_job(job)
                elif self._running:
                    self._process_message()
                elif self._halted:
                    self._resume_after_halt()
                elif leases.has_postponed(self._db, self._account):
                    time.sleep(_POLL_SECONDS)
                elif self._unregister_if_idle():
                    break
        finally:
            self._halt()
            self._close_executor()
        return not self._running

    def _poll_database(self) -> None:
        """Renew the engine's lease, and halt if it was stopped or a job paused or cancelled."""
        engine = engines.of_account(self._db, self._account)
        if engine is None or engine.asked_to_stop:
            self.stop()
        elif engine.lease_until - time.time() < engines.LEASE_SECONDS / 2:
            engines.renew_lease(self._db, self._account)
        withdrawn = self._running.keys() - leases.leased_ids(self._db, self._account)
        if self._stop_deadline is not None or withdrawn:
            self._halt()

    def _must_exit(self) -> bool:
        if self._stop_deadline is None:
            return False
        return not self._running or time.monotonic() >= self._stop_deadline

    def _release_jobs_and_unregister(self) -> None:
        with self._db.write():
            for running in self._running.values():
                leases.requeue(self._db, running.job)
            for job, _ in self._fatal_errors:
                leases.requeue(self._db, job)
            engines.unregister(self._db, self._account)
        log.info("Stopped. Unfinished jobs stay queued.")

    def _unregister_if_idle(self) -> bool:
        with self._db.write():
            if leases.next_job(self._db, self._account, running=()):
                return False
            engines.unregister(self._db, self._account)
        log.info("Idle; exiting.")
        return True

    def _lease_next_job(self) -> Job | None:
        running_jobs = [running.job for running in self._running.values()]
        remaining = [running.remaining for running in self._running.values()]
        if running_jobs and self._executor and not self._executor.has_room(remaining):
            return None
        job = leases.next_job(self._db, self._account, running_jobs)
        if job is None or (running_jobs and not self._can_run_beside(job, running_jobs)):
            return None
        with self._db.write():
            budgets.pause_if_spent(self._db, job.id)
            if leases.next_job(self._db, self._account, running_jobs) != job:
                return None
            leases.lease(self._db, job)
        return job

    def _can_run_beside(self, job: Job, running_jobs: list[Job]) -> bool:
        # A last attempt is made alone, so that only the video that kills the process is failed.
        if any(other.crashes + 1 >= leases.MAX_ATTEMPTS for other in (job, *running_jobs)):
            return False
        # The first job has the most frames, and shows whether the model can take them.
        if len(running_jobs) == 1 and self._executor and self._executor.is_writing():
            self._proven_settings.add(running_jobs[0].spec.settings)
        if any(other.spec.settings not in self._proven_settings for other in running_jobs):
            return False
        return self._executor_suits(job)

    def _executor_suits(self, job: Job) -> bool:
        if self._executor is None or HANDLERS[job.spec.kind].exclusive:
            return False
        return self._executor.spec == model_of_job(job.spec)

    def _start_job(self, job: Job) -> None:
        if not self._running:
            self._charged_until = time.monotonic()
        running = _RunningJob(job, self._job_name(job))
        self._running[job.id] = running
        try:
            project = reload_settings(self._project)  # settings and prompts may have been edited
            with self._db.read():
                inputs = HANDLERS[job.spec.kind].gather(project, job.spec)
                running.awaited_keys = leases.awaited_keys(self._db, job)
        except Exception as error:  # noqa: BLE001 - it fails this job, and not the engine
            self._end_job(running, error)
            return
        running.remaining = len(inputs)
        leases.set_remaining(self._db, job, running.remaining + len(running.awaited_keys))
        if not running.remaining:
            self._end_job(running, None)
            return
        if not self._executor_suits(job):
            self._replace_executor(running)
        threading.Thread(
            target=self._perform, args=(self._executor, running, inputs), daemon=True
        ).start()

    def _replace_executor(self, running: _RunningJob) -> None:
        spec = running.job.spec
        model = model_of_job(spec)
        self._close_executor()
        if HANDLERS[spec.kind].exclusive:
            self._executor = ExclusiveExecutor()
        else:
            self._executor = self._make_executor(model)
        if models.backend_of(model).runs_locally:
            leases.set_note(self._db, spec, "loading the model")
            running.loading = True

    def _perform(self, executor: Executor, running: _RunningJob, inputs: Sized) -> None:
        """Run on the job's own thread, and report to the loop."""
        try:
            for result in executor.perform(running.job.spec.kind, inputs):
                self._messages.put((running, result))
        except Exception as error:  # noqa: BLE001 - one video must not end a night's run
            self._messages.put((running, error))
        else:
            self._messages.put((running, None))

    def _process_message(self) -> None:
        try:
            running, message = self._messages.get(timeout=_POLL_SECONDS)
        except Empty:
            return
        if not isinstance(message, JobResult):
            self._end_job(running, running.store_error or message)
        elif not running.store_error:
            try:
                self._store_result(running, message)
            except Exception as error:  # noqa: BLE001 - it fails this job, and not the engine
                running.store_error = error
                self._halt()

    def _store_result(self, running: _RunningJob, result: JobResult) -> None:
        db, job = self._db, running.job
        self._check_frames_fit(job, result)
        now = time.monotonic()
        seconds = now - self._charged_until
        failed_usd = sum(reply.failed_attempts_usd for reply in result.replies)
        usd = None if result.usd is None else result.usd + failed_usd
        was_charged = result.path or failed_usd  # without a path, the model never replied
        with changes.continuing(db, job.change_id):
            if running.loading:
                leases.set_note(db, job.spec, None)
                running.loading = False
            error = HANDLERS[job.spec.kind].store(db, job.spec, result.value)
            leases.count_result(db, job, error)
            leases.add_cost(db, job, seconds, usd if was_charged else None, result.path)
            if result.path and self._outages.record_reply(running.model):
                leases.end_postponement(db, job)
            for warning in result.warnings:
                model_warnings.add(db, job, warning)
            budgets.spend(db, job.id, usd)
            budgets.pause_if_spent(db, job.id)
        self._charged_until = now
        running.remaining -= 1
        if error:
            log.warning("%s: %s", running.name, error)
        else:
            running.done += 1

    def _check_frames_fit(self, job: Job, result: JobResult) -> None:
        """Refuse work whose first result had too many frames. Later, only that result fails."""
        if job.spec.settings in self._proven_settings:
            return
        for reply in result.replies:
            if reply.too_many_frames:
                raise UserError(reply.error)
        if result.path:
            self._proven_settings.add(job.spec.settings)

    def _end_job(self, running: _RunningJob, error: Exception | None) -> None:
        db, job, name = self._db, running.job, running.name
        del self._running[job.id]
        if error is None:
            leases.finish(db, job, running.awaited_keys)
            seconds = time.monotonic() - running.started
            log.info("%s: %d done in %.1f s.", name, running.done, seconds)
            if running.awaited_keys:
                log.info("%s: %d answers are still to come.", name, len(running.awaited_keys))
        elif isinstance(error, HaltedError):
            leases.requeue(db, job)
            self._halt()
            log.info("%s: halted with %d left.", name, running.remaining)
        elif isinstance(error, ProcessDiedError):
            leases.recover(db, self._account, job.id)
            log.warning("%s: its actor died with %d left.", name, running.remaining)
        elif isinstance(error, UnavailableError):
            self._wait_for_server(running, error)
        elif isinstance(error, UserError):
            self._fail_similar_jobs(running, error)
        else:
            cause = f"{type(error).__name__}: {error}"[:300]
            leases.fail(db, job, f"{cause} (see `cfgtui engine logs`)")
            log.error("%s: failed unexpectedly.", name, exc_info=error)

    def _wait_for_server(self, running: _RunningJob, error: UnavailableError) -> None:
        try:
            wait = self._outages.plan_wait(running.model, error)
        except UserError as cause:
            self._fail_similar_jobs(running, cause)
            return
        with self._db.write():
            leases.postpone(self._db, running.job, wait.until, wait.note)
            leases.requeue(self._db, running.job)
        self._halt()
        log.warning("%s: %s", running.name, wait.note)

    def _fail_similar_jobs(self, running: _RunningJob, error: UserError) -> None:
        self._fatal_errors.append((running.job, str(error)))
        self._halt()
        log.error("%s: %s", running.name, error)

    def _halt(self) -> None:
        if self._executor and not self._halted:
            self._executor.set_halted(True)
        self._halted = True

    def _resume_after_halt(self) -> None:
        if self._fatal_errors:
            self._close_executor()
        while self._fatal_errors:
            job, error = self._fatal_errors.pop()
            leases.fail_with_similar(self._db, job, error)
        if self._executor:
            self._executor.set_halted(False)
        self._halted = False

    def _close_executor(self) -> None:
        if self._executor:
            self._executor.close()
            self._executor = None
            gc.collect()  # free the last model's memory before the next one needs it

    def _job_name(self, job: Job) -> str:
        spec = job.spec
        parts = [spec.kind.replace("_", " ")]
        parts += [run.name for run in runs.list_all(self._db) if run.id == spec.run_id]
        if spec.video_id is not None:
            parts.append(videos.get(self._db, spec.video_id).name)
        return " · ".join(parts)
