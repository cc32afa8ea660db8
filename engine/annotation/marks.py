"""A person's marks on an answer, which override the judge's field by field."""

from dataclasses import replace
from functools import partial

from cfgtui.engine.annotation.forms import Fields, parse_whole_number
from cfgtui.engine.annotation.undo import Undo
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import judgments, results
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.results import Result


def marks_on(db: Database, result: Result) -> Judgment:
    """Load the marks in force on an answer. Every field is None if it has none."""
    return Judgment() if result.mark_id is None else judgments.get(db, result.mark_id)


def fields_of(marks: Judgment) -> dict[str, str]:
    """Return marks as a form's fields: a flag is "1" or "0", and what is not marked is empty."""
    values = {
        "gate_passed": marks.gate_passed,
        "correct": marks.correct,
        "correctness": marks.correctness,
        "detailedness": marks.detailedness,
    }
    return {name: "" if value is None else str(int(value)) for name, value in values.items()}


def marks_from(fields: Fields) -> Judgment:
    """Parse a form's fields as marks. A field that is empty or absent is not marked."""
    return Judgment(
        gate_passed=_parse_flag(fields.get("gate_passed", "")),
        correct=_parse_flag(fields.get("correct", "")),
        correctness=parse_whole_number(fields.get("correctness", ""), "Correctness", 0, 10),
        detailedness=parse_whole_number(fields.get("detailedness", ""), "Detailedness", 0, 10),
    )


def toggle_gate(db: Database, author: Author, result: Result) -> Undo | None:
    """Mark an answer's gate as failed if it now counts as passed, and as passed otherwise."""
    if not result.gated:
        raise UserError("This question is not gated, so its answers have no gate.")
    marks = replace(marks_on(db, result), gate_passed=not result.gate_passed)
    return mark(db, author, result, marks)


def describe_gate_toggle(result: Result) -> str:
    """Return the message for `toggle_gate`, from the result as it was before the toggle."""
    return f"Marked the gate of {result.run} as {'failed' if result.gate_passed else 'passed'}."


def mark(
    db: Database, author: Author, result: Result, marks: Judgment, *, blind: bool = False
) -> Undo | None:
    """Replace the marks on an answer, and return an undo unless nothing changed.

    A field that is None is left to the judge. `result` is the answer as the person saw it.
    """
    if result.outcome is Outcome.ERROR:
        raise UserError("This answer ended in an error, so there is nothing to mark.")
    if result.outcome is Outcome.CONTENT_FILTERED:
        raise UserError("A content filter withheld this answer, so there is nothing to mark.")
    if result.answer_stale:
        raise UserError(
            "This answers an earlier version of the question. Run it again to renew it."
        )
    previous = marks_on(db, result)
    if marks == previous:
        return None
    store_marks = partial(_store_if_unchanged, db, author, result)
    store_marks(expected=previous, new=marks, blind=blind)
    revert = partial(store_marks, expected=marks, new=previous, blind=result.marked_blind)
    return Undo(revert, "Your mark is taken back.")


def _parse_flag(text: str) -> bool | None:
    return text == "1" if text else None


def _store_if_unchanged(
    db: Database, author: Author, result: Result, *, expected: Judgment, new: Judgment, blind: bool
) -> None:
    with db.write():
        current = results.get(db, result.answer_id)
        if current is None or current.judging_basis != result.judging_basis:
            raise UserError("The answer, its question or its caption has changed. Look again.")
        if marks_on(db, current) != expected:
            raise UserError("Someone else has marked this answer meanwhile. Look again.")
        basis = judgments.basis_without_rubric(current.judging_basis)
        judgments.add(db, current.answer_id, new, author, basis, blind=blind)
