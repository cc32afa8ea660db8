"""Review two runs' answers pair by pair: what a person may see of a pair, and can do to it."""

from dataclasses import dataclass, replace
from functools import partial
from secrets import token_hex

from cfgtui.engine.annotation import marks, verification
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.undo import Undo, UndoStack
from cfgtui.engine.models.reasoning import split_reasoning
from cfgtui.engine.review.answer_context import AnswerContext, load_answer_context
from cfgtui.store.authors import Author
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import failure_labels, preferences, replies, results, runs, traces
from cfgtui.store.evaluation.failure_labels import FailureLabel
from cfgtui.store.evaluation.preferences import Preference
from cfgtui.store.evaluation.results import Result
from cfgtui.store.evaluation.traces import TraceStep
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random
from cfgtui.store.review.verdicts import Decision, NewVerdict

TIE = 0.5
"""The preference for neither answer. 0 prefers the left one, and 1 the right one."""


@dataclass(frozen=True)
class AnswerPair:
    """Two runs' answers to one question, as one person sees them."""

    sides: tuple[Result, Result]
    """The left answer and the right one."""
    letters: str
    """The letter of each side's run: "AB", or "BA" if blind mode swapped them."""
    answer_context: AnswerContext
    item: Item[Question] | None
    preference: Preference
    """This person's preference, with the right side as B."""
    failure_labels: tuple[FailureLabel | None, ...]
    """Why each side is wrong, if someone has said."""
    hidden: bool
    """Whether the runs' names, the judgments, the costs and the pair's group are hidden."""
    never_revealed: bool
    """Whether they have always been hidden from this person, so that a mark counts as blind."""

    @property
    def key(self) -> str:
        """The key of the question that both answer."""
        return self.sides[0].question_key


@dataclass(frozen=True)
class Reasoning:
    """What a thinking model wrote before an answer, and its judge before the grades."""

    model: str
    judge: str


