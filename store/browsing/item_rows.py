"""The rows of the table of questions and captions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.store.browsing.ordering import Sort, ordered_ids
from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.items import ItemState

# CROSS JOIN makes SQLite start from the table on its left, whose index is in the wanted order.
_FROM_REVISIONS = "revisions c CROSS JOIN items i ON i.id = c.item_id AND i.content_id = c.id"
_WITH_SHARE_RIGHT = """items i LEFT JOIN (
    SELECT question_key, avg(correct) AS share_right FROM stored_results GROUP BY question_key
    ) ON question_key = i.key AND i.kind = 'question'"""
_SOURCE_AND_TERMS = {
    "": ("items i", ("i.video_id", "i.kind", "i.id")),
    "key": ("items i", ("i.kind", "i.key")),
    "video": ("videos v CROSS JOIN items i ON i.video_id = v.id", ("v.name", "i.kind", "i.id")),
    "task": (_FROM_REVISIONS, ("c.task", "c.id")),
    "state": ("items i", ("i.state", "i.video_id", "i.id")),
    "right": (_WITH_SHARE_RIGHT, ("coalesce(share_right, :last)", "i.id")),
    "text": (_FROM_REVISIONS, ("lower(substr(c.text, 1, 24))", "c.text COLLATE NOCASE", "c.id")),
}


@dataclass(frozen=True)
class ItemRow:
    """A question or a caption in brief."""

    id: int
    key: str
    video_id: int
    video: str
    task: str | None
    """None for a caption."""
    state: ItemState
    flagged: bool
    text: str
    runs_right: int
    runs_scored: int


def list_ids(db: Database, item_filter: ItemFilter, sort: Sort, limit: int | None) -> list[int]:
    """Return the ids of the first matching items, or of all."""
    source, terms = _SOURCE_AND_TERMS[sort.column]
    select = f"SELECT i.id FROM {source} WHERE {item_filter.sql}"
    if item_filter.video:  # This reads each video's name once, and not for each of its items.
        select += " AND i.video_id IN (SELECT id FROM videos WHERE instr(casefold(name), :video))"
    last = -1 if sort.descending else 2  # Items that no run is scored on come last either way.
    return ordered_ids(db, select, terms, sort, limit, last=last, **item_filter.values)


def read(db: Database, ids: Sequence[int]) -> list[ItemRow]:
    """Return these items' rows."""
    rows = db.rows(
        """SELECT i.id, i.key, i.video_id, v.name AS video, r.task, i.state, i.flagged, r.text,
            coalesce(sum(s.correct), 0) AS runs_right, count(s.correct) AS runs_scored
        FROM json_each(?) wanted CROSS JOIN items i ON i.id = wanted.value
        JOIN revisions r ON r.id = i.content_id JOIN videos v ON v.id = i.video_id
        LEFT JOIN stored_results s
            ON s.run_id IN (SELECT id FROM runs) AND s.question_key = i.key AND i.kind = 'question'
        GROUP BY i.id""",
        json.dumps(ids),
    )
    return [_item_from_row(row) for row in rows]


def _item_from_row(row: Row) -> ItemRow:
    values = dict(row)
    values.update(state=ItemState(row["state"]), flagged=bool(row["flagged"]))
    return ItemRow(**values)
