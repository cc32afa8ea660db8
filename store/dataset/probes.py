"""Probes: the evidence that a question is, or is not, too easy."""

import json
import time
from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.database.connection import Database, Row


class Ablation(StrEnum):
    BLIND = "blind"
    SINGLE_FRAME = "single-frame"


@dataclass(frozen=True)
class Probe:
    revision_id: int
    ablation: Ablation
    model: str
    replies: tuple[str, ...]
    finding: str = ""
    easy: bool | None = None
    """None until an open answer is judged."""


def save(db: Database, probe: Probe) -> None:
    values = vars(probe) | {"replies": json.dumps(probe.replies, ensure_ascii=False)}
    db.execute(
        "INSERT OR REPLACE INTO probes VALUES (?, ?, ?, ?, ?, ?, ?)", *values.values(), time.time()
    )


def of_revision(db: Database, revision_id: int) -> list[Probe]:
    sql = "SELECT * FROM probes WHERE revision_id = ? ORDER BY created_at"
    return [_probe(row) for row in db.rows(sql, revision_id)]


def find(db: Database, revision_id: int, ablation: Ablation, model: str) -> Probe | None:
    sql = "SELECT * FROM probes WHERE revision_id = ? AND handicap = ? AND model = ?"
    row = db.row(sql, revision_id, ablation, model)
    return None if row is None else _probe(row)


def _probe(row: Row) -> Probe:
    return Probe(
        row["revision_id"],
        Ablation(row["handicap"]),
        row["model"],
        tuple(json.loads(row["replies"])),
        row["finding"],
        None if row["easy"] is None else bool(row["easy"]),
    )
