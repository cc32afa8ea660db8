"""Probes: the evidence that a question is, or is not, too easy.

The table keeps the released name `handicap` for the column that holds the ablation.
"""

import json
import time
from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import ItemState


class Ablation(StrEnum):
    """How much of the video is kept from the model that tries a question."""

    BLIND = "blind"
    SINGLE_FRAME = "single-frame"


@dataclass(frozen=True)
class Probe:
    """One model's attempt at one revision of a question, with no video or with one frame."""

    revision_id: int
    ablation: Ablation
    model: str
    replies: tuple[str, ...]
    finding: str = ""
    """What happened, in words, such as "right in all 3 orders"."""
    easy: bool | None = None
    """None until an open answer is judged."""


@dataclass(frozen=True)
class Panel:
    """Several models, of which so many must find a question easy under one ablation."""

    models: tuple[str, ...]
    votes: int


def save(db: Database, probe: Probe) -> None:
    """Store a probe, in place of an earlier one by that model under that ablation."""
    columns = vars(probe) | {"replies": json.dumps(probe.replies, ensure_ascii=False)}
    db.execute(
        "INSERT OR REPLACE INTO probes VALUES (?, ?, ?, ?, ?, ?, ?)", *columns.values(), time.time()
    )


def of_revision(db: Database, revision_id: int) -> list[Probe]:
    """Return a revision's probes, the oldest first."""
    sql = "SELECT * FROM probes WHERE revision_id = ? ORDER BY created_at"
    return [_probe_from_row(row) for row in db.rows(sql, revision_id)]


def find(db: Database, revision_id: int, ablation: Ablation, model: str) -> Probe | None:
    """Return this model's probe of the revision under this ablation, or None."""
    sql = "SELECT * FROM probes WHERE revision_id = ? AND handicap = ? AND model = ?"
    row = db.row(sql, revision_id, ablation, model)
    return None if row is None else _probe_from_row(row)


def discard_single_frame(db: Database, video_id: int) -> int:
    """Discard the probes that saw a frame of this video, because its picture has changed.

    The questions that only those probes had filtered out become drafts again. Return their number.
    """
    with db.write():
        discarded = db.execute(
            """DELETE FROM probes WHERE handicap = ? AND revision_id IN (
                SELECT r.id FROM items i JOIN revisions r ON r.item_id = i.id
                WHERE i.video_id = ?)""",
            Ablation.SINGLE_FRAME,
            video_id,
        )
        if not discarded:
            return 0
        without_evidence = [
            item
            for item in items.questions_of(db, video_id)
            if item.state is ItemState.FILTERED
            and events.last_note(events.of_item(db, item.id), EventKind.FILTERED)
            == Ablation.SINGLE_FRAME
            and not any(probe.easy for probe in of_revision(db, item.revision_id))
        ]
        author = Author(Source.IMPORT, "cfgtui")
        for item in without_evidence:
            events.record(db, item, EventKind.RESTORED, author, note="The picture has changed.")
    return len(without_evidence)


def _probe_from_row(row: Row) -> Probe:
    return Probe(
        row["revision_id"],
        Ablation(row["handicap"]),
        row["model"],
        tuple(json.loads(row["replies"])),
        row["finding"],
        None if row["easy"] is None else bool(row["easy"]),
    )
