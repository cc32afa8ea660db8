"""Revise, relabel, reject, archive and restore many items at once."""

import time
from collections.abc import Collection, Mapping

from cfgtui.store.authors import Author
from cfgtui.store.bulk import selection
from cfgtui.store.bulk.selection import SELECTED_SQL
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.changes import OPEN_CHANGE_SQL
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import QUESTION_COLUMNS
from cfgtui.store.permissions import unix_account

_CONTENT = ", ".join(QUESTION_COLUMNS)
_ALL_BUT_LABELS = ", ".join(name for name in QUESTION_COLUMNS if name not in ("task", "tags"))


def revise(db: Database, content_by_id: Mapping[int, Content], author: Author) -> None:
    """Give each item a new revision, on which earlier approvals do not count."""
    with selection.selecting(db, content_by_id):
        last_id = selection.last_revision_id(db)
        db.execute(f"CREATE TEMP TABLE revised (item_id, {_CONTENT})")
        db.insert_many(
            "revised",
            ((item_id, *items.to_row(content)) for item_id, content in content_by_id.items()),
        )
        db.execute(
            f"""INSERT INTO revisions (
                item_id, {_CONTENT}, change_id, created_at, source, author, account)
            SELECT *, {OPEN_CHANGE_SQL}, ?, ?, ?, ? FROM revised""",
            time.time(),
            *author.columns().values(),
        )
        db.execute("DROP TABLE temp.revised")
        selection.adopt_revisions(db, last_id)
        selection.refresh_states(db)


def relabel(db: Database, question_by_id: Mapping[int, Question], person: Author) -> None:
    """Give each item a question's task and tags. Its verdicts, results and author stand."""
    with selection.selecting(db, question_by_id, only_labels=True):
        last_id = selection.last_revision_id(db)
        db.execute("CREATE TEMP TABLE labels (id, new_task, new_tags)")
        db.insert_many(
            "labels",
            (
                (item_id, question.task, items.tags_to_json(question.tags))
                for item_id, question in question_by_id.items()
            ),
        )
        db.execute(
            f"""INSERT INTO revisions (item_id, anchor_id, task, tags, {_ALL_BUT_LABELS},
                source, author, change_id, created_at, account)
            SELECT i.id, i.revision_id, new_task, new_tags, {_ALL_BUT_LABELS},
                source, author, {OPEN_CHANGE_SQL}, ?, ?
            FROM labels CROSS JOIN items i USING (id)
            CROSS JOIN revisions r ON r.id = i.content_id""",
            time.time(),
            unix_account(),
        )
        db.execute("DROP TABLE temp.labels")
        selection.adopt_revisions(db, last_id)
        selection.record_events(db, EventKind.RELABELLED, person)


def reject(
    db: Database, item_ids: Collection[int], person: Author, category: str, reason: str
) -> None:
    """Add the person's rejection to each item, and set aside all that speaks against it."""
    with selection.selecting(db, item_ids):
        opposed = f"""SELECT item_id, id AS verdict_id FROM standing_verdicts
            WHERE item_id IN ({SELECTED_SQL}) AND NOT (decision = 'reject' AND on_current)
            UNION ALL
            SELECT id, NULL FROM item_states WHERE id IN ({SELECTED_SQL}) AND vouched"""
        selection.record_events(db, EventKind.SETTLED, person, reason or category, opposed)
        db.execute(
            f"""INSERT INTO verdicts (item_id, revision_id, decision, blind, change_id,
                category, reason, person, account, created_at)
            SELECT id, revision_id, 'reject', 0, {OPEN_CHANGE_SQL}, ?, ?, ?, ?, ?
            FROM items WHERE id IN ({SELECTED_SQL})""",
            category,
            reason,
            person.name,
            unix_account(),
            time.time(),
        )
        selection.refresh_states(db)


def record(db: Database, item_ids: Collection[int], kind: EventKind, person: Author) -> None:
    """Add an event to each item, such as that it is archived."""
    with selection.selecting(db, item_ids):
        selection.record_events(db, kind, person)
        selection.refresh_states(db)
