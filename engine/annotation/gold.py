"""Serve gold items blind among a verifier's ordinary work, some with a planted fault."""

from dataclasses import replace

from cfgtui.engine.annotation.queues import QueueContext, QueuePosition
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import GoldSettings
from cfgtui.store.hashing import stable_random
from cfgtui.store.review import gold
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.gold import GoldAnswer

PLANTED_SHARE = 0.5
"""So someone who approves everything, or nothing, is right half of the time."""


def must_qualify(db: Database, settings: GoldSettings, person: str) -> bool:
    """Say whether a person has yet to pass the qualifying round.

    They pass once enough of a row of `qualifying` gold answers are right. There is no round
    while the project has fewer gold items than that.
    """
    length = settings.qualifying
    if not length or len(gold.usable_ids(db)) < length or gold.is_established(db, person):
        return False
    right = [answer.is_right for answer in gold.answers(db, person)]
    rounds = (right[end - length : end] for end in range(length, len(right) + 1))
    return not any(sum(answers) / length >= settings.pass_share for answers in rounds)


class GoldDealer:
    """Gives one person a video's gold items at a time, in `queue_context.gold`.

    Like ordinary work they come video by video, so what they were is told only after the last.
    """

    def __init__(self, db: Database, queue_context: QueueContext, settings: GoldSettings) -> None:
        self._db = db
        self._context = queue_context
        self._person = queue_context.person.name
        self._settings = settings
        self._dealt: list[Item[Question]] = []
        self._answers: dict[int, GoldAnswer] = {}

    def is_dealt(self, item: Item[Content]) -> bool:
        """Say whether the item is being shown as a gold item."""
        return item.id in self._context.gold

    def next_in_video(self, current: QueuePosition | None) -> QueuePosition | None:
        """Return the next dealt item that has no answer yet."""
        waiting = [
            QueuePosition(item.video_id, item.id)
            for item in self._dealt
            if item.id not in self._answers
        ]
        if current and current.question_id is not None:
            current_id = current.question_id
            waiting.sort(key=lambda position: (position.question_id or 0) <= current_id)
        return next(iter(waiting), None)

    def is_qualifying(self) -> bool:
        """Say whether the person's verdicts do not count yet."""
        return must_qualify(self._db, self._settings, self._person)

    def deal_if_due(self) -> QueuePosition | None:
        """Deal another video's gold items if it is time to, and return the first."""
        if self._context.queue is not Queue.VERIFY:
            return None
        unseen = gold.unseen_by(self._db, self._person)
        if not unseen or not (self._is_behind_rate() or self.is_qualifying()):
            return None
        video_id = min(unseen, key=lambda video_id: stable_random("gold", self._person, video_id))
        questions = items.questions_of(self._db, video_id)
        self._dealt = [item for item in questions if item.id in unseen[video_id]]
        self._answers = {}
        self._context.gold = {item.id: self._as_shown(item) for item in self._dealt}
        return self.next_in_video(None)

    def answer(self, item_id: int, *, approved: bool, note: str) -> str:
        """Record a verdict on a dealt item. After the video's last, return how the person did."""
        if item_id in self._answers:
            raise UserError("You have given your verdict on this already.")
        (item,) = (item for item in self._dealt if item.id == item_id)
        shown = self._context.gold[item_id]
        planted = None if shown == item.content else shown.answer
        self._answers[item_id] = GoldAnswer(item_id, self._person, planted, approved, note)
        gold.save_answer(self._db, self._answers[item_id])
        if len(self._answers) < len(self._dealt):
            return ""
        feedback = self._feedback()
        self._dealt, self._context.gold = [], {}
        return feedback

    def require_qualified(self) -> None:
        """Refuse a verdict on a real item until the person has passed the qualifying round."""
        if self.is_qualifying():
            raise UserError(self.describe_round())

    def describe_round(self) -> str:
        """Say what the person must do to qualify."""
        settings = self._settings
        message = (
            f"Your verdicts count once you have {settings.pass_share:.0%} of "
            f"{settings.qualifying} gold items in a row right, in `cfgtui verify`."
        )
        if not gold.unseen_by(self._db, self._person):
            message += " You have seen them all, so ask your lead to add more."
        return message

    def _is_behind_rate(self) -> bool:
        answered = len(gold.answers(self._db, self._person))
        total = answered + gold.count_verdicts_since_marking(self._db, self._person)
        # The random part keeps the gaps between gold items from being counted.
        return answered + stable_random("due", self._person, answered) < self._settings.rate * total

    def _as_shown(self, item: Item[Question]) -> Question:
        """Return the question, or a copy with a wrong option or another video's answer."""
        question = item.content
        if stable_random("plant", self._person, item.key) >= PLANTED_SHARE:
            return question
        candidates = question.options or gold.other_answers(self._db, item)
        wrong = [text for text in candidates if text.casefold() != question.answer.casefold()]
        if not wrong:
            return question
        answer = min(wrong, key=lambda text: stable_random(self._person, item.key, text))
        return replace(question, answer=answer)

    def _feedback(self) -> str:
        missed = [item for item in self._dealt if not self._answers[item.id].is_right]
        right = len(self._dealt) - len(missed)
        message = f"That was gold, with known answers: you had {right} of {len(self._dealt)} right."
        for item in missed:
            if self._answers[item.id].approved:
                message += (
                    f" {item.key} had a planted fault: its answer is “{item.content.answer}”."
                )
            else:
                message += f" {item.key} was sound."
        return message
