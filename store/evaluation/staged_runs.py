"""Add whole runs while holding the write lock only to publish them, as `staging` does questions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation import answers, judgments, traces
from cfgtui.store.evaluation.answers import Answer, Outcome
from cfgtui.store.evaluation.judgments import Judgment

# Each table's column that holds an answer's id, and its other columns.
_TABLES = {
    "answers": ("id", ", ".join(answers.to_columns(Answer("", Outcome.ANSWERED)))),
    "judgments": (
        "answer_id",
        ", ".join(judgments.to_columns(Judgment(), Author(Source.IMPORT, ""), "")),
    ),
    "traces": ("answer_id", "steps"),
}


@dataclass(frozen=True)
class ImportedAnswer:
    """One row of another tool's results."""

    answer: Answer
    judgment: Judgment | None
    judge: str
    judging_basis: str
    repeat: str


@contextmanager
def stage_runs(
    db: Database, parts: Sequence[Sequence[ImportedAnswer]]
) -> Iterator[Callable[[int, int], None]]:
    """Yields what publishes a part, by its position, as the answers of a new run, by its id."""
    for table, (_, columns) in _TABLES.items():
        db.execute(f"CREATE TEMP TABLE staged_{table} (part, number, {columns})")
    try:
        for part, rows in enumerate(parts):
            _stage(db, part, rows)
        yield partial(_publish, db)
    finally:
        for table in _TABLES:
            db.execute(f"DROP TABLE temp.staged_{table}")


def _stage(db: Database, part: int, rows: Sequence[ImportedAnswer]) -> None:
    numbered = list(enumerate(rows, 1))
    said = ((part, n, *answers.to_columns(row.answer).values()) for n, row in numbered)
    graded = (
        (part, n, *judgments.to_columns(row.judgment, judge, row.judging_basis).values())
        for n, row in numbered
        if row.judgment and (judge := Author(Source.IMPORT, row.judge))
    )
    steps = ((part, n, traces.to_json(row.answer.trace)) for n, row in numbered if row.answer.trace)
    for table, values in zip(_TABLES, (said, graded, steps), strict=True):
        db.insert_many(f"staged_{table}", values)


def _publish(db: Database, part: int, run_id: int) -> None:
    with db.write():
        last = db.value("SELECT coalesce(max(id), 0) FROM answers")
        for table, (answer_id, columns) in _TABLES.items():
            run, its_id = (", run_id", ", :run") if table == "answers" else ("", "")
            db.rows(
                f"""INSERT INTO {table} ({answer_id}, {columns}{run})
                SELECT :last + number, {columns}{its_id} FROM staged_{table} WHERE part = :part""",
                last=last,
                run=run_id,
                part=part,
            )
