"""Keep what a person types, and save it as a revision."""

import secrets
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from cfgtui.engine.annotation import forms
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.undo import Undo
from cfgtui.engine.video.names import bare_name
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Caption, Content, Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.review import unsaved_edits, verdicts
from cfgtui.store.review.unsaved_edits import UnsavedEdit
from cfgtui.store.review.verdicts import Decision, NewVerdict

CAPTION_SLOT = "caption"
NEW_SLOT = "new"
BASELINE_SLOT_PREFIX = "exam"
"""How the slots begin that hold answers to the benchmark, and not work on it."""


def slot_of(item: Item[Content]) -> str:
    return CAPTION_SLOT if isinstance(item.content, Caption) else f"question:{item.id}"


class NoteKind(StrEnum):
    """The texts that a person writes about an item."""

    REASON = "reason"
    COMMENT = "comment"
    SETTLEMENT = "settlement"


def note_slot(note: NoteKind, item: Item[Content]) -> str:
    return f"{note}:{slot_of(item)}"


def is_untouched_draft(db: Database, item: Item[Content]) -> bool:
    """Whether a model wrote it, and no person has worked on it or is typing into it."""
    return (
        item.author.source is Source.MODEL
        and item.state is ItemState.DRAFT
        and not items.touched_by_people(db, item.id)
        and not unsaved_edits.is_being_edited(db, item.video_id, slot_of(item))
    )


def question_id_of_slot(slot: str) -> int | None:
    """The id of the question that a slot belongs to, if it belongs to one."""
    number = slot.rpartition(":")[2]
    return int(number) if number.isdecimal() else None


class ConflictError(UserError):
    """Someone saved the item after this edit of it began."""

    def __init__(self, theirs: Item[Content]) -> None:
        super().__init__(f"{theirs.author.name} saved another version while you were editing.")
        self.theirs = theirs


@dataclass(frozen=True)
class Edit:
    """A form that a person has open."""

    video_id: int
    slot: str
    revision_id: int | None
    original: Fields
    """What the form holds when there is nothing to keep."""
    fields: Fields

    def with_fields(self, fields: Fields) -> "Edit":
        return replace(self, fields=fields)

    def rebased_on(self, theirs: Item[Content]) -> "Edit":
        return replace(self, revision_id=theirs.revision_id)


def unsaved_edits_of(db: Database, person: str) -> list[UnsavedEdit]:
    """A person's unsaved work on items, the latest first."""
    return [
        edit
        for edit in unsaved_edits.of_person(db, person)
        if not edit.slot.startswith(BASELINE_SLOT_PREFIX)
    ]


def begin_edit(
    db: Database, by: Author, video_id: int, slot: str, revision_id: int | None, original: Fields
) -> Edit:
    """Open a form, with whatever this person left in it."""
    for kept in unsaved_edits.of_person(db, by.name):
        if (kept.video_id, kept.slot) == (video_id, slot):
            return Edit(video_id, slot, kept.revision_id, original, kept.fields)
    return Edit(video_id, slot, revision_id, original, original)


def autosave(db: Database, by: Author, edit: Edit) -> None:
    if edit.fields == edit.original:
        unsaved_edits.delete(db, by.name, edit.video_id, edit.slot)
    else:
        kept = UnsavedEdit(edit.video_id, edit.slot, edit.revision_id, edit.fields)
        unsaved_edits.save(db, by.name, kept)


def discard(db: Database, by: Author, edit: Edit) -> Undo:
    unsaved_edits.delete(db, by.name, edit.video_id, edit.slot)
    return Undo(partial(autosave, db, by, edit), "Your unsaved text is back.")


def save(db: Database, by: Author, edit: Edit) -> tuple[int, Undo | None]:
    """Return the item's id, and no undo if nothing changed. Saving never approves."""
    with db.write():
        item = _target(db, edit)
        content: Content
        if edit.slot == CAPTION_SLOT:
            content = forms.caption_from(edit.fields)
        else:
            before = item.content if item and isinstance(item.content, Question) else None
            content = forms.question_from(edit.fields, before)
        unsaved_edits.delete(db, by.name, edit.video_id, edit.slot)
        if item is None:
            item_id = add_item(db, by, edit.video_id, content)
            retract = partial(_retract, db, by, item_id, content)
            return item_id, Undo(retract, "What you added is rejected, and stays in the history.")
        if content == item.content:
            return item.id, None
        if item.revision_id != edit.revision_id:
            raise ConflictError(item)
        items.revise(db, item.id, content, by)
    restore = partial(_restore, db, by, item, content)
    return item.id, Undo(restore, "The earlier text is back, as a new revision to approve.")


def restore_revision(db: Database, by: Author, seen: Item[Content], content: Content) -> Undo:
    """Make an earlier revision's content the current one, as a new revision."""
    if content == seen.content:
        raise UserError("That is the current text already.")
    _restore(db, by, replace(seen, content=content), seen.content)
    return Undo(partial(_restore, db, by, seen, content), "The later text is back.")


def add_item(db: Database, by: Author, video_id: int, content: Content) -> int:
    if isinstance(content, Caption):
        return items.add_caption(db, video_id, content, by)
    # Random, so that a file imported later cannot hold the same key.
    key = f"{bare_name(videos.get(db, video_id).name)}-{secrets.token_hex(4)}"
    return items.add_question(db, video_id, key, content, by)


def _target(db: Database, edit: Edit) -> Item[Content] | None:
    if edit.slot == CAPTION_SLOT:
        return items.caption_of(db, edit.video_id)
    item_id = question_id_of_slot(edit.slot)
    return None if item_id is None else items.get(db, item_id)


def _restore(db: Database, by: Author, before: Item[Content], saved: Content) -> None:
    with db.write():
        _as_left(db, before.id, saved)
        items.revise(db, before.id, before.content, by)


def _retract(db: Database, by: Author, item_id: int, saved: Content) -> None:
    with db.write():
        verdict = NewVerdict(by.name, Decision.REJECT, "Added, then undone.")
        verdicts.add(db, _as_left(db, item_id, saved), verdict)


def _as_left(db: Database, item_id: int, saved: Content) -> Item[Content]:
    item = items.get(db, item_id)
    if item.content != saved:
        raise UserError(f"{item.author.name} has edited it since, so nothing was changed.")
    return item
