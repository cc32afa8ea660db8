"""Look up single results in the view `results`: each answer with the judgment that counts.

Whole runs are read through `stored_results`.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import StrEnum

from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset.items import IS_LIVE_SQL
from cfgtui.store.evaluation import judgments
from cfgtui.store.evaluation.answers import COST_FIELDS, Outcome, Usage
from cfgtui.store.evaluation.judgments import Judgment

_HAS_TEXTS = """outcome = 'answered' AND coalesce(choice, reply) IS NOT NULL
    AND question IS NOT NULL AND reference IS NOT NULL"""


class ResultStatus(StrEnum):
    """Whether an answer counts towards a score and, if not, why."""

    SCORED = "scored"
    FAILED = "failed"
    """The model could not be asked, or gave an error."""
    CONTENT_FILTERED = "content_filtered"
    """The provider withheld the reply."""
    UNSCORED = "unscored"
    """It still needs a judgment."""
    STALE = "stale"
    """Something that went into the answer or its judgment has changed since."""
    EXCLUDED = "excluded"
    """Its question was rejected or filtered."""
    HELD_OUT = "held_out"
    """The system was built from its question or its video."""


@dataclass(frozen=True)
class Result:
    """An answer with its final scores, after people's marks and the zero of a failed gate."""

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
    """The basis that a judgment made now would have."""
    judgment: Judgment | None
    usage: Usage


def get(db: Database, answer_id: int) -> Result | None:
    """Return an answer's result, or None once the answer has been superseded."""
    results = _select(db, "answer_id = ?", answer_id)
    return results[0] if results else None


def of_question(db: Database, run_id: int, key: str) -> Result | None:
    """Return a run's result on one question, or None if it has not answered it."""
    results = _select(db, "run_id = ? AND question_key = ?", run_id, key)
    return results[0] if results else None


def of_run(db: Database, run_id: int) -> list[Result]:
    """Return all of a run's results, with their texts and judgments."""
    return _select(db, "run_id = ?", run_id)


def of_all_runs(db: Database, key: str) -> list[Result]:
    """Return every run's result on one question."""
    # Naming the runs makes SQLite look each answer up, where it would scan them all for the order.
    return _select(db, "run_id IN (SELECT id FROM runs) AND question_key = ?", key)


def unjudged(
    db: Database, run_id: int, judge: str, keys: Sequence[str] | None = None, repeat: int = 0
) -> list[Result]:
    """Return the open answers that can be judged, and have no fresh judgment from this judge."""
    condition = """(NOT closed OR without_options) AND outcome = 'answered'
        AND NOT answer_stale AND status NOT IN ('excluded', 'held_out')
        AND reply IS NOT NULL AND question IS NOT NULL AND reference IS NOT NULL
        AND NOT EXISTS (
            SELECT 1 FROM judgments j
            WHERE j.answer_id = results.answer_id AND j.source = 'model' AND j.author = ?
                AND j.repeat = ? AND j.failure IS NULL AND j.basis = results.judging_basis)"""
    return _select_among(db, condition, run_id, keys, judge, repeat)


def wrong_answers(db: Database, run_id: int, keys: Sequence[str] | None = None) -> list[Result]:
    """Return a run's wrong answers that have texts to go by, or those of them with these keys."""
    return _select_among(db, f"NOT correct AND {_HAS_TEXTS}", run_id, keys)


def on_true_premises(db: Database, run_id: int, keys: Sequence[str] | None = None) -> list[Result]:
    """Return a run's current answers to open questions that are not gated, or some of them."""
    condition = f"NOT (closed OR gated OR answer_stale) AND status <> 'excluded' AND {_HAS_TEXTS}"
    return _select_among(db, condition, run_id, keys)


def next_shared_key(db: Database, run_ids: Sequence[int], key: str | None, step: int) -> str | None:
    """Return the live question that two runs both answered, and that follows or precedes `key`."""
    comparison, direction = (">", "ASC") if step > 0 else ("<", "DESC")
    next_key: str | None = db.value(
        f"""SELECT a.question_key FROM answers a
        CROSS JOIN answers b ON b.run_id = ? AND b.question_key = a.question_key
            AND NOT b.superseded
        WHERE a.run_id = ? AND NOT a.superseded AND a.question_key {comparison} ? AND NOT EXISTS (
            SELECT 1 FROM items i
            WHERE kind = 'question' AND key = a.question_key AND NOT {IS_LIVE_SQL})
        ORDER BY a.question_key {direction} LIMIT 1""",
        *run_ids,
        key or "",
    )
    return next_key


def keys_with_text(db: Database, run_id: int, text: str) -> list[str]:
    """Return the keys of a run's answers with a text in their key, texts, task or tags."""
    rows = db.rows(
        """SELECT question_key FROM current_answers WHERE run_id = ? AND instr(casefold(
            question_key || char(10) || coalesce(question, '') || char(10)
            || coalesce(reference, '') || char(10) || coalesce(reply, '') || char(10)
            || coalesce(task_type, '') || char(10) || tags), ?)""",
        run_id,
        text.casefold(),
    )
    return [key for (key,) in rows]


def _select_among(
    db: Database, condition: str, run_id: int, keys: Sequence[str] | None, *values: object
) -> list[Result]:
    """Select among a run's results, or those with these keys. `values` fill the condition."""
    condition = f"run_id = ? AND {condition}"
    if keys is None:
        return _select(db, condition, run_id, *values)
    condition += " AND question_key IN (SELECT value FROM json_each(?))"
    return _select(db, condition, run_id, *values, json.dumps(keys))


def _select(db: Database, condition: str, *values: object) -> list[Result]:
    sql = f"SELECT * FROM results WHERE {condition} ORDER BY run_id, answer_id"
    return [_result_from_row(db, row) for row in db.rows(sql, *values)]


def _result_from_row(db: Database, row: Row) -> Result:
    values = dict(row)
    for flag in ("closed", "gated", "answer_stale", "correct", "gate_passed"):
        values[flag] = None if row[flag] is None else bool(row[flag])
    values |= {
        "marked_blind": bool(row["marked_blind"]),
        "outcome": Outcome(row["outcome"]),
        "status": ResultStatus(row["status"]),
        "judgment": None if row["judgment_id"] is None else judgments.get(db, row["judgment_id"]),
        "usage": Usage(**{cost: row[cost] for cost in COST_FIELDS}),
    }
    return Result(**{field.name: values[field.name] for field in fields(Result)})
