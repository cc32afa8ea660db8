"""People answer the benchmark as a model would, which gives the human baseline."""

import time
from dataclasses import dataclass
from functools import partial

from cfgtui.engine.annotation import editing
from cfgtui.engine.annotation.editing import BASELINE_SLOT_PREFIX, Edit
from cfgtui.engine.annotation.undo import Undo, UndoStack
from cfgtui.store.authors import Author
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import answers, runs
from cfgtui.store.evaluation.answers import Answer, Outcome, Usage
from cfgtui.store.evaluation.runs import Run, RunOrigin
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random
from cfgtui.store.review import exposure, unsaved_edits

DEFAULT_BASELINE_RUN = "human"


@dataclass(frozen=True)
class BaselineQuestion:
    """A question to answer, with its video."""

    video: Video
    item: Item[Question]


class HumanBaseline:
    """Asks one person the benchmark's questions, and stores their answers in a run.

    Videos whose items the person has seen are left out. Several people can share a run. Each gets
    the videos in a different order, so that they seldom collide and an unfinished run is a random
    sample. The run is created when its first answer is stored, and no sooner.

    Each action returns the message to show, which may be empty.
    """

    def __init__(self, project: Project, person: Author, run: str, *, verified: bool) -> None:
        self._db = project.db
        self._person = person
        self._only_verified = verified
        self.run_name = run
        self._find_run()  # Refuse a system's run before any question is asked.

        seen_ids = exposure.videos_seen(self._db, person.name)
        playable = videos.with_file(self._db).values()
        unseen = [video for video in playable if video.id not in seen_ids]
        self._videos = sorted(unseen, key=lambda video: stable_random(person.name, video.name))
        self._skipped_ids: set[int] = set()
        self._undo_stack: UndoStack[BaselineQuestion] = UndoStack()
        self._asked_at = time.monotonic()
        self.excluded_videos = len(playable) - len(unseen)
        """How many videos are left out because the person has worked on them."""
        self.answer_count = 0
        self.question: BaselineQuestion | None = None
        """The question being asked, or None if there is none left."""

    def start(self) -> str:
        """Go to the first question that has no answer."""
        self._advance()
        return ""

    def pick(self, number: int) -> str:
        """Answer a closed question with an option, counted from 1. Other numbers are ignored."""
        options = self.question.item.content.options if self.question else ()
        if not 1 <= number <= len(options):
            return ""
        option = options[number - 1]
        return self._store_answer(option, choice=option)

    def begin_answer(self) -> Edit:
        """Open the form for an open question, with any text that the person left unsaved."""
        question = self._require_question()
        if question.item.content.closed:
            raise UserError("Choose an option, by its number.")
        slot = self._resume_slot(question)
        blank = {"answer": ""}
        return editing.begin_edit(self._db, self._person, question.video.id, slot, None, blank)

    def autosave(self, edit: Edit) -> None:
        """Autosave the form's text, without making it the answer."""
        editing.autosave(self._db, self._person, edit)

    def discard(self, edit: Edit) -> str:
        """Delete the form's unsaved text. Undo brings it back."""
        undo = editing.discard(self._db, self._person, edit)
        self._undo_stack.push(undo, self._require_question())
        return "Your text is discarded."

    def submit(self, edit: Edit) -> str:
        """Store the form's text as the answer, and go to the next question."""
        text = edit.fields["answer"].strip()
        if not text:
            raise UserError("The answer is empty.")
        return self._store_answer(text, choice=None)

    def skip(self) -> str:
        """Leave the question unanswered, and go to the next one."""
        self._skipped_ids.add(self._require_question().item.id)
        self._advance()
        return "Skipped, until you open this again."

    def undo(self) -> str:
        """Revert the latest answer or discard, and return to its question."""
        message, self.question = self._undo_stack.pop()
        if self.question.video not in self._videos:
            self._videos.insert(0, self.question.video)
        self._asked_at = time.monotonic()
        return message

    def _store_answer(self, reply: str, choice: str | None) -> str:
        db = self._db
        question = self._require_question()
        answer = Answer(
            question_key=question.item.key,
            outcome=Outcome.ANSWERED,
            basis=answers.answer_basis(question.item.content, question.video.fingerprint),
            raw_reply=reply,
            reply=reply,
            choice=choice,
            usage=Usage(seconds=time.monotonic() - self._asked_at),
            tags={"person": self._person.name},
        )
        with db.write():
            run = self._find_run() or runs.add(db, self.run_name, None, RunOrigin.PEOPLE, {})
            is_first = question.item.key not in answers.finished_keys(db, run.id, question.video.id)
            if is_first:
                answers.save(db, run.id, answer)
            for slot in self._slots(question):
                unsaved_edits.delete(db, self._person.name, question.video.id, slot)
        if is_first:
            self.answer_count += 1
            retract = partial(self._retract_answer, run.id, question.item.key)
            self._undo_stack.push(Undo(retract, "Answer again."), question)
        self._advance()
        if is_first:
            return "Answered."
        return "Someone else has just answered that, and theirs stands."

    def _retract_answer(self, run_id: int, question_key: str) -> None:
        answers.supersede(self._db, run_id, question_key)
        self.answer_count -= 1

    def _advance(self) -> None:
        self.question = None
        self._asked_at = time.monotonic()
        while self._videos:
            video = self._videos[0]
            run = self._find_run()
            answered_keys = answers.finished_keys(self._db, run.id, video.id) if run else set()
            for item in items.questions_of(self._db, video.id):
                if item.key not in answered_keys and self._should_ask(item):
                    self.question = BaselineQuestion(video, item)
                    return
            self._videos.pop(0)

    def _should_ask(self, item: Item[Question]) -> bool:
        if item.id in self._skipped_ids:
            return False
        return item.state is ItemState.VERIFIED if self._only_verified else item.state.live

    def _find_run(self) -> Run | None:
        """Return the run if it exists yet. Another person, or a model, can create it any time."""
        run = runs.find(self._db, self.run_name)
        if run and run.origin is not RunOrigin.PEOPLE:
            raise UserError(
                f"The run {self.run_name!r} holds a system's answers. Use another name."
            )
        return run

    def _require_question(self) -> BaselineQuestion:
        if self.question is None:
            raise UserError("No question is left for you.")
        return self.question

    def _slots(self, question: BaselineQuestion) -> list[str]:
        """List the slots that may have the question's unsaved text. New text goes in the first.

        A slot refers to the run by its id, or by its name if the typing began before the run
        existed. The two begin differently, because a run's name can be a number.
        """
        name_slot = f"{BASELINE_SLOT_PREFIX}-name:{self.run_name}:{question.item.id}"
        if run := self._find_run():
            return [f"{BASELINE_SLOT_PREFIX}:{run.id}:{question.item.id}", name_slot]
        return [name_slot]

    def _resume_slot(self, question: BaselineQuestion) -> str:
        """Return the slot with the latest unsaved text, and delete any text that it replaced."""
        slots = self._slots(question)
        edits = unsaved_edits.of_person(self._db, self._person.name)
        slots_with_text = [edit.slot for edit in edits if edit.slot in slots]
        if not slots_with_text:
            return slots[0]
        latest_slot, *older_slots = slots_with_text
        for slot in older_slots:
            unsaved_edits.delete(self._db, self._person.name, question.video.id, slot)
        return latest_slot
