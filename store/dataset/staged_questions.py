"""Add many questions while holding the write lock only to publish them.

They are first written to a temporary table, which no other connection waits for.
"""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.events import EventKind, Span
from cfgtui.store.dataset.items import QUESTION_COLUMNS, ItemState, question_to_row
from cfgtui.store.errors import UserError
from cfgtui.store.hashing import stable_random

_CONTENT = ", ".join(QUESTION_COLUMNS)
_STAMP = "source, author, account, created_at"


class NewQuestion(NamedTuple):
    key: str
    video: str
    question: Question
    span: Span | None = None


class StagedQuestions:
    def __init__(self, db: Database, by: Author) -> None:
        self._db, self._by = db, by

    def publish(self, video_ids: Mapping[str, int], *, verified: bool) -> int:
        """Return how many were added. `video_ids` has every video's name as it was staged."""
        db = self._db
        with db.write():
            if key := db.value(
                "SELECT key FROM staged CROSS JOIN items USING (key) WHERE kind = 'question'"
            ):
                raise UserError(f"Someone has just added the question {key!r}. Import again.")
            db.insert_many("staged_videos", video_ids.items())
            item, revision = (
                db.value(f"SELECT coalesce(max(id), 0) FROM {table}")
                for table in ("items", "revisions")
            )
            stamp = (*self._by.columns().values(), time.time())
            added = db.execute(
                """INSERT INTO items (id, kind, key, video_id, lot, state)
                SELECT ? + staged.rowid, 'question', key, video_id, lot, ?
                FROM staged CROSS JOIN staged_videos USING (video)""",
                item,
                ItemState.VERIFIED if verified else ItemState.DRAFT,
            )
            db.execute(
                f"""INSERT INTO revisions (id, item_id, {_CONTENT}, {_STAMP})
                SELECT ? + rowid, ? + rowid, {_CONTENT}, ?, ?, ?, ? FROM staged""",
                revision,
                item,
                *stamp,
            )
            db.execute("UPDATE items SET revision_id = id + ? WHERE id > ?", revision - item, item)
            notes = {EventKind.SPANNED: "span"} | (
                {EventKind.IMPORTED_VERIFIED: "''"} if verified else {}
            )
            for event, note in notes.items():
                db.execute(
                    f"""INSERT INTO events (item_id, revision_id, kind, note, {_STAMP})
                    SELECT ? + rowid, ? + rowid, ?, {note}, ?, ?, ?, ? FROM staged
                    WHERE {note} IS NOT NULL""",
                    item,
                    revision,
                    event,
                    *stamp,
                )
        return added


@contextmanager
def stage_questions(
    db: Database, rows: Iterable[NewQuestion], by: Author
) -> Iterator[StagedQuestions]:
    db.execute(f"CREATE TEMP TABLE staged (key, video, lot, span, {_CONTENT})")
    db.execute("CREATE TEMP TABLE staged_videos (video PRIMARY KEY, video_id)")
    try:
        db.insert_many(
            "staged",
            (
                (
                    key,
                    video,
                    stable_random(key),
                    span and json.dumps(span),
                    *question_to_row(question),
                )
                for key, video, question, span in rows
            ),
        )
        yield StagedQuestions(db, by)
    finally:
        for table in ("staged", "staged_videos"):
            db.execute(f"DROP TABLE temp.{table}")
