"""Which items wait for a person. Each need is looked up through an index, by video."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto

from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset.item_filters import UNWRITTEN_CAPTIONS_SQL, ItemFilter
from cfgtui.store.dataset.items import IS_LIVE_SQL
from cfgtui.store.review import exposure
from cfgtui.store.review.assignments import Queue

_NO_LIMIT = 2**62


class Need(Enum):
    """What an item needs from a person."""

    FIRST_VERDICT = auto()
    FURTHER_VERDICT = auto()
    SECOND_PASS = auto()
    """It is in the overlap sample, and needs a second blind verdict."""
    OPINION = auto()
    """It is disputed, and they have no verdict on its current revision."""
    SETTLING = auto()
    RECHECK = auto()
    """Its caption has changed since it was drafted."""
    SHARED_VERDICT = auto()
    """Its video is assigned to several people, each of whom is to give a verdict."""
    CAPTION = auto()
    """The video has none. This is the one need that has no item."""


class SearchScope(Enum):
    """Which videos a search covers, going by whom they are assigned to."""

    ASSIGNED = auto()
    """Only the videos that are assigned to the person."""
    OPEN = auto()
    """All that is not assigned to someone else."""
    ALL = auto()


# `deciders` lists who has a verdict on the current revision, each name between two char(31).
_NO_VERDICT_FROM = "NOT instr(i.deciders, char(31) || {} || char(31))"
_NO_VERDICT_FROM_PERSON = _NO_VERDICT_FROM.format(":person")
# Each need's condition, and the queue whose assignments keep it from other people.
_NEEDS: dict[Need, tuple[str, Queue | None]] = {
    Need.FIRST_VERDICT: (f"i.state = 'draft' AND {_NO_VERDICT_FROM_PERSON}", Queue.ANNOTATE),
    Need.FURTHER_VERDICT: (f"i.state = 'awaiting' AND {_NO_VERDICT_FROM_PERSON}", Queue.VERIFY),
    Need.SECOND_PASS: (f"i.second_pass AND {exposure.IS_NEW_TO_PERSON_SQL}", Queue.VERIFY),
    Need.OPINION: (f"i.state = 'disputed' AND {_NO_VERDICT_FROM_PERSON}", Queue.DISPUTES),
    Need.SETTLING: ("i.state = 'disputed'", Queue.DISPUTES),
    Need.RECHECK: (f"i.flagged AND {IS_LIVE_SQL}", Queue.ANNOTATE),
    Need.SHARED_VERDICT: (
        f"""i.video_id IN (
            SELECT video_id FROM assignments WHERE person = :person AND queue = :queue AND shared)
        AND i.state NOT IN ('filtered', 'archived') AND {_NO_VERDICT_FROM_PERSON}""",
        None,
    ),
    Need.CAPTION: ("1", Queue.ANNOTATE),
}


@dataclass(frozen=True)
class WorkSearch:
    """A search for the items that wait for one person in one queue."""

    db: Database
    person: str
    queue: Queue
    item_filter: ItemFilter = field(default_factory=ItemFilter)
    scope: SearchScope = SearchScope.OPEN

    def items_in(self, needs: Collection[Need], video_id: int) -> set[int | None]:
        """Return the ids of a video's items that have one of these needs.

        None stands for a caption that is not written yet.
        """
        selects = (
            f"SELECT i.id {self._from_and_where(need)} AND i.video_id = :video_id" for need in needs
        )
        return {row[0] for row in self._rows(" UNION ALL ".join(selects), video_id=video_id)}

    def next_video(self, needs: Collection[Need], after: int) -> int | None:
        """Return the next video that has such work, and that nobody else has claimed."""
        # Naming the column of the outer loop lets SQLite read the videos in order from an index.
        video = "assigned.video_id" if self.scope is SearchScope.ASSIGNED else "i.video_id"
        nearest = _NO_LIMIT
        for need in needs:
            sql = f"""SELECT {video} {self._from_and_where(need)}
                AND {video} > :after AND {video} < :before AND {video} NOT IN (
                    SELECT video_id FROM claims WHERE person <> :person AND until > :now)
                ORDER BY {video} LIMIT 1"""
            if rows := self._rows(sql, after=after, before=nearest, now=time.time()):
                nearest = rows[0][0]
        return None if nearest == _NO_LIMIT else nearest

    def count(self, needs: Collection[Need]) -> dict[int, int]:
        """Count the items that have one of these needs, by the id of their video."""
        selects = " UNION ".join(
            f"SELECT i.video_id, i.id {self._from_and_where(need)}" for need in needs
        )
        rows = self._rows(f"SELECT video_id, count(*) FROM ({selects}) GROUP BY video_id")
        return {row[0]: row[1] for row in rows}

    def _from_and_where(self, need: Need) -> str:
        """Return the FROM and WHERE clauses that select the items with this need."""
        condition, queue = _NEEDS[need]
        conditions = [condition, self.item_filter.sql]
        if queue and self.scope is not SearchScope.ALL:
            # Once its assignee has decided, an item is free for the further verdicts it needs.
            conditions.append(
                f"""NOT EXISTS (
                    SELECT 1 FROM assignments a WHERE a.video_id = i.video_id
                    AND a.queue = '{queue}' AND a.person <> :person
                    AND {_NO_VERDICT_FROM.format("a.person")})"""
            )
        source = UNWRITTEN_CAPTIONS_SQL if need is Need.CAPTION else "items"
        if self.scope is SearchScope.ASSIGNED:
            # CROSS JOIN makes SQLite start from the assignments, which are few.
            source = f"assignments assigned CROSS JOIN {source}"
            conditions.append(
                "assigned.person = :person AND assigned.queue = :queue "
                "AND i.video_id = assigned.video_id"
            )
        return f"FROM {source} i WHERE {' AND '.join(conditions)}"

    def _rows(self, sql: str, **values: object) -> list[Row]:
        search = {"person": self.person, "queue": self.queue, **self.item_filter.values}
        return self.db.rows(sql, **search, **values)
