"""One video's items, as one person may see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from cfgtui.engine.annotation import checks, editing, history, queues
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.history import FieldChange
from cfgtui.engine.annotation.queues import QueueContext
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, item_filters, items, probes, videos
from cfgtui.store.dataset.content import Caption, Content, Question
from cfgtui.store.dataset.events import Event, EventKind, Span
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.probes import Probe
from cfgtui.store.dataset.videos import Video
from cfgtui.store.evaluation import results
from cfgtui.store.evaluation.results import Result
from cfgtui.store.review import claims, exposure, verdicts
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.claims import Claim
from cfgtui.store.review.pending_work import SearchScope, WorkSearch
from cfgtui.store.review.verdicts import Verdict

C = TypeVar("C", bound=Content)
C_co = TypeVar("C_co", bound=Content, covariant=True)

_FLAG = "The caption has changed since this was drafted. Check it; approving clears this."


@dataclass(frozen=True)
class ItemView(Generic[C_co]):
    """An item, without what a blind verifier may not see yet.

    Only the cards in view have more than the item and its state.
    """

    item: Item[C_co]
    state: ItemState | None
    """None until a verifier gives their verdict."""
    asks_for_pick: bool = False
    picked: str | None = None
    span: Span | None = None
    warnings: Sequence[str] = ()
    verdicts: Sequence[Verdict] = ()
    comments: Sequence[Event] = ()
    answers: Sequence[Result] = ()
    probes: Sequence[Probe] = ()
    disputed_changes: Sequence[FieldChange] = ()
    """For a disputed item, how it differs from the revision before the disagreement."""


@dataclass(frozen=True)
class VideoView:
    video: Video
    caption: ItemView[Caption] | None
    questions: Sequence[ItemView[Question]]
    in_view: ItemView[Question] | None
    live: Sequence[Item[Question]]
    """All the video's live questions, for the checks."""
    unsaved: Mapping[str, Fields]
    """By slot."""
    held: Claim | None
    """By someone else."""


def load_video_view(
    db: Database, queue_context: QueueContext, video_id: int, in_view: int | None
) -> VideoView:
    """Outside annotating, a sheet holds only what waits. The question in view stays regardless."""
    me, queue = queue_context.person.name, queue_context.queue
    with db.read():
        caption, questions = items.caption_of(db, video_id), items.questions_of(db, video_id)
        live = [item for item in questions if item.state.live]
        kept = {
            e.slot: e.fields for e in editing.unsaved_edits_of(db, me) if e.video_id == video_id
        }
        waiting: set[int | None] = set()
        listed = {item.id for item in questions}
        if queue is not Queue.ANNOTATE:
            waiting = _anyones(db, queue_context).items_in(queues.needs_of(queue), video_id)
            listed = {item_id for item_id in listed if item_id in waiting}
        if queue_context.item_filter:
            listed &= item_filters.item_ids_in_video(db, queue_context.item_filter, video_id)

        def brief(item: Item[C]) -> ItemView[C]:
            return ItemView(
                item, None if queue is Queue.VERIFY and item.id in waiting else item.state
            )

        item_views = [
            brief(q) for q in questions if q.id in {in_view, *listed, *queue_context.touched}
        ]
        at = next((n for n, item_view in enumerate(item_views) if item_view.item.id == in_view), 0)
        if item_views:
            item_views[at] = _question_view(db, queue_context, item_views[at], live, kept)
        claim = claims.of_video(db, video_id)
        return VideoView(
            video=videos.get(db, video_id),
            caption=_item_view(db, brief(caption)) if caption else None,
            questions=item_views,
            in_view=item_views[at] if item_views else None,
            live=live,
            unsaved=kept,
            held=claim if claim and claim.person != me else None,
        )


def _anyones(db: Database, queue_context: QueueContext) -> WorkSearch:
    """What is hidden from a verifier does not depend on narrowing or on assignments."""
    return WorkSearch(db, queue_context.person.name, queue_context.queue, reach=SearchScope.ALL)


def _item_view(db: Database, item_view: ItemView[C]) -> ItemView[C]:
    item, happened = item_view.item, events.of_item(db, item_view.item.id)
    item_view = replace(item_view, span=events.current_span(happened))
    if item_view.state is None:
        return item_view
    standing = verdicts.in_force(db, item.id)
    disputed = item_view.state is ItemState.DISPUTED
    return replace(
        item_view,
        verdicts=standing,
        comments=[each for each in happened if each.event is EventKind.COMMENTED],
        disputed_changes=history.changes_in_dispute(db, item, standing) if disputed else (),
    )


def _question_view(
    db: Database,
    queue_context: QueueContext,
    item_view: ItemView[Question],
    live: Sequence[Item[Question]],
    kept: Mapping[str, Fields],
) -> ItemView[Question]:
    item, item_view = item_view.item, _item_view(db, item_view)
    item_view = replace(
        item_view, picked=exposure.pick_of(db, queue_context.person.name, item.revision_id)
    )
    if item_view.state is None:
        knows = item.author == queue_context.person or editing.slot_of(item) in kept
        if item.content.closed and not knows and item_view.picked is None:
            return replace(
                item_view, asks_for_pick=True
            )  # and no warning, which could tell the answer
    else:
        found = probes.of_revision(db, item.revision_id)
        item_view = replace(item_view, answers=results.of_all_runs(db, item.key), probes=found)
    others = [other.content for other in live if other.id != item.id]
    return replace(
        item_view, warnings=[*[_FLAG] * item.flagged, *checks.warnings(item.content, others)]
    )
