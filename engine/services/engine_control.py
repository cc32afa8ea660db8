"""Start and stop the background engine, and pause, resume, cancel or retry its jobs.

Each Unix account has its own engine and its own jobs. These functions act on the caller's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.jobs.runtime import control
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.engines import EngineProcess
from cfgtui.store.job_queue.jobs import JobProgress
from cfgtui.store.permissions import unix_account


@dataclass(frozen=True)
class ForegroundResult:
    """How an engine that worked in the caller's process ended."""

    complete: bool
    """Whether no job of the caller's is left failed, paused or waiting."""
    requests_hanging: bool
    """Whether a stop left requests unanswered. A normal exit of the process would wait for them."""


def start(project: Project, ray: str | None = None) -> bool:
    """Start the engine in the background if jobs are waiting, and return whether one is running.

    `ray` is the address of a Ray cluster for local models, and defaults to the project's setting.
    """
    return control.start(project, _switch_to_cluster(project, ray))


def work_in_foreground(
    project: Project,
    ray: str | None = None,
    on_wait: Callable[[EngineProcess], None] = lambda _: None,
) -> ForegroundResult:
    """Work through the waiting jobs in this process, as a Slurm job must.

    If the caller's last engine was killed on another host, this passes it to `on_wait`, and first
    waits for its lease to run out.
    """
    from cfgtui.engine.jobs.runtime.process import run_engine

    control.wait_for_lease_elsewhere(project, on_wait)
    ended_cleanly = run_engine(project.folder, _switch_to_cluster(project, ray))
    return ForegroundResult(
        complete=not my_unfinished_jobs(project), requests_hanging=not ended_cleanly
    )


def continue_all(project: Project) -> bool:
    """Queue the failed and the paused jobs again, and return whether an engine is running."""
    control.retry(project)
    control.resume(project)
    return control.start(project)


def stop(project: Project, *, all_accounts: bool = False) -> int:
    """Stop the engine, or those of all users, and return how many stopped. Jobs stay queued."""
    return control.stop(project, all_accounts=all_accounts)


def ask_to_stop(project: Project) -> int:
    """Ask the engine to stop without waiting for it, and return how many engines were asked."""
    return control.ask_to_stop(project)


def pause(project: Project, run: str | None = None) -> int:
    """Pause the waiting and running jobs, or those of one run, and return their number."""
    return control.pause(project, run)


def resume(project: Project, run: str | None = None) -> int:
    """Queue the paused jobs again, start the engine, and return the number of jobs."""
    return control.resume(project, run)


def cancel(project: Project, run: str | None = None) -> int:
    """Cancel the unfinished and the failed jobs, and return their number. Results are kept."""
    return control.cancel(project, run)


def retry(project: Project, run: str | None = None) -> int:
    """Queue the failed jobs again, start the engine, and return the number of jobs."""
    return control.retry(project, run)


def running_engines(project: Project) -> list[EngineProcess]:
    """Return the live engines of all users."""
    return control.running_engines(project)


def my_engines(project: Project) -> list[EngineProcess]:
    """Return the caller's live engine in a list, which is empty if none is running."""
    return control.my_engines(project)


def my_progress(project: Project) -> list[JobProgress]:
    """Return the progress of the caller's jobs, with one record for each kind of job and run."""
    return control.my_progress(project)


def my_unfinished_jobs(project: Project) -> list[JobProgress]:
    """Return the part of `my_progress` that has waiting, running, paused or failed jobs."""
    return [job for job in my_progress(project) if job.open_jobs or job.paused or job.failed]


def is_mine(progress: JobProgress) -> bool:
    """Return whether the jobs belong to the caller's Unix account."""
    return progress.account == unix_account()


def log_path(project: Project) -> Path:
    """Return the path of the engine's log, which exists once an engine has been started."""
    return control.log_path(project)


def log_tail(project: Project, lines: int) -> list[str]:
    """Return the last lines of the engine's log."""
    return control.log_tail(project, lines)


def _switch_to_cluster(project: Project, ray: str | None) -> str | None:
    """Return the Ray address to use, after stopping an engine that runs elsewhere than `ray`."""
    address = control.ray_address(project, ray)
    if ray and any(engine.ray != ray for engine in my_engines(project)):
        control.stop(project)
    return address
