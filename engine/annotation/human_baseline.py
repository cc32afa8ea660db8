"""People answer the benchmark as a model would, which gives the human baseline."""

import time
from dataclasses import dataclass
from functools import partial

from cfgtui.engine.annotation import editing
from cfgtui.engine.annotation.editing import Edit
from cfgtui.engine.annotation.undo import Undo, UndoStack
from cfgtui.store.authors import Author
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import answers, runs
from cfgtui.store.evaluation.answers import Answer, Outcome, Usage
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random
from cfgtui.store.review import exposure, unsaved_edits

DEFAULT_BASELINE_RUN = "human"


@dataclass(frozen=True)
class BaselineQuestion:
    video: Video
    item: Item[Question]


class HumanBaseline:
    """Asks only about videos whose items the person has never had before them.

    Several people can share a run. Each meets the videos in an order of their own, so that they
    seldom collide, and a run that is left unfinished is a random sample.
    """

    def __init__(self, project: Project, person: Author, run: str, *, verified: bool) -> None:
        self._db = db = project.db
        self._person = person
        self._verified = verified
        self.name = run
        if (found := runs.find(db, run)) and found.origin is not RunOrigin.PEOPLE:
            raise UserError(f"The run {run!r} holds a system's answers. Use another name.")
        seen = exposure.videos_seen(db, person.name)
        with_file = videos.with_file(db).values()
        unseen = [video for video in with_file if video.id not in seen]
        self._videos = sorted(unseen, key=lambda video: stable_random(person.name, video.name))
        self._skipped: set[int] = set()
        self._undos: UndoStack[BaselineQuestion] = UndoStack()
        self._since = time.monotonic()
        self.excluded_videos = len(with_file) - len(unseen)
        """How many videos are left out, as the person has worked on them."""
        self.answered = 0
        self.asked: BaselineQuestion | None = None

    def start(self) -> str:
        self._advance()
        return ""

    def pick(self, number: int) -> str:
        options = self.asked.item.content.options if self.asked else ()
        if not 1 <= number <= len(options):
            return ""
        return self._answer(options[number - 1], options[number - 1])

    def begin_answer(self) -> Edit:
        asked = self._here()
        if asked.item.content.closed:
            raise UserError("Choose an option, by its number.")
        slot, blank = self._slot(asked), {"answer": ""}
        return editing.begin_edit(self._db, self._person, asked.video.id, slot, None, blank)

    def keep(self, edit: Edit) -> None:
        editing.autosave(self._db, self._person, edit)

    def discard(self, edit: Edit) -> str:
        self._undos.push(editing.discard(self._db, self._person, edit), self._here())
        return "Your text is discarded."

    def write(self, edit: Edit) -> str:
        if not (text := edit.fields["answer"].strip()):
            raise UserError("The answer is empty.")
        return self._answer(text, None)

    def skip(self) -> str:
        self._skipped.add(self._here().item.id)
        self._advance()
        return "Skipped, until you open this again."

    def undo(self) -> str:
        outcome, self.asked = self._undos.pop()
        if self.asked.video not in self._videos:
            self._videos.insert(0, self.asked.video)
        self._since = time.monotonic()
        return outcome

    def _answer(self, reply: str, choice: str | None) -> str:
        db, asked = self._db, self._here()
        answer = Answer(
            asked.item.key,
            Outcome.ANSWERED,
            answers.answer_basis(asked.item.content, asked.video.fingerprint),
            reply,
            reply,
            choice,
            usage=Usage(seconds=time.monotonic() - self._since),
            tags={"person": self._person.name},
        )
        with db.write():
            first = asked.item.key not in answers.finished_keys(db, self._run_id(), asked.video.id)
            if first:
                answers.save(db, self._run_id(), answer)
            unsaved_edits.delete(db, self._person.name, asked.video.id, self._slot(asked))
        if first:
            self.answered += 1
            self._undos.push(Undo(partial(self._retract, asked), "Answer again."), asked)
        self._advance()
        return "Answered." if first else "Someone else has just answered that, and theirs stands."

    def _retract(self, asked: BaselineQuestion) -> None:
        answers.supersede(self._db, self._run_id(), asked.item.key)
        self.answered -= 1

    def _advance(self) -> None:
        self.asked, self._since = None, time.monotonic()
        while self._videos:
            video = self._videos[0]
            run = runs.find(self._db, self.name)
            done = answers.finished_keys(self._db, run.id, video.id) if run else set()
            for item in items.questions_of(self._db, video.id):
                wanted = item.state is ItemState.VERIFIED if self._verified else item.state.live
                if wanted and item.key not in done and item.id not in self._skipped:
                    self.asked = BaselineQuestion(video, item)
                    return
            self._videos.pop(0)

    def _run_id(self) -> int:
        """The run is made by the first answer, so that a look at this screen leaves none."""
        db, name = self._db, self.name
        with db.write():
            return (runs.find(db, name) or runs.add(db, name, None, RunOrigin.PEOPLE, {})).id

    def _here(self) -> BaselineQuestion:
        if self.asked is None:
            raise UserError("No question is left for you.")
        return self.asked

    def _slot(self, asked: BaselineQuestion) -> str:
        return f"{editing.BASELINE_SLOT_PREFIX}:{self._run_id()}:{asked.item.id}"
