"""The queue of engine work: adding jobs, pausing or cancelling them, and reporting progress.

A job is one video's worth of work, and belongs to a Unix account. Its state is one of:

- queued: ready for the account's engine, or postponed until `not_before` while its server is away
- running: leased to that engine (see `leases`)
- paused: by a person, or by a spent budget
- blocked: a judging job that has judged the answers so far, and needs some that are still to come
- done, failed or cancelled
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.changes import OPEN_CHANGE_SQL

_OPEN = "state IN ('queued', 'running')"
_PAUSED_OR_BLOCKED = "state IN ('paused', 'blocked')"
_POSTPONED = "state = 'queued' AND not_before IS NOT NULL"
_WORK_LEFT = "state NOT IN ('done', 'cancelled', 'failed')"
_UNFINISHED = "state NOT IN ('done', 'cancelled')"  # a failed job can still be retried
# A job's scope is its run, kind, video and account. Only jobs of one scope are ever merged.
_SAME_SCOPE = "run_id IS ? AND kind = ? AND video_id IS ? AND account = ?"

_BLOCKED_MESSAGE = (
    "Judging waits for answers that are still to come. If their run is paused or has failed, "
    "resume or retry it, and judging follows; `cfgtui engine cancel` drops both."
)


class JobKind(StrEnum):
    """The kinds of work that the engine does."""

    ANSWER = "answer"
    JUDGE = "judge"
    DRAFT_CAPTIONS = "draft_captions"
    DRAFT_QA = "draft_qa"
    FILTER = "filter"
    JUDGE_PROBES = "judge_probes"
    SYNTHESIZE = "synthesize"
    DESCRIBE = "describe"
    TRAIN = "train"
    LABEL_FAILURES = "label_failures"
    SECOND_OPINION = "second_opinion"
    MARK_DENIALS = "mark_denials"
    MEND_OPTIONS = "mend_options"


@dataclass(frozen=True)
class JobSpec:
    """What a job is to do."""

    kind: JobKind
    run_id: int | None
    video_id: int | None
    settings: str
    """JSON, which the job's kind parses."""
    keys: Sequence[str]
    """One for each result that is asked for, such as a question's key."""
    budget_id: int | None = None


@dataclass(frozen=True)
class Job:
    """A job in the queue."""

    id: int
    account: str
    spec: JobSpec
    crashes: int
    """How many processes have died while running it, since it last gave a result."""
    change_id: int | None = None
    """The change that its drafts belong to."""


@dataclass(frozen=True)
class JobProgress:
    """The progress of an account's jobs of one kind, on one run or on none.

    `total`, `done`, `failed`, `paused` and `cancelled` count results, not jobs.
    """

    kind: JobKind
    run: str | None
    account: str
    open_jobs: int
    """How many jobs are queued or running."""
    total: int
    done: int
    failed: int
    paused: int
    """Includes the judgments that wait for their answers."""
    cancelled: int
    error: str | None
    """Why results failed, or why the jobs cannot go on."""
    paths: str | None
    """How the model was run, such as "batched"."""
    seconds: float
    spent_usd: float | None
    running: bool
    per_minute: float | None
    seconds_left: float | None
    note: str | None


def begin_request(db: Database, account: str, kind: JobKind, run_id: int | None) -> None:
    """Prepare for a new request, so that it counts from zero and replaces earlier failures.

    It ends any wait for a server. A request for answers resumes its run, and so also the judging
    that was paused with the run.
    """
    with db.write():
        db.execute(
            """DELETE FROM jobs WHERE account = ? AND kind = ? AND run_id IS ?
            AND state IN ('done', 'failed', 'cancelled')""",
            account,
            kind,
            run_id,
        )
        db.execute(
            f"""UPDATE jobs SET not_before = NULL, note = NULL
            WHERE account = ? AND kind = ? AND run_id IS ? AND {_POSTPONED}""",
            account,
            kind,
            run_id,
        )
        if run_id is None:
            sql = "DELETE FROM model_warnings WHERE account = ? AND kind = ? AND run_id IS NULL"
            db.execute(sql, account, kind)
        if kind is JobKind.ANSWER:
            _update(db, account, run_id, "state = 'queued'", "kind = 'judge' AND state = 'paused'")
            _unblock_abandoned_judging(db)


def add(db: Database, account: str, spec: JobSpec) -> None:
    """Queue the work that a person has asked for on one video.

    It replaces the same work if that is paused or blocked, and joins it if that is queued.
    """
    with db.write():
        # A paused job is replaced even if its settings differ, as they may be why it was paused.
        # Another repeat of a judging, or another fine-tuning experiment, is not the same work.
        db.execute(
            f"""DELETE FROM jobs WHERE {_SAME_SCOPE} AND (
                state = 'paused'
                    AND json_extract(settings, '$.repeat', '$.tuning')
                        = json_extract(?, '$.repeat', '$.tuning')
                OR state = 'blocked' AND settings = ?)""",
            *_scope_values(account, spec),
            spec.settings,
            spec.settings,
        )
        _extend_or_insert(db, account, spec, "state = 'queued'")


