"""Videos: plain files, and clips and episodes that are made of views."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset import items, sources
from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.dataset.items import IS_REMOVED_SQL
from cfgtui.store.dataset.sources import View

IS_IN_USE_SQL = """(NOT videos.archived AND (videos.path IS NOT NULL OR EXISTS (
    SELECT 1 FROM items WHERE video_id = videos.id AND state NOT IN ('rejected', 'archived'))))"""
"""A misspelt name in an import leaves a video with no file. Rejecting its items hides it."""
_LISTED_PATH_TAG = "listed_path"
TASK_TAG = "task"
"""The tag that says what was to be done in a video, as a robot's episode does."""
HAS_CLIPS_SQL = """EXISTS (
    SELECT 1 FROM videos clip WHERE clip.recording_id = videos.id AND NOT clip.archived)"""
_SELECT = """SELECT *, EXISTS (
    SELECT 1 FROM video_views WHERE video_fingerprint = fingerprint) AS has_views FROM videos"""
_FILE_COLUMNS = "path, found_at, fingerprint, frame_count, seconds, recording_id, recording_start"
_TABLES_OF_A_FILE = ("frame_indexes", "unchecked_videos")


@dataclass(frozen=True)
class Video:
    """A video of the project, which may be known by name before its file is imported."""

    id: int
    name: str
    path: str | None
    """Relative to the video root; None until the file is imported."""
    path_at_import: str | None
    """The absolute path at import, for a project that moves without its videos."""
    fingerprint: str | None
    """A hash of the file's size and of both its ends."""
    listed_path: str | None = None
    """The path by which imported questions or captions named it, if that says more than `name`."""
    archived: bool = False
    has_views: bool = False
    """Whether it is made of views. Its paths are then only what it is known and named by."""
    recording_id: int | None = None
    """The video that a clip was cut from."""
    recording_start: float = 0


def add(db: Database, name: str) -> Video:
    """Add a video by name alone."""
    return Video(db.insert("videos", name=name), name, None, None, None)


def rename(db: Database, video_id: int, name: str) -> None:
    """Give a video another name."""
    db.execute("UPDATE videos SET name = ? WHERE id = ?", name, video_id)


def set_listed_path(db: Database, video_id: int, path: str) -> None:
    """Remember the path by which an imported file named a video."""
    add_tags(db, video_id, {_LISTED_PATH_TAG: path})


def move_file(db: Database, source_id: int, target_id: int) -> None:
    """Take a file from one video and give it to another, which has none."""
    with db.write():
        db.execute(
            f"""UPDATE videos SET ({_FILE_COLUMNS}) = (
                SELECT {_FILE_COLUMNS} FROM videos WHERE id = ?) WHERE id = ?""",
            source_id,
            target_id,
        )
        for table in _TABLES_OF_A_FILE:
            db.execute(f"UPDATE {table} SET video_id = ? WHERE video_id = ?", target_id, source_id)
        unlink_file(db, source_id)


def unlink_file(db: Database, video_id: int) -> None:
    """Leave a video known by its name alone."""
    sql = f"UPDATE videos SET ({_FILE_COLUMNS}) = ({', '.join(['NULL'] * 7)}) WHERE id = ?"
    with db.write():
        db.execute(sql, video_id)
        for table in _TABLES_OF_A_FILE:
            db.execute(f"DELETE FROM {table} WHERE video_id = ?", video_id)


def set_archived(db: Database, video_id: int, *, archived: bool) -> None:
    """Archive or restore a video, and with it all its items."""
    with db.write():
        db.execute("UPDATE videos SET archived = ? WHERE id = ?", archived, video_id)
        items.refresh_states(db, "SELECT id FROM items WHERE video_id = ?1", video_id)


def link_file(db: Database, video: Video, index: FrameIndex) -> None:
    """Store a video's name, where its file is, and what the file holds."""
    with db.write():
        _link(db, video, video.fingerprint, len(index), index.seconds)
        sql = "INSERT OR REPLACE INTO frame_indexes VALUES (?, ?, ?, ?, ?, ?)"
        db.execute(sql, video.id, *index.to_columns())


def link_views(db: Database, video: Video, views: Sequence[View]) -> None:
    """Store a video's name and its views. It has the frames and the length of the first."""
    with db.write():
        sources.save_views(db, views)
        _link(db, video, sources.fingerprint_of(views), views[0].frame_count, views[0].seconds)


def _link(db: Database, video: Video, fingerprint: str | None, frames: int, seconds: float) -> None:
    db.execute(
        f"UPDATE videos SET (name, {_FILE_COLUMNS}) = (?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
        video.name,
        video.path,
        video.path_at_import,
        fingerprint,
        frames,
        seconds,
        video.recording_id,
        None if video.recording_id is None else video.recording_start,
        video.id,
    )


def clip_spans(db: Database, recording_id: int | None) -> list[Row]:
    """Return the name, recording, start, end and frames of one recording's clips, or of all."""
    return db.rows(
        """SELECT clip.name, recording.name, clip.recording_start,
            clip.recording_start + clip.seconds, clip.frame_count
        FROM videos clip JOIN videos recording ON recording.id = clip.recording_id
        WHERE clip.recording_id IS NOT NULL AND recording.id = coalesce(?, recording.id)
            AND NOT clip.archived
        ORDER BY recording.id, 3, 4""",
        recording_id,
    )


