"""Work through the suspect questions, with a share of random ones among them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, cycle

from cfgtui.engine.analysis.remaining_faults import FaultEstimate, estimate_faults
from cfgtui.engine.analysis.words import quoted
from cfgtui.engine.annotation import editing
from cfgtui.engine.annotation.cursor import Cursor, CursorView, Pane
from cfgtui.engine.annotation.editing import Edit
from cfgtui.engine.annotation.queues import QueuePosition
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.engine.annotation.suspect_ranking import Suspect, SuspectRanking
from cfgtui.engine.annotation.undo import Undo
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.errors import UserError
from cfgtui.store.review import suspects
from cfgtui.store.review.suspects import Check

RANDOM_EVERY = 5


@dataclass(frozen=True)
class _Turn:
    """One question's turn in the queue."""

    suspect: Suspect
    item: Item[Question]
    is_sampled: bool


class _Turns:
    """The queue's turns so far, and those to come. Their order holds still."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._ranked_at = time.time()
        self._upcoming = _mix(SuspectRanking(db), len(suspects.checks(db)))
        self.by_item: dict[int | None, _Turn] = {}

    def is_checked(self, turn: _Turn) -> bool:
        """Say whether anyone has checked the question since the ranking was made."""
        return turn.item.id in suspects.checked_since(self._db, self._ranked_at)

    def waiting(self) -> Iterator[_Turn]:
        """Yield the turns whose questions are still unchecked and live, from the first."""
        checked = suspects.checked_since(self._db, self._ranked_at)
        for upcoming in chain(list(self.by_item.values()), self._upcoming):
            turn = self.by_item.setdefault(upcoming.item.id, upcoming)
            if turn.item.id not in checked and items.get(self._db, turn.item.id).state.live:
                yield turn


class SuspectCursor(Cursor):
    """Moves from suspect to suspect."""

    @cached_property
    def _turns(self) -> _Turns:
        return _Turns(self._db)

    @property
    def turn(self) -> _Turn | None:
        """The turn of the question that the keys act on, unless it has been checked."""
        turn = self._turns.by_item.get(self.current.position.question_id)
        return turn if turn and not self._turns.is_checked(turn) else None

    def advance(self) -> bool:
        """Go to the next question that waits, and return whether there was one."""
        for turn in self._turns.waiting():
            position = QueuePosition(turn.item.video_id, turn.item.id)
            if position not in self._skipped and self._try_claim(position.video_id):
                self.view = self._load_position(position)
                return True
        return False

    def reload(self) -> None:
        """Read the view again, if there is one."""
        if self.view:
            super().reload()

    def prefetch_next(self) -> None:
        """Load nothing, as the next suspect is not known before it is claimed."""

    def _has_work(self, video_id: int) -> bool:
        return True

    def _load_view(
        self, video_id: int, question_id: int | None, pane: Pane, run: str | None
    ) -> CursorView:
        """Put the reasons before the question's own warnings."""
        view = super()._load_view(video_id, question_id, pane, run)
        turn, old = self._turns.by_item.get(view.question_id), view.question
        if not (turn and old and old.item.content == turn.item.content):
            return view
        reasons = ["It is drawn at random, to estimate the faults that remain."]
        if not turn.is_sampled:
            reasons = [*turn.suspect.reasons]
            if turn.suspect.likely_answer:
                reasons.insert(0, f"The likelier answer is {quoted(turn.suspect.likely_answer)}.")
        new = replace(old, warnings=list(dict.fromkeys([*reasons, *old.warnings])))
        questions = [new if one is old else one for one in view.video_view.questions]
        return replace(
            view, video_view=replace(view.video_view, questions=questions, current_question=new)
        )


def _mix(ranking: SuspectRanking, checks_so_far: int) -> Iterator[_Turn]:
    """Yield the suspects with random questions among them, and then the other random ones."""
    ranked = (_Turn(one, one.item, is_sampled=False) for one in ranking.ranked() if one.item)
    sampled = (_Turn(one, one.item, is_sampled=True) for one in ranking.at_random() if one.item)
    places = [(checks_so_far + place) % RANDOM_EVERY for place in range(1, RANDOM_EVERY + 1)]
    for place in cycle(places):
        first, second = (ranked, sampled) if place else (sampled, ranked)
        turn = next(first, None) or next(second, None)
        if turn is None:
            return
        yield turn


class SuspectSession(AnnotationSession):
    """An annotator's session in which mending, rejecting or clearing a suspect is a check."""

    CURSOR = SuspectCursor
    cursor: SuspectCursor

    def start(self, position: QueuePosition | None = None) -> str:
        """Go to the first suspect."""
        self.cursor.advance()
        return ""

    def idle_message(self, when_done: str) -> str:
        """Return `when_done`, as no suspect is assigned to anyone."""
        return when_done

    def progress(self) -> FaultEstimate:
        """Count everyone's checks."""
        return estimate_faults(suspects.checks(self._db), suspects.count_unchecked(self._db))

    def approve(self) -> str:
        """Clear the suspect, and go to the next. That is no approval of the item."""
        turn = self._require_turn()
        item = self._require_claimed_item().item
        was_mended = item.content != turn.item.content
        undo = self._check(turn, Undo(lambda: None, "It is a suspect again."), faulty=was_mended)
        return super()._move_on(f"{'Mended' if was_mended else 'Cleared'} {item.key}.", undo)

    def take_likely_answer(self) -> str:
        """Make the likelier option the right one."""
        turn = self._require_turn()
        question = self.cursor.current.question
        options = question.item.content.options if question else ()
        if turn.is_sampled or turn.suspect.likely_answer not in options:
            raise UserError("No option is likelier. Give the right one's number, or edit it.")
        return self.set_right_option(options.index(turn.suspect.likely_answer) + 1)

    def pick(self, number: int) -> str:
        """Make the option with this number the right one."""
        return self.set_right_option(number)

    def save(self, edit: Edit) -> str:
        """Save a form. If that mends the suspect, go to the next."""
        turn = self.cursor.turn
        if turn is None or edit.slot != editing.slot_of(turn.item):
            return super().save(edit)
        _, undo = editing.save(self._db, self._person, edit)
        if undo is None:
            return "Nothing changed."
        return self._move_on(f"Mended {turn.item.key}. It needs to be approved again.", undo)

    def _move_on(self, message: str, undo: Undo) -> str:
        if turn := self.cursor.turn:
            undo = self._check(turn, undo, faulty=True)
        return super()._move_on(message, undo)

    def _require_turn(self) -> _Turn:
        if turn := self.cursor.turn:
            return turn
        raise UserError("This is no suspect that waits. Skip to the next.")

    def _check(self, turn: _Turn, undo: Undo, *, faulty: bool) -> Undo:
        """Record a check, and return an undo of both it and the action behind it."""
        question = items.get(self._db, turn.item.id).content
        assert isinstance(question, Question)
        suspect, question_hash = turn.suspect, suspects.hash_question(question)
        check = Check(
            turn.item.id, question_hash, suspect.evidence, suspect.score, turn.is_sampled, faulty
        )
        check_id = suspects.add_check(self._db, check, self._person.name)

        def revert() -> None:
            with self._db.write():
                undo.revert()
                suspects.delete_check(self._db, check_id)

        return Undo(revert, undo.message)
