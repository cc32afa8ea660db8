"""Items, their append-only revisions, and the state that follows from their history."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

from cfgtui.store.authors import Author, author_from_row
from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset import changes
from cfgtui.store.dataset.content import Caption, Content, Question
from cfgtui.store.hashing import stable_random

C = TypeVar("C", bound=Content)
C_co = TypeVar("C_co", bound=Content, covariant=True)


class ItemKind(StrEnum):
    """An item is either one question or a video's caption."""

    QUESTION = "question"
    CAPTION = "caption"


class ItemState(StrEnum):
    """How far an item is on its way to being verified. The view `item_states` defines it."""

    DRAFT = "draft"
    FILTERED = "filtered"
    AWAITING = "awaiting"
    VERIFIED = "verified"
    DISPUTED = "disputed"
    REJECTED = "rejected"
    ARCHIVED = "archived"
    """It is in no queue, count, report or export."""

    @property
    def live(self) -> bool:
        """Whether the item is still part of the benchmark."""
        return self not in (ItemState.FILTERED, ItemState.REJECTED, ItemState.ARCHIVED)


COUNTED_STATES = tuple(state for state in ItemState if state is not ItemState.ARCHIVED)


@dataclass(frozen=True)
class Item(Generic[C_co]):
    """A question or a caption, at its current revision."""

    id: int
    key: str
    video_id: int
    revision_id: int
    """The revision that verdicts refer to. A new task or new tags from `bulk` leave it as it is."""
    state: ItemState
    content: C_co
    author: Author
    flagged: bool
    """Whether the caption that it was drafted from has changed since anyone checked it."""


@dataclass(frozen=True)
class Revision:
    """One version of an item's content."""

    id: int
    content: Content
    author: Author
    created_at: float
    anchor_id: int
    """Its own id, or that of the earlier revision which it only relabels or brings back."""
    change_id: int | None


IS_LIVE_SQL = "i.state NOT IN ('filtered', 'rejected', 'archived')"
IS_REMOVED_SQL = """(i.state = 'archived'
    AND NOT EXISTS (SELECT 1 FROM lasting_revisions WHERE item_id = i.id))"""
"""The change that added the item was undone. It is archived, and cannot be restored."""

# These columns of `items` are stored copies of the view `item_states`.
_DERIVED = "state, deciders, second_pass, flagged"
_DERIVATION = f"SELECT {_DERIVED} FROM item_states s WHERE s.id = items.id"
_REFRESH = f"UPDATE items SET ({_DERIVED}) = ({_DERIVATION})"

_SELECT = """
    SELECT i.id AS item, i.key, i.video_id, i.revision_id, i.state, i.flagged,
        coalesce(o.options, r.options) AS options, r.text, r.task, r.answer, r.gated,
        r.false_premise, r.really, r.clip_start, r.clip_end, r.tags, r.source, r.author
    FROM items i JOIN revisions r ON r.id = i.content_id
    LEFT JOIN orderings o ON o.revision_id = i.revision_id
"""
_SELECT_SHOWN = f"{_SELECT} WHERE i.state <> 'archived'"


def add_question(db: Database, video_id: int, key: str, question: Question, author: Author) -> int:
    """Add a question under a new key, and return its item id."""
    return _add(db, ItemKind.QUESTION, video_id, key, question, author)


def add_caption(db: Database, video_id: int, caption: Caption, author: Author) -> int:
    """Add a video's caption, and return its item id. It takes the place of an archived one."""
    key = f"video-{video_id}"
    with db.write():
        item_id: int | None = db.value(
            "SELECT id FROM items WHERE kind = 'caption' AND key = ? AND state = 'archived'", key
        )
        if item_id is None:
            return _add(db, ItemKind.CAPTION, video_id, key, caption, author)
        revision_id = _append_revision(db, item_id, caption, author)
        event = {"item_id": item_id, "revision_id": revision_id, "kind": "unarchived", "note": ""}
        db.insert("events", **event, **record_columns(db), **author.columns())
        refresh_state(db, item_id)
    return item_id


def revise(db: Database, item_id: int, content: Content, author: Author) -> None:
    """Append a revision, which becomes the current one, and bring the states up to date."""
    with db.write():
        _append_revision(db, item_id, content, author)
        refresh_state(db, item_id)


def record_columns(db: Database) -> dict[str, object]:
    """Return the columns that say when, and in which change, a new record is written."""
    return {"created_at": time.time(), "change_id": changes.open_id(db)}


def get(db: Database, item_id: int) -> Item[Content]:
    """Return the item with this id."""
    (row,) = db.rows(f"{_SELECT} WHERE i.id = ?", item_id)
    return _item_from_row(row, _content_from_row(row))


def select(db: Database, condition: str, **values: object) -> list[Item[Content]]:
    """Return the items that meet an SQL condition on `items i`, video by video."""
    rows = db.rows(f"{_SELECT} WHERE {condition} ORDER BY i.video_id, i.id", **values)
    return [_item_from_row(row, _content_from_row(row)) for row in rows]