def recording_names(db: Database) -> dict[str, str]:
    """Return the name of each clip's recording, by the clip's name."""
    return {row[0]: row[1] for row in clip_spans(db, None)}


def recording_keys(db: Database) -> dict[int, str]:
    """Return by id a key that the clips of one recording share with it, and with its copies."""
    rows = db.rows(
        """SELECT v.id, coalesce(r.fingerprint, r.name)
        FROM videos v JOIN videos r ON r.id = coalesce(v.recording_id, v.id)"""
    )
    return {row[0]: row[1] for row in rows}


def ids_with_clips(db: Database) -> set[int]:
    """Return the ids of the recordings that have been cut."""
    return {row[0] for row in db.rows(f"SELECT id FROM videos WHERE {HAS_CLIPS_SQL}")}


def tag_text(db: Database, video_id: int, name: str) -> str:
    """Return the value of a video's tag, or its recording's, as text. Without one it is ""."""
    value = db.value(
        """SELECT tag.value FROM videos v JOIN videos holder ON holder.id IN (v.id, v.recording_id)
        CROSS JOIN json_each(holder.tags) tag WHERE v.id = ? AND tag.key = ?
        ORDER BY holder.id <> v.id LIMIT 1""",
        video_id,
        name,
    )
    return "" if value is None else str(value)


def get(db: Database, video_id: int) -> Video:
    """Return the video with this id."""
    (row,) = db.rows(f"{_SELECT} WHERE id = ?", video_id)
    return _video_from_row(row)


def list_all(db: Database, *, with_archived: bool = False) -> list[Video]:
    """Return the videos, the oldest first. One whose import was undone is never among them."""
    rows = db.rows(f"{_SELECT} WHERE archived <= ? ORDER BY id", with_archived)
    return [_video_from_row(row) for row in rows]


def with_file(db: Database) -> dict[int, Video]:
    """Return the videos whose file has been imported, by id."""
    return {video.id: video for video in list_all(db) if video.path is not None}


def count(db: Database) -> tuple[int, int]:
    """Count the videos that are in use, and those of them that have a file."""
    (row,) = db.rows(f"SELECT count(*), count(path) FROM videos WHERE {IS_IN_USE_SQL}")
    return row[0], row[1]


def all_ids(db: Database) -> list[int]:
    """Return the videos' ids in order, but for those of which all that there is is archived."""
    sql = """SELECT id FROM videos WHERE NOT archived AND (path IS NOT NULL
        OR 1 IS NOT (SELECT min(state = 'archived') FROM items WHERE video_id = videos.id))"""
    return [row["id"] for row in db.rows(f"{sql} ORDER BY id")]


def ids_in_use(db: Database) -> list[int]:
    """Return the ids of the videos that have a file, or an item that is not rejected."""
    return [
        row["id"] for row in db.rows(f"SELECT id FROM videos WHERE {IS_IN_USE_SQL} ORDER BY id")
    ]


def ids_with_items(db: Database) -> set[int]:
    """Return the ids of the videos that have a question or a caption."""
    sql = f"""SELECT id FROM videos
        WHERE EXISTS (SELECT 1 FROM items i WHERE video_id = videos.id AND NOT {IS_REMOVED_SQL})"""
    return {row["id"] for row in db.rows(sql)}


def list_version(db: Database) -> tuple[object, ...]:
    """Return a cheap token that changes when a video is added, archived or restored."""
    (row,) = db.rows("SELECT (SELECT max(id) FROM videos), (SELECT max(id) FROM changes)")
    return tuple(row)


def add_tags(db: Database, video_id: int, tags: Mapping[str, object]) -> None:
    """Add tags to a video, or change them. A value of None removes its tag."""
    sql = "UPDATE videos SET tags = json_patch(tags, ?) WHERE id = ?"
    db.execute(sql, json.dumps(dict(tags), ensure_ascii=False), video_id)


@dataclass(frozen=True)
class VideoDetails:
    """A video's length and tags. The length is None until its file is imported."""

    frames: int | None
    seconds: float | None
    tags: Mapping[str, object]


def details_by_id(db: Database) -> dict[int, VideoDetails]:
    """Return every video's length and tags."""
    rows = db.rows(
        f"SELECT id, frame_count, seconds, json_remove(tags, '$.{_LISTED_PATH_TAG}') FROM videos"
    )
    return {row[0]: VideoDetails(row[1], row[2], json.loads(row[3])) for row in rows}


def frame_index(db: Database, video_id: int) -> FrameIndex:
    """Return the frame index of a plain video that has a file."""
    (row,) = db.rows("SELECT * FROM frame_indexes WHERE video_id = ?", video_id)
    return FrameIndex.from_row(row)


def _video_from_row(row: Row) -> Video:
    listed_path = json.loads(row["tags"]).get(_LISTED_PATH_TAG)
    return Video(
        row["id"],
        row["name"],
        row["path"],
        row["found_at"],
        row["fingerprint"],
        listed_path if isinstance(listed_path, str) else None,
        bool(row["archived"]),
        bool(row["has_views"]),
        row["recording_id"],
        row["recording_start"] or 0,
    )
