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

_ENOUGH = 2000


@dataclass(frozen=True)
class SampledAnswer:
    result: Result
    answer_context: AnswerContext

    @property
    def asks(self) -> list[str]:
        """The fields to fill: those that the judge filled."""
        scored = self.result.judgment and self.result.judgment.correctness is not None
        grades = ["correctness", "detailedness"] if scored else ["correct"]
        return grades + ["gate_passed"] * self.result.gated


def in_sample_order(answers: Iterable[tuple[int, str, bool]]) -> list[int]:
    """However far a person gets, each task and verdict has had its share: no weights needed."""
    strata = defaultdict(list)
    for answer_id, task, right in answers:
        strata[task, right].append(answer_id)
    places = {}
    for stratum, ids in strata.items():
        for rank, answer_id in enumerate(sorted(ids, key=partial(stable_random, "blind sample"))):
            places[answer_id] = (rank + stable_random(*stratum)) / len(ids)
    return sorted(places, key=places.__getitem__)


def _pool(db: Database, run_ids: Sequence[int]) -> list[tuple[int, str, bool]]:
    """The judged answers, or a random part of them that is more than anyone will mark."""
    for one_in in (64, 8):
        if len(found := gradings.markable_answers(db, run_ids, one_in)) >= _ENOUGH:
            return found
    return gradings.markable_answers(db, run_ids)


class BlindSample:
    def __init__(self, project: Project, person: Author, names: Sequence[str]) -> None:
        db = project.db
        self._db, self._person = db, person
        ids = [runs.get(db, name).id for name in names]
        order = in_sample_order(_pool(db, ids))
        if not order:
            raise UserError(gradings.NOTHING_JUDGED_MESSAGE)
        mine = {each.answer_id for each in gradings.by_people(db, ids) if each.by == person.name}
        self.marked = len(mine)
        self.drawn: SampledAnswer | None = None
        self._waiting = deque(answer_id for answer_id in order if answer_id not in mine)
        self._undos: UndoStack[int] = UndoStack()

    def draw(self) -> None:
        self.drawn = None
        while self._waiting and self.drawn is None:
            result = results.get(self._db, self._waiting[0])
            if result is None or result.answer_stale:
                self._waiting.popleft()
            else:
                self.drawn = SampledAnswer(
                    result, load_answer_context(self._db, self._person, result)
                )

    def in_view(self) -> SampledAnswer:
        if self.drawn is None:
            raise UserError("No answer is left to mark.")
        return self.drawn

    def mark(self, fields: Fields) -> str:
        drawn, marks = self.in_view(), marks_from(fields)
        if any(getattr(marks, name) is None for name in drawn.asks):
            raise UserError("Fill every field. To pass over this answer, leave and skip it.")
        self._keep(drawn.result, marks, 1)
        taking_back = partial(self._keep, drawn.result, Judgment(), -1)
        self._undos.push(Undo(taking_back, "Your mark is taken back."), self._waiting.popleft())
        self.draw()
        return "Marked."

    def skip(self) -> None:
        self.in_view()
        self._waiting.rotate(-1)
        self.draw()

    def undo(self) -> str:
        outcome, answer_id = self._undos.pop()
        self._waiting.appendleft(answer_id)
        self.draw()
        return outcome

    def _keep(self, result: Result, marks: Judgment, change: int) -> None:
        basis = judgments.basis_without_rubric(result.judging_basis)
        gradings.add_blind_mark(self._db, result.answer_id, marks, self._person, basis)
        self.marked += change
