"""A person's marks on an answer, which are laid over the judge's field by field."""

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

_FLAGS = ("gate_passed", "correct")
_SCORES = ("correctness", "detailedness")


def marks_on(db: Database, result: Result) -> Judgment:
    return Judgment() if result.mark_id is None else judgments.get(db, result.mark_id)


def fields_of(marks: Judgment) -> dict[str, str]:
    values = {name: getattr(marks, name) for name in (*_FLAGS, *_SCORES)}
    return {name: "" if value is None else str(int(value)) for name, value in values.items()}


def marks_from(fields: Fields) -> Judgment:
    gate_passed, correct = (fields[name] == "1" if fields.get(name) else None for name in _FLAGS)
    scores = (
        parse_whole_number(fields.get(name, ""), name.capitalize(), 0, 10) for name in _SCORES
    )
    return Judgment(gate_passed, correct, next(scores), next(scores))


def toggle_gate(db: Database, by: Author, seen: Result) -> Undo | None:
    """Fail a gate that stands passed, and pass any other."""
    if not seen.gated:
        raise UserError("This question is not gated, so its answers have no gate.")
    return mark(db, by, seen, replace(marks_on(db, seen), gate_passed=not seen.gate_passed))


def describe_gate_toggle(seen: Result) -> str:
    return f"Marked the gate of {seen.run} as {'failed' if seen.gate_passed else 'passed'}."


def mark(
    db: Database, by: Author, seen: Result, marks: Judgment, *, blind: bool = False
) -> Undo | None:
    """Replace the marks that stand on an answer. A field that is None is left to the judge."""
    if seen.outcome is Outcome.ERROR:
        raise UserError("This answer ended in an error, so there is nothing to mark.")
    if seen.answer_stale:
        raise UserError(
            "This answers an earlier version of the question. Run it again to renew it."
        )
    before = marks_on(db, seen)
    if marks == before:
        return None
    _replace(db, by, seen, before, marks, blind)
    return Undo(
        partial(_replace, db, by, seen, marks, before, seen.marked_blind),
        "Your mark is taken back.",
    )


def _replace(
    db: Database, by: Author, seen: Result, expected: Judgment, marks: Judgment, blind: bool
) -> None:
    with db.write():
        now = results.get(db, seen.answer_id)
        if now is None or now.judging_basis != seen.judging_basis:
            raise UserError("The answer, its question or its caption has changed. Look again.")
        if marks_on(db, now) != expected:
            raise UserError("Someone else has marked this answer meanwhile. Look again.")
        judgments.add(
            db,
            now.answer_id,
            marks,
            by,
            judgments.basis_without_rubric(now.judging_basis),
            blind=blind,
        )
