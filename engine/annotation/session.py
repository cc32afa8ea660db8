"""What an annotator or a verifier can do to the item in view.

Each action returns what to tell the person, if anything. A desk belongs to one thread.
"""

import time
from functools import partial

from cfgtui.engine.annotation import (
    easy_questions,
    editing,
    forms,
    history,
    marks,
    queues,
    verification,
)
from cfgtui.engine.annotation.cursor import Cursor, Pane
from cfgtui.engine.annotation.editing import CAPTION_SLOT, NEW_SLOT, Edit, NoteKind
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.history import RevisionHistory
from cfgtui.engine.annotation.queues import QueueContext, QueuePosition
from cfgtui.engine.annotation.search import validate_filter
from cfgtui.engine.annotation.undo import Undo, UndoStack
from cfgtui.engine.annotation.video_claim import VideoClaim, describe_claim
from cfgtui.engine.annotation.views import ItemView
from cfgtui.store.authors import Author
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.content import Caption, Content
from cfgtui.store.dataset.events import EventKind, Span
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import QuestionForm
from cfgtui.store.review import exposure, unsaved_edits
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.verdicts import Decision, NewVerdict

_MOST_HOLDERS_NAMED = 2
_LONGEST_KEY_NAMED = 24  # a key that a file did not give is the question's whole text


