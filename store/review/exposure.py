"""What each person has seen, and so whether their next verdict can be blind."""

from cfgtui.store.database.connection import Database


def record_view(db: Database, person: str, video_id: int, *, in_full: bool) -> None:
    """`in_full` is with the references, the states and others' verdicts."""
    db.execute(
        """INSERT INTO sightings VALUES (?, ?, ?)
        ON CONFLICT (person, video_id) DO UPDATE SET in_full = 1
        WHERE excluded.in_full AND NOT in_full""",
        person,
        video_id,
        in_full,
    )


def has_worked_here(db: Database, person: str) -> bool:
    return db.row("SELECT 1 FROM sightings WHERE person = ?", person) is not None


def videos_seen(db: Database, person: str) -> set[int]:
    rows = db.rows("SELECT video_id FROM sightings WHERE person = ?", person)
    return {row["video_id"] for row in rows}


def is_new_to(db: Database, person: str, item_id: int) -> bool:
    return bool(
        db.value(
            f"SELECT {IS_NEW_TO_PERSON_SQL} FROM items i WHERE id = :id", person=person, id=item_id
        )
    )


def save_pick(db: Database, person: str, revision_id: int, choice: str) -> None:
    """The first one stands."""
    db.execute("INSERT OR IGNORE INTO picks VALUES (?, ?, ?)", revision_id, person, choice)


def pick_of(db: Database, person: str, revision_id: int) -> str | None:
    sql = "SELECT choice FROM picks WHERE revision_id = ? AND person = ?"
    choice: str | None = db.value(sql, revision_id, person)
    return choice


IS_NEW_TO_PERSON_SQL = """NOT (
    EXISTS (SELECT 1 FROM sightings WHERE person = :person AND video_id = i.video_id AND in_full)
    OR EXISTS (SELECT 1 FROM verdicts WHERE item_id = i.id AND person = :person)
    OR EXISTS (
        SELECT 1 FROM revisions WHERE item_id = i.id AND source = 'person' AND author = :person))"""
