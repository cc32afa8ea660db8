"""The queue of engine work. A job is one video's worth, and belongs to a Unix account."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from cfgtui.store.database import Database

MAX_ATTEMPTS = 3


class JobKind(StrEnum):
    ANSWER = "answer"
    JUDGE = "judge"
    DRAFT_CAPTIONS = "draft_captions"
    DRAFT_QA = "draft_qa"
    FILTER = "filter"
    JUDGE_PROBES = "judge_probes"


@dataclass(frozen=True)
class Work:
    """What a job is to do."""

    kind: JobKind
    run_id: int | None
    video_id: int | None
    settings: str
    """JSON, which the job's kind reads."""
    keys: Sequence[str]


@dataclass(frozen=True)
class Job:
    id: int
    account: str
    work: Work


@dataclass(frozen=True)
class Progress:
    """An account's jobs of one kind on one run or on none, counted in results."""

    kind: JobKind
    run: str | None
    account: str
    open_jobs: int
    total: int
    done: int
    failed: int
    error: str | None
    seconds: float
    running: bool

    @property
    def per_minute(self) -> float | None:
        return 60 * self.done / self.seconds if self.done and self.seconds else None

    @property
    def seconds_left(self) -> float | None:
        if not (self.open_jobs and self.per_minute):
            return None
        return 60 * (self.total - self.done - self.failed) / self.per_minute


def forget_finished(db: Database, account: str, kind: JobKind, run_id: int | None) -> None:
    """Let a new request count from zero, and drop the failures that it is about to retry."""
    db.execute(
        """DELETE FROM jobs
        WHERE account = ? AND kind = ? AND run_id IS ? AND state IN ('done', 'failed')""",
        account,
        kind,
        run_id,
    )


def add(db: Database, account: str, work: Work) -> None:
    """Queue work, or widen the same job if it is still waiting."""
    with db.write():
        waiting = db.row(
            """SELECT id, keys FROM jobs WHERE run_id IS ? AND kind = ? AND video_id IS ?
            AND account = ? AND settings = ? AND state = 'queued'""",
            work.run_id,
            work.kind,
            work.video_id,
            account,
            work.settings,
        )
        if waiting is None:
            columns = vars(work) | {"keys": json.dumps(work.keys)}
            db.insert("jobs", account=account, total=len(work.keys), **columns)
            return
        keys = list(dict.fromkeys([*json.loads(waiting["keys"]), *work.keys]))
        db.execute(
            "UPDATE jobs SET keys = ?, total = ? WHERE id = ?",
            json.dumps(keys),
            len(keys),
            waiting["id"],
        )


def lease(db: Database, account: str) -> Job | None:
    """Take the account's oldest waiting job. Judging waits for the answers to its video."""
    with db.write():
        row = db.row(
            """SELECT * FROM jobs j WHERE account = ? AND state = 'queued' AND NOT (
                kind = 'judge' AND EXISTS (
                    SELECT 1 FROM jobs a WHERE a.run_id = j.run_id AND a.kind = 'answer'
                    AND a.video_id = j.video_id AND a.account = j.account AND a.state = 'queued'))
            ORDER BY id LIMIT 1""",
            account,
        )
        if row is None:
            return None
        db.execute(
            """UPDATE jobs SET state = 'running', attempts = attempts + 1, failed = 0,
            error = NULL, started_at = ?, finished_at = NULL WHERE id = ?""",
            time.time(),
            row["id"],
        )
    keys = json.loads(row["keys"])
    work = Work(JobKind(row["kind"]), row["run_id"], row["video_id"], row["settings"], keys)
    return Job(row["id"], account, work)


def expect(db: Database, job: Job, remaining: int) -> None:
    """Correct a job's size, now that it knows what is left to do."""
    db.execute("UPDATE jobs SET total = done + ? WHERE id = ?", remaining, job.id)


def count(db: Database, job: Job, error: str | None) -> None:
    """Count one result. A job that makes progress has all its attempts again."""
    db.execute(
        """UPDATE jobs SET done = done + ?, failed = failed + ?, error = coalesce(?, error),
        attempts = 1 WHERE id = ?""",
        error is None,
        error is not None,
        error,
        job.id,
    )


def finish(db: Database, job: Job) -> None:
    db.execute(
        """UPDATE jobs SET state = CASE WHEN failed THEN 'failed' ELSE 'done' END, finished_at = ?
        WHERE id = ?""",
        time.time(),
        job.id,
    )


def fail(db: Database, job: Job, error: str, *, and_its_like: bool = False) -> None:
    """Fail a job and, if asked, the waiting ones of its run that have the same settings."""
    db.execute(
        f"""UPDATE jobs SET {_FAIL} WHERE id = ? OR (
            ? AND state = 'queued' AND account = ?
            AND run_id IS ? AND kind = ? AND settings = ?)""",
        error,
        time.time(),
        job.id,
        and_its_like,
        job.account,
        job.work.run_id,
        job.work.kind,
        job.work.settings,
    )


def put_back(db: Database, account: str) -> None:
    """Requeue the job of an engine that is stopping in good order."""
    db.execute(
        """UPDATE jobs SET state = 'queued', attempts = attempts - 1, started_at = NULL
        WHERE account = ? AND state = 'running'""",
        account,
    )


def recover(db: Database, account: str) -> None:
    """Requeue the job that a dead engine held, unless it keeps killing engines."""
    with db.write():
        db.execute(
            f"UPDATE jobs SET {_FAIL} WHERE account = ? AND state = 'running' AND attempts >= ?",
            f"The engine died {MAX_ATTEMPTS} times on one video, perhaps for lack of memory.",
            time.time(),
            account,
            MAX_ATTEMPTS,
        )
        db.execute(
            """UPDATE jobs SET state = 'queued', started_at = NULL
            WHERE account = ? AND state = 'running'""",
            account,
        )


def retry(db: Database, account: str) -> int:
    """Requeue the account's failed jobs, and return how many there were."""
    return db.execute(
        """UPDATE jobs SET state = 'queued', attempts = 0, failed = 0, error = NULL,
        started_at = NULL, finished_at = NULL WHERE account = ? AND state = 'failed'""",
        account,
    )


def keys_to_be_answered(db: Database, run_id: int) -> set[str]:
    rows = db.rows(
        """SELECT covered.value FROM jobs, json_each(jobs.keys) covered
        WHERE run_id = ? AND kind = 'answer' AND state IN ('queued', 'running')""",
        run_id,
    )
    return {row[0] for row in rows}


def cancel_waiting(db: Database, run_id: int, kind: JobKind) -> None:
    db.execute("DELETE FROM jobs WHERE run_id = ? AND kind = ? AND state = 'queued'", run_id, kind)


def is_running(db: Database, run_id: int, kind: JobKind) -> bool:
    sql = "SELECT 1 FROM jobs WHERE run_id = ? AND kind = ? AND state = 'running'"
    return db.row(sql, run_id, kind) is not None


def progress(db: Database) -> list[Progress]:
    rows = db.rows(
        """SELECT kind, runs.name, account, sum(state IN ('queued', 'running')),
            sum(total), sum(done), sum(failed), max(error),
            total(coalesce(finished_at, ?) - started_at), max(state = 'running')
        FROM jobs LEFT JOIN runs ON runs.id = jobs.run_id
        GROUP BY kind, run_id, account ORDER BY min(jobs.id)""",
        time.time(),
    )
    found = (Progress(*row) for row in rows)
    return [replace(each, kind=JobKind(each.kind), running=bool(each.running)) for each in found]


_FAIL = "state = 'failed', failed = max(total - done, 1), error = ?, finished_at = ?"
