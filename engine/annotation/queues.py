"""What waits for a person, and in which order they meet it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.review import assignments, claims
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.claims import Claim
from cfgtui.store.review.pending_work import Need, SearchScope, WorkSearch

# A queue's earlier stage is emptied first: verifiers meet what one more verdict could finish.
_STAGES: dict[Queue, list[tuple[Need, ...]]] = {
    Queue.ANNOTATE: [(Need.FIRST_VERDICT, Need.OPINION, Need.RECHECK, Need.CAPTION)],
    Queue.VERIFY: [(Need.FURTHER_VERDICT, Need.OPINION, Need.SECOND_PASS), (Need.FIRST_VERDICT,)],
    Queue.DISPUTES: [(Need.OPINION,), (Need.SETTLING,)],
}


@dataclass(frozen=True)
class QueuePosition:
    video_id: int
    question_id: int | None = None
    """None is the video's caption, which may not be written yet."""

    @property
    def rank(self) -> float:
        """Within a video, the caption follows the questions."""
        return self.question_id or float("inf")


@dataclass
class QueueContext:
    """A person at one queue."""

    person: Author
    queue: Queue
    item_filter: ItemFilter = field(default_factory=ItemFilter)
    touched: set[int] = field(default_factory=set)
    """The items that they have acted on, which stay in view although they wait no longer."""

    def search(self, db: Database, reach: SearchScope = SearchScope.OPEN) -> WorkSearch:
        return WorkSearch(db, self.person.name, self.queue, self.item_filter, reach)


@dataclass(frozen=True)
class OthersWork:
    """Work in a queue that other people have for now."""

    claims: list[Claim]
    assignees: list[str]


def needs_of(queue: Queue, stages: int | None = None) -> list[Need]:
    return [need for stage in _STAGES[queue][:stages] for need in stage]


def queue_sizes(db: Database, person: Author) -> dict[Queue, int]:
    """What is assigned to others is not counted. What they hold is, as it may come free."""
    return {
        queue: sum(WorkSearch(db, person.name, queue).count(needs_of(queue)).values())
        for queue in Queue
    }


def next_positions(
    db: Database, queue_context: QueueContext, here: QueuePosition | None, stage: int
) -> Iterator[tuple[int, QueuePosition]]:
    """The other places that wait, each with its stage.

    The video at hand comes first, then the person's assignments, and then all that is free.
    """
    if here:
        needs = needs_of(queue_context.queue, stage + 1)
        at_hand = positions_in_video(queue_context.search(db), needs, here.video_id)
        for place in sorted(at_hand, key=lambda place: place.rank <= here.rank):
            if place != here:
                yield stage, place
    for reach in (SearchScope.ASSIGNED, SearchScope.OPEN):
        search = queue_context.search(db, reach)
        for number, stage_needs in enumerate(_STAGES[queue_context.queue]):
            for video_id in _round_from(search, stage_needs, here.video_id if here else 1):
                places = positions_in_video(search, stage_needs, video_id)
                yield from ((number, place) for place in places if place != here)


def positions_in_video(
    search: WorkSearch, needs: Collection[Need], video_id: int
) -> list[QueuePosition]:
    caption = items.caption_of(search.db, video_id)
    places = (
        QueuePosition(video_id, None if caption and item_id == caption.id else item_id)
        for item_id in search.items_in(needs, video_id)
    )
    return sorted(places, key=lambda place: place.rank)


def work_held_by_others(db: Database, queue_context: QueueContext) -> OthersWork:
    me, needs, search = (
        queue_context.person.name,
        needs_of(queue_context.queue),
        queue_context.search(db),
    )
    free = search.count(needs)
    held = [claim for claim in claims.list_all(db) if claim.person != me and claim.video_id in free]
    others = [each for each in assignments.list_all(db) if each.person != me]
    every = replace(search, reach=SearchScope.ALL).count(needs) if others else {}
    kept = (a.person for a in others if every.get(a.video_id, 0) > free.get(a.video_id, 0))
    return OthersWork(held, sorted(set(kept)))


def _round_from(search: WorkSearch, needs: Collection[Need], start: int) -> Iterator[int]:
    """The videos from `start` on, and then those before it."""
    at: int | None = start - 1
    while at := search.next_video(needs, at or 0):
        yield at
    while (at := search.next_video(needs, at or 0)) and at < start:
        yield at
