"""Filter a question out as too easy, and bring it back."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from math import comb
from statistics import fmean

from cfgtui.engine.annotation import editing
from cfgtui.engine.annotation.undo import Undo
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items, probes
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.probes import Ablation, Panel, Probe
from cfgtui.store.errors import UserError
from cfgtui.store.review import unsaved_edits


def probe_key(item: Item[Content], ablation: Ablation) -> str:
    """Return the key by which a job refers to one ablation of an item's current revision."""
    return f"{ablation} {item.revision_id}"


def record_probe(
    db: Database, probed: Item[Content], probe: Probe, panel: Panel | None = None
) -> None:
    """Store a probe. Filter an untouched question out once enough models find it easy."""
    with db.write():
        probes.save(db, probe)
        item = items.get(db, probed.id)
        if not (probe.easy and item.revision_id == probe.revision_id and _can_filter_out(db, item)):
            return
        voters = [probe.model]
        if panel:
            found = (probes.find(db, item.revision_id, probe.ablation, one) for one in panel.models)
            voters = [one.model for one in found if one and one.easy]
        if len(voters) >= (panel.votes if panel else 1):
            models = Author(Source.MODEL, ", ".join(voters))
            events.record(db, item, EventKind.FILTERED, models, note=probe.ablation)


def describe_chance(
    trials: Sequence[tuple[Item[Question], Ablation]], orders: int, panel: Panel | None
) -> list[str]:
    """Say what share of the closed questions would go if the models knew nothing.

    Such a model may guess anew in each order of the options, or prefer one text in all of them.
    """
    models, votes = (len(panel.models), panel.votes) if panel else (1, 1)
    filters = Counter((item.id, len(item.content.options)) for item, _ in trials)
    closed = [(options, count) for (_, options), count in filters.items() if options]
    if not closed:
        return []

    def filtered(chance: float, filter_count: int) -> float:
        too_few = sum(
            comb(models, right) * chance**right * (1 - chance) ** (models - right)
            for right in range(votes)
        )
        return 1 - too_few**filter_count

    by_luck = fmean(filtered(size ** -min(orders, size), count) for size, count in closed)
    by_taste = fmean(filtered(1 / size, count) for size, count in closed)
    return [
        f"By chance alone, {by_luck:.1%} of the closed questions would be filtered, and "
        f"{by_taste:.1%} if a model that knows nothing prefers the same text in every order. "
        "Several models that must agree lower both."
    ]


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
