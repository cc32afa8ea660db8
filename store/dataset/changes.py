"""Changes: writes to many things that are listed, and undone, as one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.permissions import unix_account

OPEN_CHANGE_SQL = "(SELECT id FROM changes WHERE is_open)"

_TABLES_WITH_ROWS = (
    "revisions",
    "verdicts",
    "events",
    "jobs",
    "earlier_videos",
    "earlier_runs",
    "earlier_orderings",
    "earlier_answers",
)


class ChangeKind(StrEnum):
    """What made a change."""

    IMPORT = "import"
    BULK = "bulk"
    DRAFT = "draft"
    BALANCE = "balance"
    RUNS = "runs"
    VIDEOS = "videos"
    UNDO = "undo"


@dataclass(frozen=True)
class Change:
    """One change, with how many things it wrote to."""

    id: int
    kind: ChangeKind
    description: str
    person: str
    created_at: float
    items: int
    videos: int
    runs: int
    undoes: int | None
    """For an undo, the change that it took back."""
    undone_by: int | None
    """The latest undo that took it back, in whole or in part."""


@dataclass
class Recording:
    """A change that is being written."""

    id: int | None
    """It becomes None at the end if nothing was written, as then there is no change."""


@contextmanager
def recording(
    db: Database, kind: ChangeKind, description: str, person: Author, undoes: int | None = None
) -> Iterator[Recording]:
    """Make all that the block writes one new change, in one transaction."""
    with db.write():
        last_ids = {
            f"last_{record}_id": db.value(f"SELECT coalesce(max(id), 0) FROM {record}s")
            for record in ("revision", "verdict", "event")
        }
        change_id = db.insert(
            "changes",
            kind=kind,
            description=description.encode(errors="backslashreplace").decode(),
            undoes=undoes,
            is_open=False,
            person=person.name,
            account=unix_account(),
            created_at=time.time(),
            **last_ids,
        )
        change = Recording(change_id)
        with continuing(db, change_id):
            yield change
        has_rows = " OR ".join(
            f"EXISTS (SELECT 1 FROM {table} WHERE change_id = :id)" for table in _TABLES_WITH_ROWS
        )
        if not db.value(f"SELECT {has_rows}", id=change_id):
            db.execute("DELETE FROM changes WHERE id = ?", change_id)
            change.id = None


@contextmanager
def continuing(db: Database, change_id: int | None) -> Iterator[None]:
    """Open a transaction whose writes belong to an existing change, or to none."""
    with db.write():
        db.execute("UPDATE changes SET is_open = 1 WHERE id = ?", change_id)
        yield
        db.execute("UPDATE changes SET is_open = 0 WHERE id = ?", change_id)


def open_id(db: Database) -> int | None:
    """Return the id of the change that this transaction is writing, or None."""
    change_id: int | None = db.value(f"SELECT {OPEN_CHANGE_SQL}")
    return change_id


def get(db: Database, change_id: int) -> Change:
    """Return the change with this id, or raise an error that says where they are listed."""
    for change in _select(db, "id = ?", str(change_id)):
        return change
    raise UserError(f"There is no change {change_id}. `cfgtui changes` lists them.")


def list_all(db: Database) -> list[Change]:
    """Return every change, the oldest first."""
    return _select(db, "1")


def _select(db: Database, condition: str, *values: object) -> list[Change]:
    changes = []
    for row in db.rows(
        f"""SELECT id, kind, description, person, created_at, undoes,
            (SELECT count(*) FROM earlier_videos WHERE change_id = c.id) AS videos,
            (SELECT count(*) FROM earlier_runs WHERE change_id = c.id) AS runs,
            (SELECT max(id) FROM changes WHERE undoes = c.id) AS undone_by
        FROM changes c WHERE {condition} ORDER BY id""",
        *values,
    ):
        sql = "SELECT count(DISTINCT item_id) FROM changed_items WHERE change_id = ?"
        counted = {"kind": ChangeKind(row["kind"]), "items": db.value(sql, row["id"])}
        changes.append(Change(**dict(row) | counted))
    return changes
