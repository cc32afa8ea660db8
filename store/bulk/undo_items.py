"""Take back what a change did to items.

An `undone` event makes the views pass over the change's records on that item. An item with no
other revision is then out of the project, and any other gets a copy of its earlier revision.
"""

import time

from cfgtui.store.authors import Author
from cfgtui.store.bulk import selection
from cfgtui.store.bulk.selection import SELECTED_SQL
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.changes import OPEN_CHANGE_SQL, Change, ChangeKind
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import QUESTION_COLUMNS
from cfgtui.store.permissions import unix_account

_COPIED = ", ".join((*QUESTION_COLUMNS, "source", "author"))

# A balance, a filter and a model's note of its caption are nobody's work, and do not count.
_LATER_WORK = """coalesce(
    (SELECT coalesce((SELECT person FROM changes WHERE id = change_id), author)
     FROM lasting_revisions
     WHERE item_id = i.id AND id > c.last_revision_id AND change_id IS NOT c.id),
    (SELECT person FROM lasting_verdicts
     WHERE item_id = i.id AND id > c.last_verdict_id AND change_id IS NOT c.id),
    (SELECT coalesce((SELECT person FROM changes WHERE id = change_id), author) FROM lasting_events
     WHERE item_id = i.id AND id > c.last_event_id AND change_id IS NOT c.id
        AND (source = 'person' OR kind IN ('imported_verified', 'spanned'))),
    (SELECT person FROM unsaved_edits
     WHERE video_id = i.video_id
        AND slot GLOB iif(i.kind = 'caption', '*caption', '*question:' || i.id)),
    (SELECT later.person FROM earlier_orderings o INDEXED BY earlier_orderings_by_item
     CROSS JOIN changes later ON later.id = o.change_id
     WHERE c.kind = 'balance' AND o.item_id = i.id AND later.id > c.id AND later.kind = 'balance'
        AND NOT EXISTS (
            SELECT 1 FROM events WHERE item_id = i.id AND kind = 'undone' AND note = later.id)))"""


def undo(db: Database, change: Change, person: Author) -> tuple[int, dict[str, str]]:
    """Undo the change on the items that nobody has worked on since, and count them.

    Also return why each of the others was left alone, by its key or, for a caption, its video.
    """
    rows = db.rows(
        f"""SELECT i.id, iif(i.kind = 'caption',
                (SELECT name FROM videos WHERE id = i.video_id), i.key), {_LATER_WORK}
        FROM changes c CROSS JOIN items i
        WHERE c.id = :id AND i.id IN (SELECT item_id FROM changed_items WHERE change_id = :id)
            AND NOT EXISTS (
                SELECT 1 FROM events WHERE item_id = i.id AND kind = 'undone' AND note = c.id)""",
        id=change.id,
    )
    item_ids = [item_id for item_id, _, worker in rows if worker is None]
    relabelled = "SELECT 1 FROM events WHERE change_id = ? AND kind = 'relabelled' LIMIT 1"
    with selection.selecting(db, item_ids, only_labels=bool(db.value(relabelled, change.id))):
        selection.record_events(db, EventKind.UNDONE, person, str(change.id))
        _bring_back_revisions(db, change.id)
        _bring_back_orderings(db, change.id)
        if change.kind is ChangeKind.IMPORT:
            _free_keys(db, change.id)
        selection.refresh_states(db)
    left_alone = {key: f"{who} has worked on it since" for _, key, who in rows if who is not None}
    return len(item_ids), left_alone


def _bring_back_revisions(db: Database, change_id: int) -> None:
    last_id = selection.last_revision_id(db)
    db.execute(
        f"""INSERT INTO revisions (item_id, anchor_id, {_COPIED}, change_id, created_at, account)
        SELECT r.item_id, coalesce(r.anchor_id, r.id), {_COPIED}, {OPEN_CHANGE_SQL}, ?, ?
        FROM selected s CROSS JOIN revisions r ON r.id = (
            SELECT max(id) FROM revisions WHERE item_id = s.item_id AND id < (
                SELECT min(id) FROM revisions WHERE item_id = s.item_id AND change_id = ?))""",
        time.time(),
        unix_account(),
        change_id,
    )
    selection.adopt_revisions(db, last_id)


def _bring_back_orderings(db: Database, change_id: int) -> None:
    earlier = f"FROM earlier_orderings WHERE change_id = ? AND item_id IN ({SELECTED_SQL})"
    db.execute(
        f"DELETE FROM orderings WHERE revision_id IN (SELECT revision_id {earlier})", change_id
    )
    db.execute(
        f"""INSERT INTO orderings
        SELECT revision_id, seed, options, position, asked_hash {earlier} AND seed IS NOT NULL""",
        change_id,
    )


def _free_keys(db: Database, change_id: int) -> None:
    """Give other keys to the questions that are taken out, so that theirs can be imported again.

    Answers keep the key, and so count again if the same question comes back.
    """
    db.execute(
        f"""UPDATE items SET key = key || ' (undone ' || ? || ')'
        WHERE id IN ({SELECTED_SQL}) AND +kind = 'question'
            AND NOT EXISTS (SELECT 1 FROM lasting_revisions WHERE item_id = items.id)""",
        change_id,
    )
    # The import had checked the results that came before their questions, and read them anew.
    db.execute(
        """UPDATE answers SET (basis, outcome, choice, options) = (
            e.basis, e.outcome, e.choice, e.options)
        FROM earlier_answers e WHERE e.change_id = ? AND answers.id = e.answer_id
            AND NOT EXISTS (
                SELECT 1 FROM items WHERE kind = 'question' AND key = answers.question_key)""",
        change_id,
    )
