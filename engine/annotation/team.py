"""Assign videos to people, and free their claims and assignments."""

import pwd
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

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
class ReleaseCounts:
    """How many claims and assignments were freed."""

    claims: int
    assignments: int


@dataclass(frozen=True)
class Workload:
    """How many videos are assigned to a person in one queue, and how much work they have left."""

    person: str
    queue: Queue
    videos: int
    items_left: int


def assign(
    db: Database,
    assignees: Sequence[Author],
    queue: Queue,
    video_names: Sequence[str],
    count: int | None,
) -> tuple[list[str], dict[str, list[str]]]:
    """Assign the named videos, or else the next `count` in which all the assignees have work.

    Return their names, and by person the names of those that were taken from someone else.
    """
    gave_both = bool(video_names) and count is not None
    gave_neither = not video_names and count is None
    if gave_both or gave_neither:
        raise UserError("Name the videos to assign, or give --count.")
    names = list(dict.fromkeys(assignee.name for assignee in assignees))
    if len(names) > 1 and queue is Queue.DISPUTES:
        raise UserError("One person settles a dispute, so that queue's videos cannot be shared.")
    with db.write():
        video_ids = [video.id for video in find_videos(db, video_names)]
        if not video_ids:
            first, *others = (set(_assignable_video_ids(db, one, queue)) for one in assignees)
            video_ids = sorted(first.intersection(*others))[:count]
        if not video_ids:
            raise UserError(
                f"No unassigned video has work for {' and '.join(names)} in the {queue} queue."
            )
        name_by_id = {video_id: videos.get(db, video_id).name for video_id in video_ids}
        taken_from: dict[str, list[str]] = {}
        for old in assignments.list_all(db):
            if old.queue is queue and old.video_id in name_by_id and old.person not in names:
                assignments.remove(db, old)
                taken_from.setdefault(old.person, []).append(name_by_id[old.video_id])
        for video_id, name in product(video_ids, names):
            assignments.save(db, Assignment(video_id, queue, name, shared=len(names) > 1))
        return list(name_by_id.values()), taken_from


def is_unknown_person(db: Database, person: Author) -> bool:
    """Return whether a name has no account and has not worked here, and so may be misspelt."""
    try:
        pwd.getpwnam(person.name)
    except KeyError:
        return not exposure.has_worked_here(db, person.name)
    return False


def release(db: Database, video_names: Sequence[str], person: str | None) -> ReleaseCounts:
    """Free claims and assignments. Naming videos or a person limits which are freed."""
    with db.write():
        video_ids = {video.id for video in find_videos(db, video_names)}

        def matches(video_id: int, owner: str) -> bool:
            return (not video_ids or video_id in video_ids) and person in (None, owner)

        freed_claims = [
            claim for claim in claims.list_all(db) if matches(claim.video_id, claim.person)
        ]
        freed_assignments = [
            assignment
            for assignment in assignments.list_all(db)
            if matches(assignment.video_id, assignment.person)
        ]
        for claim in freed_claims:
            claims.release(db, claim.video_id, claim.person)
        for assignment in freed_assignments:
            assignments.remove(db, assignment)
    return ReleaseCounts(len(freed_claims), len(freed_assignments))


def workloads(db: Database) -> list[Workload]:
    """List a workload for each person and queue that has assignments."""
    video_counts = Counter(
        (assignment.person, assignment.queue) for assignment in assignments.list_all(db)
    )
    rows = []
    for (person, queue), video_count in video_counts.items():
        search = WorkSearch(db, person, queue, scope=SearchScope.ASSIGNED)
        items_left = sum(search.count(queues.needs_of(queue)).values())
        rows.append(Workload(person, queue, video_count, items_left))
    return rows


def _assignable_video_ids(db: Database, assignee: Author, queue: Queue) -> list[int]:
    """List the free videos in which a person has work.

    A video assigned to them in another queue is left out, so that nobody is picked to verify what
    they are to annotate, or the other way round.
    """
    taken_ids = {
        assignment.video_id
        for assignment in assignments.list_all(db)
        if assignment.queue is queue or assignment.person == assignee.name
    }
    taken_ids |= {claim.video_id for claim in claims.list_all(db) if claim.person != assignee.name}
    search = WorkSearch(db, assignee.name, queue, scope=SearchScope.ALL)
    counts_by_video = search.count(queues.needs_of(queue))
    return sorted(counts_by_video.keys() - taken_ids)
