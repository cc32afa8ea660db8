"""Filter a question out as too easy, and bring it back."""

from functools import partial

from cfgtui.engine.annotation import editing
from cfgtui.engine.annotation.undo import Undo
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items, probes
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.probes import Ablation, Probe
from cfgtui.store.errors import UserError
from cfgtui.store.review import unsaved_edits


def probe_key(item: Item[Content], ablation: Ablation) -> str:
    """Return the key by which a job refers to one ablation of an item's current revision."""
    return f"{ablation} {item.revision_id}"


def record_probe(db: Database, probed: Item[Content], probe: Probe) -> None:
    """Store a probe, and filter its question out if it was easy and nobody has worked on it."""
    with db.write():
        probes.save(db, probe)
        item = items.get(db, probed.id)
        if probe.easy and item.revision_id == probe.revision_id and _can_filter_out(db, item):
            model = Author(Source.MODEL, probe.model)
            events.record(db, item, EventKind.FILTERED, model, note=probe.ablation)


def restore(db: Database, author: Author, item: Item[Content]) -> Undo:
    """Bring back a question that was filtered out. No later probe filters it out again."""
    with db.write():
        current = items.get(db, item.id)
        if current.state is not ItemState.FILTERED:
            raise UserError("This is not filtered. Its history can restore an earlier revision.")
        events.record(db, current, EventKind.RESTORED, author)
    filter_out = partial(events.record, db, current, EventKind.FILTERED, author)
    return Undo(filter_out, "It is filtered again.")


def _can_filter_out(db: Database, item: Item[Content]) -> bool:
    return (
        item.state is ItemState.DRAFT
        and not unsaved_edits.is_being_edited(db, item.video_id, editing.slot_of(item))
        and not any(
            event.kind is EventKind.RESTORED and event.author.source is Source.PERSON
            for event in events.of_item(db, item.id)
        )
    )
