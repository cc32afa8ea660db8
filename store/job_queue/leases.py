"""An engine's side of the queue: lease a job, record its results, and end or return it."""

import json
import time
from collections.abc import Collection

from cfgtui.store.database.connection import Database
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import Job, JobKind, JobSpec

MAX_ATTEMPTS = 3
"""A job fails once this many processes in a row have died while running it."""

_SET_FAILED = "state = 'failed', failed = max(total - done, 1), error = ?"
_SAME_MODEL = "account = ? AND json_extract(settings, '$.model') = json_extract(?, '$.model')"


def next_job(db: Database, account: str, running: Collection[Job]) -> Job | None:
    """The oldest queued job on a video that no running job is on.

    A video's judging is passed over while the same account has its answering queued. Postponed
    jobs come last even when their time has come, as each try would unload another job's model.
    """
    ready = _oldest_queued(db, account, running, "not_before IS NULL")
    return ready or _oldest_queued(db, account, running, "not_before <= ?", time.time())


def postpone(db: Database, job: Job, until: float, note: str) -> None:
    """Keep the open jobs that use this job's model from starting before a time, and say why."""
    db.execute(
        f"""UPDATE jobs SET not_before = ?, note = ?
        WHERE state IN ('queued', 'running') AND coalesce(not_before, 0) < ? AND {_SAME_MODEL}""",
        until,
        note,
        until,
        job.account,
        job.spec.settings,
    )


def end_postponement(db: Database, job: Job) -> None:
    """Give their places back to the postponed jobs of this job's model, whose time has come."""
    sql = f"UPDATE jobs SET not_before = NULL, note = NULL WHERE not_before <= ? AND {_SAME_MODEL}"
    db.execute(sql, time.time(), job.account, job.spec.settings)


def has_postponed(db: Database, account: str) -> bool:
    """Whether any of an account's queued jobs waits for its server."""
    sql = "SELECT 1 FROM jobs WHERE account = ? AND state = 'queued' AND not_before IS NOT NULL"
    return db.row(f"{sql} LIMIT 1", account) is not None


def lease(db: Database, job: Job) -> None:
    """Mark a job as running, and count the attempt."""
    db.execute(
        """UPDATE jobs SET state = 'running', attempts = attempts + 1, failed = 0, error = NULL,
        not_before = NULL, note = NULL WHERE id = ?""",
        job.id,
    )


def leased_ids(db: Database, account: str) -> set[int]:
    """The ids of an account's running jobs. A job leaves them if it is paused or cancelled."""
    rows = db.rows("SELECT id FROM jobs WHERE account = ? AND state = 'running'", account)
    return {row["id"] for row in rows}


def awaited_keys(db: Database, job: Job) -> set[str]:
    """The keys that a job cannot work on yet. Only judging has any: the answers still to come."""
    spec = job.spec
    if spec.kind is not JobKind.JUDGE or spec.run_id is None:
        return set()
    return jobs.keys_to_be_answered(db, spec.run_id, spec.video_id).intersection(spec.keys)


def set_remaining(db: Database, job: Job, remaining: int) -> None:
    """Correct a job's size, once it knows how many results are left."""
    db.execute("UPDATE jobs SET total = done + ? WHERE id = ?", remaining, job.id)


def count_result(db: Database, job: Job, error: str | None) -> None:
    """Count one result or failure. A job that makes progress has all its attempts again."""
    db.execute(
        """UPDATE jobs SET done = done + ?, failed = failed + ?, error = coalesce(?, error),
        attempts = 0 WHERE id = ?""",
        error is None,
        error is not None,
        error,
        job.id,
    )
    if error is None:
        _unblock_judging_of(db, job)


def add_cost(db: Database, job: Job, seconds: float, usd: float | None, path: str | None) -> None:
    """Add one result's time and money to a job, and record how its model was run."""
    db.execute(
        """UPDATE jobs SET seconds = seconds + ?, path = coalesce(?, path),
        spent_usd = coalesce(spent_usd + ?, spent_usd, ?) WHERE id = ?""",
        seconds,
        path,
        usd,
        usd,
        job.id,
    )


