"""Give a verdict on the revision that a person has seen, and settle a dispute."""

from collections.abc import Callable, Sequence
from functools import partial

from cfgtui.engine.annotation import editing
from cfgtui.engine.annotation.editing import NoteKind
from cfgtui.engine.annotation.undo import Undo
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.content import Caption, Content
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.review import unsaved_edits, verdicts
from cfgtui.store.review.verdicts import Decision, NewVerdict, Verdict

_Revert = Callable[[], None]
"""A function that takes back one write."""


def decide(db: Database, author: Author, seen: Item[Content], verdict: NewVerdict) -> Undo:
    """Record a verdict on an item, unless it has changed since the person saw it as `seen`.

    Approving a flagged item clears the flag, even if the person's earlier approval still counts.
    """
    if verdict.decision is Decision.DISPUTE and not verdict.full_reason:
        raise UserError("A dispute needs a reason.")
    reverts: list[_Revert] = []
    with db.write():
        item = _require_same_revision(db, seen)
        already_approved = False
        if verdict.decision is Decision.APPROVE:
            _check_approvable(db, author, item)
            already_approved = _has_approved(db, author, item)
            if seen.flagged and item.flagged:
                reverts.append(_clear_flag(db, author, item))
            elif already_approved:
                raise UserError("You have approved this already, and each person counts once.")
        if not already_approved:
            reverts.append(_add_verdict(db, author, item, verdict))
        slot = editing.note_slot(NoteKind.REASON, item)
        unsaved_edits.delete(db, author.name, item.video_id, slot)
    return Undo(partial(_revert_all, db, reverts), "Your verdict is withdrawn.")


def settle(
    db: Database, author: Author, seen: Item[Content], decision: Decision, reason: str
) -> Undo:
    """End a dispute with a third person's verdict, and set aside the verdicts against it."""
    if not reason:
        raise UserError("Settling a dispute needs a reason.")
    reverts: list[_Revert] = []
    with db.write():
        item = _require_same_revision(db, seen)
        check_can_settle(db, author, item)
        if decision is Decision.APPROVE:
            _check_approvable(db, author, item)
        for verdict_id in _overruled_verdict_ids(db, item, decision):
            events.record(db, item, EventKind.SETTLED, author, verdict_id=verdict_id, note=reason)
            reverts.append(
                partial(events.record, db, item, EventKind.REOPENED, author, verdict_id=verdict_id)
            )
        reverts.append(_add_verdict(db, author, item, NewVerdict(author.name, decision, reason)))
        slot = editing.note_slot(NoteKind.SETTLEMENT, item)
        unsaved_edits.delete(db, author.name, item.video_id, slot)
    return Undo(partial(_revert_all, db, reverts), "The dispute is open again.")


def check_can_settle(db: Database, person: Author, item: Item[Content]) -> None:
    """Raise `UserError` unless the item is disputed and the person is not a party to it."""
    if item.state is not ItemState.DISPUTED:
        raise UserError("This is not disputed, so there is nothing to settle.")
    if person == item.author or person.name in _people_in_dispute(verdicts.in_force(db, item.id)):
        raise UserError(
            "You are a side in this dispute, so a third person must settle it. "
            "You can edit it, comment, or change your verdict."
        )


def _people_in_dispute(verdicts_in_force: Sequence[Verdict]) -> set[str]:
    """Name those who object, and those whose approvals made it a dispute.

    These are the approvals that came before any objection or, failing that, the earliest approval.
    """
    objections = [verdict for verdict in verdicts_in_force if verdict.is_objection]
    approvals = [verdict for verdict in verdicts_in_force if not verdict.is_objection]
    first_objection_id = min(objection.id for objection in objections)
    earlier_approvals = [approval for approval in approvals if approval.id < first_objection_id]
    opposing_approvals = earlier_approvals or approvals[:1]
    return {verdict.person for verdict in objections + opposing_approvals}


def _overruled_verdict_ids(
    db: Database, item: Item[Content], decision: Decision
) -> list[int | None]:
    """List the verdicts that a settlement sets aside. None stands for an imported verification."""
    verdict_ids: list[int | None] = [
        verdict.id
        for verdict in verdicts.in_force(db, item.id)
        if verdict.decision is not decision or verdict.revision_id != item.revision_id
    ]
    if decision is not Decision.APPROVE and verdicts.is_imported_as_verified(db, item.id):
        verdict_ids.append(None)
    return verdict_ids


def _require_same_revision(db: Database, seen: Item[Content]) -> Item[Content]:
    item = items.get(db, seen.id)
    if item.state is ItemState.ARCHIVED:
        raise UserError("This has just been archived. Skip it.")
    if item.revision_id != seen.revision_id:
        raise UserError(f"{item.author.name} has just changed this. Read it again first.")
    return item


def _check_approvable(db: Database, person: Author, item: Item[Content]) -> None:
    slot = editing.slot_of(item)
    edits = unsaved_edits.of_person(db, person.name)
    if any(edit.video_id == item.video_id and edit.slot == slot for edit in edits):
        raise UserError("You have an unsaved edit of this. Save it or discard it first.")
    if item.state is ItemState.FILTERED:
        raise UserError("This is filtered as too easy. Restore it or edit it first.")


def _has_approved(db: Database, person: Author, item: Item[Content]) -> bool:
    return any(
        verdict.person == person.name and not verdict.is_objection
        for verdict in verdicts.in_force(db, item.id)
    )


def _add_verdict(db: Database, author: Author, item: Item[Content], verdict: NewVerdict) -> _Revert:
    verdict_id = verdicts.add(db, item, verdict)
    return partial(events.record, db, item, EventKind.WITHDRAWN, author, verdict_id=verdict_id)


def _clear_flag(db: Database, author: Author, item: Item[Content]) -> _Revert:
    """Record that the item has been checked against the video's current caption."""
    caption = items.caption_text(db, item.video_id)
    previous_hash = events.last_note(events.of_item(db, item.id), EventKind.GROUNDED)
    assert previous_hash is not None
    note = events.NO_CAPTION if caption is None else Caption(caption).graded_hash
    events.record(db, item, EventKind.GROUNDED, author, note=note)
    return partial(events.record, db, item, EventKind.GROUNDED, author, note=previous_hash)


def _revert_all(db: Database, reverts: Sequence[_Revert]) -> None:
    with db.write():
        for revert in reversed(reverts):
            revert()
