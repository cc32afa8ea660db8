"""Events: all that happens to an item besides revisions and verdicts. Append-only."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.authors import Author, author_from_row
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.items import Item, record_columns, refresh_state

Span = tuple[float, float]


class EventKind(StrEnum):
    """What can happen to an item, besides a revision or a verdict."""

    FILTERED = "filtered"
    RESTORED = "restored"
    IMPORTED_VERIFIED = "imported_verified"
    WITHDRAWN = "withdrawn"
    """A person took their own verdict back."""
    SETTLED = "settled"
    """Settling a dispute set aside one verdict, or the imported verification."""
    REOPENED = "reopened"
    """Undoing a settlement brought back what it had set aside."""
    COMMENTED = "commented"
    GROUNDED = "grounded"
    """It was drafted from a caption or checked against one, whose hash is the note."""
    BALANCED = "balanced"
    SPANNED = "spanned"
    """Its evidence span was set or cleared. The note is the span, as JSON."""
    RELABELLED = "relabelled"
    """A bulk change gave it another task or other tags."""
    ARCHIVED = "archived"
    UNARCHIVED = "unarchived"
    UNDONE = "undone"
    """What a change did to it was taken back. The note is the change's id."""


NO_CAPTION = "no caption"
"""The note of a GROUNDED event for an item that was checked while its caption was rejected."""


@dataclass(frozen=True)
class Event:
    """One entry in an item's history."""

    kind: EventKind
    author: Author
    note: str
    revision_id: int
    verdict_id: int | None
    created_at: float


def record(
    db: Database,
    item: Item[Content],
    kind: EventKind,
    author: Author,
    *,
    verdict_id: int | None = None,
    note: str = "",
) -> None:
    """Add an event to the item's current revision, and bring its state up to date."""
    with db.write():
        db.insert(
            "events",
            item_id=item.id,
            revision_id=item.revision_id,
            kind=kind,
            verdict_id=verdict_id,
            note=note,
            **record_columns(db),
            **author.columns(),
        )
        refresh_state(db, item.id)


def of_item(db: Database, item_id: int, *, with_undone: bool = False) -> list[Event]:
    """Return an item's events, the oldest first."""
    table = "events" if with_undone else "lasting_events"
    return [
        Event(
            EventKind(row["kind"]),
            author_from_row(row),
            row["note"],
            row["revision_id"],
            row["verdict_id"],
            row["created_at"],
        )
        for row in db.rows(f"SELECT * FROM {table} WHERE item_id = ? ORDER BY id", item_id)
    ]


def last_note(history: Sequence[Event], kind: EventKind) -> str | None:
    """Return the note of the latest event of this kind, or None if there is none."""
    return next((event.note for event in reversed(history) if event.kind is kind), None)


def set_span(db: Database, item: Item[Content], span: Span | None, author: Author) -> None:
    """Record which seconds of the video show the evidence, or clear them with None."""
    record(db, item, EventKind.SPANNED, author, note=json.dumps(span))


def parse_span(note: str | None) -> Span | None:
    """Read an evidence span from an event's note."""
    seconds = json.loads(note or "null")
    return None if seconds is None else (seconds[0], seconds[1])


def current_span(history: Sequence[Event]) -> Span | None:
    """Return the evidence span that an item's events leave it with."""
    return parse_span(last_note(history, EventKind.SPANNED))


def all_spans(db: Database) -> dict[int, Span]:
    """Return the evidence span of every item that has one, by the item's id."""
    # With max(id), SQLite takes `note` from each item's latest event.
    rows = db.rows(
        "SELECT item_id, note, max(id) FROM lasting_events WHERE kind = 'spanned' GROUP BY item_id"
    )
    return {row["item_id"]: span for row in rows if (span := parse_span(row["note"]))}


def restored_item_ids(db: Database) -> set[int]:
    """Return the items that a person has brought back after they were filtered."""
    sql = "SELECT item_id FROM lasting_events WHERE kind = 'restored' AND source = 'person'"
    return {row["item_id"] for row in db.rows(sql)}
