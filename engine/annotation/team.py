"""Give videos to people, and take them back."""

import pwd
from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.engine.annotation import queues
from cfgtui.engine.video.names import find_videos
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import videos
from cfgtui.store.errors import UserError
from cfgtui.store.review import assignments, claims, exposure
from cfgtui.store.review.assignments import Assignment, Queue
from cfgtui.store.review.pending_work import SearchScope, WorkSearch


@dataclass(frozen=True)
class Released:
    claims: int
    assignments: int


@dataclass(frozen=True)
class Workload:
    person: str
    queue: Queue
    videos: int
    items_left: int


def assign(
    db: Database, to: Author, queue: Queue, names: Sequence[str], count: int | None
) -> list[str]:
    """Assign the named videos, or the next `count` in which that person has work."""
    if bool(names) == (count is not None):
        raise UserError("Name the videos to assign, or give --count.")
    with db.write():
        chosen = [video.id for video in find_videos(db, names)] or _unassigned(db, to, queue)
        if not chosen:
            raise UserError(f"No unassigned video has work for {to.name} in the {queue} queue.")
        for video_id in chosen[:count]:
            assignments.save(db, Assignment(video_id, queue, to.name))
        return [videos.get(db, video_id).name for video_id in chosen[:count]]


def is_unknown_person(db: Database, person: Author) -> bool:
    """As a misspelt name is."""
    try:
        pwd.getpwnam(person.name)
    except KeyError:
        return not exposure.has_worked_here(db, person.name)
    return False


def release(db: Database, names: Sequence[str], person: str | None) -> Released:
    """Free claims and assignments: on the named videos if any, and of that person if any."""
    with db.write():
        ids = {video.id for video in find_videos(db, names)}

        def chosen(video_id: int, holder: str) -> bool:
            return (not ids or video_id in ids) and person in (None, holder)

        held = [claim for claim in claims.list_all(db) if chosen(claim.video_id, claim.person)]
        given = [each for each in assignments.list_all(db) if chosen(each.video_id, each.person)]
        for claim in held:
            claims.release(db, claim.video_id, claim.person)
        for assignment in given:
            assignments.remove(db, assignment)
    return Released(len(held), len(given))


def workloads(db: Database) -> list[Workload]:
    sizes: dict[tuple[str, Queue], int] = {}
    for each in assignments.list_all(db):
        sizes[each.person, each.queue] = sizes.get((each.person, each.queue), 0) + 1
    found = []
    for (person, queue), size in sizes.items():
        left = WorkSearch(db, person, queue, reach=SearchScope.ASSIGNED).count(
            queues.needs_of(queue)
        )
        found.append(Workload(person, queue, size, sum(left.values())))
    return found


def _unassigned(db: Database, to: Author, queue: Queue) -> list[int]:
    """Nobody is picked to verify what they are to annotate, or the other way round."""
    taken = {
        a.video_id for a in assignments.list_all(db) if a.queue is queue or a.person == to.name
    }
    taken |= {claim.video_id for claim in claims.list_all(db) if claim.person != to.name}
    waiting = WorkSearch(db, to.name, queue, reach=SearchScope.ALL).count(queues.needs_of(queue))
    return sorted(waiting.keys() - taken)
