"""Add whole runs, holding the write lock only to publish them.

Their rows are first written to temporary tables, for which no other connection waits.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation import answers, judgments, traces
from cfgtui.store.evaluation.answers import Answer, Outcome
from cfgtui.store.evaluation.judgments import Judgment

# Converting an empty record gives the names of the columns, in the order of their values.
_COLUMNS = {
    "answers": ", ".join(answers.to_columns(Answer("", Outcome.ANSWERED))),
    "judgments": ", ".join(judgments.to_columns(Judgment(), Author(Source.IMPORT, ""), "")),
    "traces": "steps",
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
    """Stage each part, and yield `publish(part_number, run_id)`, which adds one to a new run."""
    for table, columns in _COLUMNS.items():
        db.execute(f"CREATE TEMP TABLE staged_{table} (part, number, {columns})")
    try:
        for part_number, rows in enumerate(parts):
            _stage(db, part_number, rows)
        yield partial(_publish, db)
    finally:
        for table in _COLUMNS:
            db.execute(f"DROP TABLE temp.staged_{table}")


def _stage(db: Database, part_number: int, rows: Sequence[ImportedAnswer]) -> None:
    """Write a part's rows. An answer, its judgment and its trace share the row's number."""
    numbered = list(enumerate(rows, 1))
    db.insert_many(
        "staged_answers",
        (
            (part_number, number, *answers.to_columns(row.answer).values())
            for number, row in numbered
        ),
    )
    db.insert_many(
        "staged_judgments",
        ((part_number, number, *_judgment_values(row)) for number, row in numbered if row.judgment),
    )
    db.insert_many(
        "staged_traces",
        (
            (part_number, number, traces.to_json(row.answer.trace))
            for number, row in numbered
            if row.answer.trace
        ),
    )


def _judgment_values(row: ImportedAnswer) -> list[object]:
    assert row.judgment
    judge = Author(Source.IMPORT, row.judge)
    return list(judgments.to_columns(row.judgment, judge, row.judging_basis).values())


def _publish(db: Database, part_number: int, run_id: int) -> None:
    with db.write():
        last_id = db.value("SELECT coalesce(max(id), 0) FROM answers")
        # While `importing` is set, the triggers store no result. Clearing it stores them all.
        db.execute("UPDATE runs SET importing = 1 WHERE id = ?", run_id)
        db.execute(
            f"""INSERT INTO answers (id, run_id, {_COLUMNS["answers"]})
            SELECT ? + number, ?, {_COLUMNS["answers"]} FROM staged_answers WHERE part = ?""",
            last_id,
            run_id,
            part_number,
        )
        for table in ("judgments", "traces"):
            db.execute(
                f"""INSERT INTO {table} (answer_id, {_COLUMNS[table]})
                SELECT ? + number, {_COLUMNS[table]} FROM staged_{table} WHERE part = ?""",
                last_id,
                part_number,
            )
        db.execute("UPDATE runs SET importing = 0 WHERE id = ?", run_id)
