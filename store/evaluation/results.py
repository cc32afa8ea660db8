"""Read the `results` view: each answer with the one judgment that counts."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum

from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset.items import IS_LIVE_SQL
from cfgtui.store.evaluation import judgments
from cfgtui.store.evaluation.answers import COST_FIELDS, Outcome, Usage
from cfgtui.store.evaluation.judgments import Judgment


class ResultStatus(StrEnum):
    SCORED = "scored"
    FAILED = "failed"
    UNSCORED = "unscored"
    STALE = "stale"
    EXCLUDED = "excluded"
    """Its question was rejected or filtered."""
    HELD_OUT = "held_out"
    """The system was built from its question or its video."""


@dataclass(frozen=True)
class Result:
    """Scores here are after the gate's zero and people's marks."""

    answer_id: int
    run: str
    question_key: str
    item_id: int | None
    video_id: int | None
    task_type: str | None
    question: str | None
    reference: str | None
    closed: bool
    gated: bool
    reply: str | None
    outcome: Outcome
    choice: str | None
    error: str | None
    status: ResultStatus
    answer_stale: bool
    correct: bool | None
    gate_passed: bool | None
    correctness: float | None
    detailedness: float | None
    score: float | None
    judged_by: str | None
    marked_by: str | None
    marked_blind: bool
    mark_id: int | None
    judging_basis: str
    judgment: Judgment | None
    usage: Usage


@dataclass(frozen=True)
class Moment:
    """How far the history had got."""

    answer: int
    judgment: int
    revision: int
    verdict: int
    event: int
    rest: int
    """A hash of what changes results without leaving a record."""


def table(
    db: Database, run_id: int, columns: Sequence[str], keys: Sequence[str] | None = None
) -> Iterator[list[tuple[object, ...]]]:
    """Some columns of a whole run, or of its answers to these questions, in batches."""
    scope, values = _among(keys)
    sql = f"SELECT {', '.join(columns)} FROM results WHERE run_id = ? {scope}"
    return db.batches(sql, run_id, *values)


def next_shared_key(db: Database, run_ids: Sequence[int], key: str | None, by: int) -> str | None:
    """The next or previous live question that two runs both answered. It reads no others."""
    after, order = (">", "ASC") if by > 0 else ("<", "DESC")
    found: str | None = db.value(
        f"""SELECT a.question_key FROM answers a
        CROSS JOIN answers b ON b.run_id = ? AND b.question_key = a.question_key
            AND NOT b.superseded
        WHERE a.run_id = ? AND NOT a.superseded AND a.question_key {after} ? AND NOT EXISTS (
            SELECT 1 FROM items i WHERE kind = 'question' AND key = a.question_key AND NOT {IS_LIVE_SQL})
        ORDER BY a.question_key {order} LIMIT 1""",
        *run_ids,
        key or "",
    )
    return found


def count(db: Database, run_id: int) -> int:
    found: int = db.value(
        "SELECT count(*) FROM answers WHERE run_id = ? AND NOT superseded", run_id
    )
    return found


def now(db: Database) -> Moment:
    tables = ("answers", "judgments", "revisions", "verdicts", "events")
    (row,) = db.rows(
        f"""SELECT {", ".join(f"(SELECT coalesce(max(id), 0) FROM {name})" for name in tables)},
            (SELECT group_concat(name || ' ' || coalesce(judge, '') || judge_overrules) FROM runs),
            (SELECT group_concat(coalesce(fingerprint, '') || name || tags) FROM videos),
            (SELECT count(*) FROM held_out), * FROM policy"""
    )
    return Moment(row[0], row[1], row[2], row[3], row[4], hash(tuple(row[5:])))


def keys_touched(db: Database, since: Moment) -> list[str]:
    """The questions whose results may have changed through a new record."""
    rows = db.rows(
        """SELECT question_key FROM answers WHERE id > :answer
        UNION SELECT question_key FROM answers
            WHERE id IN (SELECT answer_id FROM judgments WHERE id > :judgment)
        UNION SELECT key FROM items INDEXED BY items_by_video WHERE kind = 'question'
            AND video_id IN (SELECT video_id FROM items WHERE id IN (
                SELECT item_id FROM revisions WHERE id > :revision
                UNION ALL SELECT item_id FROM verdicts WHERE id > :verdict
                UNION ALL SELECT item_id FROM events WHERE id > :event))""",
        **vars(since),
    )
    return [row[0] for row in rows]


def get(db: Database, answer_id: int) -> Result | None:
    """None once the answer has been superseded."""
    return next(iter(_select(db, "answer_id = ?", answer_id)), None)


def of_question(db: Database, run_id: int, key: str) -> Result | None:
    return next(iter(_select(db, "run_id = ? AND question_key = ?", run_id, key)), None)


def of_run(db: Database, run_id: int) -> list[Result]:
    return _select(db, "run_id = ?", run_id)


def of_all_runs(db: Database, key: str) -> list[Result]:
    # Naming the runs makes SQLite look each answer up, where it would scan them all for the order.
    return _select(db, "run_id IN (SELECT id FROM runs) AND question_key = ?", key)


def unjudged(
    db: Database, run_id: int, judge: str, keys: Sequence[str] | None = None, repeat: int = 0
) -> list[Result]:
    """The open answers that can be judged and have no fresh judgment from this judge."""
    scope, values = _among(keys)
    return _select(
        db,
        f"""run_id = ? AND (NOT closed OR without_options) AND outcome = 'answered'
        AND NOT answer_stale AND status NOT IN ('excluded', 'held_out')
        AND reply IS NOT NULL AND question IS NOT NULL AND reference IS NOT NULL
        AND NOT EXISTS (
            SELECT 1 FROM judgments j
            WHERE j.answer_id = results.answer_id AND j.source = 'model' AND j.author = ?
                AND j.repeat = ? AND j.failure IS NULL AND j.basis = results.judging_basis)
        {scope}""",
        run_id,
        judge,
        repeat,
        *values,
    )


def version(db: Database) -> tuple[object, ...]:
    """A cheap token that changes when reports may have, and not when someone merely types."""
    (row,) = db.rows(
        """SELECT (SELECT count(*) FROM answers WHERE NOT superseded),
            (SELECT max(id) FROM preferences),
            (SELECT group_concat(video_id || queue || person) FROM assignments),
            (SELECT group_concat(DISTINCT run_id) FROM jobs WHERE state IN ('queued', 'running'))"""
    )
    return (now(db), *row)


def _among(keys: Sequence[str] | None) -> tuple[str, list[str]]:
    if keys is None:
        return "", []
    return "AND question_key IN (SELECT value FROM json_each(?))", [json.dumps(keys)]


def _select(db: Database, condition: str, *values: object) -> list[Result]:
    sql = f"SELECT * FROM results WHERE {condition} ORDER BY run_id, answer_id"
    return [_result(db, row) for row in db.rows(sql, *values)]


def _result(db: Database, row: Row) -> Result:
    values = dict(row)
    for flag in ("closed", "gated", "answer_stale", "correct", "gate_passed"):
        values[flag] = None if row[flag] is None else bool(row[flag])
    values |= {
        "marked_blind": bool(row["marked_blind"]),
        "outcome": Outcome(row["outcome"]),
        "status": ResultStatus(row["status"]),
        "judgment": row["judgment_id"] and judgments.get(db, row["judgment_id"]),
        "usage": Usage(*(row[cost] for cost in COST_FIELDS)),
    }
    return Result(**{field.name: values[field.name] for field in fields(Result)})
