"""The balanced order of a question's options. It lies over a revision, so verdicts stand."""

import json

from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item

_BALANCER = Author(Source.IMPORT, "balance")  # not a person, whose touch would stop re-imports


def save(db: Database, item: Item[Question], reordered: Question, seed: int) -> None:
    db.execute(
        "INSERT OR REPLACE INTO orderings VALUES (?, ?, ?, ?, ?)",
        item.revision_id,
        seed,
        json.dumps(reordered.options, ensure_ascii=False),
        reordered.position,
        reordered.asked_hash,
    )
    if reordered != item.content:
        events.record(db, item, EventKind.BALANCED, _BALANCER, note=f"seed {seed}")


def revisions_with_seed(db: Database, seed: int) -> set[int]:
    return {row[0] for row in db.rows("SELECT revision_id FROM orderings WHERE seed = ?", seed)}


def count_dependent_answers(db: Database) -> dict[str, int]:
    """By question, how many fresh answers rest on the order of its options."""
    rows = db.rows(
        """SELECT question_key, count(*) FROM answers
        WHERE NOT superseded AND basis <> ''
            AND id IN (SELECT id FROM current_answers WHERE NOT stale)
        GROUP BY question_key"""
    )
    return {row[0]: row[1] for row in rows}
