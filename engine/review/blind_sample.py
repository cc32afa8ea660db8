"""The blind sample: a person marks answers without seeing their run or their judgment."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.marks import marks_from
from cfgtui.engine.annotation.undo import Undo, UndoStack
from cfgtui.engine.review.answer_context import AnswerContext, load_answer_context
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import gradings, judgments, results, runs
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.results import Result
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random

_MIN_POOL_SIZE = 2000  # This is more answers than anyone will mark.

Candidate = tuple[int, str, str]
"""An answer's id, its task and its question's key."""


@dataclass(frozen=True)
class SampledAnswer:
    """An answer to mark, with what it is about."""

    result: Result
    answer_context: AnswerContext

    @property
    def required_fields(self) -> list[str]:
        """The marks that the person must give, which are those that the judge gave."""
        judgment = self.result.judgment
        if judgment and judgment.correctness is not None:
            names = ["correctness", "detailedness"]
        else:
            names = ["correct"]
        if self.result.gated:
            names.append("gate_passed")
        return names


def in_sample_order(candidates: Iterable[Candidate]) -> list[int]:
    """Order answers' ids so that every prefix is a sample of questions, stratified by task.

    The runs' answers to a question follow each other, since a difference between runs is measured
    best on the same questions. The order of the questions does not depend on the runs, so marks
    that were made for one comparison serve the next.
    """
    strata: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for answer_id, task, key in candidates:
        strata[task][key].append(answer_id)
    # Each stratum is shuffled, and then spread evenly between 0 and 1 from a random offset.
    sort_keys = {}
    for task, ids_by_key in strata.items():
        offset = stable_random(task)
        for rank, key in enumerate(sorted(ids_by_key, key=partial(stable_random, "blind sample"))):
            for answer_id in ids_by_key[key]:
                sort_keys[answer_id] = ((rank + offset) / len(ids_by_key), stable_random(answer_id))
    return sorted(sort_keys, key=sort_keys.__getitem__)


def _load_candidates(db: Database, run_ids: Sequence[int]) -> list[Candidate]:
    """Load the judged answers, or only a random part of them if there are very many."""
    for one_in in (64, 8):
        candidates = gradings.markable_answers(db, run_ids, one_in)
        if len(candidates) >= _MIN_POOL_SIZE:
            return candidates
    return gradings.markable_answers(db, run_ids)


class BlindSample:
    """One person's pass through the sample. Their marks measure and correct the judge."""

    def __init__(self, project: Project, person: Author, run_names: Sequence[str]) -> None:
        self._db = project.db
        self._person = person
        run_ids = [runs.get(self._db, name).id for name in run_names]
        answer_ids = in_sample_order(_load_candidates(self._db, run_ids))
        if not answer_ids:
            raise UserError(gradings.NOTHING_JUDGED_MESSAGE)
        marks = gradings.by_people(self._db, run_ids)
        marked_ids = {mark.answer_id for mark in marks if mark.grader == person.name}
        # What others have marked comes last, so that each person's marks add to the sample.
        answer_ids.sort(key={mark.answer_id for mark in marks}.__contains__)
        self._queue = deque(answer_id for answer_id in answer_ids if answer_id not in marked_ids)
        self.run_names = list(run_names)
        self._undo_stack: UndoStack[int] = UndoStack()
        self.marked_count = len(marked_ids)
        self.current: SampledAnswer | None = None
        """The answer to mark now, or None if there is none left."""

    def load_next(self) -> None:
        """Load the first answer in the queue, passing over any that are gone or stale."""
        self.current = None
        while self._queue:
            result = results.get(self._db, self._queue[0])
            if result and not result.answer_stale:
                answer_context = load_answer_context(self._db, self._person, result)
                self.current = SampledAnswer(result, answer_context)
                return
            self._queue.popleft()

    def require_answer(self) -> SampledAnswer:
        """Return the answer to mark now. Raises `UserError` if there is none left."""
        if self.current is None:
            raise UserError("No answer is left to mark.")
        return self.current

    def mark(self, fields: Fields) -> str:
        """Store a form's fields as marks, go to the next answer, and return the message."""
        answer = self.require_answer()
        marks = marks_from(fields)
        if any(getattr(marks, name) is None for name in answer.required_fields):
            raise UserError("Fill every field. To pass over this answer, leave and skip it.")
        self._store_marks(answer.result, marks)
        self.marked_count += 1
        answer_id = self._queue.popleft()
        retract = partial(self._retract_marks, answer.result)
        self._undo_stack.push(Undo(retract, "Your mark is taken back."), answer_id)
        self.load_next()
        return "Marked."

    def skip(self) -> None:
        """Move the current answer to the end of the queue."""
        self.require_answer()
        self._queue.rotate(-1)
        self.load_next()

    def undo(self) -> str:
        """Take back the latest marks, go back to their answer, and return the message."""
        message, answer_id = self._undo_stack.pop()
        self._queue.appendleft(answer_id)
        self.load_next()
        return message

    def _store_marks(self, result: Result, marks: Judgment) -> None:
        basis = judgments.basis_without_rubric(result.judging_basis)
        gradings.add_blind_mark(self._db, result.answer_id, marks, self._person, basis)

    def _retract_marks(self, result: Result) -> None:
        self._store_marks(result, Judgment())
        self.marked_count -= 1
