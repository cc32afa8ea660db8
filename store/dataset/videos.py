"""Videos and their frame indexes."""

import json
import struct
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass

from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset import items
from cfgtui.store.dataset.items import IS_REMOVED_SQL

IS_IN_USE_SQL = """(NOT videos.archived AND (videos.path IS NOT NULL OR EXISTS (
    SELECT 1 FROM items WHERE video_id = videos.id AND state NOT IN ('rejected', 'archived'))))"""
"""A misspelt name in an import leaves a video with no file. Rejecting its items hides it."""
_LISTED_PATH_TAG = "listed_path"
_FILE_COLUMNS = "path, found_at, fingerprint, frame_count, seconds"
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


@dataclass(frozen=True)
class FrameIndex:
    """Which picture is frame N, and when it shows."""

    times: tuple[float, ...]
    """Each frame's timestamp in the file, in seconds."""
    width: int
    height: int
    """The size as displayed: upright, with square pixels."""
    seekable: bool
    """Whether timestamps identify frames. If not, frames are counted from the start."""
    plain: bool
    """Whether the file has no edit list or open group, and its frames show just as stored."""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def seconds(self) -> float:
        """The video's length. The last frame is taken to last as long as an average one."""
        return self.time_of(len(self) - 1) * len(self) / max(1, len(self) - 1)

    def time_of(self, frame: int) -> float:
        """Return a frame's time, in seconds after the first frame."""
        return self.times[frame] - self.times[0]

    def frame_at(self, seconds: float) -> int:
        """Return the frame that is showing that many seconds after the first."""
        rounding = 1e-6
        return max(0, bisect_left(self.times, self.times[0] + seconds + rounding) - 1)

    def frames_in(self, clip: tuple[float, float] | None) -> range:
        """Return the frames between two times, or all of them if `clip` is None."""
        if clip is None:
            return range(len(self))
        return range(self.frame_at(clip[0]), self.frame_at(clip[1]) + 1)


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
    sql = f"UPDATE videos SET ({_FILE_COLUMNS}) = (NULL, NULL, NULL, NULL, NULL) WHERE id = ?"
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
        db.execute(
            """UPDATE videos SET name = ?, path = ?, found_at = ?, fingerprint = ?,
            frame_count = ?, seconds = ? WHERE id = ?""",
            video.name,
            video.path,
            video.path_at_import,
            video.fingerprint,
            len(index),
            index.seconds,
            video.id,
        )
        db.execute(
            "INSERT OR REPLACE INTO frame_indexes VALUES (?, ?, ?, ?, ?, ?)",
            video.id,
            index.width,
            index.height,
            index.seekable,
            index.plain,
            struct.pack(f"<{len(index)}d", *index.times),
        )


def get(db: Database, video_id: int) -> Video:
    """Return the video with this id."""
    (row,) = db.rows("SELECT * FROM videos WHERE id = ?", video_id)
    return _video_from_row(row)


def list_all(db: Database, *, with_archived: bool = False) -> list[Video]:
    """Return the videos, the oldest first. One whose import was undone is never among them."""
    rows = db.rows("SELECT * FROM videos WHERE archived <= ? ORDER BY id", with_archived)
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
    """Return the frame index of a video that has a file."""
    (row,) = db.rows("SELECT * FROM frame_indexes WHERE video_id = ?", video_id)
    times = struct.unpack(f"<{len(row['times']) // 8}d", row["times"])
    return FrameIndex(times, row["width"], row["height"], bool(row["seekable"]), bool(row["plain"]))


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
    )
