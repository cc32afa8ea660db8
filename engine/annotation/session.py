"""What an annotator or a verifier can do to the item in view."""

import time
from dataclasses import replace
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
from cfgtui.engine.annotation.editing import CAPTION_SLOT, NEW_QUESTION_SLOT, Edit, NoteKind
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.gold import GoldDealer
from cfgtui.engine.annotation.history import RevisionHistory
from cfgtui.engine.annotation.queues import QueueContext, QueuePosition
from cfgtui.engine.annotation.search import validate_filter
from cfgtui.engine.annotation.undo import Undo, UndoStack
from cfgtui.engine.annotation.video_claim import VideoClaim, describe_claim
from cfgtui.engine.annotation.views import ItemView
from cfgtui.store.authors import Author
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.content import Caption, Content, Question
from cfgtui.store.dataset.events import EventKind, Span
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import QuestionForm
from cfgtui.store.review import exposure, unsaved_edits
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.verdicts import Decision, NewVerdict

_MAX_CLAIMS_IN_MESSAGE = 2
_MAX_KEY_LENGTH_IN_MESSAGE = 24  # A question imported without a key has its text as the key.
_QUEUE_FINISHED = "Nothing else waits for you here."


class AnnotationSession:
    """One person's work on one queue, with their cursor, claim and undo stack.

    Each action returns the message to show, which may be empty. A session must be used from one
    thread only.
    """

    CURSOR = Cursor

    def __init__(
        self, project: Project, person: Author, queue: Queue, item_filter: ItemFilter | None = None
    ) -> None:
        if item_filter and item_filter.state.casefold() == ItemState.ARCHIVED:
            raise UserError(
                "Archived items are in no queue. `cfgtui bulk restore` brings them back."
            )
        self._project = project
        self._db = project.db
        self._person = person
        self._undo_stack: UndoStack[QueuePosition] = UndoStack()
        self._timed_position: QueuePosition | None = None
        self._timer_start = 0.0
        self.queue_context = QueueContext(person, queue, item_filter or ItemFilter())
        self.video_claim = VideoClaim(self._db, person.name, 60 * project.settings.claim_minutes)
        self._gold = GoldDealer(self._db, self.queue_context, project.settings.gold)
        self.cursor = self.CURSOR(self._db, self.queue_context, self.video_claim, self._gold)

    # Finding work

    def start(self, position: QueuePosition | None = None) -> str:
        """Go to a position, or to where text was left unsaved, or to the first item that waits."""
        if position:
            self.cursor.go_to(position)
            return ""
        if self.queue_context.item_filter:
            return self._go_to_first()
        unsaved = editing.unsaved_edits_of(self._db, self._person.name)
        if not unsaved:
            return self._go_to_first()
        latest = unsaved[0]
        if latest.slot == NEW_QUESTION_SLOT:
            self.cursor.go_to_video(latest.video_id)
        else:
            question_id = editing.question_id_of_slot(latest.slot)
            self.cursor.go_to(QueuePosition(latest.video_id, question_id))
        return "Your unsaved text is back."

    def set_filter(self, item_filter: ItemFilter) -> str:
        """Show only the items that match, and go to the first one that waits."""
        self.cursor.set_filter(validate_filter(self._project, item_filter))
        return self._go_to_first()

    def skip(self) -> str:
        """Leave the current item for last, and go to the next."""
        return "" if self.cursor.skip() else self.idle_message(_QUEUE_FINISHED)

    def idle_message(self, when_done: str) -> str:
        """Say who has the work that is left, or return `when_done` if there is none."""
        if self.queue_context.queue is Queue.VERIFY and self._gold.is_qualifying():
            return self._gold.describe_round()
        others = queues.find_others_work(self._db, self.queue_context)
        parts = [describe_claim(claim) for claim in others.claims[:_MAX_CLAIMS_IN_MESSAGE]]
        if len(others.claims) > _MAX_CLAIMS_IN_MESSAGE:
            parts.append(f"{len(others.claims) - _MAX_CLAIMS_IN_MESSAGE} more are claimed")
        if others.assignees:
            parts.append(f"work is assigned to {', '.join(others.assignees)}")
        return f"Others have the rest: {'; '.join(parts)}." if parts else when_done

    def start_timer(self) -> None:
        """Start timing the verdict on the current item, unless it is being timed already."""
        view = self.cursor.view
        if view and view.position != self._timed_position:
            self._timed_position = view.position
            self._timer_start = time.monotonic()

    # Verdicts

    def pick(self, number: int) -> str:
        """Record a verifier's own answer to a closed question. Only their first pick counts."""
        question = self.cursor.current.question
        if question is None or not question.needs_pick:
            return ""
        item = question.item
        if 1 <= number <= len(item.content.options):
            choice = item.content.options[number - 1]
            exposure.save_pick(self._db, self._person.name, item.revision_id, choice)
            self.cursor.go_to(QueuePosition(item.video_id, item.id))
        return ""

    def approve(self) -> str:
        """Approve the current item, and go to the next."""
        return self._decide(self._require_picked_item(), Decision.APPROVE)

    def object_to(
        self, item_view: ItemView[Content], decision: Decision, reason: str, category: str = ""
    ) -> str:
        """Reject or dispute an item, and go to the next. `category` is from the settings' list."""
        return self._decide(item_view, decision, reason.strip(), category)

    def settle(self, item_view: ItemView[Content], decision: Decision | None, reason: str) -> str:
        """End a dispute by approving or rejecting the item, and go to the next."""
        if decision is None:
            raise UserError("Choose the outcome.")
        self._gold.require_qualified()
        self.video_claim.require(item_view.item.video_id)
        undo = verification.settle(self._db, self._person, item_view.item, decision, reason.strip())
        return self._finish_verdict(item_view.item, "Settled", undo)

    # Notes

    def begin_note(self, kind: NoteKind) -> tuple[ItemView[Content], Edit]:
        """Open the form for a note, and return it with the item that the note is about.

        A comment needs no claim. An objection needs no pick, because the question may be one that
        cannot be answered.
        """
        if kind is NoteKind.COMMENT:
            item_view = self._require_item()
        else:
            item_view = self._require_claimed_item()
        blank = {"reason": ""}
        if kind is NoteKind.REASON:
            blank["category"] = ""
        if kind is NoteKind.SETTLEMENT:
            _check_not_blind(item_view)
            verification.check_can_settle(self._db, self._person, item_view.item)
            blank["decision"] = ""
        slot = editing.note_slot(kind, item_view.item)
        return item_view, self._open_form(slot, item_view.item, blank)

    def comment(self, item_view: ItemView[Content], edit: Edit) -> str:
        """Add the form's text to an item as a comment."""
        text = edit.fields["reason"].strip()
        if not text:
            raise UserError("The comment is empty.")
        if self._gold.is_dealt(item_view.item):
            text = f"(Shown as a gold item, perhaps with a planted fault.) {text}"
        with self._db.write():
            events.record(self._db, item_view.item, EventKind.COMMENTED, self._person, note=text)
            unsaved_edits.delete(self._db, self._person.name, edit.video_id, edit.slot)
        self.cursor.reload()
        if item_view.is_blind:
            return "Commented. Comments show after your verdict."
        return "Commented."

    def set_span(self, span: Span | None) -> str:
        """Set or clear the evidence span. It is no part of the revision, so approvals stand."""
        item_view = self._require_claimed_item()
        if self._gold.is_dealt(item_view.item):
            raise UserError("This item's evidence span cannot be changed. Give your verdict.")
        events.set_span(self._db, item_view.item, span, self._person)
        revert = partial(events.set_span, self._db, item_view.item, item_view.span, self._person)
        self._finish_action(Undo(revert, "The evidence span is as it was."))
        return f"Evidence: {span[0]:.2f} to {span[1]:.2f} s." if span else "No evidence span."

    # Editing

    def begin_edit(self) -> Edit:
        """Open the form for the current item, or for the caption that the video still lacks."""
        view = self.cursor.current
        if view.item_view is None:
            self.video_claim.require(view.video_id)
            return self._open_form(CAPTION_SLOT, None, forms.fields_of(Caption("")))
        item = self._require_picked_item().item
        return self._open_form(editing.slot_of(item), item, forms.fields_of(item.content))

    def begin_new_question(self) -> Edit:
        """Open the form for a new question, which starts with the current question's task."""
        view = self.cursor.current
        self.video_claim.require(view.video_id)
        task = view.question.item.content.task if view.question else None
        blank = forms.blank_question(self._project.settings, task)
        return self._open_form(NEW_QUESTION_SLOT, None, blank)

    def toggle_gated(self) -> Edit | str:
        """Make a gated question an ordinary one, or return the form that asks for its premise."""
        view = self.cursor.current
        if view.question is None or view.pane is Pane.CAPTION or view.question.item.content.closed:
            raise UserError("Only an open question can be gated.")
        question = view.question.item.content
        edit = self.begin_edit()
        if not (question.gated and question.false_premise):
            return edit.with_fields({**edit.fields, "form": QuestionForm.GATED})
        was_gold = self._is_edit_of_gold(edit)
        ungated = edit.with_fields({**edit.fields, "form": QuestionForm.OPEN})
        if edit.is_changed:
            return ungated  # Saving it now would also save text that the person has not finished.
        message = self.save(ungated)
        return message if was_gold else "The question is no longer gated."

    def count_options(self) -> int:
        """Claim the closed question on screen, and return the number of its options."""
        view = self.cursor.current
        if (
            view.question is None
            or view.pane is Pane.CAPTION
            or not view.question.item.content.closed
        ):
            raise UserError("Only a closed question has a right option.")
        self._require_picked_item()
        return len(view.question.item.content.options)

    def set_right_option(self, number: int) -> str:
        """Save a revision in which the option with this number is the right one."""
        if number > self.count_options():
            raise UserError(f"There is no option {number}.")
        edit = self.begin_edit()
        if edit.is_changed:
            raise UserError("You have an unsaved edit of this question. Resume it first.")
        return self.save(edit.with_fields({**edit.fields, "right": str(number)}))

    def begin_clip_range(self) -> ItemView[Question]:
        """Claim the current question, and return it."""
        view = self.cursor.current
        if view.question is None or view.pane is Pane.CAPTION:
            raise UserError("Only a question has a clip range.")
        self._require_picked_item()
        if self._gold.is_dealt(view.question.item):
            raise UserError("This item's clip range cannot be changed. Give your verdict.")
        return view.question

    def set_clip_range(self, question: ItemView[Question], start: str, end: str) -> str:
        """Save a revision with this clip range, or with none if both times are empty."""
        self._finish_action(editing.set_clip(self._db, self._person, question.item, start, end))
        return "Saved. It still needs your approval."

    def autosave(self, edit: Edit) -> None:
        """Autosave a form's text, without changing the item."""
        if not self._is_edit_of_gold(edit):  # Its text may hold a planted fault.
            editing.autosave(self._db, self._person, edit)

    def discard(self, edit: Edit) -> str:
        """Delete a form's unsaved text. Undo brings it back."""
        self._finish_action(editing.discard(self._db, self._person, edit))
        return "Your text is discarded."

    def save(self, edit: Edit) -> str:
        """Save a form as a revision, and select the item.

        It needs no claim, so that finished text is never turned away. If someone else saved first,
        it raises `ConflictError`.
        """
        if self._is_edit_of_gold(edit):
            if not edit.is_changed:
                return "Nothing changed."
            edited = [text for name, text in edit.fields.items() if text != edit.original.get(name)]
            note = f"Edited to: {' | '.join(edited)}"
            return self._decide(self._require_item(), Decision.REJECT, note, verb="Saved")
        item_id, undo = editing.save(self._db, self._person, edit)
        is_caption = edit.slot == CAPTION_SLOT
        self.queue_context.touched_ids.add(item_id)
        self.cursor.go_to(QueuePosition(edit.video_id, None if is_caption else item_id))
        self._undo_stack.push(undo, self.cursor.current.position)
        if undo is None:
            return "Nothing changed."
        message = "Saved. It still needs your approval."
        flagged = sum(item.flagged for item in self.cursor.current.video_view.live_questions)
        if is_caption and flagged:
            message += f" Questions drafted from the old caption are flagged: {flagged}."
        return message

    # History

    def history(self) -> tuple[ItemView[Content], list[RevisionHistory]]:
        """Return the current item and its history, which a blind verifier may not see."""
        item_view = self._require_item()
        _check_not_blind(item_view)
        return item_view, history.of_item(self._db, item_view.item.id)

    def restore_revision(self, item_view: ItemView[Content], revision: RevisionHistory) -> str:
        """Bring back an earlier revision's content, as a new revision."""
        self.video_claim.require(item_view.item.video_id)
        undo = editing.restore_revision(self._db, self._person, item_view.item, revision.content)
        self._finish_action(undo)
        return f"Revision {revision.number} is back, as a new revision to approve."

    def restore(self) -> str:
        """Bring back the current question, which was filtered out as too easy."""
        item = self._require_claimed_item().item
        self._finish_action(easy_questions.restore(self._db, self._person, item))
        return "Restored. No filter will take it again."

    def toggle_answer_gate(self) -> str:
        """Reverse whether the selected model's answer passes the gate."""
        answer = self.cursor.current.answer
        if answer is None:
            raise UserError("Select a model's answer first.")
        self._finish_action(marks.toggle_gate(self._db, self._person, answer))
        return marks.describe_gate_toggle(answer)

    def undo(self) -> str:
        """Revert the latest action, and return to the item that it was taken on."""
        message, position = self._undo_stack.pop()
        if self.cursor.view and position == self.cursor.view.position:
            self.cursor.reload()
        else:
            self.cursor.go_to(position)
        return message

    def _go_to_first(self) -> str:
        if self.cursor.advance():
            return self._gold.describe_round() if self._gold.is_qualifying() else ""
        self.cursor.reload()
        return self.idle_message("Nothing waits for you here.") if self.cursor.view else ""

    def _decide(
        self,
        item_view: ItemView[Content],
        decision: Decision,
        reason: str = "",
        category: str = "",
        verb: str | None = None,
    ) -> str:
        item = item_view.item
        name = self._person.name
        verb = verb or history.DECISION_VERBS[decision].capitalize()
        seconds = time.monotonic() - self._timer_start if self._timed_position else None
        choice = item_view.picked_option
        verdict = NewVerdict(name, decision, reason, seconds, choice=choice, category=category)
        if self._gold.is_dealt(item):
            approved = decision is Decision.APPROVE
            feedback = self._gold.answer(item.id, approved=approved, note=verdict.full_reason)
            undo = Undo(lambda: None, "That was a gold item, on which your first verdict stands.")
            return self._move_on(feedback or f"{verb} {_short_name(item)}.", undo)
        self._gold.require_qualified()
        self.video_claim.require(item.video_id)
        blind = item_view.is_blind and exposure.is_new_to(self._db, name, item.id)
        undo = verification.decide(self._db, self._person, item, replace(verdict, blind=blind))
        return self._finish_verdict(item, verb, undo)

    def _finish_verdict(self, item: Item[Content], verb: str, undo: Undo) -> str:
        """Make a verdict undoable, go to the next item, and return the message."""
        self.queue_context.touched_ids.add(item.id)
        state = items.get(self._db, item.id).state
        if verb.lower() == state:
            return self._move_on(f"{verb} {_short_name(item)}.", undo)
        return self._move_on(f"{verb} {_short_name(item)}: it is {state}.", undo)

    def _move_on(self, message: str, undo: Undo) -> str:
        self._undo_stack.push(undo, self.cursor.current.position)
        if self.cursor.advance():
            return message
        self.video_claim.release()  # A dispute stays in this queue, but waits for someone else.
        self.cursor.reload()
        return f"{message} {self.idle_message(_QUEUE_FINISHED)}"

    def _is_edit_of_gold(self, edit: Edit) -> bool:
        return editing.question_id_of_slot(edit.slot) in self.queue_context.gold

    def _finish_action(self, undo: Undo | None) -> None:
        """Make an action undoable, and stay on the item."""
        view = self.cursor.current
        if view.item_view:
            self.queue_context.touched_ids.add(view.item_view.item.id)
        self._undo_stack.push(undo, view.position)
        self.cursor.reload()

    def _open_form(self, slot: str, item: Item[Content] | None, original: Fields) -> Edit:
        video_id = self.cursor.current.video_id
        revision_id = item.revision_id if item else None
        return editing.begin_edit(self._db, self._person, video_id, slot, revision_id, original)

    def _require_item(self) -> ItemView[Content]:
        item_view = self.cursor.current.item_view
        if item_view is None:
            raise UserError("This video has no caption yet. Write one first.")
        return item_view

    def _require_claimed_item(self) -> ItemView[Content]:
        item_view = self._require_item()
        if not self._gold.is_dealt(item_view.item):
            self.video_claim.require(item_view.item.video_id)
        return item_view

    def _require_picked_item(self) -> ItemView[Content]:
        """Claim the current item, and refuse it while a verifier still has to answer it."""
        item_view = self._require_claimed_item()
        if item_view.needs_pick:
            raise UserError("First choose your own answer, by its number.")
        return item_view


def _check_not_blind(item_view: ItemView[Content]) -> None:
    if item_view.is_blind:
        raise UserError("That is hidden until you give your verdict.")


def _short_name(item: Item[Content]) -> str:
    if isinstance(item.content, Caption):
        return "the caption"
    return item.key if len(item.key) <= _MAX_KEY_LENGTH_IN_MESSAGE else "the question"
