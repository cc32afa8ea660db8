"""Stored replies: the raw text of each answer, how it is read now, and how it was read before."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.stored_results import COUNTED_OUTCOME_SQL, IS_CURRENT_SQL
from cfgtui.store.hashing import digest
from cfgtui.store.permissions import unix_account

# An imported row brings its options, as a file may have its own order. The engine asks with the
# project's, which are still the same while the answer is fresh.
_SELECT = """SELECT j.id, j.question_key, j.question, j.reference,
        CASE WHEN j.stale THEN NULL
            WHEN a.options IS NOT NULL THEN a.options
            WHEN j.without_options OR NOT j.closed THEN '[]'
            WHEN run.origin <> 'import' THEN coalesce(o.options, r.options) END,
        a.raw_reply, j.error, j.outcome, j.reply, j.choice, j.stale,
        (SELECT source = 'import' FROM judgments WHERE id = j.judgment_id),
        j.marked_by IS NOT NULL
    FROM judged_answers j
    CROSS JOIN answers a ON a.id = j.id
    CROSS JOIN runs run ON run.id = j.run_id
    LEFT JOIN items i ON i.id = j.item_id
    LEFT JOIN revisions r ON r.id = i.content_id
    LEFT JOIN orderings o ON o.revision_id = i.revision_id"""


@dataclass(frozen=True)
class Reading:
    """What the parser made of a raw reply."""

    outcome: Outcome
    reply: str | None
    """The text without its reasoning, which is what a judge sees."""
    choice: str | None


@dataclass(frozen=True)
class StoredReply:
    """An answer's raw reply, with the question as it was asked."""

    answer_id: int
    question_key: str
    question: str | None
    reference: str | None
    options: tuple[str, ...] | None
    """The options in the order that the model saw, or None if that is not known."""
    raw_reply: str | None
    error: str | None
    reading: Reading
    stale: bool
    has_imported_verdict: bool
    marked_by_person: bool


def of_run(db: Database, run_id: int) -> Iterator[StoredReply]:
    """Yield all of a run's current answers, in the order of their keys."""
    for rows in db.batches(f"{_SELECT} WHERE j.run_id = ? ORDER BY j.question_key", run_id):
        yield from map(_reply_from_row, rows)


def with_outcomes(
    db: Database, run_id: int, outcomes: Sequence[Outcome], limit: int | None
) -> list[StoredReply]:
    """Return the first answers with these outcomes, of those that `count_outcomes` counts."""
    rows = db.rows(
        f"""{_SELECT} WHERE j.id IN (
            SELECT answer_id FROM stored_results WHERE run_id = ? AND {IS_CURRENT_SQL}
                AND {COUNTED_OUTCOME_SQL} IN (SELECT value FROM json_each(?))
            ORDER BY question_key LIMIT ?)
        ORDER BY j.question_key""",
        run_id,
        json.dumps(outcomes),
        -1 if limit is None else limit,
    )
    return [_reply_from_row(tuple(row)) for row in rows]


def raw_reply_of(db: Database, answer_id: int) -> str | None:
    """Return all that the model wrote for an answer, reasoning included."""
    raw_reply: str | None = db.value("SELECT raw_reply FROM answers WHERE id = ?", answer_id)
    return raw_reply


def last_batch(db: Database, run_ids: Sequence[int] | None = None) -> int:
    """Return the number of the latest batch of changed readings, in these runs or in any, or 0."""
    batch: int = db.value(
        """SELECT coalesce(max(batch), 0) FROM earlier_readings e
        CROSS JOIN answers a ON a.id = e.answer_id
        WHERE :runs IS NULL OR a.run_id IN (SELECT value FROM json_each(:runs))""",
        runs=None if run_ids is None else json.dumps(run_ids),
    )
    return batch


def readings_before(db: Database, batch: int) -> Mapping[int, Reading]:
    """Return the readings that a batch replaced, by the answer's id."""
    sql = "SELECT answer_id, outcome, reply, choice FROM earlier_readings WHERE batch = ?"
    return {
        answer_id: Reading(Outcome(outcome), reply, choice)
        for answer_id, outcome, reply, choice in db.rows(sql, batch)
    }


def replace_reading(db: Database, stored: StoredReply, new: Reading, batch: int) -> bool:
    """Give an answer a new reading and keep the old one, unless it has changed since it was read.

    Return whether it was replaced. While its text differs from the first reading's, the
    judgments that models gave that one are stale.
    """
    answer_id, old = stored.answer_id, stored.reading
    with db.write():
        if not db.execute(
            """INSERT INTO earlier_readings SELECT id, ?, outcome, reply, choice, ?, ? FROM answers
            WHERE id = ? AND NOT superseded AND (outcome, reply, choice) IS (?, ?, ?)""",
            batch,
            unix_account(),
            time.time(),
            answer_id,
            *vars(old).values(),
        ):
            return False
        first_reply = db.value(
            "SELECT reply FROM earlier_readings WHERE answer_id = ? ORDER BY batch LIMIT 1",
            answer_id,
        )
        db.execute(
            "UPDATE answers SET outcome = ?, reply = ?, choice = ?, reparsed_hash = ? WHERE id = ?",
            *vars(new).values(),
            None if new.reply == first_reply else digest(new.reply),
            answer_id,
        )
    return True


def _reply_from_row(row: tuple[Any, ...]) -> StoredReply:
    answer_id, key, question, reference, options, raw, error, outcome, reply, choice, *flags = row
    return StoredReply(
        answer_id,
        key,
        question,
        reference,
        None if options is None else tuple(json.loads(options)),
        raw,
        error,
        Reading(Outcome(outcome), reply, choice),
        *map(bool, flags),
    )
