"""The gate's control: whether answers deny premises that are true."""

import json
import time
from collections.abc import Sequence

from cfgtui.store.database.connection import Database


def add(db: Database, answer_id: int, judge: str, *, denied: bool) -> None:
    """Store a judge's mark on an answer."""
    db.insert(
        "premise_denials", answer_id=answer_id, judge=judge, denied=denied, created_at=time.time()
    )


def exist(db: Database) -> bool:
    """Say whether any answer has a mark."""
    return db.row("SELECT 1 FROM premise_denials") is not None


def is_marked(db: Database, answer_id: int, judge: str) -> bool:
    """Say whether this judge has marked the answer."""
    sql = "SELECT 1 FROM premise_denials WHERE answer_id = ? AND judge = ?"
    return db.row(sql, answer_id, judge) is not None


def of_runs(db: Database, run_ids: Sequence[int]) -> dict[int, bool]:
    """Return by answer id the latest mark, where the question is not gated."""
    rows = db.rows(
        """SELECT d.answer_id, denied FROM premise_denials d
        CROSS JOIN answers a ON a.id = d.answer_id
        CROSS JOIN stored_results s ON s.run_id = a.run_id AND s.question_key = a.question_key
        WHERE s.answer_id = a.id AND NOT s.gated
            AND a.run_id IN (SELECT value FROM json_each(?)) ORDER BY d.id""",
        json.dumps(run_ids),
    )
    return {answer_id: bool(denied) for answer_id, denied in rows}
