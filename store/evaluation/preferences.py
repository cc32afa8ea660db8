"""Preferences: which of two answers to one question a person finds better. Append-only."""

import time
from dataclasses import dataclass

from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.permissions import unix_account


@dataclass(frozen=True)
class Preference:
    a: int
    b: int
    """The answers' ids."""
    for_b: float | None
    """0, 0.5 for a tie, or 1. None takes a preference back."""
    blind: bool = False

    def swapped(self) -> "Preference":
        return Preference(
            self.b, self.a, None if self.for_b is None else 1 - self.for_b, self.blind
        )


def add(db: Database, preference: Preference, by: Author) -> None:
    ordered = preference if preference.a < preference.b else preference.swapped()
    db.insert(
        "preferences",
        first_id=ordered.a,
        second_id=ordered.b,
        for_second=ordered.for_b,
        blind=ordered.blind,
        person=by.name,
        account=unix_account(),
        created_at=time.time(),
    )


def of_person(db: Database, a: int, b: int, by: Author) -> Preference:
    row = db.row(
        """SELECT first_id, second_id, for_second, blind FROM preferences
        WHERE first_id = ? AND second_id = ? AND person = ? ORDER BY id DESC LIMIT 1""",
        *sorted((a, b)),
        by.name,
    )
    found = Preference(row[0], row[1], row[2], bool(row[3])) if row else Preference(a, b, None)
    return found if found.a == a else found.swapped()


def list_current(db: Database) -> list[Preference]:
    """Each person's latest on each pair, with the older answer as A."""
    rows = db.rows(
        """SELECT first_id, second_id, for_second, blind, max(id) FROM preferences
        GROUP BY first_id, second_id, person"""
    )
    return [Preference(row[0], row[1], row[2], bool(row[3])) for row in rows if row[2] is not None]
