"""Which items wait for a person, and in which order they get them."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.review import assignments, claims
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.claims import Claim
from cfgtui.store.review.pending_work import Need, SearchScope, WorkSearch

# A queue's stages are emptied in order. So a verifier first gets the items that one more verdict
# could finish, and only then those that have no verdict yet.
_STAGES: dict[Queue, list[tuple[Need, ...]]] = {
    Queue.ANNOTATE: [
        (Need.FIRST_VERDICT, Need.OPINION, Need.RECHECK, Need.CAPTION, Need.SHARED_VERDICT)
    ],
    Queue.VERIFY: [
        (Need.FURTHER_VERDICT, Need.OPINION, Need.SECOND_PASS, Need.SHARED_VERDICT),
        (Need.FIRST_VERDICT,),
    ],
    Queue.DISPUTES: [(Need.OPINION,), (Need.SETTLING,)],
}


@dataclass(frozen=True)
class QueuePosition:
    """A question or a caption, as a place in a queue."""

    video_id: int
    question_id: int | None = None
    """None means the video's caption, which may not be written yet."""


@dataclass
class QueueContext:
    """Who is working, on which queue, and under which filter."""

    person: Author
    queue: Queue
    item_filter: ItemFilter = field(default_factory=ItemFilter)
    touched_ids: set[int] = field(default_factory=set)
    """The items that the person has acted on, which stay listed although they no longer wait."""
    gold: dict[int, Question] = field(default_factory=dict)
    """The gold items that are being served, by id, each as the person is to see it."""

    def search(self, db: Database, scope: SearchScope = SearchScope.OPEN) -> WorkSearch:
        """Return a search for this person's work in this queue, under the filter."""
        return WorkSearch(db, self.person.name, self.queue, self.item_filter, scope)


@dataclass(frozen=True)
class OthersWork:
    """The work in a queue that other people have claimed or been assigned."""

    claims: list[Claim]
    assignees: list[str]


def needs_of(queue: Queue, stage_count: int | None = None) -> list[Need]:
    """List the needs that put an item in a queue, or in its first `stage_count` stages."""
    return [need for stage in _STAGES[queue][:stage_count] for need in stage]


def opens_on_caption(db: Database, queue: Queue, video_id: int) -> bool:
    """Say whether a video's caption is a draft, which an annotator corrects before the questions.

    A verifier gets the caption last, because it gives their answers away.
    """
    caption = items.caption_of(db, video_id) if queue is Queue.ANNOTATE else None
    return caption is not None and caption.state is ItemState.DRAFT


def queue_sizes(db: Database, person: Author) -> dict[Queue, int]:
    """Count the items that wait for a person in each queue.

    Items assigned to others are left out. Those that others have claimed are counted, because a
    claim can run out.
    """
    sizes = {}
    for queue in Queue:
        counts_by_video = WorkSearch(db, person.name, queue).count(needs_of(queue))
        sizes[queue] = sum(counts_by_video.values())
    return sizes


def next_positions(
    db: Database, queue_context: QueueContext, current: QueuePosition | None, current_stage: int
) -> Iterator[tuple[int, QueuePosition]]:
    """Yield the stage and position of each item that waits, other than the current one.

    The current video comes first, then the person's assignments, and then all that is free.
    """
    if current:
        needs = needs_of(queue_context.queue, current_stage + 1)
        positions = _positions_in_video(queue_context.search(db), needs, current.video_id)
        # The items after the current one come first, and then those before it.
        place_of = _order_in_video(db, queue_context.queue, current.video_id)
        positions.sort(key=lambda position: place_of(position) <= place_of(current))
        for position in positions:
            if position != current:
                yield current_stage, position

    start_id = current.video_id if current else 1
    for scope in (SearchScope.ASSIGNED, SearchScope.OPEN):
        search = queue_context.search(db, scope)
        for stage, stage_needs in enumerate(_STAGES[queue_context.queue]):
            for video_id in _videos_with_work(search, stage_needs, start_id):
                for position in _positions_in_video(search, stage_needs, video_id):
                    if position != current:
                        yield stage, position


def find_others_work(db: Database, queue_context: QueueContext) -> OthersWork:
    """Find who has the work that would otherwise wait for this person."""
    name = queue_context.person.name
    needs = needs_of(queue_context.queue)
    open_counts = queue_context.search(db).count(needs)
    other_claims = [
        claim
        for claim in claims.list_all(db)
        if claim.person != name and claim.video_id in open_counts
    ]
    other_assignments = [
        assignment for assignment in assignments.list_all(db) if assignment.person != name
    ]
    if not other_assignments:
        return OthersWork(other_claims, [])
    all_counts = queue_context.search(db, SearchScope.ALL).count(needs)
    assignees = {
        assignment.person
        for assignment in other_assignments
        if all_counts.get(assignment.video_id, 0) > open_counts.get(assignment.video_id, 0)
    }
    return OthersWork(other_claims, sorted(assignees))


def _positions_in_video(
    search: WorkSearch, needs: Collection[Need], video_id: int
) -> list[QueuePosition]:
    caption = items.caption_of(search.db, video_id)
    caption_id = caption.id if caption else None
    positions = (
        QueuePosition(video_id, None if item_id == caption_id else item_id)
        for item_id in search.items_in(needs, video_id)
    )
    return sorted(positions, key=_order_in_video(search.db, search.queue, video_id))


def _order_in_video(db: Database, queue: Queue, video_id: int) -> Callable[[QueuePosition], float]:
    """Return the sort key of a video's items, by which the caption comes first or last."""
    caption_place = 0 if opens_on_caption(db, queue, video_id) else float("inf")
    return lambda position: position.question_id or caption_place


def _videos_with_work(search: WorkSearch, needs: Collection[Need], start_id: int) -> Iterator[int]:
    """Yield the videos from `start_id` on, and then wrap around to those before it."""
    video_id = search.next_video(needs, start_id - 1)
    while video_id is not None:
        yield video_id
        video_id = search.next_video(needs, video_id)
    video_id = search.next_video(needs, 0)
    while video_id is not None and video_id < start_id:
        yield video_id
        video_id = search.next_video(needs, video_id)
