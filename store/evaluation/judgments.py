"""Judgments of answers, by a model, a person or an import. Append-only."""

import json
import time
from dataclasses import dataclass

from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database, Row

TOP_SCORE = 10
UNNAMED_JUDGE = "imported"
"""The author of imported judgments whose file names no judge."""


@dataclass(frozen=True)
class Judgment:
    """A judge's or a person's grades for one answer. A field that is None was not judged.

    The scores are as they were given, before a failed gate zeroes them.
    """

    gate_passed: bool | None = None
    correct: bool | None = None
    correctness: float | None = None
    detailedness: float | None = None
    score: float | None = None
    evidence: tuple[str, ...] = ()
    invented: tuple[str, ...] = ()
    """The evidence that is not in the caption."""
    reason: str = ""
    raw_reply: str | None = None
    failure: str | None = None
    """Why the judge gave no usable reply."""


def add(
    db: Database,
    answer_id: int,
    judgment: Judgment,
    author: Author,
    basis: str,
    repeat: int = 0,
    *,
    blind: bool = False,
) -> int:
    """Store a judgment, and return its id.

    The first model to give a run a usable judgment becomes its judge of record.
    """
    with db.write():
        if author.source is Source.MODEL and judgment.failure is None and not repeat:
            db.execute(
                """UPDATE runs SET judge = ?
                WHERE judge IS NULL AND id = (SELECT run_id FROM answers WHERE id = ?)""",
                author.name,
                answer_id,
            )
        columns = to_columns(judgment, author, basis) | {"repeat": repeat, "blind": blind}
        return db.insert("judgments", answer_id=answer_id, **columns)


def to_columns(judgment: Judgment, author: Author, basis: str) -> dict[str, object]:
    """Return a judgment's values by column, without its answer."""
    return {
        **vars(judgment),
        "evidence": json.dumps(judgment.evidence, ensure_ascii=False),
        "invented": json.dumps(judgment.invented, ensure_ascii=False),
        "basis": basis,
        "repeat": 0,
        "blind": False,
        "created_at": time.time(),
        **author.columns(),
    }


def basis_without_rubric(basis: str) -> str:
    """Return the basis for a person's mark, which a change of rubric leaves fresh."""
    question, caption, *_ = basis.split(":")
    return f"{question}:{caption}:"


def get(db: Database, judgment_id: int) -> Judgment:
    """Return the judgment with this id."""
    (row,) = db.rows("SELECT * FROM judgments WHERE id = ?", judgment_id)
    return _judgment_from_row(row)


def _judgment_from_row(row: Row) -> Judgment:
    return Judgment(
        gate_passed=None if row["gate_passed"] is None else bool(row["gate_passed"]),
        correct=None if row["correct"] is None else bool(row["correct"]),
        correctness=row["correctness"],
        detailedness=row["detailedness"],
        score=row["score"],
        evidence=tuple(json.loads(row["evidence"])),
        invented=tuple(json.loads(row["invented"])),
        reason=row["reason"],
        raw_reply=row["raw_reply"],
        failure=row["failure"],
    )
