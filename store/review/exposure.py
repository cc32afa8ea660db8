"""What each person has been shown, which decides whether their next verdict can be blind."""

from cfgtui.store.database.connection import Database

IS_NEW_TO_PERSON_SQL = """NOT (
    EXISTS (SELECT 1 FROM sightings WHERE person = :person AND video_id = i.video_id AND in_full)
    OR EXISTS (SELECT 1 FROM verdicts WHERE item_id = i.id AND person = :person)
    OR EXISTS (
        SELECT 1 FROM revisions WHERE item_id = i.id AND source = 'person' AND author = :person))"""
"""The condition of `is_new_to`, for a query that names its item `i` and binds `:person`."""


def record_view(db: Database, person: str, video_id: int, *, in_full: bool) -> None:
    """Record that a person has been shown a video's items.

    `in_full` means that they also saw the references, the states and others' verdicts.
    """
    db.execute(
        """INSERT INTO sightings VALUES (?, ?, ?)
        ON CONFLICT (person, video_id) DO UPDATE SET in_full = 1
        WHERE excluded.in_full AND NOT in_full""",
        person,
        video_id,
        in_full,
    )


def has_worked_here(db: Database, person: str) -> bool:
    """Say whether a person has ever been shown an item of this project."""
    return db.row("SELECT 1 FROM sightings WHERE person = ?", person) is not None


def people(db: Database) -> list[str]:
    """Return everyone who has been shown an item, or has given a verdict."""
    rows = db.rows("SELECT person FROM sightings UNION SELECT person FROM verdicts")
    return [person for (person,) in rows]


def videos_seen(db: Database, person: str) -> set[int]:
    """Return the ids of the videos whose items a person has been shown."""
    rows = db.rows("SELECT video_id FROM sightings WHERE person = ?", person)
    return {row["video_id"] for row in rows}


def is_new_to(db: Database, person: str, item_id: int) -> bool:
    """Say whether a person has not written the item, given it a verdict, or seen it in full."""
    return bool(
        db.value(
            f"SELECT {IS_NEW_TO_PERSON_SQL} FROM items i WHERE id = :id", person=person, id=item_id
        )
    )


def save_pick(db: Database, person: str, revision_id: int, choice: str) -> None:
    """Store a verifier's own answer to a closed question. Their first one stands."""
    db.execute("INSERT OR IGNORE INTO picks VALUES (?, ?, ?)", revision_id, person, choice)


def pick_of(db: Database, person: str, revision_id: int) -> str | None:
    """Return a verifier's own answer to a closed question, or None if they gave none."""
    sql = "SELECT choice FROM picks WHERE revision_id = ? AND person = ?"
    choice: str | None = db.value(sql, revision_id, person)
    return choice
