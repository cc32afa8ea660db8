"""Give a verdict on the revision that a person has seen, and settle a dispute."""

from collections.abc import Callable, Sequence
from functools import partial

from cfgtui.engine.annotation import editing
from cfgtui.engine.annotation.editing import NoteKind
from cfgtui.engine.annotation.undo import Undo
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.review import unsaved_edits, verdicts
from cfgtui.store.review.verdicts import Decision, NewVerdict, Verdict

_Step = Callable[[], None]


def decide(db: Database, by: Author, seen: Item[Content], verdict: NewVerdict) -> Undo:
    if verdict.decision is Decision.DISPUTE and not verdict.reason:
        raise UserError("A dispute needs a reason.")
    steps: list[_Step] = []
    with db.write():
        item = _as_seen(db, seen)
        counted = False
        if verdict.decision is Decision.APPROVE:
            _check_approvable(db, by, item)
            counted = any(
                v.person == by.name and not v.is_objection for v in verdicts.in_force(db, item.id)
            )
            if seen.flagged and item.flagged:
                steps.append(_clear_flag(db, by, item))
            elif counted:
                raise UserError("You have approved this already, and each person counts once.")
        if not counted:
            steps.append(_give(db, by, item, verdict))
        unsaved_edits.delete(db, by.name, item.video_id, editing.note_slot(NoteKind.REASON, item))
    return Undo(partial(_all_of, db, steps), "Your verdict is withdrawn.")


def settle(db: Database, by: Author, seen: Item[Content], decision: Decision, reason: str) -> Undo:
    """A third person approves or rejects, and the verdicts against theirs are set aside."""
    if not reason:
        raise UserError("Settling a dispute needs a reason.")
    with db.write():
        item = _as_seen(db, seen)
        check_can_settle(db, by, item)
        if approving := decision is Decision.APPROVE:
            _check_approvable(db, by, item)
        overruled: list[int | None] = [
            each.id
            for each in verdicts.in_force(db, item.id)
            if each.decision is not decision or each.revision_id != item.revision_id
        ]
        if not approving and verdicts.is_imported_as_verified(db, item.id):
            overruled.append(None)
        steps: list[_Step] = []
        for verdict_id in overruled:
            events.record(db, item, EventKind.SETTLED, by, verdict_id=verdict_id, note=reason)
            steps.append(
                partial(events.record, db, item, EventKind.REOPENED, by, verdict_id=verdict_id)
            )
        steps.append(_give(db, by, item, NewVerdict(by.name, decision, reason)))
        unsaved_edits.delete(
            db, by.name, item.video_id, editing.note_slot(NoteKind.SETTLEMENT, item)
        )
    return Undo(partial(_all_of, db, steps), "The dispute is open again.")


def check_can_settle(db: Database, by: Author, item: Item[Content]) -> None:
    if item.state is not ItemState.DISPUTED:
        raise UserError("This is not disputed, so there is nothing to settle.")
    if by == item.author or by.name in _sides(verdicts.in_force(db, item.id)):
        raise UserError(
            "You are a side in this dispute, so a third person must settle it. "
            "You can edit it, comment, or change your verdict."
        )


def _sides(standing: Sequence[Verdict]) -> set[str]:
    """Those who object, and those whose approvals made it a dispute."""
    began = min(verdict.id for verdict in standing if verdict.is_objection)
    approvals = [verdict for verdict in standing if not verdict.is_objection]
    opposed = [verdict for verdict in approvals if verdict.id < began] or approvals[:1]
    return {verdict.person for verdict in standing if verdict.is_objection or verdict in opposed}


def _as_seen(db: Database, seen: Item[Content]) -> Item[Content]:
    item = items.get(db, seen.id)
    if item.revision_id != seen.revision_id:
        raise UserError(f"{item.author.name} has just changed this. Read it again first.")
    return item


def _check_approvable(db: Database, by: Author, item: Item[Content]) -> None:
    where = (item.video_id, editing.slot_of(item))
    if any((edit.video_id, edit.slot) == where for edit in unsaved_edits.of_person(db, by.name)):
        raise UserError("You have an unsaved edit of this. Save it or discard it first.")
    if item.state is ItemState.FILTERED:
        raise UserError("This is filtered as too easy. Restore it or edit it first.")


def _give(db: Database, by: Author, item: Item[Content], verdict: NewVerdict) -> _Step:
    verdict_id = verdicts.add(db, item, verdict)
    return partial(events.record, db, item, EventKind.WITHDRAWN, by, verdict_id=verdict_id)


def _clear_flag(db: Database, by: Author, item: Item[Content]) -> _Step:
    caption = items.caption_of(db, item.video_id)
    before = events.last_note(events.of_item(db, item.id), EventKind.GROUNDED)
    assert caption is not None and before is not None
    events.record(db, item, EventKind.GROUNDED, by, note=caption.content.graded_hash)
    return partial(events.record, db, item, EventKind.GROUNDED, by, note=before)


def _all_of(db: Database, steps: Sequence[_Step]) -> None:
    with db.write():
        for step in reversed(steps):
            step()
