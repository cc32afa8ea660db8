"""The queue of engine work. A job is one video's worth, and belongs to a Unix account.

A job is queued, running, paused, done, failed or cancelled.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from cfgtui.store.database.connection import Database

MAX_ATTEMPTS = 3


class JobKind(StrEnum):
    ANSWER = "answer"
    JUDGE = "judge"
    DRAFT_CAPTIONS = "draft_captions"
    DRAFT_QA = "draft_qa"
    FILTER = "filter"
    JUDGE_PROBES = "judge_probes"
    SYNTHESIZE = "synthesize"
    DESCRIBE = "describe"
    TRAIN = "train"


@dataclass(frozen=True)
class JobSpec:
    """What a job is to do."""

    kind: JobKind
    run_id: int | None
    video_id: int | None
    settings: str
    """JSON, which the job's kind reads."""
    keys: Sequence[str]
    budget_id: int | None = None


@dataclass(frozen=True)
class Job:
    id: int
    account: str
    spec: JobSpec
    crashes: int
    """How many engines have died with it in hand, since it last gave a result."""


@dataclass(frozen=True)
class JobProgress:
    """An account's jobs of one kind on one run or on none, counted in results."""

    kind: JobKind
    run: str | None
    account: str
    open_jobs: int
    total: int
    done: int
    failed: int
    paused: int
    cancelled: int
    error: str | None
    paths: str | None
    seconds: float
    spent_usd: float | None
    running: bool
    per_minute: float | None
    seconds_left: float | None
    note: str | None


def delete_finished(db: Database, account: str, kind: JobKind, run_id: int | None) -> None:
    """Let a new request count from zero, and drop the failures that it is about to retry."""
    db.execute(
        """DELETE FROM jobs WHERE account = ? AND kind = ? AND run_id IS ?
        AND state IN ('done', 'failed', 'cancelled')""",
        account,
        kind,
        run_id,
    )


def add(db: Database, account: str, job_spec: JobSpec) -> None:
    """Queue work. The same job is widened if it is still waiting, and replaced if it is paused."""
    same = "run_id IS ? AND kind = ? AND video_id IS ? AND account = ?"
    place = (job_spec.run_id, job_spec.kind, job_spec.video_id, account)
    with db.write():
        db.execute(
            f"""DELETE FROM jobs WHERE {same} AND state = 'paused'
            AND json_extract(settings, '$.repeat') IS json_extract(?, '$.repeat')""",
            *place,
            job_spec.settings,
        )
        waiting = db.row(
            f"SELECT id, keys FROM jobs WHERE {same} AND settings = ? AND state = 'queued'",
            *place,
            job_spec.settings,
        )
        if waiting is None:
            columns = vars(job_spec) | {"keys": json.dumps(job_spec.keys)}
            db.insert("jobs", account=account, total=len(job_spec.keys), **columns)
            return
        keys = list(dict.fromkeys([*json.loads(waiting["keys"]), *job_spec.keys]))
        db.execute(
            "UPDATE jobs SET keys = ?, total = ? WHERE id = ?",
            json.dumps(keys),
            len(keys),
            waiting["id"],
        )


def next_job(db: Database, account: str, in_hand: Collection[Job]) -> Job | None:
    """The oldest waiting job, on a video that is not in hand. Judging waits for its answers."""
    found = _select(
        db,
        """account = ? AND state = 'queued'
        AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE value IS j.video_id)
        AND NOT (kind = 'judge' AND EXISTS (
            SELECT 1 FROM jobs a INDEXED BY jobs_by_run
            WHERE a.run_id = j.run_id AND a.kind = 'answer' AND a.video_id = j.video_id
                AND a.account = j.account AND a.state = 'queued'))
        ORDER BY id LIMIT 1""",
        account,
        json.dumps([job.spec.video_id for job in in_hand]),
    )
    return next(iter(found), None)


