"""Set a question aside as too easy, and bring it back."""

from functools import partial

from cfgtui.engine.workflow import editing
from cfgtui.engine.workflow.undo import Undo
from cfgtui.store import events, items, probes, unsaved
from cfgtui.store.authors import Author, Source
from cfgtui.store.content import Content
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.events import Event
from cfgtui.store.items import Item, State
from cfgtui.store.probes import Handicap, Probe


def key_of(item: Item[Content], handicap: Handicap) -> str:
    return f"{handicap} {item.revision_id}"


def conclude(db: Database, tried: Item[Content], probe: Probe) -> None:
    """Keep the evidence. Filter an easy question, unless a person has taken it up meanwhile."""
    with db.write():
        probes.put(db, probe)
        item = items.get(db, tried.id)
        if (
            probe.easy
            and (item.revision_id, item.state) == (probe.revision_id, State.DRAFT)
            and not unsaved.by_anyone(db, item.video_id, editing.slot_of(item))
            and events.last_note(events.every(db, item.id), Event.RESTORED) is None
        ):
            by = Author(Source.MODEL, probe.model)
            events.record(db, item, Event.FILTERED, by, note=probe.handicap)


def restore(db: Database, by: Author, seen: Item[Content]) -> Undo:
    with db.write():
        item = items.get(db, seen.id)
        if item.state is not State.FILTERED:
            raise UserError("This is not filtered. Its history can restore an earlier revision.")
        events.record(db, item, Event.RESTORED, by)
    return Undo(partial(events.record, db, item, Event.FILTERED, by), "It is filtered again.")
