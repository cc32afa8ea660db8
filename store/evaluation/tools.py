"""The registry of composite tools, and the syntheses that proposed them."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.authors import Author, author_from_row
from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation.answers import Usage

_IN_JSON_LIST = "IN (SELECT value FROM json_each(?))"


class ToolStatus(StrEnum):
    """What verification made of a proposed tool."""

    ACCEPTED = "accepted"
    REJECTED = "rejected"
    DUPLICATE = "duplicate"


@dataclass(frozen=True)
class ToolCandidate:
    """A proposed tool, with the result of its verification.

    Its `fingerprint` lists the primitives that it calls, by which duplicates are recognised.
    """

    name: str
    code: str
    status: ToolStatus
    reason: str = ""
    fingerprint: str = ""
    attempts: int = 1


@dataclass(frozen=True, kw_only=True)
class Tool(ToolCandidate):
    """A candidate as it is stored in the registry."""

    id: int
    enabled: bool
    author: Author


def add(db: Database, candidate: ToolCandidate, author: Author) -> None:
    """Store a candidate. It is enabled if it was accepted."""
    columns = dict(vars(candidate))
    columns["fate"] = columns.pop("status")  # The column keeps its released name.
    enabled = candidate.status is ToolStatus.ACCEPTED
    db.insert("tools", enabled=enabled, created_at=time.time(), **columns, **author.columns())


def list_all(db: Database) -> list[Tool]:
    """Return every candidate, the oldest first."""
    return [
        Tool(
            name=row["name"],
            code=row["code"],
            status=ToolStatus(row["fate"]),
            reason=row["reason"],
            fingerprint=row["fingerprint"],
            attempts=row["attempts"],
            id=row["id"],
            enabled=bool(row["enabled"]),
            author=author_from_row(row),
        )
        for row in db.rows("SELECT * FROM tools ORDER BY id")
    ]


def set_enabled(db: Database, tool_id: int, *, enabled: bool) -> None:
    """Offer a tool to new runs, or stop offering it."""
    db.execute("UPDATE tools SET enabled = ? WHERE id = ?", enabled, tool_id)


def count_calls(db: Database) -> tuple[dict[int, Counter[str]], Counter[int]]:
    """Return each tool's calls by the run's name, and its failed calls. Both are by tool id."""
    calls: dict[int, Counter[str]] = {}
    failed_calls: Counter[int] = Counter()
    for tool_id, run, count, failed in db.rows(
        """SELECT t.id, r.name, count(*), total(json_extract(step.value, '$.failed'))
        FROM runs r CROSS JOIN json_each(r.settings, '$.agent.tools') pinned
        CROSS JOIN tools t ON t.id = pinned.value
        CROSS JOIN answers a ON a.run_id = r.id AND NOT a.superseded
        CROSS JOIN traces ON answer_id = a.id CROSS JOIN json_each(traces.steps) step
        WHERE json_extract(step.value, '$.tool') = t.name GROUP BY t.id, r.id"""
    ):
        calls.setdefault(tool_id, Counter())[run] += count
        failed_calls[tool_id] += int(failed)
    return calls, failed_calls


def begin_synthesis(db: Database, settings: str, keys: Sequence[str]) -> int:
    """Return the id of the synthesis with these settings and questions, adding it if new.

    Asking again therefore resumes it.
    """
    identity = (settings, json.dumps(keys))
    db.execute("INSERT OR IGNORE INTO syntheses (settings, keys) VALUES (?, ?)", *identity)
    sql = "SELECT id FROM syntheses WHERE settings = ? AND keys = ?"
    synthesis_id: int = db.value(sql, *identity)
    return synthesis_id


def end_batch(
    db: Database, synthesis_id: int, number: int, usage: Usage, *, finished: bool
) -> None:
    """Record what a batch of a synthesis cost, and whether it finished."""
    costs = {"tokens": usage.tokens, "cost_usd": usage.cost_usd, "seconds": usage.seconds}
    db.insert(
        "synthesis_batches", synthesis_id=synthesis_id, number=number, finished=finished, **costs
    )


def finished_batches(db: Database, synthesis_id: int) -> set[int]:
    """Return the numbers of the batches that need not be done again."""
    sql = "SELECT number FROM synthesis_batches WHERE synthesis_id = ? AND finished"
    return {row[0] for row in db.rows(sql, synthesis_id)}


def synthesis_ids(db: Database) -> list[int]:
    """Return the syntheses that have sent something to a model."""
    return [
        row[0] for row in db.rows("SELECT DISTINCT synthesis_id FROM synthesis_batches ORDER BY 1")
    ]


def questions_read(db: Database, synthesis_ids: Sequence[int]) -> list[str]:
    """Return the keys of the questions that these syntheses were given."""
    rows = db.rows(
        f"SELECT keys FROM syntheses WHERE id {_IN_JSON_LIST} ORDER BY id",
        json.dumps(synthesis_ids),
    )
    return [key for row in rows for key in json.loads(row[0])]


def synthesis_cost(db: Database, synthesis_ids: Sequence[int]) -> Usage:
    """Return what these syntheses cost together."""
    (row,) = db.rows(
        f"""SELECT sum(tokens), sum(cost_usd), sum(seconds) FROM synthesis_batches
        WHERE synthesis_id {_IN_JSON_LIST}""",
        json.dumps(synthesis_ids),
    )
    return Usage(tokens=row[0], cost_usd=row[1], seconds=row[2])
