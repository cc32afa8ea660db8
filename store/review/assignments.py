"""Assignments: a video's work in one queue is kept for one person."""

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


def save(db: Database, assignment: Assignment) -> None:
    """Store an assignment, in place of any other for that video and queue."""
    db.execute("INSERT OR REPLACE INTO assignments VALUES (?, ?, ?)", *vars(assignment).values())


def remove(db: Database, assignment: Assignment) -> None:
    """End an assignment."""
    sql = "DELETE FROM assignments WHERE video_id = ? AND queue = ?"
    db.execute(sql, assignment.video_id, assignment.queue)


def list_all(db: Database) -> list[Assignment]:
    """Return every assignment, by person and queue."""
    rows = db.rows("SELECT * FROM assignments ORDER BY person, queue, video_id")
    return [Assignment(row["video_id"], Queue(row["queue"]), row["person"]) for row in rows]
