"""What people have done and when. Bulk changes and archived items are left out."""

from dataclasses import dataclass

from cfgtui.store.database.connection import Database


@dataclass(frozen=True)
class Judged:
    """A person's latest verdict on one item, if they have not taken it back."""

    person: str
    created_at: float
    overturned: bool
    """Whether it was set aside in a dispute, or it approved what someone else then rewrote."""


@dataclass(frozen=True)
class Rejection:
    """A rejected item, with the category of the first rejection of it that has one."""

    task: str
    drafted_by: str | None
    """The model that wrote its first revision, if a model did."""
    category: str


def judged_items(db: Database) -> list[Judged]:
    """Return a record for each person and each item that they gave a verdict on."""
    rows = db.rows(
        """SELECT v.person, v.created_at,
            'settled' IS (
                SELECT kind FROM lasting_events
                WHERE item_id = i.id AND kind IN ('settled', 'reopened') AND verdict_id = v.id
                    AND change_id IS NULL AND source = 'person' ORDER BY id DESC LIMIT 1)
            OR v.decision = 'approve' AND v.revision_id <> i.revision_id AND EXISTS (
                SELECT 1 FROM revisions r JOIN revisions approved ON approved.id = v.revision_id
                WHERE r.id = i.revision_id AND r.source = 'person' AND r.author <> v.person
                    AND r.change_id IS NULL AND (r.text, r.answer, r.options)
                        IS NOT (approved.text, approved.answer, approved.options))
        FROM verdicts v JOIN items i ON i.id = v.item_id
        WHERE i.state <> 'archived' AND v.id IN (
            SELECT max(id) FROM verdicts own WHERE change_id IS NULL AND NOT EXISTS (
                SELECT 1 FROM events
                WHERE item_id = own.item_id AND kind = 'withdrawn' AND verdict_id = own.id)
            GROUP BY item_id, person)"""
    )
    return [Judged(person, created_at, bool(overturned)) for person, created_at, overturned in rows]


def verification_times(db: Database) -> list[float]:
    """Return when each verified question got the approval that it needed, unless an import did."""
    rows = db.rows(
        """SELECT created_at FROM (
            SELECT v.created_at, row_number() OVER (PARTITION BY i.id ORDER BY v.id) AS number
            FROM items i CROSS JOIN standing_verdicts v ON v.item_id = i.id
            WHERE i.kind = 'question' AND i.state = 'verified'
                AND NOT (SELECT vouched FROM item_states WHERE id = i.id))
        WHERE number = (SELECT approvals FROM policy)"""
    )
    return [row[0] for row in rows]


def rejections(db: Database) -> list[Rejection]:
    """Return a record for each rejected question and caption."""
    rows = db.rows(
        """SELECT coalesce(r.task, 'caption'),
            (SELECT iif(source = 'model', author, NULL) FROM lasting_revisions
             WHERE item_id = i.id ORDER BY id LIMIT 1),
            coalesce((SELECT category FROM standing_verdicts
             WHERE item_id = i.id AND category <> '' ORDER BY id LIMIT 1), '')
        FROM items i JOIN revisions r ON r.id = i.content_id WHERE i.state = 'rejected'"""
    )
    return [Rejection(*row) for row in rows]