def set_note(db: Database, spec: JobSpec, note: str | None) -> None:
    """Show a note, such as the latest loss, on the running jobs with these settings."""
    sql = "UPDATE jobs SET note = ? WHERE kind = ? AND settings = ? AND state = 'running'"
    db.execute(sql, note, spec.kind, spec.settings)


def finish(db: Database, job: Job, awaited_at_start: set[str]) -> None:
    """End a job that has done all that it could, given its `awaited_keys` when it began.

    A job that awaits answers is blocked, and is queued again when they arrive.
    """
    with db.write():
        if awaited_keys(db, job) != awaited_at_start:
            requeue(db, job)  # answers have arrived or been asked for since it began
        elif awaited_at_start:
            db.execute(
                """UPDATE jobs SET state = 'blocked', attempts = 0
                WHERE id = ? AND state = 'running'""",
                job.id,
            )
        else:
            db.execute(
                """UPDATE jobs SET state = CASE WHEN failed THEN 'failed' ELSE 'done' END,
                    error = CASE WHEN failed THEN error END
                WHERE id = ? AND (state = 'running' OR state = 'paused' AND done = total)""",
                job.id,
            )
            _unblock_judging_of(db, job)


def fail(db: Database, job: Job, error: str) -> None:
    """Mark a job, with all the results that it has left, as failed."""
    db.execute(f"UPDATE jobs SET {_SET_FAILED} WHERE id = ?", error, job.id)


def fail_with_similar(db: Database, job: Job, error: str) -> None:
    """Fail a job and the queued ones of its run that have the same settings."""
    db.execute(
        f"""UPDATE jobs SET {_SET_FAILED} WHERE id = ? OR (
            state = 'queued' AND account = ? AND run_id IS ? AND kind = ? AND settings = ?)""",
        error,
        job.id,
        job.account,
        job.spec.run_id,
        job.spec.kind,
        job.spec.settings,
    )


def requeue(db: Database, job: Job) -> None:
    """Return a running job to the queue, without counting the attempt against it."""
    db.execute(
        """UPDATE jobs SET state = 'queued', attempts = max(0, attempts - 1)
        WHERE id = ? AND state = 'running'""",
        job.id,
    )


def recover(db: Database, account: str, job_id: int | None = None) -> None:
    """Requeue the jobs, or the one job, of a process that died. Fail any that keeps crashing."""
    leased = "account = ? AND state = 'running' AND id = coalesce(?, id)"
    error = f"The model's process died {MAX_ATTEMPTS} times on one video, perhaps out of memory."
    with db.write():
        db.execute(
            f"UPDATE jobs SET {_SET_FAILED} WHERE {leased} AND attempts >= ?",
            error,
            account,
            job_id,
            MAX_ATTEMPTS,
        )
        db.execute(f"UPDATE jobs SET state = 'queued' WHERE {leased}", account, job_id)


def _oldest_queued(
    db: Database, account: str, running: Collection[Job], condition: str, *values: object
) -> Job | None:
    candidates = jobs.select(
        db,
        f"""account = ? AND state = 'queued' AND {condition}
        AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE value IS j.video_id)
        AND NOT (kind = 'judge' AND EXISTS (
            SELECT 1 FROM jobs a INDEXED BY jobs_by_run
            WHERE a.run_id = j.run_id AND a.kind = 'answer' AND a.video_id = j.video_id
                AND a.account = j.account AND a.state = 'queued'))
        ORDER BY id LIMIT 1""",
        account,
        *values,
        json.dumps([job.spec.video_id for job in running]),
    )
    return candidates[0] if candidates else None


def _unblock_judging_of(db: Database, job: Job) -> None:
    """If this is an answer job, queue the judging that is blocked on its video's answers."""
    if job.spec.kind is JobKind.ANSWER:
        db.execute(
            """UPDATE jobs SET state = 'queued'
            WHERE run_id = ? AND kind = 'judge' AND video_id = ? AND state = 'blocked'""",
            job.spec.run_id,
            job.spec.video_id,
        )
