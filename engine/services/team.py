"""Assign videos to people, free them again, and see who has what to do."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cfgtui.engine.annotation import queues, team
from cfgtui.engine.annotation.team import ReleaseCounts
from cfgtui.store.authors import Author, make_person
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.review import assignments, claims, exposure
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.claims import Claim

DEFAULT_QUEUE = Queue.ANNOTATE


@dataclass(frozen=True, kw_only=True)
class AssignRequest:
    """Which videos to reserve for whom. Give either `videos` or `count`."""

    person: str
    """A Unix account, or the name that someone uses on a shared account."""
    videos: Sequence[str] = ()
    """Names of videos, or patterns with `*`."""
    count: int | None = None
    """Assign this many of the unassigned videos in which the person has work."""
    queue: Queue = DEFAULT_QUEUE
    """The kind of work that the videos are assigned for."""
    shared_with: Sequence[str] = ()
    """Further people who get the same videos. Everyone then gives a verdict on every item."""


@dataclass(frozen=True)
class AssignReport:
    """The videos that were assigned."""

    person: str
    queue: Queue
    videos: list[str]
    shared_with: list[str]
    taken_from: dict[str, list[str]]
    """By person, the videos that were theirs until now."""
    unknown_people: list[str]
    """The names that are neither an account nor a past contributor, and so may be misspelt."""


@dataclass(frozen=True, kw_only=True)
class ReleaseClaimsRequest:
    """Which claims and assignments to free. An empty request frees the caller's own."""

    videos: Sequence[str] = ()
    """Free only these videos, given as names or as patterns with `*`."""
    person: str | None = None
    """Free only this person's videos."""
    everyone: bool = False
    """Free everyone's videos, unless `videos` or `person` limits the request."""


@dataclass(frozen=True)
class Member:
    """A person, with the videos that they have claimed and the number assigned in each queue."""

    name: str
    holds: Sequence[str]
    assigned: Mapping[Queue, int]


def assign(project: Project, request: AssignRequest) -> AssignReport:
    """Reserve videos for a person, whose queue then offers them before all others."""
    if request.count is not None and request.count < 1:
        raise UserError("The number of videos to assign must be at least 1.")
    people = list(dict.fromkeys(map(make_person, [request.person, *request.shared_with])))
    queue = Queue(request.queue)  # A Python caller may give the queue's name as a string.
    videos, taken_from = team.assign(project.db, people, queue, request.videos, request.count)
    unknown = [person.name for person in people if team.is_unknown_person(project.db, person)]
    first, *others = (person.name for person in people)
    return AssignReport(first, queue, videos, others, taken_from, unknown)


def release_claims(
    project: Project, caller: Author, request: ReleaseClaimsRequest
) -> ReleaseCounts:
    """Free claims and assignments, and return how many of each were freed."""
    if request.videos or request.person or request.everyone:
        return team.release(project.db, request.videos, request.person)
    return team.release(project.db, (), caller.name)


def list_members(project: Project, caller: Author) -> list[Member]:
    """List the caller, and everyone who has been shown items or been assigned any."""
    with project.db.read():
        all_claims = claims.list_all(project.db)
        counts = Counter((one.person, one.queue) for one in assignments.list_all(project.db))
        names = {caller.name, *exposure.people(project.db), *(person for person, _ in counts)}
    return [
        Member(
            name,
            holds=[claim.video for claim in all_claims if claim.person == name],
            assigned={queue: count for (person, queue), count in counts.items() if person == name},
        )
        for name in sorted(names)
    ]


def list_claims(project: Project) -> list[Claim]:
    """Return who is working on which video at the moment."""
    return claims.list_all(project.db)


def queue_sizes(project: Project, person: Author) -> dict[Queue, int]:
    """Count the items that wait for a person in each queue."""
    return queues.queue_sizes(project.db, person)
