"""Bring a database up to the current format.

Each numbered file here is one step, and is never edited once it is released. The views and
triggers of the other files hold no data, so they are dropped before the steps and made again
after them. To change one of them, add a step, which may be empty.
"""

import logging
from collections.abc import Sequence
from pathlib import Path

from cfgtui.store import permissions
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError

BACKUPS_FOLDER = "backups"

_log = logging.getLogger(__name__)

_FOLDER = Path(__file__).parent
STEPS = tuple(sorted(_FOLDER.glob("[0-9]*.sql")))
_AFTER_THE_STEPS = tuple(
    _FOLDER / f"{name}.sql" for name in ("views", "rebuild", "triggers", "change_triggers")
)


def migrate(db: Database, steps: Sequence[Path] = STEPS) -> None:
    """Apply the missing steps after a backup. One transaction applies all of them or none."""
    newest = len(steps)
    if _read_format(db, newest) == newest:
        return
    with db.write():
        current = _read_format(db, newest)
        if current == newest:
            return  # Another process migrated it while this one waited for the lock.
        if current > 0:
            # Unless a program sets logging up, Python prints a warning to stderr.
            _log.warning("Upgrading %s to format %d. This can take a minute.", db.path, newest)
            _back_up(db, current)
        _drop_views_and_triggers(db)
        for script in (*steps[current:], *_AFTER_THE_STEPS):
            db.script(script.read_text(encoding="utf-8"))
        db.execute(f"PRAGMA user_version = {newest}")


def _read_format(db: Database, newest: int) -> int:
    """Return the database's format, which is 0 for an empty file. Refuse a newer one."""
    current: int = db.value("PRAGMA user_version")
    if current > newest:
        raise UserError(
            f"{db.path} has format {current}, and this cfgtui knows formats up to {newest}. "
            "Upgrade cfgtui."
        )
    return current


def _back_up(db: Database, current: int) -> None:
    backup = db.path.parent / BACKUPS_FOLDER / f"{db.path.stem}-format-{current}.db"
    permissions.make_folder(backup.parent)
    db.copy_to(backup)
    permissions.inherit_group_access(backup)


def _drop_views_and_triggers(db: Database) -> None:
    """Drop those that are made again after the steps. Any that a user has added stay."""
    definitions = "".join(script.read_text(encoding="utf-8") for script in _AFTER_THE_STEPS)
    tools = db.sqlite_utils()
    for trigger in tools.triggers:
        if f"CREATE TRIGGER {trigger.name} " in definitions:
            db.execute(f"DROP TRIGGER {trigger.name}")
    for view in tools.views:
        if f"CREATE VIEW {view.name} " in definitions:
            view.drop()