def list_queued(db: Database, account: str, kind: JobKind, run_id: int | None) -> list[Job]:
    condition = "account = ? AND kind = ? AND run_id IS ? AND state = 'queued' ORDER BY id"
    return _select(db, condition, account, kind, run_id)


def lease(db: Database, job: Job) -> None:
    db.execute(
        """UPDATE jobs SET state = 'running', attempts = attempts + 1, failed = 0, error = NULL
        WHERE id = ?""",
        job.id,
    )


def leased_ids(db: Database, account: str) -> set[int]:
    """A job in hand that is missing here has been paused or cancelled."""
    rows = db.rows("SELECT id FROM jobs WHERE account = ? AND state = 'running'", account)
    return {row["id"] for row in rows}


def set_remaining(db: Database, job: Job, remaining: int) -> None:
    """Correct a job's size, now that it knows what is left to do."""
    db.execute("UPDATE jobs SET total = done + ? WHERE id = ?", remaining, job.id)


def count_result(db: Database, job: Job, error: str | None) -> None:
    """Count one result. A job that makes progress has all its attempts again."""
    db.execute(
        """UPDATE jobs SET done = done + ?, failed = failed + ?, error = coalesce(?, error),
        attempts = 0 WHERE id = ?""",
        error is None,
        error is not None,
        error,
        job.id,
    )


def add_cost(db: Database, job: Job, seconds: float, usd: float | None, path: str | None) -> None:
    db.execute(
        """UPDATE jobs SET seconds = seconds + ?, path = coalesce(?, path),
        spent_usd = coalesce(spent_usd + ?, spent_usd, ?) WHERE id = ?""",
        seconds,
        path,
        usd,
        usd,
        job.id,
    )


def set_note(db: Database, job_spec: JobSpec, note: str | None) -> None:
    sql = "UPDATE jobs SET note = ? WHERE kind = ? AND settings = ? AND state = 'running'"
    db.execute(sql, note, job_spec.kind, job_spec.settings)


def finish(db: Database, job: Job) -> None:
    db.execute(
        """UPDATE jobs SET state = CASE WHEN failed THEN 'failed' ELSE 'done' END,
            error = CASE WHEN failed THEN error END
        WHERE id = ? AND (state = 'running' OR state = 'paused' AND done = total)""",
        job.id,
    )


def fail(db: Database, job: Job, error: str, *, and_its_like: bool = False) -> None:
    """Fail a job and, if asked, the waiting ones of its run that have the same settings."""
    db.execute(
        f"""UPDATE jobs SET {_FAIL} WHERE id = ? OR (
            ? AND state = 'queued' AND account = ?
            AND run_id IS ? AND kind = ? AND settings = ?)""",
        error,
        job.id,
        and_its_like,
        job.account,
        job.spec.run_id,
        job.spec.kind,
        job.spec.settings,
    )


def requeue(db: Database, job: Job) -> None:
    """Requeue a job that was halted through no fault of its own."""
    db.execute(
        """UPDATE jobs SET state = 'queued', attempts = max(0, attempts - 1)
        WHERE id = ? AND state = 'running'""",
        job.id,
    )


def recover(db: Database, account: str, job_id: int | None = None) -> None:
    """Requeue the jobs that a dead process held, unless one keeps killing processes."""
    held = "account = ? AND state = 'running' AND id = coalesce(?, id)"
    error = f"The model's process died {MAX_ATTEMPTS} times on one video, perhaps out of memory."
    with db.write():
        db.execute(
            f"UPDATE jobs SET {_FAIL} WHERE {held} AND attempts >= ?",
            error,
            account,
            job_id,
            MAX_ATTEMPTS,
        )
        db.execute(f"UPDATE jobs SET state = 'queued' WHERE {held}", account, job_id)


def retry(db: Database, account: str, run_id: int | None = None) -> int:
    """This and the next three act on all of an account's jobs or on one run's, and count them."""
    change = "state = 'queued', failed = 0, error = NULL"
    return _move(db, account, run_id, change, "state = 'failed'")


