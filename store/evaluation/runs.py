"""Runs: one system's pass over a set of questions."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset.items import IS_LIVE_SQL
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import Outcome

OUTDATED_BASIS = "outdated"
"""A basis that no question has, which makes an answer stale."""


class RunOrigin(StrEnum):
    """Where a run's answers came from."""

    ENGINE = "engine"
    IMPORT = "import"
    PEOPLE = "people"


@dataclass(frozen=True)
class Run:
    """One pass of a system over the questions. The repeats of a system share its name."""

    id: int
    name: str
    system: str
    origin: RunOrigin
    settings: Mapping[str, Any]
    judge: str | None
    """The judge of record."""
    archived: bool = False

    @property
    def protocol(self) -> str | None:
        """The protocol by which its questions were asked, or None if the engine did not ask."""
        if self.origin is not RunOrigin.ENGINE:
            return None
        return str(self.settings.get("protocol", "default"))


def add(
    db: Database, name: str, system: str | None, origin: RunOrigin, settings: Mapping[str, object]
) -> Run:
    """Add a run. Its system has the run's own name, unless another is given."""
    _require_free_name(db, name)
    db.insert(
        "runs",
        name=name,
        system=system or name,
        origin=origin,
        settings=json.dumps(settings),
        without_options=bool(settings.get("without_options")),
        created_at=time.time(),
    )
    return get(db, name)


def find(db: Database, name: str, *, with_archived: bool = False) -> Run | None:
    """Return the run with this name, or None."""
    row = db.row("SELECT * FROM runs WHERE name = ? AND archived <= ?", name, with_archived)
    return None if row is None else _run_from_row(row)


def get(db: Database, name: str, *, with_archived: bool = False) -> Run:
    """Return the run with this name, or raise an error that lists the runs."""
    if run := find(db, name, with_archived=with_archived):
        return run
    if find(db, name, with_archived=True):
        raise UserError(f"The run {name!r} is archived. `cfgtui runs restore` brings it back.")
    names = ", ".join(run.name for run in list_all(db, with_archived=with_archived))
    remedy = f"The runs are: {names}." if names else "Make one with `run` or `import run`."
    raise UserError(f"There is no run named {name!r}. {remedy}")


def list_all(db: Database, *, with_archived: bool = False) -> list[Run]:
    """Return the runs, the oldest first. One whose import was undone is never among them."""
    rows = db.rows("SELECT * FROM runs WHERE archived <= ? ORDER BY id", with_archived)
    return [_run_from_row(row) for row in rows]


def rename(db: Database, run: Run, name: str, system: str) -> None:
    """Give a run another name, or another system."""
    if name != run.name:
        _require_free_name(db, name)
    db.execute("UPDATE runs SET name = ?, system = ? WHERE id = ?", name, system, run.id)


def set_archived(db: Database, run_id: int, *, archived: bool) -> None:
    """Archive or restore a run."""
    db.execute("UPDATE runs SET archived = ? WHERE id = ?", archived, run_id)


def replace_settings(db: Database, run_id: int, settings: Mapping[str, object]) -> None:
    """Store other settings for a run."""
    sql = "UPDATE runs SET settings = ?, without_options = ? WHERE id = ?"
    db.execute(sql, json.dumps(settings), bool(settings.get("without_options")), run_id)


def hold_out(
    db: Database, run_id: int, reason: str, keys: Iterable[str] = (), video_ids: Iterable[int] = ()
) -> None:
    """Keep the run from ever being scored on these questions and videos."""
    sql = """INSERT OR IGNORE INTO held_out (run_id, question_key, video_id, reason)
        VALUES (?, ?, ?, ?)"""
    for key in keys:
        db.execute(sql, run_id, key, None, reason)
    for video_id in video_ids:
        db.execute(sql, run_id, None, video_id, reason)


def clear_held_out(db: Database, run_id: int) -> None:
    """Let the run be scored on every question again."""
    db.execute("DELETE FROM held_out WHERE run_id = ?", run_id)


def held_out_questions(db: Database, run_id: int) -> dict[str, str]:
    """Return the key of each live question that is held out, with the reason."""
    # In SQLite, CROSS JOIN only fixes the order of a join: here, the few held-out rows come first.
    rows = db.rows(
        f"""SELECT i.key, h.reason FROM held_out h
        CROSS JOIN items i ON i.kind = 'question' AND i.key = h.question_key
        WHERE run_id = :id AND {IS_LIVE_SQL}
        UNION ALL SELECT i.key, h.reason FROM held_out h
        CROSS JOIN items i INDEXED BY items_by_video
            ON i.video_id = h.video_id AND i.kind = 'question'
        WHERE run_id = :id AND {IS_LIVE_SQL}""",
        id=run_id,
    )
    return {row["key"]: row["reason"] for row in rows}


def has_answers(db: Database, run_id: int) -> bool:
    """Say whether the run has a current answer that did not end in an error."""
    sql = "SELECT 1 FROM answers WHERE run_id = ? AND NOT superseded AND outcome <> 'error' LIMIT 1"
    return db.row(sql, run_id) is not None


def make_answers_stale(db: Database, run_id: int, outcome: Outcome) -> int:
    """Have the run's answers with this outcome asked for again, and return their number.

    Until then they are reported as stale, so that none leaves the score without a word.
    """
    return db.execute(
        "UPDATE answers SET basis = ? WHERE run_id = ? AND outcome = ? AND NOT superseded",
        OUTDATED_BASIS,
        run_id,
        outcome,
    )


def set_judge_of_record(db: Database, run_id: int, judge: str) -> None:
    """Make this judge's judgments count, over any other's and over imported ones."""
    db.execute("UPDATE runs SET judge = ?, judge_overrules = 1 WHERE id = ?", judge, run_id)


def _require_free_name(db: Database, name: str) -> None:
    if not name.strip():
        raise UserError("A run needs a name.")
    if row := db.row("SELECT archived FROM runs WHERE name = ?", name):
        holder = "An archived run" if row["archived"] else "Another run"
        raise UserError(
            f"{holder} is named {name!r}. Use another name, or free it with `cfgtui runs rename`."
        )


def _run_from_row(row: Row) -> Run:
    return Run(
        row["id"],
        row["name"],
        row["system"],
        RunOrigin(row["origin"]),
        json.loads(row["settings"]),
        row["judge"],
        bool(row["archived"]),
    )
