"""The evidence about faulty questions: who answered what, second opinions, and people's checks."""

import json
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import IS_LIVE_SQL, Item
from cfgtui.store.hashing import digest
from cfgtui.store.permissions import unix_account


@dataclass(frozen=True)
class Check:
    """What a person found on looking at a question."""

    item_id: int
    question_hash: str
    evidence: Collection[str]
    score: float
    sampled: bool
    faulty: bool


@dataclass(frozen=True)
class SecondOpinion:
    """What a model makes of a question."""

    item_id: int
    model: str
    question_hash: str
    faulty: bool
    answer: str | None
    reason: str


def hash_question(question: Question) -> str:
    """Hash what could make a question faulty. The order of its options could not."""
    return digest(question.graded_hash, sorted(question.options), question.clip)


def votes_of_run(db: Database, run_id: int) -> Iterator[list[tuple[object, ...]]]:
    """Yield in batches each graded answer's key, verdict and gate, and its choice if wrong."""
    return db.batches(
        """SELECT question_key, correct, gate_passed,
            iif(closed AND NOT correct, (SELECT choice FROM answers WHERE id = answer_id), NULL)
        FROM stored_results WHERE run_id = ? AND status = 'scored' AND outcome = 'answered'""",
        run_id,
    )


def blind_picks(db: Database) -> list[tuple[int, str, str]]:
    """Return the item, person and choice of each pick on a question as it is asked now."""
    rows = db.rows(
        f"""SELECT i.id, person, choice, max(p.revision_id) FROM picks p
        JOIN revisions seen ON seen.id = p.revision_id JOIN items i ON i.id = seen.item_id
        JOIN revisions now ON now.id = i.content_id
        WHERE seen.asked_hash = now.asked_hash AND {IS_LIVE_SQL} GROUP BY i.id, person"""
    )
    return [(row[0], row[1], row[2]) for row in rows]


def add_check(db: Database, check: Check, person: str) -> int:
    """Store a check, and return its id."""
    columns = vars(check) | {"evidence": json.dumps(sorted(check.evidence))}
    return db.insert(
        "suspect_checks", **columns, person=person, account=unix_account(), created_at=time.time()
    )


def delete_check(db: Database, check_id: int) -> None:
    """Take a check back."""
    db.execute("DELETE FROM suspect_checks WHERE id = ?", check_id)


def checks(db: Database) -> list[Check]:
    """Return all checks, the oldest first."""
    rows = db.rows(
        """SELECT item_id, question_hash, evidence, score, sampled, faulty
        FROM suspect_checks ORDER BY id"""
    )
    return [
        Check(item_id, question_hash, json.loads(evidence), score, bool(sampled), bool(faulty))
        for item_id, question_hash, evidence, score, sampled, faulty in rows
    ]


def checked_since(db: Database, moment: float) -> set[int]:
    """Return the ids of the items that anyone has checked since this time."""
    rows = db.rows("SELECT item_id FROM suspect_checks WHERE created_at >= ?", moment)
    return {row[0] for row in rows}


def count_unchecked(db: Database) -> int:
    """Count the live questions that nobody has checked."""
    count: int = db.value(
        f"""SELECT count(*) FROM items i WHERE kind = 'question' AND {IS_LIVE_SQL}
        AND id NOT IN (SELECT item_id FROM suspect_checks)"""
    )
    return count


def save_opinion(db: Database, opinion: SecondOpinion) -> None:
    """Store a second opinion, in place of that model's earlier one."""
    sql = "INSERT OR REPLACE INTO second_opinions VALUES (?, ?, ?, ?, ?, ?, ?)"
    db.execute(sql, *vars(opinion).values(), time.time())


def opinions_on(db: Database, item: Item[Question]) -> list[SecondOpinion]:
    """Return the second opinions on a question as it is now."""
    rows = db.rows(
        """SELECT item_id, model, question_hash, faulty, answer, reason FROM second_opinions
        WHERE item_id = ? AND question_hash = ?""",
        item.id,
        hash_question(item.content),
    )
    return [SecondOpinion(*row) for row in rows]


def ids_with_opinions(db: Database) -> set[int]:
    """Return the ids of the items that have ever had a second opinion."""
    return {row[0] for row in db.rows("SELECT item_id FROM second_opinions")}
