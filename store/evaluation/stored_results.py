"""Read the table `stored_results`, from which every report and live count is made.

It holds the rows of the view `results` without their texts. Triggers keep it up to date.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation.answers import COST_FIELDS, Outcome

TEXT_COLUMNS = ("question", "reference", "reply", "error")
"""These are too long to copy, so they are looked up in the answers when they are asked for."""

COUNTED_COLUMNS = ("task_type", "status", "closed", "correct", "score", "outcome")
"""An index holds these, so rows can be counted by them without being read."""

USUAL_VALUES = {"status": "scored", "outcome": "answered"}
"""Most rows have these. `read_columns` gives None in their place, which is quicker to fetch."""

IS_CURRENT_SQL = "status NOT IN ('stale', 'excluded', 'held_out')"
"""Whether a result is among those that a report on its run is about."""

COUNTED_OUTCOME_SQL = "CASE WHEN correct THEN 'answered' ELSE outcome END"
"""An answer that a person's mark or an imported verdict makes right counts as answered."""


def read_columns(
    db: Database, run_id: int, columns: Sequence[str]
) -> Iterator[list[tuple[object, ...]]]:
    """Yield some columns of a run's results in batches, in the order of their keys."""
    selected = ", ".join(map(_column_sql, columns))
    source = "stored_results s"
    if any(name in TEXT_COLUMNS for name in columns):
        source += " CROSS JOIN current_answers a ON a.id = s.answer_id"
    sql = f"SELECT {selected} FROM {source} WHERE s.run_id = ? ORDER BY s.question_key"
    return db.batches(sql, run_id)


def empty_columns(db: Database, run_id: int, columns: Sequence[str]) -> list[str]:
    """Return those of the columns in which none of a run's results has a value."""
    if not columns:
        return []
    counts = ", ".join(f"count({name})" for name in columns)
    (row,) = db.rows(f"SELECT {counts} FROM stored_results WHERE run_id = ?", run_id)
    return [name for name, count in zip(columns, row, strict=True) if count == 0]


def mean_costs(db: Database, run_id: int, *, verified: bool) -> dict[str, float]:
    """Average each known cost over a run's scored results, or only over the verified ones."""
    means = ", ".join(f"avg({cost})" for cost in COST_FIELDS)
    sql = f"SELECT {means} FROM stored_results WHERE run_id = ? AND status = 'scored'"
    if verified:
        sql += " AND question_state = 'verified'"
    (row,) = db.rows(sql, run_id)
    return {cost: mean for cost, mean in zip(COST_FIELDS, row, strict=True) if mean is not None}


def count_distinct(db: Database, run_id: int) -> list[tuple[object, ...]]:
    """Return each combination of `COUNTED_COLUMNS` in a run, followed by how often it occurs."""
    columns = ", ".join(COUNTED_COLUMNS)
    sql = f"SELECT {columns}, count(*) FROM stored_results WHERE run_id = ? GROUP BY {columns}"
    return [tuple(row) for row in db.rows(sql, run_id)]


def count_outcomes(db: Database, run_id: int) -> Counter[Outcome]:
    """Count a run's answers by outcome, without the stale, excluded and held-out ones."""
    rows = db.rows(
        f"""SELECT {COUNTED_OUTCOME_SQL}, count(*) FROM stored_results
        WHERE run_id = ? AND {IS_CURRENT_SQL} GROUP BY 1""",
        run_id,
    )
    return Counter({Outcome(outcome): count for outcome, count in rows})


def count_statuses(db: Database, run_id: int) -> Counter[str]:
    """Count a run's results by their status."""
    sql = "SELECT status, count(*) AS n FROM stored_results WHERE run_id = ? GROUP BY status"
    return Counter({row["status"]: row["n"] for row in db.rows(sql, run_id)})


def stale_answer_ids(db: Database) -> set[int]:
    """Return the ids of the answers whose results are stale, in all runs."""
    return {
        row[0] for row in db.rows("SELECT answer_id FROM stored_results WHERE status = 'stale'")
    }


@contextmanager
def changing_questions(db: Database, count: int) -> Iterator[None]:
    """Open a transaction in which the results of about this many questions will change.

    If they are most of the project's, every run is stored whole at the end, which is quicker.
    """
    with db.write():
        is_most = 2 * count > db.value("SELECT count(*) FROM items")
        db.execute("UPDATE runs SET importing = 1 WHERE ? AND NOT archived", is_most)
        yield
        db.execute("UPDATE runs SET importing = 0 WHERE importing")


def version(db: Database, run_id: int) -> int:
    """Return a number that rises whenever one of the run's results is written."""
    number: int = db.value("SELECT results_version FROM runs WHERE id = ?", run_id)
    return number


def count_inconsistent(db: Database) -> int:
    """Count the stored results that are missing, left over, or differ from their history."""
    count: int = db.value(
        """SELECT count(*) FROM (
            SELECT run_id, question_key
            FROM (SELECT * FROM results_to_store EXCEPT SELECT * FROM stored_results)
            UNION
            SELECT run_id, question_key FROM stored_results s WHERE NOT EXISTS (
                SELECT 1 FROM current_answers WHERE id = s.answer_id))"""
    )
    return count


def _column_sql(name: str) -> str:
    if name in USUAL_VALUES:
        return f"nullif(s.{name}, '{USUAL_VALUES[name]}')"
    return f"a.{name}" if name in TEXT_COLUMNS else f"s.{name}"
