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
from cfgtui.store.dataset import changes
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.events import EventKind, Span
from cfgtui.store.dataset.items import QUESTION_COLUMNS, ItemState, to_row
from cfgtui.store.errors import UserError
from cfgtui.store.hashing import stable_random

_CONTENT = ", ".join(QUESTION_COLUMNS)
_ORIGIN = "source, author, account, created_at, change_id"


class NewQuestion(NamedTuple):
    """A question to add, with the name of its video as the file spells it."""

    key: str
    video: str
    question: Question
    span: Span | None = None


class StagedQuestions:
    """Questions that wait in a temporary table."""

    def __init__(self, db: Database, author: Author) -> None:
        self._db = db
        self._author = author

    def publish(self, video_ids: Mapping[str, int], *, verified: bool) -> int:
        """Add the questions to the project, and return how many they were.

        `video_ids` gives the id for each video's name as it was staged.
        """
        db = self._db
        with db.write():
            if key := db.value(
                "SELECT key FROM staged CROSS JOIN items USING (key) WHERE kind = 'question'"
            ):
                raise UserError(f"Someone has just added the question {key!r}. Import again.")
            db.insert_many("staged_videos", video_ids.items())
            # A staged row's rowid, added to the last id of a table, gives its id in that table.
            last_item_id = db.value("SELECT coalesce(max(id), 0) FROM items")
            last_revision_id = db.value("SELECT coalesce(max(id), 0) FROM revisions")
            origin = (*self._author.columns().values(), time.time(), changes.open_id(db))
            added = db.execute(
                """INSERT INTO items (id, kind, key, video_id, lot, state)
                SELECT ? + staged.rowid, 'question', key, video_id, lot,
                    iif(videos.archived, 'archived', ?)
                FROM staged CROSS JOIN staged_videos USING (video)
                CROSS JOIN videos ON videos.id = video_id""",
                last_item_id,
                ItemState.VERIFIED if verified else ItemState.DRAFT,
            )
            db.execute(
                f"""INSERT INTO revisions (id, item_id, {_CONTENT}, {_ORIGIN})
                SELECT ? + rowid, ? + rowid, {_CONTENT}, ?, ?, ?, ?, ? FROM staged""",
                last_revision_id,
                last_item_id,
                *origin,
            )
            db.execute(
                "UPDATE items SET revision_id = id + ?1, content_id = id + ?1 WHERE id > ?2",
                last_revision_id - last_item_id,
                last_item_id,
            )
            note_sql_by_event = {EventKind.SPANNED: "span"}
            if verified:
                note_sql_by_event[EventKind.IMPORTED_VERIFIED] = "''"
            for event, note_sql in note_sql_by_event.items():
                db.execute(
                    f"""INSERT INTO events (item_id, revision_id, kind, note, {_ORIGIN})
                    SELECT ? + rowid, ? + rowid, ?, {note_sql}, ?, ?, ?, ?, ? FROM staged
                    WHERE {note_sql} IS NOT NULL""",
                    last_item_id,
                    last_revision_id,
                    event,
                    *origin,
                )
        return added


@contextmanager
def stage_questions(
    db: Database, rows: Iterable[NewQuestion], author: Author
) -> Iterator[StagedQuestions]:
    """Write the questions to a temporary table, which lasts until the block ends."""
    # An item's `lot` is its fixed random number, which decides if it is in the overlap sample.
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
                    json.dumps(span) if span else None,
                    *to_row(question),
                )
                for key, video, question, span in rows
            ),
        )
        yield StagedQuestions(db, author)
    finally:
        for table in ("staged", "staged_videos"):
            db.execute(f"DROP TABLE temp.{table}")
