"""Read the `results` view: each answer with the one judgment that counts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import StrEnum

from cfgtui.store import judgments
from cfgtui.store.answers import COSTS, Outcome, Usage
from cfgtui.store.database import Database, Row
from cfgtui.store.judgments import Judgment


class Status(StrEnum):
    SCORED = "scored"
    FAILED = "failed"
    UNSCORED = "unscored"
    STALE = "stale"
    EXCLUDED = "excluded"
    """Its question was rejected or filtered."""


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
    status: Status
    answer_stale: bool
    correct: bool | None
    gate_passed: bool | None
    correctness: float | None
    detailedness: float | None
    score: float | None
    judged_by: str | None
    marked_by: str | None
    mark_id: int | None
    judging_basis: str
    judgment: Judgment | None
    usage: Usage


def table(db: Database, run_id: int, columns: Sequence[str]) -> list[tuple[object, ...]]:
    """Some columns of a whole run, for statistics."""
    sql = f"SELECT {', '.join(columns)} FROM results WHERE run_id = ? ORDER BY question_key"
    return [tuple(row) for row in db.rows(sql, run_id)]


def get(db: Database, answer_id: int) -> Result | None:
    """None once the answer has been superseded."""
    return next(iter(_select(db, "answer_id = ?", answer_id)), None)


def of_question(db: Database, run_id: int, key: str) -> Result | None:
    return next(iter(_select(db, "run_id = ? AND question_key = ?", run_id, key)), None)


def of_every_run(db: Database, key: str) -> list[Result]:
    # Naming the runs makes SQLite look each answer up, where it would scan them all for the order.
    return _select(db, "run_id IN (SELECT id FROM runs) AND question_key = ?", key)


def unjudged(
    db: Database, run_id: int, judge: str, keys: Sequence[str] | None = None, repeat: int = 0
) -> list[Result]:
    """The open answers that can be judged and have no fresh judgment from this judge."""
    scope, values = "", []
    if keys is not None:
        scope, values = "AND question_key IN (SELECT value FROM json_each(?))", [json.dumps(keys)]
    return _select(
        db,
        f"""run_id = ? AND NOT closed AND outcome = 'answered' AND NOT answer_stale
        AND status <> 'excluded'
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
        """SELECT (SELECT max(id) FROM answers), (SELECT max(id) FROM judgments),
            (SELECT max(id) FROM revisions), (SELECT max(id) FROM verdicts),
            (SELECT max(id) FROM events), (SELECT count(*) FROM answers WHERE NOT superseded),
            (SELECT group_concat(name || ' ' || coalesce(judge, '') || judge_overrules) FROM runs),
            (SELECT group_concat(video_id || queue || person) FROM assignments),
            (SELECT group_concat(DISTINCT run_id) FROM jobs WHERE state IN ('queued', 'running')),
            (SELECT group_concat(coalesce(fingerprint, '')) FROM videos), * FROM policy"""
    )
    return tuple(row)


def _select(db: Database, condition: str, *values: object) -> list[Result]:
    sql = f"SELECT * FROM results WHERE {condition} ORDER BY run_id, answer_id"
    return [_result(db, row) for row in db.rows(sql, *values)]


def _result(db: Database, row: Row) -> Result:
    values = dict(row)
    for flag in ("closed", "gated", "answer_stale", "correct", "gate_passed"):
        values[flag] = None if row[flag] is None else bool(row[flag])
    values |= {
        "outcome": Outcome(row["outcome"]),
        "status": Status(row["status"]),
        "judgment": row["judgment_id"] and judgments.get(db, row["judgment_id"]),
        "usage": Usage(*(row[cost] for cost in COSTS)),
    }
    return Result(**{field.name: values[field.name] for field in fields(Result)})