def add_follow_up(db: Database, account: str, spec: JobSpec) -> None:
    """Queue work that one result of another job has led to.

    It names only its own keys, so it joins a paused job where `add` would replace it.
    """
    with db.write():
        _extend_or_insert(db, account, spec, "state IN ('queued', 'paused')")


def join_change(db: Database, account: str, kind: JobKind, video_ids: Iterable[int]) -> None:
    """Make all that these videos' queued jobs will write a part of the open change."""
    db.execute(
        f"""UPDATE jobs SET change_id = {OPEN_CHANGE_SQL} WHERE account = ? AND kind = ?
        AND state = 'queued' AND video_id IN (SELECT value FROM json_each(?))""",
        account,
        kind,
        json.dumps(list(video_ids)),
    )


def change_has_work_left(db: Database, change_id: int) -> bool:
    """Say whether a job of this change is running, queued or paused."""
    return bool(select(db, f"change_id = ? AND {_WORK_LEFT} LIMIT 1", change_id))


def run_has_work_left(db: Database, run_id: int) -> bool:
    """Say whether a job on this run is running, queued or paused."""
    return bool(select(db, f"run_id = ? AND {_WORK_LEFT} LIMIT 1", run_id))


def drop_ended(db: Database) -> None:
    """Forget the jobs of archived runs and undone changes, so that none is retried or listed."""
    db.execute(
        """DELETE FROM jobs WHERE run_id IN (SELECT id FROM runs WHERE archived)
        OR change_id IN (SELECT undoes FROM changes)"""
    )


def list_queued(db: Database, account: str, kind: JobKind, run_id: int | None) -> list[Job]:
    """An account's queued jobs of one kind and run, oldest first."""
    condition = "account = ? AND kind = ? AND run_id IS ? AND state = 'queued' ORDER BY id"
    return select(db, condition, account, kind, run_id)


def select(db: Database, condition: str, *values: object) -> list[Job]:
    """The jobs that meet an SQL condition, in which the table is named `j`."""
    jobs = []
    for row in db.rows(f"SELECT * FROM jobs j WHERE {condition}", *values):
        spec = JobSpec(
            kind=JobKind(row["kind"]),
            run_id=row["run_id"],
            video_id=row["video_id"],
            settings=row["settings"],
            keys=json.loads(row["keys"]),
            budget_id=row["budget_id"],
        )
        jobs.append(Job(row["id"], row["account"], spec, row["attempts"], row["change_id"]))
    return jobs


def retry(db: Database, account: str, run_id: int | None = None) -> int:
    """Queue an account's failed jobs again, or only one run's, and return their number."""
    change = "state = 'queued', failed = 0, error = NULL"
    return _update(db, account, run_id, change, "state = 'failed' OR state = 'blocked' AND failed")


def pause(db: Database, account: str, run_id: int | None = None) -> int:
    """Pause an account's jobs, or only one run's, and return their number."""
    return _update(db, account, run_id, "state = 'paused'", f"{_OPEN} OR state = 'blocked'")


def resume(db: Database, account: str, run_id: int | None = None) -> int:
    """Let an account's paused, blocked and postponed jobs, or one run's, go on, and count them."""
    return _update(db, account, run_id, "state = 'queued'", f"{_PAUSED_OR_BLOCKED} OR {_POSTPONED}")


def cancel(db: Database, account: str, run_id: int | None = None) -> int:
    """Cancel an account's unfinished jobs, or only one run's, and return their number."""
    change = "state = 'cancelled', failed = 0, error = NULL"
    with db.write():
        count = _update(db, account, run_id, change, _UNFINISHED)
        _unblock_abandoned_judging(db)
    return count


def keys_to_be_answered(db: Database, run_id: int, video_id: int | None = None) -> set[str]:
    """The questions of a run, or of one video in it, whose answers are still to come.

    They have no usable answer, and a job of any account asks for one. That job may be paused or
    have failed, as it can be resumed or retried.
    """
    video_condition = ""
    values = [run_id]
    if video_id is not None:
        video_condition = "AND video_id = ?"
        values.append(video_id)
    rows = db.rows(
        f"""SELECT question.value FROM jobs, json_each(jobs.keys) question
        WHERE run_id = ? AND kind = 'answer' AND {_UNFINISHED} {video_condition}
        AND NOT EXISTS (
            SELECT 1 FROM current_answers a
            WHERE a.run_id = jobs.run_id AND a.question_key = question.value
                AND NOT a.stale AND a.outcome <> 'error')""",
        *values,
    )
    return {row[0] for row in rows}


