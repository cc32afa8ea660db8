"""The rows of the table of videos."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cfgtui.store.browsing.ordering import Sort, ordered_ids
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.videos import IS_IN_USE_SQL

_COUNT_QUESTIONS = """(SELECT count(*) FROM items INDEXED BY items_by_video
    WHERE video_id = videos.id AND kind = 'question' AND state IN ({}))"""
_COLUMNS = {
    "name": "name",
    "seconds": "seconds",
    "views": "max(1, (SELECT count(*) FROM video_views WHERE video_fingerprint = fingerprint))",
    "caption": """(SELECT state FROM items INDEXED BY items_by_video
        WHERE video_id = videos.id AND kind = 'caption' AND state <> 'archived')""",
    **{
        state: _COUNT_QUESTIONS.format(f"'{state}'")
        for state in ("draft", "awaiting", "verified", "disputed")
    },
    "holder": """coalesce(
        (SELECT person FROM claims WHERE video_id = videos.id AND until > :now), '')""",
    "assigned": """coalesce(
        (SELECT group_concat(person, ', ') FROM assignments WHERE video_id = videos.id), '')""",
}
_SEARCHED = f"name || ' ' || tags || ' ' || {_COLUMNS['holder']} || ' ' || {_COLUMNS['assigned']}"


@dataclass(frozen=True)
class VideoRow:
    """A video, with the number of its questions in each live state."""

    id: int
    name: str
    seconds: float | None
    """None until its file is imported."""
    views: int
    caption: str | None
    """The state of its caption, if it has one."""
    draft: int
    awaiting: int
    verified: int
    disputed: int
    holder: str
    """Who has claimed it at the moment."""
    assigned: str
    tags: Mapping[str, object]


def list_ids(
    db: Database, text: str, sort: Sort, limit: int | None, *, archived: bool
) -> list[int]:
    """Return the ids of the videos with this text in their name, their tags or their people."""
    condition = "archived = 1" if archived else IS_IN_USE_SQL
    if text:
        condition += f" AND instr(casefold({_SEARCHED}), :text)"
    terms = (_COLUMNS[sort.column], "id") if sort.column else ("id",)
    select = f"SELECT id FROM videos WHERE {condition}"
    return ordered_ids(db, select, terms, sort, limit, text=text.casefold(), now=time.time())


def read(db: Database, ids: Sequence[int]) -> list[VideoRow]:
    """Return these videos' rows."""
    columns = ", ".join(f"{sql} AS {name}" for name, sql in _COLUMNS.items())
    rows = db.rows(
        f"SELECT id, tags, {columns} FROM videos WHERE id IN (SELECT value FROM json_each(:ids))",
        ids=json.dumps(ids),
        now=time.time(),
    )
    return [VideoRow(**dict(row) | {"tags": json.loads(row["tags"])}) for row in rows]
