"""Gold items, which test verifiers, and what each person made of them."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.permissions import unix_account
from cfgtui.store.review.exposure import IS_NEW_TO_PERSON_SQL

# An item that is edited, disputed or archived is no longer known to be sound.
_IS_USABLE = "i.revision_id = g.revision_id AND i.state = 'verified'"
_GOLD_ITEMS = "gold_items g CROSS JOIN items i ON i.id = g.item_id"


@dataclass(frozen=True)
class GoldItem:
    """A question that is marked as gold, and how people have done on it."""

    key: str
    marked_by: str
    usable: bool
    """Whether it is still verified as it was marked. If not, it is not served."""
    answers: int
    missed: int


@dataclass(frozen=True)
class GoldAnswer:
    """One person's verdict on a gold item."""

    item_id: int
    person: str
    planted_answer: str | None
    """The wrong answer that they were shown, or None if they saw the item as it is."""
    approved: bool
    note: str = ""

    @property
    def is_right(self) -> bool:
        """Whether they approved a sound item, or objected to a planted fault."""
        return self.approved == (self.planted_answer is None)


def mark(db: Database, questions: Iterable[Item[Question]], person: str) -> None:
    """Mark the questions' current revisions as gold."""
    sql = "INSERT OR REPLACE INTO gold_items VALUES (?, ?, ?, ?)"
    for item in questions:
        db.execute(sql, item.id, item.revision_id, person, time.time())


def unmark(db: Database, item_ids: Iterable[int]) -> int:
    """Take the mark off those of the items that have it, and count them."""
    return sum(db.execute("DELETE FROM gold_items WHERE item_id = ?", one) for one in item_ids)


def usable_ids(db: Database) -> set[int]:
    """Return the ids of the gold items that can be served."""
    return {row[0] for row in db.rows(f"SELECT i.id FROM {_GOLD_ITEMS} WHERE {_IS_USABLE}")}


def list_all(db: Database) -> list[GoldItem]:
    """Return the gold items that are not archived, in the order of the questions."""
    rows = db.rows(
        f"""SELECT i.key, g.person, {_IS_USABLE}, count(a.id),
            count(*) FILTER (WHERE a.approved <> (a.planted_answer IS NULL) AND a.id)
        FROM {_GOLD_ITEMS} LEFT JOIN gold_answers a ON a.item_id = i.id
        WHERE i.state <> 'archived' GROUP BY i.id ORDER BY i.id"""
    )
    return [GoldItem(key, person, bool(usable), *counts) for key, person, usable, *counts in rows]


def unseen_by(db: Database, person: str) -> dict[int, list[int]]:
    """Return, by video, the ids of the gold items that this person can be given blind.

    One that waits for a second pass is left out, because that pass would no longer be blind.
    """
    by_video: dict[int, list[int]] = {}
    for video_id, item_id in db.rows(
        f"""SELECT i.video_id, i.id FROM {_GOLD_ITEMS}
        WHERE {_IS_USABLE} AND NOT i.second_pass AND g.person <> :person AND {IS_NEW_TO_PERSON_SQL}
            AND NOT EXISTS (SELECT 1 FROM gold_answers WHERE person = :person AND item_id = i.id)
            AND NOT EXISTS (
                SELECT 1 FROM assignments
                WHERE video_id = i.video_id AND person = :person AND shared)
        ORDER BY i.id""",
        person=person,
    ):
        by_video.setdefault(video_id, []).append(item_id)
    return by_video


def save_answer(db: Database, answer: GoldAnswer) -> None:
    """Store a person's verdict on a gold item. Their first one stands."""
    db.execute(
        "INSERT OR IGNORE INTO gold_answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        *vars(answer).values(),
        unix_account(),
        time.time(),
    )


def answers(db: Database, person: str | None = None) -> list[GoldAnswer]:
    """Return a person's answers, or everyone's, the oldest first.

    An item that has lost its mark or its verification may have been faulty, and does not count.
    """
    rows = db.rows(
        f"""SELECT a.item_id, a.person, planted_answer, approved, note
        FROM {_GOLD_ITEMS} JOIN gold_answers a ON a.item_id = i.id
        WHERE {_IS_USABLE} AND a.person = coalesce(?, a.person) ORDER BY a.id""",
        person,
    )
    return [GoldAnswer(row[0], row[1], row[2], bool(row[3]), row[4]) for row in rows]


def count_verdicts_since_marking(db: Database, person: str) -> int:
    """Count the blind verdicts that a person has given since the project has had gold items."""
    count: int = db.value(
        """SELECT count(*) FROM verdicts
        WHERE blind AND person = ? AND created_at > (SELECT min(created_at) FROM gold_items)""",
        person,
    )
    return count


def is_established(db: Database, person: str) -> bool:
    """Say whether a person has marked gold items, or has given a verdict on a real item."""
    return bool(
        db.value(
            """SELECT EXISTS (SELECT 1 FROM gold_items WHERE person = :person)
                OR EXISTS (SELECT 1 FROM verdicts WHERE person = :person AND change_id IS NULL)""",
            person=person,
        )
    )


def other_answers(db: Database, item: Item[Question]) -> list[str]:
    """Return answers to verified open questions on other videos, of the same task if any are."""
    rows = db.rows(
        """SELECT r.answer, r.task = ? AS same_task
        FROM items i JOIN revisions r ON r.id = i.content_id
        WHERE i.kind = 'question' AND i.state = 'verified' AND i.video_id <> ?
            AND r.options = '[]' AND r.gated = ?
        ORDER BY same_task DESC, i.lot LIMIT 200""",
        item.content.task,
        item.video_id,
        item.content.gated,
    )
    return [row["answer"] for row in rows if row["same_task"] == rows[0]["same_task"]]
