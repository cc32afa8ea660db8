"""Labels that say why an answer is wrong, given by people or by a model."""

import time
from dataclasses import dataclass

from cfgtui.store.authors import Author, Source, author_from_row
from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation import judgments
from cfgtui.store.evaluation.results import Result

_FRESH = "answer_id = a.id AND instr(a.judging_basis, basis) = 1"
_STANDING_LABELS = f"""
    SELECT a.question_key, f.* FROM current_answers a
    CROSS JOIN stored_results s ON s.run_id = a.run_id AND s.question_key = a.question_key
    CROSS JOIN failure_labels f ON f.id = coalesce(
        (SELECT iif(mode || note = '', NULL, id) FROM failure_labels
         WHERE {_FRESH} AND source = 'person' ORDER BY id DESC LIMIT 1),
        (SELECT max(id) FROM failure_labels WHERE {_FRESH} AND source = 'model'))
    WHERE NOT s.correct"""
"""The label that counts for each answer that is wrong now. It lapses as a person's mark does."""


@dataclass(frozen=True)
class FailureLabel:
    """A failure mode from the settings, or none, with a note."""

    mode: str
    note: str
    author: Author


def add(db: Database, result: Result, label: FailureLabel) -> None:
    """Label an answer, in place of its earlier label."""
    db.insert(
        "failure_labels",
        answer_id=result.answer_id,
        basis=judgments.basis_without_rubric(result.judging_basis),
        mode=label.mode,
        note=label.note,
        created_at=time.time(),
        **label.author.columns(),
    )


def retract(db: Database, result: Result, earlier: FailureLabel, person: Author) -> None:
    """Bring back the label that a person has replaced."""
    is_persons = earlier.author.source is Source.PERSON
    add(db, result, earlier if is_persons else FailureLabel("", "", person))


def of_answer(db: Database, answer_id: int) -> FailureLabel | None:
    """Return the label that stands on a wrong answer, if it has one."""
    row = db.row(f"{_STANDING_LABELS} AND a.id = ?", answer_id)
    return None if row is None else FailureLabel(row["mode"], row["note"], author_from_row(row))


def of_run(db: Database, run_id: int) -> dict[str, FailureLabel]:
    """Return the labels that stand on a run's wrong answers, by their questions' keys."""
    labelled = "a.id IN (SELECT answer_id FROM failure_labels)"
    return {
        row["question_key"]: FailureLabel(row["mode"], row["note"], author_from_row(row))
        for row in db.rows(f"{_STANDING_LABELS} AND {labelled} AND +a.run_id = ?", run_id)
    }