def pause(db: Database, account: str, run_id: int | None = None) -> int:
    return _move(db, account, run_id, "state = 'paused'", _OPEN)


def resume(db: Database, account: str, run_id: int | None = None) -> int:
    return _move(db, account, run_id, "state = 'queued'", "state = 'paused'")


def cancel(db: Database, account: str, run_id: int | None = None) -> int:
    change = "state = 'cancelled', failed = 0, error = NULL"
    return _move(db, account, run_id, change, f"({_OPEN} OR state IN ('paused', 'failed'))")


def keys_to_be_answered(db: Database, run_id: int) -> set[str]:
    rows = db.rows(
        f"""SELECT covered.value FROM jobs, json_each(jobs.keys) covered
        WHERE run_id = ? AND kind = 'answer' AND {_OPEN}""",
        run_id,
    )
    return {row[0] for row in rows}


def delete_waiting(db: Database, run_id: int, kind: JobKind) -> None:
    sql = "DELETE FROM jobs WHERE run_id = ? AND kind = ? AND state IN ('queued', 'paused')"
    db.execute(sql, run_id, kind)


def delete_all(db: Database) -> None:
    db.execute("DELETE FROM jobs")


def is_running(db: Database, run_id: int, kind: JobKind) -> bool:
    sql = "SELECT 1 FROM jobs WHERE run_id = ? AND kind = ? AND state = 'running'"
    return db.row(sql, run_id, kind) is not None


def progress(db: Database) -> list[JobProgress]:
    left = "max(0, total - done - failed)"
    rows = db.rows(
        f"""SELECT kind, runs.name, account, sum({_OPEN}), sum(total), sum(done), sum(failed),
            sum({left} * (state = 'paused')), sum({left} * (state = 'cancelled')),
            max(error), group_concat(DISTINCT path), sum(seconds), sum(spent_usd),
            max(state = 'running'), 60 * nullif(sum(done), 0) / sum(seconds),
            sum({left}) FILTER (WHERE {_OPEN}) * sum(seconds) / sum(done),
            max(note) FILTER (WHERE state = 'running')
        FROM jobs LEFT JOIN runs ON runs.id = jobs.run_id
        GROUP BY kind, run_id, account ORDER BY min(jobs.id)"""
    )
    found = (JobProgress(*row) for row in rows)
    return [replace(each, kind=JobKind(each.kind), running=bool(each.running)) for each in found]


def cost_per_result(db: Database, job_spec: JobSpec) -> tuple[float | None, float | None]:
    """The seconds and the money that a result took, in the jobs like this one that are kept."""
    (row,) = db.rows(
        """SELECT sum(seconds) / sum(done), sum(spent_usd) / sum(done) FROM jobs
        WHERE kind = ? AND settings = ? AND done""",
        job_spec.kind,
        job_spec.settings,
    )
    return row[0], row[1]


def _move(db: Database, account: str, run_id: int | None, change: str, which: str) -> int:
    return db.execute(
        f"""UPDATE jobs SET {change}, attempts = 0
        WHERE account = ? AND run_id IS coalesce(?, run_id) AND {which}""",
        account,
        run_id,
    )


def _select(db: Database, condition: str, *values: object) -> list[Job]:
    found = []
    for row in db.rows(f"SELECT * FROM jobs j WHERE {condition}", *values):
        kind, keys = JobKind(row["kind"]), json.loads(row["keys"])
        job_spec = JobSpec(
            kind, row["run_id"], row["video_id"], row["settings"], keys, row["budget_id"]
        )
        found.append(Job(row["id"], row["account"], job_spec, row["attempts"]))
    return found


_OPEN = "state IN ('queued', 'running')"
_FAIL = "state = 'failed', failed = max(total - done, 1), error = ?"