def delete_queued_and_paused(db: Database, run_id: int, kind: JobKind) -> None:
    """Delete every account's queued and paused jobs of one kind on a run."""
    sql = "DELETE FROM jobs WHERE run_id = ? AND kind = ? AND state IN ('queued', 'paused')"
    with db.write():
        db.execute(sql, run_id, kind)
        _unblock_abandoned_judging(db)


def delete_all(db: Database) -> None:
    """Empty the queue."""
    db.execute("DELETE FROM jobs")


def is_running(db: Database, run_id: int, kind: JobKind) -> bool:
    """Whether any engine is running a job of this kind on the run."""
    sql = "SELECT 1 FROM jobs WHERE run_id = ? AND kind = ? AND state = 'running'"
    return db.row(sql, run_id, kind) is not None


def progress(db: Database) -> list[JobProgress]:
    """The progress of every account's jobs, in the order in which they were asked for."""
    left = "max(0, total - done - failed)"
    rows = db.rows(
        f"""SELECT kind, runs.name AS run, account,
            sum({_OPEN}) AS open_jobs,
            sum(total) AS total,
            sum(done) AS done,
            sum(failed) AS failed,
            sum({left} * ({_PAUSED_OR_BLOCKED})) AS paused,
            sum({left} * (state = 'cancelled')) AS cancelled,
            coalesce(max(error), max(?) FILTER (WHERE state = 'blocked')) AS error,
            group_concat(DISTINCT path) AS paths,
            sum(seconds) AS seconds,
            sum(spent_usd) AS spent_usd,
            max(state = 'running') AS running,
            60 * nullif(sum(done), 0) / sum(seconds) AS per_minute,
            sum({left}) FILTER (WHERE {_OPEN}) * sum(seconds) / sum(done) AS seconds_left,
            max(note) FILTER (WHERE state = 'running' OR {_POSTPONED}) AS note
        FROM jobs LEFT JOIN runs ON runs.id = jobs.run_id
        GROUP BY kind, run_id, account ORDER BY min(jobs.id)""",
        _BLOCKED_MESSAGE,
    )
    return [
        replace(JobProgress(**row), kind=JobKind(row["kind"]), running=bool(row["running"]))
        for row in rows
    ]


def cost_per_result(db: Database, spec: JobSpec) -> tuple[float | None, float | None]:
    """The mean seconds and dollars that a result took in earlier jobs with the same settings."""
    (row,) = db.rows(
        """SELECT sum(seconds) / sum(done), sum(spent_usd) / sum(done) FROM jobs
        WHERE kind = ? AND settings = ? AND done""",
        spec.kind,
        spec.settings,
    )
    return row[0], row[1]


def _scope_values(account: str, spec: JobSpec) -> tuple[object, ...]:
    """Return the values for the placeholders of `_SAME_SCOPE`."""
    return spec.run_id, spec.kind, spec.video_id, account


def _extend_or_insert(db: Database, account: str, spec: JobSpec, condition: str) -> None:
    """Add the keys to a job with the same settings that meets the condition, or to a new job."""
    existing = db.row(
        f"SELECT id, keys FROM jobs WHERE {_SAME_SCOPE} AND settings = ? AND {condition}",
        *_scope_values(account, spec),
        spec.settings,
    )
    if existing is None:
        columns = vars(spec) | {"keys": json.dumps(spec.keys)}
        db.insert("jobs", account=account, total=len(spec.keys), **columns)
        return
    keys = list(dict.fromkeys([*json.loads(existing["keys"]), *spec.keys]))
    db.execute(
        "UPDATE jobs SET keys = ?, total = ? WHERE id = ?",
        json.dumps(keys),
        len(keys),
        existing["id"],
    )


def _update(db: Database, account: str, run_id: int | None, change: str, condition: str) -> int:
    """Change the account's jobs that meet the condition, and count them.

    Their crashes and waits are forgotten. A `run_id` of None means every job, whatever its run.
    """
    return db.execute(
        f"""UPDATE jobs SET {change}, attempts = 0, not_before = NULL, note = NULL
        WHERE account = ? AND run_id IS coalesce(?, run_id) AND ({condition})""",
        account,
        run_id,
    )


def _unblock_abandoned_judging(db: Database) -> None:
    """Queue the blocked jobs whose answer jobs were cancelled or deleted, so that they can end."""
    db.execute(
        f"""UPDATE jobs SET state = 'queued' WHERE state = 'blocked' AND NOT EXISTS (
            SELECT 1 FROM jobs a
            WHERE a.run_id = jobs.run_id AND a.kind = 'answer' AND a.video_id = jobs.video_id
                AND a.{_UNFINISHED})"""
    )
