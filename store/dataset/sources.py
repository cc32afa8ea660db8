"""Sources, and the views of them that clips, episodes and folders of pictures consist of."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.hashing import digest


@dataclass(frozen=True)
class Source:
    """A media file, or a folder of pictures."""

    fingerprint: str
    index: FrameIndex
    fps: float | None = None
    """The rate at which a folder's pictures show. It is None for a file."""


@dataclass(frozen=True)
class View:
    """One camera of a video: a span of a source."""

    name: str
    """It is empty for a video that has no camera with a name."""
    source: str
    """The source's fingerprint."""
    first_frame: int
    frame_count: int
    start: float
    """The source's time at which the video begins. It is negative if this camera began late."""
    seconds: float


def fingerprint_of(views: Sequence[View]) -> str:
    """Return the fingerprint of a video that has these views."""
    return digest([astuple(view) for view in views])


def save(db: Database, source: Source, path: str, found_at: str) -> None:
    """Store a source, and a place at which it is."""
    db.execute(
        "INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)",
        source.fingerprint,
        source.fps,
        *source.index.to_columns(),
    )
    sql = "INSERT OR REPLACE INTO source_paths VALUES (?, ?, ?)"
    db.execute(sql, source.fingerprint, path, found_at)


def find(db: Database, fingerprint: str) -> Source | None:
    """Return the source with this fingerprint, or None."""
    row = db.row("SELECT * FROM sources WHERE fingerprint = ?", fingerprint)
    return None if row is None else Source(fingerprint, FrameIndex.from_row(row), row["fps"])


def places(db: Database, fingerprint: str) -> list[tuple[str, str]]:
    """Return each place at which a source was imported, the latest first, also as a plain video.

    A place is a path relative to the video root, and the absolute path at the time.
    """
    rows = db.rows(
        """SELECT path, found_at, rowid AS age FROM source_paths WHERE fingerprint = :fingerprint
        UNION ALL SELECT path, found_at, 0 FROM videos WHERE fingerprint = :fingerprint
        ORDER BY age DESC""",
        fingerprint=fingerprint,
    )
    return [(path, found_at) for path, found_at, _ in rows]


def all_places(db: Database) -> list[tuple[str, str]]:
    """Return the places of all sources."""
    return [(row[0], row[1]) for row in db.rows("SELECT path, found_at FROM source_paths")]


def save_views(db: Database, views: Sequence[View]) -> None:
    """Store views under their fingerprint. Their sources must have been stored."""
    fingerprint = fingerprint_of(views)
    for position, view in enumerate(views):
        sql = "INSERT OR IGNORE INTO video_views VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        db.execute(sql, fingerprint, position, *astuple(view))


def views_of(db: Database, video_fingerprint: str | None) -> list[View]:
    """Return the views of the video with this fingerprint. A plain video has none stored."""
    rows = db.rows(
        """SELECT name, source, first_frame, frame_count, start, seconds FROM video_views
        WHERE video_fingerprint = ? ORDER BY position""",
        video_fingerprint,
    )
    return [View(*row) for row in rows]


def view_names(db: Database) -> dict[int, list[str]]:
    """Return the names of the views of each video that has named ones, by its id."""
    names: dict[int, list[str]] = {}
    for video_id, name in db.rows(
        """SELECT id, v.name FROM videos JOIN video_views v ON video_fingerprint = fingerprint
        WHERE v.name <> '' AND NOT archived ORDER BY id, position"""
    ):
        names.setdefault(video_id, []).append(name)
    return names
