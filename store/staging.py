"""Add many questions while holding the write lock only to publish them.

They are first written to a temporary table, which no other connection waits for.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from cfgtui.store.authors import Author
from cfgtui.store.content import Question, lot
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.events import Event
from cfgtui.store.items import State, revision_columns


class Staged:
    def __init__(self, db: Database, columns: str) -> None:
        self._db = db
        self._columns = columns

    def publish(self, video_ids: Mapping[str, int], *, verified: bool) -> int:
        """Return how many were added. `video_ids` has every video's name as it was staged."""
        db = self._db
        with db.write():
            if key := db.value(
                "SELECT key FROM staged CROSS JOIN items USING (key) WHERE kind = 'question'"
            ):
                raise UserError(f"Someone has just added the question {key!r}. Import again.")
            for name, video_id in video_ids.items():
                db.insert("staged_videos", video=name, video_id=video_id)
            item, revision = (
                db.value(f"SELECT coalesce(max(id), 0) FROM {table}")
                for table in ("items", "revisions")
            )
            added = db.execute(
                """INSERT INTO items (id, kind, key, video_id, lot, state)
                SELECT ? + number, 'question', key, video_id, lot, ?
                FROM staged CROSS JOIN staged_videos USING (video)""",
                item,
                State.VERIFIED if verified else State.DRAFT,
            )
            db.execute(
                f"""INSERT INTO revisions (id, item_id, {self._columns})
                SELECT ? + number, ? + number, {self._columns} FROM staged""",
                revision,
                item,
            )
            db.execute("UPDATE items SET revision_id = id + ? WHERE id > ?", revision - item, item)
            if verified:
                db.execute(
                    """INSERT INTO events
                        (item_id, revision_id, kind, note, source, author, account, created_at)
                    SELECT item_id, id, ?, '', source, author, account, created_at
                    FROM revisions WHERE id > ?""",
                    Event.IMPORTED_VERIFIED,
                    revision,
                )
        return added


@contextmanager
def staged(db: Database, rows: Iterable[tuple[str, str, Question]], by: Author) -> Iterator[Staged]:
    """Each row is a key, a video's name and a question."""
    columns = ", ".join(revision_columns(Question("", "", ""), by))
    db.execute(f"CREATE TEMP TABLE staged (number INTEGER PRIMARY KEY, key, video, lot, {columns})")
    db.execute("CREATE TEMP TABLE staged_videos (video PRIMARY KEY, video_id)")
    try:
        for key, video, question in rows:
            db.insert(
                "staged", key=key, video=video, lot=lot(key), **revision_columns(question, by)
            )
        yield Staged(db, columns)
    finally:
        for table in ("staged", "staged_videos"):
            db.execute(f"DROP TABLE temp.{table}")
