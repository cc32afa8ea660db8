"""What an annotator or a verifier can do to the item in view.

Each action returns what to tell the person, if anything. A desk belongs to one thread.
"""

import time
from functools import partial

from cfgtui.engine.workflow import editing, filtering, forms, history, marks, queues, verification
from cfgtui.engine.workflow.cursor import Cursor, Pane
from cfgtui.engine.workflow.editing import CAPTION_SLOT, NEW_SLOT, Edit, Note
from cfgtui.engine.workflow.forms import Fields
from cfgtui.engine.workflow.history import Chapter
from cfgtui.engine.workflow.hold import Hold, held_by
from cfgtui.engine.workflow.queues import Place, Sitting
from cfgtui.engine.workflow.searching import checked
from cfgtui.engine.workflow.sheets import Card
from cfgtui.engine.workflow.undo import Undo, UndoStack
from cfgtui.store import events, items, sightings, unsaved
from cfgtui.store.assignments import Queue
from cfgtui.store.authors import Author
from cfgtui.store.content import Caption, Content
from cfgtui.store.errors import UserError
from cfgtui.store.events import Event, Span
from cfgtui.store.narrowing import Narrowing
from cfgtui.store.project import Project
from cfgtui.store.settings import Form
from cfgtui.store.verdicts import Decision, Verdict

_MOST_HOLDERS_NAMED = 2
_LONGEST_KEY_NAMED = 24  # a key that a file did not give is the question's whole text


