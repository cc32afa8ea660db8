"""The balanced order of a question's options. It is no new revision, so verdicts still count."""

import json

from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item, record_columns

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
    if reordered != item.content:  # Unlike other events it changes no state, so none is refreshed.
        ids = {"item_id": item.id, "revision_id": item.revision_id}
        event = {"kind": EventKind.BALANCED, "note": f"seed {seed}", **_BALANCER.columns()}
        db.insert("events", **ids, **event, **record_columns(db))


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


def earlier_options(db: Database) -> dict[str, list[tuple[str, ...]]]:
    """Return by key the lists of options that each edited or balanced question has had.

    The oldest is first. An order that a later balancing replaced was not kept.
    """
    rows = db.rows(
        """SELECT i.key, r.options, o.options
        FROM items i JOIN revisions r ON r.item_id = i.id
        LEFT JOIN orderings o ON o.revision_id = r.id
        WHERE i.kind = 'question' AND r.anchor_id IS NULL
            AND (r.id <> i.revision_id OR o.options IS NOT NULL)
        ORDER BY r.id"""
    )
    lists_by_key: dict[str, list[tuple[str, ...]]] = {}
    for key, *lists in rows:
        lists_by_key.setdefault(key, []).extend(tuple(json.loads(text)) for text in lists if text)
    return lists_by_key


def keys_balanced_repeatedly(db: Database) -> set[str]:
    """Return the questions that have been reordered more than once, counting an undo."""
    rows = db.rows(
        """SELECT i.key FROM events e JOIN items i ON i.id = e.item_id
        WHERE e.kind = ? GROUP BY e.item_id HAVING count(*) > 1 OR EXISTS (
            SELECT 1 FROM events
            WHERE item_id = i.id AND kind = 'undone' AND note = e.change_id)""",
        EventKind.BALANCED,
    )
    return {row["key"] for row in rows}
