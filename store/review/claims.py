"""Claims: a person holds a video until a lease runs out, so that nobody else is given it."""

import time
from dataclasses import dataclass

from cfgtui.store.database.connection import Database


@dataclass(frozen=True)
class Claim:
    """A person's exclusive use of a video, until a time in Unix seconds."""

    video_id: int
    video: str
    person: str
    until: float


def acquire(db: Database, video_id: int, person: str, seconds: float) -> bool:
    """Claim a video or renew one's claim. Return False if someone else holds it."""
    with db.write():
        now = time.time()  # under the lock, which may have taken a while to get
        return bool(
            db.execute(
                """INSERT INTO claims VALUES (?, ?, ?)
                ON CONFLICT (video_id) DO UPDATE
                SET person = excluded.person, until = excluded.until
                WHERE person = excluded.person OR until <= ?""",
                video_id,
                person,
                now + seconds,
                now,
            )
        )


def release(db: Database, video_id: int, person: str) -> None:
    """End this person's claim on a video, if they have one."""
    db.execute("DELETE FROM claims WHERE video_id = ? AND person = ?", video_id, person)


def release_all(db: Database) -> None:
    """End everyone's claims."""
    db.execute("DELETE FROM claims")


def of_video(db: Database, video_id: int) -> Claim | None:
    """Return the claim on a video, or None if it is free."""
    row = db.row(f"{_SELECT} AND video_id = ?", time.time(), video_id)
    return None if row is None else Claim(*row)


def list_all(db: Database) -> list[Claim]:
    """Return the claims that have not run out. Those that end soonest come first."""
    return [Claim(*row) for row in db.rows(f"{_SELECT} ORDER BY until", time.time())]


_SELECT = """SELECT video_id, name, person, until
    FROM claims JOIN videos ON videos.id = video_id WHERE NOT archived AND until > ?"""
