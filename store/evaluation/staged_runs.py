"""Add whole runs, holding the write lock only to publish them.

Their rows are first written to temporary tables, for which no other connection waits.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation import answers, judgments, traces
from cfgtui.store.evaluation.answers import Answer, Outcome
from cfgtui.store.evaluation.gradings import IMPORTED_MARKER
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.permissions import unix_account

# Converting an empty record gives the names of the columns, in the order of their values.
_COLUMNS = {
    "answers": ", ".join(answers.to_columns(Answer("", Outcome.ANSWERED))),
    "judgments": ", ".join(judgments.to_columns(Judgment(), Author(Source.IMPORT, ""), "")),
    "traces": "steps",
    "blind_marks": "correct, score, basis, person, account, created_at",
}


@dataclass(frozen=True)
class ImportedAnswer:
    """One row of another tool's results."""

    answer: Answer
    judgment: Judgment | None
    judge: str
    judging_basis: str
    repeat: str
    """The file's label for the repeat that the row belongs to. Each repeat becomes a run."""
    human_correct: bool | None = None
    human_score: float | None = None


@contextmanager
def stage_runs(
    db: Database, rows_by_run: Sequence[Sequence[ImportedAnswer]]
) -> Iterator[Callable[[int, int], None]]:
    """Stage each run's rows, and yield `publish(run_index, run_id)`, which stores one run's.

    `run_index` is a position in `rows_by_run`, and `run_id` is the new, empty run to add them to.
    """
    for table, columns in _COLUMNS.items():
        db.execute(f"CREATE TEMP TABLE staged_{table} (run_index, number, {columns})")
    try:
        for run_index, rows in enumerate(rows_by_run):
            _stage(db, run_index, rows)
        yield partial(_publish, db)
    finally:
        for table in _COLUMNS:
            db.execute(f"DROP TABLE temp.staged_{table}")


def _stage(db: Database, run_index: int, rows: Sequence[ImportedAnswer]) -> None:
    """Write one run's rows. An answer, its judgment and its trace share the row's number."""
    numbered = list(enumerate(rows, 1))
    db.insert_many(
        "staged_answers",
        ((run_index, number, *answers.to_columns(row.answer).values()) for number, row in numbered),
    )
    db.insert_many(
        "staged_judgments",
        ((run_index, number, *_judgment_values(row)) for number, row in numbered if row.judgment),
    )
    db.insert_many(
        "staged_traces",
        (
            (run_index, number, traces.to_json(row.answer.trace))
            for number, row in numbered
            if row.answer.trace
        ),
    )
    made = (IMPORTED_MARKER, unix_account(), time.time())
    db.insert_many(
        "staged_blind_marks",
        (
            (run_index, number, row.human_correct, row.human_score, row.judging_basis, *made)
            for number, row in numbered
            if (row.human_correct, row.human_score) != (None, None)
        ),
    )


def _judgment_values(row: ImportedAnswer) -> list[object]:
    assert row.judgment
    judge = Author(Source.IMPORT, row.judge)
    return list(judgments.to_columns(row.judgment, judge, row.judging_basis).values())


def _publish(db: Database, run_index: int, run_id: int) -> None:
    with db.write():
        last_id = answers.last_id(db)
        # While `importing` is set, the triggers store no result. Clearing it stores them all.
        db.execute("UPDATE runs SET importing = 1 WHERE id = ?", run_id)
        db.execute(
            f"""INSERT INTO answers (id, run_id, {_COLUMNS["answers"]})
            SELECT ? + number, ?, {_COLUMNS["answers"]} FROM staged_answers
            WHERE run_index = ?""",
            last_id,
            run_id,
            run_index,
        )
        for table in ("judgments", "traces", "blind_marks"):
            db.execute(
                f"""INSERT INTO {table} (answer_id, {_COLUMNS[table]})
                SELECT ? + number, {_COLUMNS[table]} FROM staged_{table} WHERE run_index = ?""",
                last_id,
                run_index,
            )
        db.execute("UPDATE runs SET importing = 0 WHERE id = ?", run_id)
