"""Verdicts: a person approves, rejects or disputes one revision. Append-only."""

from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.items import Item, record_columns, refresh_state
from cfgtui.store.permissions import unix_account


class Decision(StrEnum):
    """What a person decides about a revision."""

    APPROVE = "approve"
    REJECT = "reject"
    DISPUTE = "dispute"


@dataclass(frozen=True)
class NewVerdict:
    """A verdict that is about to be stored. `choice` is a verifier's own pick of an option."""

    person: str
    decision: Decision
    reason: str = ""
    seconds: float | None = None
    blind: bool = False
    choice: str | None = None
    category: str = ""
    """One of the settings' reasons to reject. `reason` is the free text beside it."""

    @property
    def full_reason(self) -> str:
        """The category and the free text together."""
        return ": ".join(filter(None, (self.category, self.reason)))


@dataclass(frozen=True, kw_only=True)
class Verdict(NewVerdict):
    """A verdict in an item's history."""

    id: int
    revision_id: int
    created_at: float

    @property
    def is_objection(self) -> bool:
        """Whether it rejects or disputes the revision."""
        return self.decision is not Decision.APPROVE


@dataclass(frozen=True)
class BlindPass:
    """A person's first blind verdict on a revision, even if they took it back."""

    revision_id: int
    video_id: int
    """For a clip, this is its recording, since that is what an interval resamples."""
    task: str | None
    person: str
    approved: bool
    position: int | None
    """The index of the option that they picked, if the question is closed."""
    sampled: bool
    """Whether the item is in the overlap sample."""


def add(db: Database, item: Item[Content], verdict: NewVerdict) -> int:
    """Add a verdict on the item's revision, bring its state up to date, and return its id."""
    with db.write():
        verdict_id = db.insert(
            "verdicts",
            item_id=item.id,
            revision_id=item.revision_id,
            account=unix_account(),
            **record_columns(db),
            **vars(verdict),
        )
        refresh_state(db, item.id)
    return verdict_id


def in_force(db: Database, item_id: int) -> list[Verdict]:
    """Return the verdicts that still count towards an item's state, the oldest first."""
    sql = "SELECT * FROM standing_verdicts WHERE item_id = ? ORDER BY id"
    return [_verdict_from_row(row) for row in db.rows(sql, item_id)]


def of_item(db: Database, item_id: int) -> list[Verdict]:
    """Return every verdict that was ever given on an item, the oldest first."""
    sql = "SELECT * FROM verdicts WHERE item_id = ? ORDER BY id"
    return [_verdict_from_row(row) for row in db.rows(sql, item_id)]


def is_imported_as_verified(db: Database, item_id: int) -> bool:
    """Say whether the item was imported as verified, and that still stands."""
    return bool(db.value("SELECT vouched FROM item_states WHERE id = ?", item_id))


def approvers(db: Database) -> dict[int, list[str]]:
    """Return the people whose approvals are in force, by the id of the item."""
    by_item: dict[int, list[str]] = {}
    sql = "SELECT item_id, person FROM standing_verdicts WHERE decision = 'approve' ORDER BY id"
    for item_id, person in db.rows(sql):
        by_item.setdefault(item_id, []).append(person)
    return by_item


def blind_passes(db: Database) -> list[BlindPass]:
    """Return each person's first blind verdict on each revision, the oldest first."""
    rows = db.rows(
        """SELECT v.revision_id,
            (SELECT coalesce(recording_id, id) FROM videos WHERE id = i.video_id),
            (SELECT task FROM revisions WHERE item_id = i.id AND r.id IN (id, anchor_id)
             ORDER BY id DESC LIMIT 1),
            v.person, v.decision = 'approve',
            (SELECT min(o.key) FROM json_each(r.options) o WHERE o.value = v.choice),
            i.lot < (SELECT overlap FROM policy)
        FROM verdicts v JOIN items i ON i.id = v.item_id JOIN revisions r ON r.id = v.revision_id
        WHERE v.id IN (SELECT min(id) FROM verdicts WHERE blind GROUP BY revision_id, person)
            AND i.state <> 'archived'
        ORDER BY v.id"""
    )
    return [
        BlindPass(revision_id, video_id, task, person, bool(approved), position, bool(sampled))
        for revision_id, video_id, task, person, approved, position, sampled in rows
    ]


def seconds_by_person(db: Database) -> dict[str, list[float | None]]:
    """Return how long each of a person's verdicts took, where known. Bulk ones are left out."""
    by_person: dict[str, list[float | None]] = {}
    for person, seconds in db.rows(
        """SELECT person, seconds FROM verdicts v JOIN items i ON i.id = v.item_id
        WHERE change_id IS NULL AND i.state <> 'archived' ORDER BY person, v.id"""
    ):
        by_person.setdefault(person, []).append(seconds)
    return by_person


def _verdict_from_row(row: Row) -> Verdict:
    return Verdict(
        row["person"],
        Decision(row["decision"]),
        row["reason"],
        row["seconds"],
        bool(row["blind"]),
        row["choice"],
        row["category"],
        id=row["id"],
        revision_id=row["revision_id"],
        created_at=row["created_at"],
    )
