"""One video's items, as one person may see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from cfgtui.engine.workflow import checks, editing, history, queues
from cfgtui.engine.workflow.forms import Fields
from cfgtui.engine.workflow.history import Change
from cfgtui.engine.workflow.queues import Sitting
from cfgtui.store import (
    claims,
    events,
    items,
    narrowing,
    probes,
    results,
    sightings,
    verdicts,
    videos,
)
from cfgtui.store.assignments import Queue
from cfgtui.store.claims import Claim
from cfgtui.store.content import Caption, Content, Question
from cfgtui.store.database import Database
from cfgtui.store.events import Event, Happened, Span
from cfgtui.store.items import Item, State
from cfgtui.store.probes import Probe
from cfgtui.store.results import Result
from cfgtui.store.verdicts import Given
from cfgtui.store.videos import Video
from cfgtui.store.waiting import Reach, Search

C = TypeVar("C", bound=Content)
C_co = TypeVar("C_co", bound=Content, covariant=True)

_FLAG = "The caption has changed since this was drafted. Check it; approving clears this."


@dataclass(frozen=True)
class Card(Generic[C_co]):
    """An item, without what a blind verifier may not see yet.

    Only the cards in view have more than the item and its state.
    """

    item: Item[C_co]
    state: State | None
    """None until a verifier gives their verdict."""
    asks_for_pick: bool = False
    picked: str | None = None
    span: Span | None = None
    warnings: Sequence[str] = ()
    verdicts: Sequence[Given] = ()
    comments: Sequence[Happened] = ()
    answers: Sequence[Result] = ()
    probes: Sequence[Probe] = ()
    disputed_changes: Sequence[Change] = ()
    """For a disputed item, how it differs from the revision before the disagreement."""


@dataclass(frozen=True)
class Sheet:
    video: Video
    caption: Card[Caption] | None
    questions: Sequence[Card[Question]]
    in_view: Card[Question] | None
    live: Sequence[Item[Question]]
    """All the video's live questions, for the checks."""
    unsaved: Mapping[str, Fields]
    """By slot."""
    held: Claim | None
    """By someone else."""


def load(db: Database, sitting: Sitting, video_id: int, in_view: int | None) -> Sheet:
    """Outside annotating, a sheet holds only what waits. The question in view stays regardless."""
    me, queue = sitting.person.name, sitting.queue
    with db.read():
        caption, questions = items.caption_of(db, video_id), items.questions_of(db, video_id)
        live = [item for item in questions if item.state.live]
        kept = {e.slot: e.fields for e in editing.left_by(db, me) if e.video_id == video_id}
        waiting: set[int | None] = set()
        listed = {item.id for item in questions}
        if queue is not Queue.ANNOTATE:
            waiting = _anyones(db, sitting).items_in(queues.needs_of(queue), video_id)
            listed = {item_id for item_id in listed if item_id in waiting}
        if sitting.narrowing:
            listed &= narrowing.items_in(db, sitting.narrowing, video_id)

        def brief(item: Item[C]) -> Card[C]:
            return Card(item, None if queue is Queue.VERIFY and item.id in waiting else item.state)

        cards = [brief(q) for q in questions if q.id in {in_view, *listed, *sitting.touched}]
        at = next((n for n, card in enumerate(cards) if card.item.id == in_view), 0)
        if cards:
            cards[at] = _question_card(db, sitting, cards[at], live, kept)
        claim = claims.on(db, video_id)
        return Sheet(
            video=videos.get(db, video_id),
            caption=_card(db, brief(caption)) if caption else None,
            questions=cards,
            in_view=cards[at] if cards else None,
            live=live,
            unsaved=kept,
            held=claim if claim and claim.person != me else None,
        )


def _anyones(db: Database, sitting: Sitting) -> Search:
    """What is hidden from a verifier does not depend on narrowing or on assignments."""
    return Search(db, sitting.person.name, sitting.queue, reach=Reach.ALL)


def _card(db: Database, card: Card[C]) -> Card[C]:
    item, happened = card.item, events.every(db, card.item.id)
    card = replace(card, span=events.span_of(happened))
    if card.state is None:
        return card
    standing = verdicts.standing(db, item.id)
    disputed = card.state is State.DISPUTED
    return replace(
        card,
        verdicts=standing,
        comments=[each for each in happened if each.event is Event.COMMENTED],
        disputed_changes=history.changes_in_dispute(db, item, standing) if disputed else (),
    )


def _question_card(
    db: Database,
    sitting: Sitting,
    card: Card[Question],
    live: Sequence[Item[Question]],
    kept: Mapping[str, Fields],
) -> Card[Question]:
    item, card = card.item, _card(db, card)
    card = replace(card, picked=sightings.pick_of(db, sitting.person.name, item.revision_id))
    if card.state is None:
        knows = item.author == sitting.person or editing.slot_of(item) in kept
        if item.content.closed and not knows and card.picked is None:
            return replace(card, asks_for_pick=True)  # and no warning, which could tell the answer
    else:
        found = probes.of(db, item.revision_id)
        card = replace(card, answers=results.of_every_run(db, item.key), probes=found)
    others = [other.content for other in live if other.id != item.id]
    return replace(card, warnings=[*[_FLAG] * item.flagged, *checks.warnings(item.content, others)])
