"""The balanced order of a question's options. It is no new revision, so verdicts still count."""

import json

from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item

# It is not a person, because an import leaves alone the items that a person has touched.
_BALANCER = Author(Source.IMPORT, "balance")


def save(db: Database, item: Item[Question], reordered: Question, seed: int) -> None:
    """Store the order in which everyone now sees the options of the item's current revision."""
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
    """Return the ids of the revisions whose options this seed has ordered."""
    return {row[0] for row in db.rows("SELECT revision_id FROM orderings WHERE seed = ?", seed)}


def count_dependent_answers(db: Database) -> dict[str, int]:
    """Count, by question key, the fresh answers that a new order would make stale."""
    rows = db.rows(
        """SELECT question_key, count(*) FROM answers
        WHERE NOT superseded AND basis <> ''
            AND id IN (SELECT id FROM current_answers WHERE NOT stale)
        GROUP BY question_key"""
    )
    return {row[0]: row[1] for row in rows}