def find_question(db: Database, key: str) -> Item[Question] | None:
    """Return the question with this key, or None."""
    row = db.row(f"{_SELECT} WHERE i.kind = 'question' AND i.key = ?", key)
    return None if row is None else _item_from_row(row, _question_from_row(row))


def revisions(db: Database, item_id: int) -> list[Revision]:
    """Return an item's revisions, the oldest first."""
    rows = db.rows("SELECT * FROM revisions WHERE item_id = ? ORDER BY id", item_id)
    return [
        Revision(
            row["id"],
            _content_from_row(row),
            author_from_row(row),
            row["created_at"],
            row["anchor_id"] or row["id"],
            row["change_id"],
        )
        for row in rows
    ]


def questions(db: Database, *, with_archived: bool = False) -> list[Item[Question]]:
    """Return the questions, video by video. Like the lists below, it omits the archived ones."""
    source = f"{_SELECT} WHERE NOT {IS_REMOVED_SQL}" if with_archived else _SELECT_SHOWN
    rows = db.rows(f"{source} AND i.kind = 'question' ORDER BY i.video_id, i.id")
    return [_item_from_row(row, _question_from_row(row)) for row in rows]


def questions_of(db: Database, video_id: int) -> list[Item[Question]]:
    """Return one video's questions, the oldest first."""
    rows = db.rows(
        f"{_SELECT_SHOWN} AND i.video_id = ? AND i.kind = 'question' ORDER BY i.id", video_id
    )
    return [_item_from_row(row, _question_from_row(row)) for row in rows]


def captions(db: Database) -> list[Item[Caption]]:
    """Return every caption, in the order of the videos."""
    rows = db.rows(f"{_SELECT_SHOWN} AND i.kind = 'caption' ORDER BY i.video_id")
    return [_item_from_row(row, Caption(row["text"])) for row in rows]


def caption_of(db: Database, video_id: int) -> Item[Caption] | None:
    """Return a video's caption, or None if it has none yet."""
    row = db.row(f"{_SELECT_SHOWN} AND i.video_id = ? AND i.kind = 'caption'", video_id)
    return None if row is None else _item_from_row(row, Caption(row["text"]))


def caption_text(db: Database, video_id: int) -> str | None:
    """Return the text that answers are judged against, which a rejected caption is not."""
    item = caption_of(db, video_id)
    return item.content.text if item and item.state is not ItemState.REJECTED else None


def graded_hashes(db: Database) -> dict[int, str]:
    """Return the hash that each item's judgments depend on. Relabelling does not change it."""
    sql = "SELECT i.id, r.graded_hash FROM items i JOIN revisions r ON r.id = i.revision_id"
    return {row[0]: row[1] for row in db.rows(sql)}


def first_authors(db: Database) -> dict[int, Author]:
    """Return the author of each item's first revision, by the item's id."""
    # SQLite takes the other columns from the row that has the smallest id.
    sql = "SELECT item_id, source, author, min(id) FROM lasting_revisions GROUP BY item_id"
    rows = db.rows(sql)
    return {row["item_id"]: author_from_row(row) for row in rows}


def touched_by_people(db: Database, item_id: int) -> bool:
    """Say whether a person has edited the item, given a verdict, or done anything to it."""
    return bool(
        db.value(
            """SELECT EXISTS (SELECT 1 FROM lasting_verdicts WHERE item_id = :id)
            OR EXISTS (SELECT 1 FROM lasting_revisions WHERE item_id = :id AND source = 'person')
            OR EXISTS (SELECT 1 FROM lasting_events WHERE item_id = :id AND source = 'person')""",
            id=item_id,
        )
    )


def verified_ids(db: Database) -> set[int]:
    """Return the ids of the verified questions and captions."""
    return {row[0] for row in db.rows("SELECT id FROM items WHERE state = 'verified'")}


def count_by_state(db: Database, kind: ItemKind) -> dict[ItemState, int]:
    """Count the questions or the captions in each state."""
    rows = db.rows("SELECT state, count(*) FROM items WHERE kind = ? GROUP BY state", kind)
    counts = {row[0]: row[1] for row in rows}
    return {state: counts.get(state, 0) for state in COUNTED_STATES}


def count_by_task(db: Database) -> dict[str, dict[ItemState, int]]:
    """Count each task's questions in each state."""
    counts: dict[str, dict[ItemState, int]] = {}
    for task, state, count in db.rows(
        """SELECT r.task, i.state, count(*) FROM items i JOIN revisions r ON r.id = i.content_id
        WHERE i.kind = 'question' AND i.state <> 'archived' GROUP BY r.task, i.state"""
    ):
        counts.setdefault(task, dict.fromkeys(COUNTED_STATES, 0))[ItemState(state)] = count
    return counts


