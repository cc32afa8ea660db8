"""Assignments: a video's work in one queue is kept for one person, or for several."""

from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.database.connection import Database


class Queue(StrEnum):
    """The three kinds of work that wait for people."""

    ANNOTATE = "annotate"
    VERIFY = "verify"
    DISPUTES = "disputes"


@dataclass(frozen=True)
class Assignment:
    """A video whose work in one queue is kept for one person."""

    video_id: int
    queue: Queue
    person: str
    shared: bool = False
    """Whether others have it too. Each of them then gets every item, even a verified one."""


def save(db: Database, assignment: Assignment) -> None:
    """Store an assignment, beside those of other people."""
    db.execute("INSERT OR REPLACE INTO assignments VALUES (?, ?, ?, ?)", *vars(assignment).values())


def remove(db: Database, assignment: Assignment) -> None:
    """End an assignment."""
    sql = "DELETE FROM assignments WHERE video_id = ? AND queue = ? AND person = ?"
    db.execute(sql, assignment.video_id, assignment.queue, assignment.person)


def list_all(db: Database) -> list[Assignment]:
    """Return the assignments of the videos that are not archived, by person and queue."""
    rows = db.rows(
        """SELECT video_id, queue, person, shared FROM assignments JOIN videos ON id = video_id
        WHERE NOT archived ORDER BY person, queue, video_id"""
    )
    return [Assignment(row[0], Queue(row[1]), row[2], bool(row[3])) for row in rows]
