"""What people have typed and not yet saved."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass

from cfgtui.store.database.connection import Database, Row


@dataclass(frozen=True)
class UnsavedEdit:
    """The text in one form."""

    video_id: int
    slot: str
    """Which form it was typed into."""
    revision_id: int | None
    """The revision that the typing began from."""
    fields: Mapping[str, str]


def save(db: Database, person: str, edit: UnsavedEdit) -> None:
    """Store a form's text, in place of what this person had typed there before."""
    db.execute(
        "INSERT OR REPLACE INTO unsaved_edits VALUES (?, ?, ?, ?, ?, ?)",
        person,
        edit.video_id,
        edit.slot,
        edit.revision_id,
        json.dumps(dict(edit.fields)),
        time.time(),
    )


def delete(db: Database, person: str, video_id: int, slot: str) -> None:
    """Forget what a person typed into a form."""
    db.execute(
        "DELETE FROM unsaved_edits WHERE person = ? AND video_id = ? AND slot = ?",
        person,
        video_id,
        slot,
    )


def of_person(db: Database, person: str) -> list[UnsavedEdit]:
    """Return a person's unsaved edits, the latest first."""
    rows = db.rows("SELECT * FROM unsaved_edits WHERE person = ? ORDER BY typed_at DESC", person)
    return [_edit_from_row(row) for row in rows]


def is_being_edited(db: Database, video_id: int, slot: str) -> bool:
    """Say whether anyone has unsaved text in this form."""
    sql = "SELECT 1 FROM unsaved_edits WHERE video_id = ? AND slot = ?"
    return db.row(sql, video_id, slot) is not None


def _edit_from_row(row: Row) -> UnsavedEdit:
    return UnsavedEdit(row["video_id"], row["slot"], row["revision_id"], json.loads(row["fields"]))
