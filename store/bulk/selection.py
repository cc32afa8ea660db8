"""A temporary table of items, for statements that write to all of them at once."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.changes import OPEN_CHANGE_SQL
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.evaluation import stored_results

SELECTED_SQL = "SELECT item_id FROM selected"


@contextmanager
def selecting(
    db: Database, item_ids: Collection[int], *, only_labels: bool = False
) -> Iterator[None]:
    """Hold these items in the table `selected`, in a transaction, until the block ends.

    `only_labels` says that just their tasks and tags will change, which leaves results as they are.
    """
    with stored_results.changing_questions(db, 0 if only_labels else len(item_ids)):
        db.execute("CREATE TEMP TABLE selected (item_id INTEGER PRIMARY KEY)")
        db.insert_many("selected", ((item_id,) for item_id in item_ids))
        yield
        db.execute("DROP TABLE temp.selected")  # After an error, the rollback drops it.


def record_events(
    db: Database,
    kind: EventKind,
    author: Author,
    note: str = "",
    subjects_sql: str = "SELECT item_id, NULL AS verdict_id FROM selected",
) -> None:
    """Add an event to each selected item, or to each item and verdict that a query gives."""
    db.execute(
        f"""INSERT INTO events (item_id, revision_id, verdict_id, change_id, kind, note,
            created_at, source, author, account)
        SELECT i.id, i.revision_id, s.verdict_id, {OPEN_CHANGE_SQL}, ?, ?, ?, ?, ?, ?
        FROM ({subjects_sql}) s CROSS JOIN items i ON i.id = s.item_id""",
        kind,
        note,
        time.time(),
        *author.columns().values(),
    )


def adopt_revisions(db: Database, after_id: int) -> None:
    """Make each revision that was added after this one its item's current revision."""
    db.execute(
        """UPDATE items SET content_id = r.id, revision_id = coalesce(r.anchor_id, r.id)
        FROM revisions r WHERE r.id > ? AND items.id = r.item_id""",
        after_id,
    )


def last_revision_id(db: Database) -> int:
    """Return the id of the newest revision, or 0."""
    last_id: int = db.value("SELECT coalesce(max(id), 0) FROM revisions")
    return last_id


def refresh_states(db: Database) -> None:
    """Store the states that the selected items' histories give."""
    items.refresh_states(db, SELECTED_SQL)