def count_by_position(db: Database) -> dict[int, list[int]]:
    """Count how often each option is the right one, by the number of options.

    Only live closed questions are counted.
    """
    counts: dict[int, list[int]] = {}
    for option_count, position, count in db.rows(
        f"""SELECT json_array_length(r.options) AS n,
            coalesce(o.position, r.position) AS right_option, count(*)
        FROM items i JOIN revisions r ON r.id = i.content_id
        LEFT JOIN orderings o ON o.revision_id = i.revision_id
        WHERE r.position IS NOT NULL AND {IS_LIVE_SQL} GROUP BY n, right_option"""
    ):
        counts.setdefault(option_count, [0] * option_count)[position] = count
    return counts


def count_flagged(db: Database) -> int:
    """Count the live questions whose caption has changed since they were drafted."""
    count: int = db.value(f"SELECT count(*) FROM items i WHERE flagged AND {IS_LIVE_SQL}")
    return count


def count_inconsistent_states(db: Database) -> int:
    """Count the items whose stored state differs from what their history gives."""
    count: int = db.value(f"SELECT count(*) FROM items WHERE ({_DERIVED}) <> ({_DERIVATION})")
    return count


def refresh_state(db: Database, item_id: int) -> None:
    """Store the state that the item's history gives. Call it in the same transaction."""
    db.execute(f"{_REFRESH} WHERE id = ?", item_id)
    video_id = db.value("SELECT video_id FROM items WHERE id = ? AND kind = 'caption'", item_id)
    if video_id is not None:  # A caption decides which of its video's questions are flagged.
        db.execute(f"{_REFRESH} WHERE video_id = ? AND +kind = 'question'", video_id)


def refresh_states(db: Database, ids_sql: str = "SELECT id FROM items", *values: object) -> None:
    """Store the states of the items whose ids a query gives, and of all that depend on them."""
    captions = f"SELECT video_id FROM items WHERE id IN ({ids_sql}) AND +kind = 'caption'"
    db.execute(f"{_REFRESH} WHERE id IN ({ids_sql}) AND +kind = 'caption'", *values)
    db.execute(
        f"""{_REFRESH} WHERE +kind = 'question'
        AND id IN ({ids_sql} UNION SELECT id FROM items WHERE video_id IN ({captions}))""",
        *values,
    )


def _add(
    db: Database, kind: ItemKind, video_id: int, key: str, content: Content, author: Author
) -> int:
    with db.write():
        item_id = db.insert("items", kind=kind, key=key, video_id=video_id, lot=stable_random(key))
        _append_revision(db, item_id, content, author)
        refresh_state(db, item_id)  # Its video may be archived.
    return item_id


def _append_revision(db: Database, item_id: int, content: Content, author: Author) -> int:
    columns = dict(zip(QUESTION_COLUMNS, to_row(content), strict=True))
    revision_id = db.insert(
        "revisions", item_id=item_id, **columns, **record_columns(db), **author.columns()
    )
    sql = "UPDATE items SET revision_id = ?, content_id = ? WHERE id = ?"
    db.execute(sql, revision_id, revision_id, item_id)
    return revision_id


QUESTION_COLUMNS = (
    "task",
    "text",
    "answer",
    "options",
    "position",
    "gated",
    "false_premise",
    "really",
    "clip_start",
    "clip_end",
    "tags",
    "asked_hash",
    "graded_hash",
)
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def tags_to_json(tags: Mapping[str, object]) -> str:
    """Return tags as a revision stores them."""
    return _to_json(dict(tags)) if tags else "{}"


def to_row(content: Content) -> tuple[object, ...]:
    """Return a question's or a caption's values, in the order of `QUESTION_COLUMNS`."""
    if isinstance(content, Caption):
        values = {"text": content.text, "graded_hash": content.graded_hash}
        return tuple(map(values.get, QUESTION_COLUMNS))
    question = content
    return (
        question.task,
        question.text,
        question.answer,
        _to_json(question.options) if question.options else "[]",
        question.position,
        int(question.gated),
        question.false_premise,
        question.really,
        *(question.clip or (None, None)),
        tags_to_json(question.tags),
        question.asked_hash,
        question.graded_hash,
    )


def _item_from_row(row: Row, content: C) -> Item[C]:
    return Item(
        id=row["item"],
        key=row["key"],
        video_id=row["video_id"],
        revision_id=row["revision_id"],
        state=ItemState(row["state"]),
        content=content,
        author=author_from_row(row),
        flagged=bool(row["flagged"]),
    )


def _content_from_row(row: Row) -> Content:
    return Caption(row["text"]) if row["task"] is None else _question_from_row(row)


def _question_from_row(row: Row) -> Question:
    return Question(
        task=row["task"],
        text=row["text"],
        answer=row["answer"],
        options=tuple(json.loads(row["options"])),
        gated=bool(row["gated"]),
        false_premise=row["false_premise"],
        really=row["really"],
        clip=None if row["clip_start"] is None else (row["clip_start"], row["clip_end"]),
        tags=json.loads(row["tags"]),
    )
