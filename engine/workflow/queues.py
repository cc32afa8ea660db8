"""What waits for a person, and in which order they meet it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from cfgtui.store import assignments, claims, items
from cfgtui.store.assignments import Queue
from cfgtui.store.authors import Author
from cfgtui.store.claims import Claim
from cfgtui.store.database import Database
from cfgtui.store.narrowing import Narrowing
from cfgtui.store.waiting import Need, Reach, Search

# A queue's earlier stage is emptied first: verifiers meet what one more verdict could finish.
_STAGES: dict[Queue, list[tuple[Need, ...]]] = {
    Queue.ANNOTATE: [(Need.FIRST_VERDICT, Need.OPINION, Need.RECHECK, Need.CAPTION)],
    Queue.VERIFY: [(Need.FURTHER_VERDICT, Need.OPINION, Need.SECOND_PASS), (Need.FIRST_VERDICT,)],
    Queue.DISPUTES: [(Need.OPINION,), (Need.SETTLING,)],
}


@dataclass(frozen=True)
class Place:
    video_id: int
    question_id: int | None = None
    """None is the video's caption, which may not be written yet."""

    @property
    def rank(self) -> float:
        """Within a video, the caption follows the questions."""
        return self.question_id or float("inf")


@dataclass
class Sitting:
    """A person at one queue."""

    person: Author
    queue: Queue
    narrowing: Narrowing = field(default_factory=Narrowing)
    touched: set[int] = field(default_factory=set)
    """The items that they have acted on, which stay in view although they wait no longer."""

    def search(self, db: Database, reach: Reach = Reach.OPEN) -> Search:
        return Search(db, self.person.name, self.queue, self.narrowing, reach)


@dataclass(frozen=True)
class Elsewhere:
    """Work in a queue that other people have for now."""

    claims: list[Claim]
    assignees: list[str]


def needs_of(queue: Queue, stages: int | None = None) -> list[Need]:
    return [need for stage in _STAGES[queue][:stages] for need in stage]


def sizes(db: Database, person: Author) -> dict[Queue, int]:
    """What is assigned to others is not counted. What they hold is, as it may come free."""
    return {
        queue: sum(Search(db, person.name, queue).count(needs_of(queue)).values())
        for queue in Queue
    }


def following(
    db: Database, sitting: Sitting, here: Place | None, stage: int
) -> Iterator[tuple[int, Place]]:
    """The other places that wait, each with its stage.

    The video at hand comes first, then the person's assignments, and then all that is free.
    """
    if here:
        needs = needs_of(sitting.queue, stage + 1)
        at_hand = places_in(sitting.search(db), needs, here.video_id)
        for place in sorted(at_hand, key=lambda place: place.rank <= here.rank):
            if place != here:
                yield stage, place
    for reach in (Reach.ASSIGNED, Reach.OPEN):
        search = sitting.search(db, reach)
        for number, stage_needs in enumerate(_STAGES[sitting.queue]):
            for video_id in _round_from(search, stage_needs, here.video_id if here else 1):
                places = places_in(search, stage_needs, video_id)
                yield from ((number, place) for place in places if place != here)


def places_in(search: Search, needs: Collection[Need], video_id: int) -> list[Place]:
    caption = items.caption_of(search.db, video_id)
    places = (
        Place(video_id, None if caption and item_id == caption.id else item_id)
        for item_id in search.items_in(needs, video_id)
    )
    return sorted(places, key=lambda place: place.rank)


def elsewhere(db: Database, sitting: Sitting) -> Elsewhere:
    me, needs, search = sitting.person.name, needs_of(sitting.queue), sitting.search(db)
    free = search.count(needs)
    held = [claim for claim in claims.every(db) if claim.person != me and claim.video_id in free]
    others = [each for each in assignments.every(db) if each.person != me]
    every = replace(search, reach=Reach.ALL).count(needs) if others else {}
    kept = (a.person for a in others if every.get(a.video_id, 0) > free.get(a.video_id, 0))
    return Elsewhere(held, sorted(set(kept)))


def _round_from(search: Search, needs: Collection[Need], start: int) -> Iterator[int]:
    """The videos from `start` on, and then those before it."""
    at: int | None = start - 1
    while at := search.next_video(needs, at or 0):
        yield at
    while (at := search.next_video(needs, at or 0)) and at < start:
        yield at
