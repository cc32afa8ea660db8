"""Runs: one system's pass over a set of questions."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from cfgtui.store.database import Database, Row
from cfgtui.store.errors import UserError


class Origin(StrEnum):
    ENGINE = "engine"
    IMPORT = "import"
    PEOPLE = "people"


@dataclass(frozen=True)
class Run:
    id: int
    name: str
    system: str
    origin: Origin
    settings: Mapping[str, Any]
    judge: str | None
    """The judge of record."""


def add(
    db: Database, name: str, system: str | None, origin: Origin, settings: Mapping[str, object]
) -> Run:
    if not name.strip():
        raise UserError("A run needs a name.")
    db.insert(
        "runs",
        name=name,
        system=system or name,
        origin=origin,
        settings=json.dumps(settings),
        created_at=time.time(),
    )
    return named(db, name)


def find(db: Database, name: str) -> Run | None:
    row = db.row("SELECT * FROM runs WHERE name = ?", name)
    return None if row is None else _run(row)


def named(db: Database, name: str) -> Run:
    if run := find(db, name):
        return run
    names = ", ".join(run.name for run in every(db))
    known = f"The runs are: {names}." if names else "Make one with `run` or `import run`."
    raise UserError(f"There is no run named {name!r}. {known}")


def every(db: Database) -> list[Run]:
    return [_run(row) for row in db.rows("SELECT * FROM runs ORDER BY id")]


def replace_settings(db: Database, run_id: int, settings: Mapping[str, object]) -> None:
    db.execute("UPDATE runs SET settings = ? WHERE id = ?", json.dumps(settings), run_id)


def has_answers(db: Database, run_id: int) -> bool:
    """Whether the run holds anything but errors."""
    sql = "SELECT 1 FROM answers WHERE run_id = ? AND NOT superseded AND outcome <> 'error' LIMIT 1"
    return db.row(sql, run_id) is not None


def appoint_judge(db: Database, run_id: int, judge: str) -> None:
    """Make this the judge of record, over any earlier one and over imported judgments."""
    db.execute("UPDATE runs SET judge = ?, judge_overrules = 1 WHERE id = ?", judge, run_id)


def _run(row: Row) -> Run:
    return Run(
        row["id"],
        row["name"],
        row["system"],
        Origin(row["origin"]),
        json.loads(row["settings"]),
        row["judge"],
    )
