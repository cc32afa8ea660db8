"""Assignments: a video's work in one queue is kept for one person."""

from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.database.connection import Database


class Queue(StrEnum):
    ANNOTATE = "annotate"
    VERIFY = "verify"
    DISPUTES = "disputes"


@dataclass(frozen=True)
class Assignment:
    video_id: int
    queue: Queue
    person: str


def save(db: Database, assignment: Assignment) -> None:
    db.execute("INSERT OR REPLACE INTO assignments VALUES (?, ?, ?)", *vars(assignment).values())


def remove(db: Database, assignment: Assignment) -> None:
    sql = "DELETE FROM assignments WHERE video_id = ? AND queue = ?"
    db.execute(sql, assignment.video_id, assignment.queue)


def list_all(db: Database) -> list[Assignment]:
    rows = db.rows("SELECT * FROM assignments ORDER BY person, queue, video_id")
    return [Assignment(row["video_id"], Queue(row["queue"]), row["person"]) for row in rows]
