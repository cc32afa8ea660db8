"""Set a question aside as too easy, and bring it back."""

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
    return f"{ablation} {item.revision_id}"


def record_probe(db: Database, tried: Item[Content], probe: Probe) -> None:
    """Keep the evidence. Filter an easy question, unless a person has taken it up meanwhile."""
    with db.write():
        probes.save(db, probe)
        item = items.get(db, tried.id)
        if (
            probe.easy
            and (item.revision_id, item.state) == (probe.revision_id, ItemState.DRAFT)
            and not unsaved_edits.is_being_edited(db, item.video_id, editing.slot_of(item))
            and events.last_note(events.of_item(db, item.id), EventKind.RESTORED) is None
        ):
            by = Author(Source.MODEL, probe.model)
            events.record(db, item, EventKind.FILTERED, by, note=probe.ablation)


def restore(db: Database, by: Author, seen: Item[Content]) -> Undo:
    with db.write():
        item = items.get(db, seen.id)
        if item.state is not ItemState.FILTERED:
            raise UserError("This is not filtered. Its history can restore an earlier revision.")
        events.record(db, item, EventKind.RESTORED, by)
    return Undo(partial(events.record, db, item, EventKind.FILTERED, by), "It is filtered again.")