class AnnotationSession:
    def __init__(
        self, project: Project, person: Author, queue: Queue, item_filter: ItemFilter | None = None
    ) -> None:
        self._project = project
        self._db = project.db
        self._person = person
        self._undos: UndoStack[QueuePosition] = UndoStack()
        self._looking: tuple[QueuePosition, float] | None = None
        self.queue_context = QueueContext(person, queue, item_filter or ItemFilter())
        self.video_claim = VideoClaim(self._db, person.name, 60 * project.settings.claim_minutes)
        self.cursor = Cursor(self._db, self.queue_context, self.video_claim)

    # Finding work

    def start(self) -> str:
        """Begin where text was left unsaved, and else at the first item that waits."""
        left = (
            []
            if self.queue_context.item_filter
            else editing.unsaved_edits_of(self._db, self._person.name)
        )
        if not left:
            return self._first()
        if left[0].slot == NEW_SLOT:
            self.cursor.go_to_video(left[0].video_id)
        else:
            self.cursor.go(
                QueuePosition(left[0].video_id, editing.question_id_of_slot(left[0].slot))
            )
        return "Your unsaved text is back."

    def set_filter(self, to: ItemFilter) -> str:
        self.cursor.set_filter(validate_filter(self._project, to))
        return self._first()

    def skip(self) -> str:
        return "" if self.cursor.skip() else self.idle_message("Nothing else waits for you here.")

    def idle_message(self, when_done: str) -> str:
        """Who has the work that is left, or `when_done` if there is none."""
        found = queues.work_held_by_others(self._db, self.queue_context)
        parts = [describe_claim(claim) for claim in found.claims[:_MOST_HOLDERS_NAMED]]
        if more := found.claims[_MOST_HOLDERS_NAMED:]:
            parts.append(f"{len(more)} more are held")
        if found.assignees:
            parts.append(f"work is assigned to {', '.join(found.assignees)}")
        return f"Others have the rest: {'; '.join(parts)}." if parts else when_done

    def start_timer(self) -> None:
        """Note when the person came to the item in view, for the time that a verdict took."""
        if (view := self.cursor.view) and (not self._looking or self._looking[0] != view.place):
            self._looking = (view.place, time.monotonic())

    # Verdicts

    def pick(self, number: int) -> str:
        """A verifier's own answer to a closed question. The first one stands."""
        item_view = self.cursor.current.question
        if (
            item_view
            and item_view.asks_for_pick
            and 1 <= number <= len(item_view.item.content.options)
        ):
            choice = item_view.item.content.options[number - 1]
            exposure.save_pick(self._db, self._person.name, item_view.item.revision_id, choice)
            self.cursor.go(QueuePosition(item_view.item.video_id, item_view.item.id))
        return ""

    def approve(self) -> str:
        return self._decide(self._picked_item_view(), Decision.APPROVE)

    def object_to(self, item_view: ItemView[Content], decision: Decision, reason: str) -> str:
        return self._decide(item_view, decision, reason.strip())

    def settle(self, item_view: ItemView[Content], decision: Decision, reason: str) -> str:
        self.video_claim.require(item_view.item.video_id)
        undo = verification.settle(self._db, self._person, item_view.item, decision, reason.strip())
        return self._move_on(item_view, "Settled", undo)

    # Notes

    def begin_note(self, note: NoteKind) -> tuple[ItemView[Content], Edit]:
        """An objection needs no pick, as a question may be one that cannot be answered."""
        item_view = self._item_view() if note is NoteKind.COMMENT else self._claimed_item_view()
        if note is NoteKind.SETTLEMENT:
            verification.check_can_settle(self._db, self._person, self._unblinded(item_view).item)
        blank = {"reason": ""} | ({"decision": ""} if note is NoteKind.SETTLEMENT else {})
        return item_view, self._begin(editing.note_slot(note, item_view.item), item_view, blank)

    def comment(self, item_view: ItemView[Content], edit: Edit) -> str:
        if not (text := edit.fields["reason"].strip()):
            raise UserError("The comment is empty.")
        with self._db.write():
            events.record(self._db, item_view.item, EventKind.COMMENTED, self._person, note=text)
            unsaved_edits.delete(self._db, self._person.name, edit.video_id, edit.slot)
        self.cursor.reload()
        return "Commented." + " Comments show after your verdict." * (item_view.state is None)

    def set_span(self, span: Span | None) -> str:
        """The evidence span is no part of the revision, so approvals stand."""
        item_view = self._claimed_item_view()
        mark = partial(events.set_span, self._db, item_view.item, by=self._person)
        mark(span)
        self._did(Undo(partial(mark, item_view.span), "The evidence span is as it was."))
        return "Evidence: {:.2f} to {:.2f} s.".format(*span) if span else "No evidence span."

    # Editing

    def begin_edit(self) -> Edit:
        if self.cursor.current.item_view is None:
            self.video_claim.require(self.cursor.current.video_view.video.id)
            return self._begin(CAPTION_SLOT, None, forms.fields_of(Caption("")))
        item_view = self._picked_item_view()
        return self._begin(
            editing.slot_of(item_view.item), item_view, forms.fields_of(item_view.item.content)
        )

    def begin_new(self) -> Edit:
        self.video_claim.require(self.cursor.current.video_view.video.id)
        beside = self.cursor.current.question
        task = beside.item.content.task if beside else None
        return self._begin(NEW_SLOT, None, forms.blank_question(self._project.settings, task))

    def switch_gate(self) -> Edit | str:
        """Switch the question's gate off, or open its form to ask for the false premise."""
        item_view = self.cursor.current.question
        if (
            item_view is None
            or self.cursor.current.pane is Pane.CAPTION
            or item_view.item.content.closed
        ):
            raise UserError("Only an open question can be gated.")
        edit, question = self.begin_edit(), item_view.item.content
        if not (question.gated and question.false_premise):
            return edit.with_fields({**edit.fields, "form": QuestionForm.GATED})
        ungated = edit.with_fields({**edit.fields, "form": QuestionForm.OPEN})
        if edit.fields != edit.original:
            return ungated  # saving it here would save text that they have not finished
        self.save(ungated)
        return "The question is no longer gated."

    def keep(self, edit: Edit) -> None:
        editing.autosave(self._db, self._person, edit)

    def discard(self, edit: Edit) -> str:
        self._did(editing.discard(self._db, self._person, edit))
        return "Your text is discarded."

    def save(self, edit: Edit) -> str:
        """Needs no claim: finished text is never turned away, and a conflict is shown."""
        item_id, undo = editing.save(self._db, self._person, edit)
        self.queue_context.touched.add(item_id)
        self.cursor.go(QueuePosition(edit.video_id, None if edit.slot == CAPTION_SLOT else item_id))
        self._undos.push(undo, self.cursor.current.place)
        if undo is None:
            return "Nothing changed."
        flagged = sum(item.flagged for item in self.cursor.current.video_view.live)
        aside = f" Questions drafted from the old caption are flagged: {flagged}."
        return "Saved. It still needs your approval." + aside * (
            edit.slot == CAPTION_SLOT and flagged > 0
        )

    # History

    def history(self) -> tuple[ItemView[Content], list[RevisionHistory]]:
        item_view = self._unblinded(self._item_view())
        return item_view, history.of_item(self._db, item_view.item.id)

    def restore_revision(
        self, item_view: ItemView[Content], revision_history: RevisionHistory
    ) -> str:
        self.video_claim.require(item_view.item.video_id)
        self._did(
            editing.restore_revision(
                self._db, self._person, item_view.item, revision_history.content
            )
        )
        return f"Revision {revision_history.number} is back, as a new revision to approve."

    def restore(self) -> str:
        self._did(easy_questions.restore(self._db, self._person, self._claimed_item_view().item))
        return "Restored. No filter will take it again."

    def toggle_answer_gate(self) -> str:
        answer = self.cursor.current.answer
        if answer is None:
            raise UserError("Select a model's answer first.")
        self._did(marks.toggle_gate(self._db, self._person, answer))
        return marks.describe_gate_toggle(answer)

    def undo(self) -> str:
        outcome, place = self._undos.pop()
        if self.cursor.view and place == self.cursor.view.place:
            self.cursor.reload()
        else:
            self.cursor.go(place)
        return outcome

    def _first(self) -> str:
        if self.cursor.advance():
            return ""
        self.cursor.reload()
        return self.idle_message("Nothing waits for you here.") if self.cursor.view else ""

    def _decide(self, item_view: ItemView[Content], decision: Decision, reason: str = "") -> str:
        db, me = self._db, self._person
        seconds = time.monotonic() - self._looking[1] if self._looking else None
        self.video_claim.require(item_view.item.video_id)
        blind = item_view.state is None and exposure.is_new_to(db, me.name, item_view.item.id)
        verdict = NewVerdict(me.name, decision, reason, seconds, blind, item_view.picked)
        undo = verification.decide(db, me, item_view.item, verdict)
        return self._move_on(item_view, history.PAST_TENSE[decision].capitalize(), undo)

    def _move_on(self, item_view: ItemView[Content], done: str, undo: Undo) -> str:
        item = item_view.item
        self.queue_context.touched.add(item.id)
        self._undos.push(undo, self.cursor.current.place)
        name = "the question" if len(item.key) > _LONGEST_KEY_NAMED else item.key
        name = "the caption" if isinstance(item.content, Caption) else name
        state = items.get(self._db, item.id).state
        outcome = f"{done} {name}." if done.lower() == state else f"{done} {name}: it is {state}."
        if self.cursor.advance():
            return outcome
        self.video_claim.release()  # a dispute stays in this queue, but now waits for someone else
        self.cursor.reload()
        return f"{outcome} {self.idle_message('Nothing else waits for you here.')}"

    def _did(self, undo: Undo | None) -> None:
        if item_view := self.cursor.current.item_view:
            self.queue_context.touched.add(item_view.item.id)
        self._undos.push(undo, self.cursor.current.place)
        self.cursor.reload()

    def _begin(self, slot: str, item_view: ItemView[Content] | None, original: Fields) -> Edit:
        video_id = self.cursor.current.video_view.video.id
        revision_id = item_view.item.revision_id if item_view else None
        return editing.begin_edit(self._db, self._person, video_id, slot, revision_id, original)

    def _item_view(self) -> ItemView[Content]:
        if item_view := self.cursor.current.item_view:
            return item_view
        raise UserError("This video has no caption yet. Write one first.")

    def _claimed_item_view(self) -> ItemView[Content]:
        self.video_claim.require((item_view := self._item_view()).item.video_id)
        return item_view

    def _picked_item_view(self) -> ItemView[Content]:
        if (item_view := self._claimed_item_view()).asks_for_pick:
            raise UserError("First choose your own answer, by its number.")
        return item_view

    @staticmethod
    def _unblinded(item_view: ItemView[Content]) -> ItemView[Content]:
        if item_view.state is None:
            raise UserError("That is hidden until you give your verdict.")
        return item_view
