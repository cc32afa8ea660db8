"""Bring a database up to the current format.

Each numbered file here is one step, and is never edited once released. Views hold no data, so
they are made anew from `views.sql` after the last step; changing one takes a new, empty step.
"""

from collections.abc import Sequence
from pathlib import Path

from cfgtui.store import permissions
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError

BACKUPS_FOLDER = "backups"

_FOLDER = Path(__file__).parent
STEPS = tuple(sorted(_FOLDER.glob("[0-9]*.sql")))


def migrate(db: Database, steps: Sequence[Path] = STEPS) -> None:
    """Apply the missing steps, all or none, under the write lock and after a backup."""
    if _format(db, len(steps)) == len(steps):
        return
    with db.write():
        found = _format(db, len(steps))  # another process may have got here first
        if found == len(steps):
            return
        if found:
            backup = db.path.parent / BACKUPS_FOLDER / f"{db.path.stem}-format-{found}.db"
            permissions.make_folder(backup.parent)
            db.copy_to(backup)
            permissions.inherit_group_access(backup)
        for view in db.rows("SELECT name FROM sqlite_schema WHERE type = 'view'"):
            if f"CREATE VIEW {view['name']} " in _views():
                db.execute(f"DROP VIEW {view['name']}")
        for step in steps[found:]:
            db.script(step.read_text(encoding="utf-8"))
        db.script(_views())
        db.execute(f"PRAGMA user_version = {len(steps)}")


def _views() -> str:
    return (_FOLDER / "views.sql").read_text(encoding="utf-8")


def _format(db: Database, newest: int) -> int:
    found: int = db.value("PRAGMA user_version")
    if found > newest:
        raise UserError(
            f"{db.path} has format {found}, and this cfgtui knows formats up to {newest}. "
            "Upgrade cfgtui."
        )
    return found
