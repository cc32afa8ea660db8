"""Autosave what a person types, and save it as a revision.

Unsaved text is stored by person, video and *slot*. A slot is a string that names the form that
the text was typed into, such as `caption`, `question:12` or `comment:question:12`.
"""

import secrets
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from cfgtui.engine.annotation import forms
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.undo import Undo
from cfgtui.engine.video.names import bare_name
from cfgtui.engine.video.positions import parse_seconds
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
NEW_QUESTION_SLOT = "new"
BASELINE_SLOT_PREFIX = "exam"
"""Marks the slots of answers to the human baseline, which are not edits of an item."""


class NoteKind(StrEnum):
    """The kinds of text that a person writes about an item."""

    REASON = "reason"
    COMMENT = "comment"
    SETTLEMENT = "settlement"


class ConflictError(UserError):
    """Someone saved the item after this edit of it began."""

    def __init__(self, current: Item[Content]) -> None:
        super().__init__(f"{current.author.name} saved another version while you were editing.")
        self.current = current


@dataclass(frozen=True)
class Edit:
    """The state of a form that a person has open."""

    video_id: int
    slot: str
    revision_id: int | None
    """The revision that the typing began from, if the item exists."""
    original: Fields
    """The fields before anything was typed."""
    fields: Fields

    @property
    def is_changed(self) -> bool:
        """Whether the form has text that would be lost without autosaving."""
        return self.fields != self.original

    def with_fields(self, fields: Fields) -> "Edit":
        """Return this edit with other text in its fields."""
        return replace(self, fields=fields)

    def rebased_on(self, item: Item[Content]) -> "Edit":
        """Return this edit as if begun from `item`, so that saving it overwrites that revision."""
        return replace(self, revision_id=item.revision_id)


def slot_of(item: Item[Content]) -> str:
    """Return the slot for an edit of the item."""
    return CAPTION_SLOT if isinstance(item.content, Caption) else f"question:{item.id}"


def note_slot(kind: NoteKind, item: Item[Content]) -> str:
    """Return the slot for a note about the item."""
    return f"{kind}:{slot_of(item)}"


def question_id_of_slot(slot: str) -> int | None:
    """Return the id of the question that a slot belongs to, if it belongs to one."""
    last_part = slot.rpartition(":")[2]
    return int(last_part) if last_part.isdecimal() else None


def is_untouched_draft(db: Database, item: Item[Content]) -> bool:
    """Return whether a model wrote the item, and no person has worked on it or is editing it."""
    return (
        item.author.source is Source.MODEL
        and item.state is ItemState.DRAFT
        and not items.touched_by_people(db, item.id)
        and not unsaved_edits.is_being_edited(db, item.video_id, slot_of(item))
    )


def unsaved_edits_of(db: Database, person: str) -> list[UnsavedEdit]:
    """List a person's unsaved edits and notes, the latest first."""
    return [
        edit
        for edit in unsaved_edits.of_person(db, person)
        if not edit.slot.startswith(BASELINE_SLOT_PREFIX) and not _is_archived(db, edit)
    ]


def begin_edit(
    db: Database,
    author: Author,
    video_id: int,
    slot: str,
    revision_id: int | None,
    original: Fields,
) -> Edit:
    """Open a form, with any text that this person left unsaved in it."""
    for unsaved in unsaved_edits.of_person(db, author.name):
        if unsaved.video_id == video_id and unsaved.slot == slot:
            return Edit(video_id, slot, unsaved.revision_id, original, unsaved.fields)
    return Edit(video_id, slot, revision_id, original, original)


def autosave(db: Database, author: Author, edit: Edit) -> None:
    """Store the form's text so that it survives a crash, without changing the item."""
    if edit.is_changed:
        unsaved = UnsavedEdit(edit.video_id, edit.slot, edit.revision_id, edit.fields)
        unsaved_edits.save(db, author.name, unsaved)
    else:
        unsaved_edits.delete(db, author.name, edit.video_id, edit.slot)


def discard(db: Database, author: Author, edit: Edit) -> Undo:
    """Delete the form's autosaved text."""
    unsaved_edits.delete(db, author.name, edit.video_id, edit.slot)
    return Undo(partial(autosave, db, author, edit), "Your unsaved text is back.")