class ReviewSession:
    """One person's review of pairs of answers. Each action returns the message to show.

    Blind mode shuffles the sides, and hides a pair's details until the person has marked it or
    stated a preference.
    """

    def __init__(self, project: Project, person: Author, *, blind: bool = False) -> None:
        self.blind = blind
        self._db = project.db
        self._person = person
        self._shuffle_seed = token_hex()
        self._revealed_answer_ids: set[int] = set()
        self._marked_answer_ids: set[int] = set()
        self._undo_stack: UndoStack[str] = UndoStack()

    def load_pair(self, run_names: tuple[str, str], key: str) -> AnswerPair | None:
        """Load the pair for a question, and note what it reveals. None if a run has no answer."""
        db = self._db
        with db.read():
            a, b = (results.of_question(db, runs.get(db, name).id, key) for name in run_names)
        if not (a and b):
            return None
        swapped = self.blind and stable_random(self._shuffle_seed, key) < 0.5
        left, right = (b, a) if swapped else (a, b)
        preference = preferences.of_person(db, left.answer_id, right.answer_id, self._person)

        answer_ids = {a.answer_id, b.answer_id}
        has_decided = preference.for_b is not None or answer_ids <= self._marked_answer_ids
        hidden = self.blind and not has_decided
        if not hidden:
            self._revealed_answer_ids |= answer_ids
        was_revealed = not answer_ids.isdisjoint(self._revealed_answer_ids)
        has_marked_before = self._person.name in (a.marked_by, b.marked_by)
        return AnswerPair(
            sides=(left, right),
            letters="BA" if swapped else "AB",
            answer_context=load_answer_context(db, self._person, a),
            item=items.find_question(db, key),
            preference=preference,
            failure_labels=tuple(
                failure_labels.of_answer(db, side.answer_id) for side in (left, right)
            ),
            hidden=hidden,
            never_revealed=not (was_revealed or has_marked_before),
        )

    def next_key(self, run_names: tuple[str, str], key: str | None, step: int) -> str | None:
        """Find the next (1) or previous (-1) question that both runs answered.

        This lets a person move on while the pairs are still being sorted into groups.
        """
        run_ids = [runs.get(self._db, name).id for name in run_names]
        return results.next_shared_key(self._db, run_ids, key, step)

    def toggle_gate(self, pair: AnswerPair, answer: Result) -> str:
        """Reverse whether one of the pair's answers passes the gate."""
        undo = marks.toggle_gate(self._db, self._person, answer)
        self._undo_stack.push(undo, pair.key)
        return marks.describe_gate_toggle(answer)

    def marks_on(self, pair: AnswerPair, answer: Result) -> dict[str, str]:
        """Return an answer's marks as a form's fields, or no fields while the pair is hidden."""
        return {} if pair.hidden else marks.fields_of(marks.marks_on(self._db, answer))

    def mark(self, pair: AnswerPair, answer: Result, fields: Fields) -> str:
        """Store a form's fields as the marks on one of the pair's answers."""
        if pair.hidden:
            # The form did not show the existing marks, so an empty field must not erase them.
            filled_fields = {name: text for name, text in fields.items() if text.strip()}
            if not filled_fields:
                return "Nothing changed."
            fields = marks.fields_of(marks.marks_on(self._db, answer)) | filled_fields
        new_marks = marks.marks_from(fields)
        undo = marks.mark(self._db, self._person, answer, new_marks, blind=pair.never_revealed)
        self._undo_stack.push(undo, pair.key)
        self._marked_answer_ids |= {side.answer_id for side in pair.sides}
        return f"Marked the answer of {answer.run}." if undo else "Nothing changed."

    def label_to_edit(self, pair: AnswerPair, side: int) -> FailureLabel:
        """Return a wrong answer's label, or an empty one. Other answers take none."""
        if pair.hidden:
            raise UserError("A label is for a wrong answer. Give your mark first.")
        if pair.sides[side].correct is not False:
            raise UserError("Only an answer that is scored as wrong takes a failure label.")
        return pair.failure_labels[side] or FailureLabel("", "", self._person)

    def label_failure(self, pair: AnswerPair, side: int, mode: str, note: str) -> str:
        """Say why a wrong answer is wrong. An empty mode leaves it without one."""
        answer, earlier = pair.sides[side], self.label_to_edit(pair, side)
        failure_labels.add(self._db, answer, FailureLabel(mode, note.strip(), self._person))
        revert = partial(failure_labels.retract, self._db, answer, earlier, self._person)
        self._undo_stack.push(Undo(revert, "Your label is taken back."), pair.key)
        return f"Labelled the answer of {answer.run}."

    def prefer(self, pair: AnswerPair, for_right: float) -> str:
        """Record a preference for the left answer (0), the right one (1) or neither (`TIE`)."""
        left, right = pair.sides
        if left.answer_id == right.answer_id:
            raise UserError("These are one and the same answer.")
        if any(side.answer_stale or not side.outcome.has_reply for side in pair.sides):
            raise UserError("One of these answers is stale or ended in an error, or was withheld.")
        preference = replace(pair.preference, for_b=for_right, blind=pair.never_revealed)
        preferences.add(self._db, preference, self._person)
        revert = partial(preferences.add, self._db, pair.preference, self._person)
        self._undo_stack.push(Undo(revert, "Your preference is taken back."), pair.key)
        if for_right == TIE:
            return "You call it a tie."
        preferred = right if for_right == 1 else left
        return f"You prefer {preferred.run}."

    def dispute(self, pair: AnswerPair, reason: str) -> str:
        """Dispute the question, which sends it back to those who annotate and verify."""
        assert pair.item
        verdict = NewVerdict(self._person.name, Decision.DISPUTE, reason.strip())
        undo = verification.decide(self._db, self._person, pair.item, verdict)
        self._undo_stack.push(undo, pair.key)
        return "Flagged. The question now waits in `cfgtui disputes`."

    def traces(self, pair: AnswerPair) -> list[tuple[TraceStep, ...]]:
        """Load the steps behind the left answer and the right one. One of them may have none."""
        if pair.hidden:
            raise UserError("A trace would show which run is which. Give your mark first.")
        side_traces = [traces.of_answer(self._db, side.answer_id) for side in pair.sides]
        if not any(side_traces):
            raise UserError("Neither answer has a trace: only an agent's has.")
        return side_traces

    def reasoning(self, pair: AnswerPair, answer: Result) -> Reasoning:
        """Load the reasoning behind one of the pair's answers, and behind its judgment."""
        if pair.hidden:
            raise UserError("Reasoning could show which run is which. Give your mark first.")
        judge_reply = answer.judgment.raw_reply if answer.judgment else None
        by_model, _ = split_reasoning(replies.raw_reply_of(self._db, answer.answer_id) or "")
        by_judge, _ = split_reasoning(judge_reply or "")
        if not (by_model or by_judge):
            raise UserError(f"No reasoning came with this answer of {answer.run}.")
        return Reasoning(by_model, by_judge)

    def undo(self) -> tuple[str, str]:
        """Revert the latest action, and return the message and the key of its pair."""
        return self._undo_stack.pop()
