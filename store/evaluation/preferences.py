"""Preferences: which of two answers to one question a person finds better. Append-only."""

import time
from dataclasses import dataclass

from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.permissions import unix_account


@dataclass(frozen=True)
class Preference:
    """Which of two answers a person finds better."""

    a: int
    b: int
    """`a` and `b` are the answers' ids."""
    for_b: float | None
    """0 prefers A, 1 prefers B, and 0.5 is a tie. None takes a preference back."""
    blind: bool = False

    def swapped(self) -> "Preference":
        """Return the same preference with A and B exchanged."""
        return Preference(
            self.b, self.a, None if self.for_b is None else 1 - self.for_b, self.blind
        )


def add(db: Database, preference: Preference, author: Author) -> None:
    """Store a person's preference, which replaces their earlier one on that pair."""
    ordered = preference if preference.a < preference.b else preference.swapped()
    db.insert(
        "preferences",
        first_id=ordered.a,
        second_id=ordered.b,
        for_second=ordered.for_b,
        blind=ordered.blind,
        person=author.name,
        account=unix_account(),
        created_at=time.time(),
    )


def of_person(db: Database, a: int, b: int, author: Author) -> Preference:
    """Return a person's latest preference between two answers, which may be none."""
    row = db.row(
        """SELECT first_id, second_id, for_second, blind FROM preferences
        WHERE first_id = ? AND second_id = ? AND person = ? ORDER BY id DESC LIMIT 1""",
        *sorted((a, b)),
        author.name,
    )
    if row is None:
        return Preference(a, b, None)
    stored = Preference(row["first_id"], row["second_id"], row["for_second"], bool(row["blind"]))
    return stored if stored.a == a else stored.swapped()


def list_current(db: Database) -> list[Preference]:
    """Return each person's latest preference on each pair, with the older answer as A."""
    # SQLite takes the other columns from the row that has the largest id.
    rows = db.rows(
        """SELECT first_id, second_id, for_second, blind, max(id) FROM preferences
        GROUP BY first_id, second_id, person"""
    )
    return [
        Preference(a, b, for_b, bool(blind)) for a, b, for_b, blind, _ in rows if for_b is not None
    ]
