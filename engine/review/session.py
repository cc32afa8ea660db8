"""A reviewer's sitting: the pair in view, what they may see of it, and what they do to it."""

from dataclasses import dataclass, replace
from functools import partial
from secrets import token_hex

from cfgtui.engine.annotation import marks, verification
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.undo import Undo, UndoStack
from cfgtui.engine.review.answer_context import AnswerContext, load_answer_context
from cfgtui.store.authors import Author
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import preferences, results, runs, traces
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.preferences import Preference
from cfgtui.store.evaluation.results import Result
from cfgtui.store.evaluation.traces import TraceStep
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random
from cfgtui.store.review.verdicts import Decision, NewVerdict


@dataclass(frozen=True)
class AnswerPair:
    sides: tuple[Result, Result]
    """The left and the right."""
    letters: str
    """Which of them is A and which B."""
    answer_context: AnswerContext
    item: Item[Question] | None
    preference: Preference
    """This person's, with the right side as B."""
    hidden: bool
    """Whether names, judgments, costs and the group are kept from view."""
    unseen: bool
    """Whether they always have been, so that a mark counts as blind."""

    @property
    def key(self) -> str:
        return self.sides[0].question_key


class ReviewSession:
    def __init__(self, project: Project, person: Author, *, blind: bool = False) -> None:
        self.blind = blind
        db = project.db
        self._db, self._person = db, person
        self._shuffle = token_hex()
        self._seen: set[int] = set()
        self._marked: set[int] = set()
        """These two hold answers' ids."""
        self._undos: UndoStack[str] = UndoStack()

    def show(self, names: tuple[str, str], key: str) -> AnswerPair | None:
        db = self._db
        with db.read():
            a, b = (results.of_question(db, runs.get(db, name).id, key) for name in names)
        if not (a and b):
            return None
        swapped = self.blind and stable_random(self._shuffle, key) < 0.5
        left, right = (b, a) if swapped else (a, b)
        ids = {a.answer_id, b.answer_id}
        preference = preferences.of_person(db, left.answer_id, right.answer_id, self._person)
        hidden = self.blind and preference.for_b is None and not ids <= self._marked
        if not hidden:
            self._seen |= ids
        answer_context, item = (
            load_answer_context(db, self._person, a),
            items.find_question(db, key),
        )
        unseen = not ids & self._seen and self._person.name not in (a.marked_by, b.marked_by)
        return AnswerPair(
            (left, right),
            "BA" if swapped else "AB",
            answer_context,
            item,
            preference,
            hidden,
            unseen,
        )

    def next_key(self, names: tuple[str, str], key: str | None, by: int) -> str | None:
        """Among all the pairs, for while they are still being counted."""
        ids = [runs.get(self._db, name).id for name in names]
        return results.next_shared_key(self._db, ids, key, by)

    def toggle_gate(self, pair: AnswerPair, answer: Result) -> str:
        self._undos.push(marks.toggle_gate(self._db, self._person, answer), pair.key)
        return marks.describe_gate_toggle(answer)

    def marks_on(self, pair: AnswerPair, answer: Result) -> dict[str, str]:
        return {} if pair.hidden else marks.fields_of(marks.marks_on(self._db, answer))

    def mark(self, pair: AnswerPair, answer: Result, typed: Fields) -> str:
        if pair.hidden:  # others' marks were not in view, so an empty field does not erase them
            standing = marks.fields_of(marks.marks_on(self._db, answer))
            if not (given := {name: text for name, text in typed.items() if text.strip()}):
                return "Nothing changed."
            typed = standing | given
        undo = marks.mark(
            self._db, self._person, answer, marks.marks_from(typed), blind=pair.unseen
        )
        self._undos.push(undo, pair.key)
        self._marked |= {side.answer_id for side in pair.sides}
        return f"Marked the answer of {answer.run}." if undo else "Nothing changed."

    def prefer(self, pair: AnswerPair, for_right: float) -> str:
        left, right = pair.sides
        if left.answer_id == right.answer_id:
            raise UserError("These are one and the same answer.")
        if any(side.answer_stale or side.outcome is Outcome.ERROR for side in pair.sides):
            raise UserError("One of these answers is stale or ended in an error.")
        given = replace(pair.preference, for_b=for_right, blind=pair.unseen)
        preferences.add(self._db, given, self._person)
        taking_back = partial(preferences.add, self._db, pair.preference, self._person)
        self._undos.push(Undo(taking_back, "Your preference is taken back."), pair.key)
        return (
            "You call it a tie."
            if for_right == 0.5
            else f"You prefer {pair.sides[int(for_right)].run}."
        )

    def flag(self, pair: AnswerPair, reason: str) -> str:
        """Dispute the question, which sends it back to those who annotate and verify."""
        assert pair.item
        verdict = NewVerdict(self._person.name, Decision.DISPUTE, reason.strip())
        self._undos.push(verification.decide(self._db, self._person, pair.item, verdict), pair.key)
        return "Flagged. The question now waits in `cfgtui disputes`."

    def traces(self, pair: AnswerPair) -> list[tuple[TraceStep, ...]]:
        if pair.hidden:
            raise UserError("A trace would show which run is which. Give your mark first.")
        found = [traces.of_answer(self._db, side.answer_id) for side in pair.sides]
        if not any(found):
            raise UserError("Neither answer has a trace: only an agent's has.")
        return found

    def undo(self) -> tuple[str, str]:
        """What to say, and the key of the pair that it concerns."""
        return self._undos.pop()