def save(db: Database, author: Author, edit: Edit) -> tuple[int, Undo | None]:
    """Save the form as a new revision or a new item. Saving never approves.

    Returns the item's id and an undo, which is None if nothing changed.
    """
    with db.write():
        if _is_archived(db, edit):
            raise UserError("This has just been archived. Your text is kept until it is restored.")
        item = _find_edited_item(db, edit)
        content = _content_from(edit, item)
        unsaved_edits.delete(db, author.name, edit.video_id, edit.slot)
        if item is None:
            item_id = add_item(db, author, edit.video_id, content)
            reject = partial(_reject_added_item, db, author, item_id, content)
            return item_id, Undo(reject, "What you added is rejected, and stays in the history.")
        if content == item.content:
            return item.id, None
        if item.revision_id != edit.revision_id:
            raise ConflictError(item)
        items.revise(db, item.id, content, author)
    revert = partial(_revise_if_unchanged, db, author, item.id, expected=content, new=item.content)
    return item.id, Undo(revert, "The earlier text is back, as a new revision to approve.")


def restore_revision(db: Database, author: Author, item: Item[Content], content: Content) -> Undo:
    """Make an earlier revision's content the current one, as a new revision."""
    if content == item.content:
        raise UserError("That is the current text already.")
    _revise_if_unchanged(db, author, item.id, expected=item.content, new=content)
    revert = partial(_revise_if_unchanged, db, author, item.id, expected=content, new=item.content)
    return Undo(revert, "The later text is back.")


def set_clip(db: Database, author: Author, item: Item[Question], start: str, end: str) -> Undo:
    """Give a question the clip range between two typed times, or none if both are empty."""
    clip = None
    if start.strip() or end.strip():
        length = videos.details_by_id(db)[item.video_id].seconds
        first = parse_seconds(start.strip() or "0")
        last = parse_seconds(end) if end.strip() else length
        if first is None or last is None or first >= last:
            raise UserError("Give two times in order, such as 4.5 and 1:04.")
        if length is not None and last > length + 1e-3:
            raise UserError(f"That passes the end of the video, which lasts {length:.2f} s.")
        clip = (first, last)
    if clip == item.content.clip:
        raise UserError("That is its clip range already.")
    undo = restore_revision(db, author, item, replace(item.content, clip=clip))
    return replace(undo, message="The earlier clip range is back, as a new revision to approve.")


def add_item(db: Database, author: Author, video_id: int, content: Content) -> int:
    """Add a caption or a question to a video, and return its id."""
    if isinstance(content, Caption):
        return items.add_caption(db, video_id, content, author)
    # The key is random, so that a file imported later cannot have the same one.
    key = f"{bare_name(videos.get(db, video_id).name)}-{secrets.token_hex(4)}"
    return items.add_question(db, video_id, key, content, author)


def _find_edited_item(db: Database, edit: Edit) -> Item[Content] | None:
    if edit.slot == CAPTION_SLOT:
        return items.caption_of(db, edit.video_id)
    item_id = question_id_of_slot(edit.slot)
    return None if item_id is None else items.get(db, item_id)


def _content_from(edit: Edit, item: Item[Content] | None) -> Content:
    if edit.slot == CAPTION_SLOT:
        return forms.caption_from(edit.fields)
    previous = item.content if item and isinstance(item.content, Question) else None
    fields = dict(edit.fields)
    if previous:  # A bulk change may have relabelled it while the form was open.
        current = forms.fields_of(previous)
        untouched = (
            name for name in ("task", "tags") if fields.get(name) == edit.original.get(name)
        )
        fields |= {name: current[name] for name in untouched}
    return forms.question_from(fields, previous)


def _is_archived(db: Database, edit: Edit | UnsavedEdit) -> bool:
    item_id = question_id_of_slot(edit.slot)
    if item_id is None:
        return videos.get(db, edit.video_id).archived
    return items.get(db, item_id).state is ItemState.ARCHIVED


def _revise_if_unchanged(
    db: Database, author: Author, item_id: int, *, expected: Content, new: Content
) -> None:
    with db.write():
        _require_content(db, item_id, expected)
        items.revise(db, item_id, new, author)


def _reject_added_item(db: Database, author: Author, item_id: int, expected: Content) -> None:
    with db.write():
        item = _require_content(db, item_id, expected)
        verdicts.add(db, item, NewVerdict(author.name, Decision.REJECT, "Added, then undone."))


def _require_content(db: Database, item_id: int, expected: Content) -> Item[Content]:
    """Read an item, and refuse to go on if someone has changed its content."""
    item = items.get(db, item_id)
    if item.content != expected:
        raise UserError(f"{item.author.name} has edited it since, so nothing was changed.")
    return item