class Desk:
    def __init__(
        self, project: Project, person: Author, queue: Queue, narrowing: Narrowing | None = None
    ) -> None:
        self._project = project
        self._db = project.db
        self._person = person
        self._undos: UndoStack[Place] = UndoStack()
        self._looking: tuple[Place, float] | None = None
        self.sitting = Sitting(person, queue, narrowing or Narrowing())
        self.hold = Hold(self._db, person.name, 60 * project.settings.claim_minutes)
        self.cursor = Cursor(self._db, self.sitting, self.hold)

    # Finding work

    def start(self) -> str:
        """Begin where text was left unsaved, and else at the first item that waits."""
        left = [] if self.sitting.narrowing else editing.left_by(self._db, self._person.name)
        if not left:
            return self._first()
        if left[0].slot == NEW_SLOT:
            self.cursor.go_to_video(left[0].video_id)
        else:
            self.cursor.go(Place(left[0].video_id, editing.question_in(left[0].slot)))
        return "Your unsaved text is back."

    def narrow(self, to: Narrowing) -> str:
        self.cursor.narrow(checked(self._project, to))
        return self._first()

    def skip(self) -> str:
        return "" if self.cursor.skip() else self.why_idle("Nothing else waits for you here.")

    def why_idle(self, when_done: str) -> str:
        """Who has the work that is left, or `when_done` if there is none."""
        found = queues.elsewhere(self._db, self.sitting)
        parts = [held_by(claim) for claim in found.claims[:_MOST_HOLDERS_NAMED]]
        if more := found.claims[_MOST_HOLDERS_NAMED:]:
            parts.append(f"{len(more)} more are held")
        if found.assignees:
            parts.append(f"work is assigned to {', '.join(found.assignees)}")
        return f"Others have the rest: {'; '.join(parts)}." if parts else when_done

    def keep_time(self) -> None:
        """Note when the person came to the item in view, for the time that a verdict took."""
        if (view := self.cursor.view) and (not self._looking or self._looking[0] != view.place):
            self._looking = (view.place, time.monotonic())

    # Verdicts

    def pick(self, number: int) -> str:
        """A verifier's own answer to a closed question. The first one stands."""
        card = self.cursor.here.question
        if card and card.asks_for_pick and 1 <= number <= len(card.item.content.options):
            choice = card.item.content.options[number - 1]
            sightings.keep_pick(self._db, self._person.name, card.item.revision_id, choice)
            self.cursor.go(Place(card.item.video_id, card.item.id))
        return ""

    def approve(self) -> str:
        return self._decide(self._picked_card(), Decision.APPROVE)

    def object_to(self, card: Card[Content], decision: Decision, reason: str) -> str:
        return self._decide(card, decision, reason.strip())

    def settle(self, card: Card[Content], decision: Decision, reason: str) -> str:
        self.hold.insist(card.item.video_id)
        undo = verification.settle(self._db, self._person, card.item, decision, reason.strip())
        return self._move_on(card, "Settled", undo)

    # Notes

    def begin_note(self, note: Note) -> tuple[Card[Content], Edit]:
        """An objection needs no pick, as a question may be one that cannot be answered."""
        card = self._card() if note is Note.COMMENT else self._held_card()
        if note is Note.SETTLEMENT:
            verification.check_settler(self._db, self._person, self._unblinded(card).item)
        blank = {"reason": ""} | ({"decision": ""} if note is Note.SETTLEMENT else {})
        return card, self._begin(editing.note_slot(note, card.item), card, blank)

    def comment(self, card: Card[Content], edit: Edit) -> str:
        if not (text := edit.fields["reason"].strip()):
            raise UserError("The comment is empty.")
        with self._db.write():
            events.record(self._db, card.item, Event.COMMENTED, self._person, note=text)
            unsaved.drop(self._db, self._person.name, edit.video_id, edit.slot)
        self.cursor.reload()
        return "Commented." + " Comments show after your verdict." * (card.state is None)

    def set_span(self, span: Span | None) -> str:
        """The evidence span is no part of the revision, so approvals stand."""
        card = self._held_card()
        mark = partial(events.set_span, self._db, card.item, by=self._person)
        mark(span)
        self._did(Undo(partial(mark, card.span), "The evidence span is as it was."))
        return "Evidence: {:.2f} to {:.2f} s.".format(*span) if span else "No evidence span."

    # Editing

    def begin_edit(self) -> Edit:
        if self.cursor.here.card is None:
            self.hold.insist(self.cursor.here.sheet.video.id)
            return self._begin(CAPTION_SLOT, None, forms.fields_of(Caption("")))
        card = self._picked_card()
        return self._begin(editing.slot_of(card.item), card, forms.fields_of(card.item.content))

    def begin_new(self) -> Edit:
        self.hold.insist(self.cursor.here.sheet.video.id)
        beside = self.cursor.here.question
        task = beside.item.content.task if beside else None
        return self._begin(NEW_SLOT, None, forms.blank_question(self._project.settings, task))

    def switch_gate(self) -> Edit | str:
        """Switch the question's gate off, or open its form to ask for the false premise."""
        card = self.cursor.here.question
        if card is None or self.cursor.here.pane is Pane.CAPTION or card.item.content.closed:
            raise UserError("Only an open question can be gated.")
        edit, question = self.begin_edit(), card.item.content
        if not (question.gated and question.false_premise):
            return edit.typed({**edit.fields, "form": Form.GATED})
        ungated = edit.typed({**edit.fields, "form": Form.OPEN})
        if edit.fields != edit.original:
            return ungated  # saving it here would save text that they have not finished
        self.save(ungated)
        return "The question is no longer gated."

    def keep(self, edit: Edit) -> None:
        editing.keep(self._db, self._person, edit)

    def discard(self, edit: Edit) -> str:
        self._did(editing.discard(self._db, self._person, edit))
        return "Your text is discarded."

    def save(self, edit: Edit) -> str:
        """Needs no claim: finished text is never turned away, and a conflict is shown."""
        item_id, undo = editing.save(self._db, self._person, edit)
        self.sitting.touched.add(item_id)
        self.cursor.go(Place(edit.video_id, None if edit.slot == CAPTION_SLOT else item_id))
        self._undos.push(undo, self.cursor.here.place)
        if undo is None:
            return "Nothing changed."
        flagged = sum(item.flagged for item in self.cursor.here.sheet.live)
        aside = f" Questions drafted from the old caption are flagged: {flagged}."
        return "Saved. It still needs your approval." + aside * (
            edit.slot == CAPTION_SLOT and flagged > 0
        )

    # History

    def history(self) -> tuple[Card[Content], list[Chapter]]:
        card = self._unblinded(self._card())
        return card, history.of(self._db, card.item.id)

    def bring_back(self, card: Card[Content], chapter: Chapter) -> str:
        self.hold.insist(card.item.video_id)
        self._did(editing.bring_back(self._db, self._person, card.item, chapter.content))
        return f"Revision {chapter.number} is back, as a new revision to approve."

    def restore(self) -> str:
        self._did(filtering.restore(self._db, self._person, self._held_card().item))
        return "Restored. No filter will take it again."

    def toggle_answer_gate(self) -> str:
        answer = self.cursor.here.answer
        if answer is None:
            raise UserError("Select a model's answer first.")
        self._did(marks.toggle_gate(self._db, self._person, answer))
        return marks.gate_toggled(answer)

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
        return self.why_idle("Nothing waits for you here.") if self.cursor.view else ""

    def _decide(self, card: Card[Content], decision: Decision, reason: str = "") -> str:
        db, me = self._db, self._person
        seconds = time.monotonic() - self._looking[1] if self._looking else None
        self.hold.insist(card.item.video_id)
        blind = card.state is None and sightings.is_new_to(db, me.name, card.item.id)
        verdict = Verdict(me.name, decision, reason, seconds, blind, card.picked)
        undo = verification.decide(db, me, card.item, verdict)
        return self._move_on(card, history.PAST[decision].capitalize(), undo)

    def _move_on(self, card: Card[Content], done: str, undo: Undo) -> str:
        item = card.item
        self.sitting.touched.add(item.id)
        self._undos.push(undo, self.cursor.here.place)
        name = "the question" if len(item.key) > _LONGEST_KEY_NAMED else item.key
        name = "the caption" if isinstance(item.content, Caption) else name
        state = items.get(self._db, item.id).state
        outcome = f"{done} {name}." if done.lower() == state else f"{done} {name}: it is {state}."
        if self.cursor.advance():
            return outcome
        self.hold.release()  # a dispute stays in this queue, but now waits for someone else
        self.cursor.reload()
        return f"{outcome} {self.why_idle('Nothing else waits for you here.')}"

    def _did(self, undo: Undo | None) -> None:
        if card := self.cursor.here.card:
            self.sitting.touched.add(card.item.id)
        self._undos.push(undo, self.cursor.here.place)
        self.cursor.reload()

    def _begin(self, slot: str, card: Card[Content] | None, original: Fields) -> Edit:
        video_id = self.cursor.here.sheet.video.id
        revision_id = card.item.revision_id if card else None
        return editing.begin(self._db, self._person, video_id, slot, revision_id, original)

    def _card(self) -> Card[Content]:
        if card := self.cursor.here.card:
            return card
        raise UserError("This video has no caption yet. Write one first.")

    def _held_card(self) -> Card[Content]:
        self.hold.insist((card := self._card()).item.video_id)
        return card

    def _picked_card(self) -> Card[Content]:
        if (card := self._held_card()).asks_for_pick:
            raise UserError("First choose your own answer, by its number.")
        return card

    @staticmethod
    def _unblinded(card: Card[Content]) -> Card[Content]:
        if card.state is None:
            raise UserError("That is hidden until you give your verdict.")
        return card
