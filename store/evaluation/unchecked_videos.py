"""Videos from before format 3, whose answers may rest on a mirrored or washed-out picture."""

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.videos import Video
from cfgtui.store.evaluation.runs import OUTDATED_BASIS


def list_paths(db: Database) -> list[tuple[int, str, str]]:
    """Return each unchecked video's id, its path under the video root, and its path at import."""
    rows = db.rows(
        "SELECT id, path, found_at FROM unchecked_videos CROSS JOIN videos ON id = video_id"
    )
    return [(row["id"], row["path"], row["found_at"]) for row in rows]


def contains(db: Database, video_id: int) -> bool:
    """Return whether this video has yet to be checked."""
    return bool(db.value("SELECT count(*) FROM unchecked_videos WHERE video_id = ?", video_id))


def remove(db: Database, video_id: int) -> None:
    """Take a video off the list."""
    db.execute("DELETE FROM unchecked_videos WHERE video_id = ?", video_id)


def record_new_picture(db: Database, video: Video) -> int:
    """Record that a listed video needs correcting, and return how many answers that makes stale.

    An imported answer was not given cfgtui's frames. Its basis names no file, so it stays fresh.
    """
    with db.write():
        db.execute("UPDATE frame_indexes SET plain = 0 WHERE video_id = ?", video.id)
        return db.execute(
            """UPDATE answers SET basis = ? WHERE instr(basis, ?) AND id IN (
                SELECT answer_id FROM unchecked_videos JOIN answers_by_video USING (video_id)
                WHERE video_id = ? AND answer_id <= last_answer_id)""",
            OUTDATED_BASIS,
            f":{video.fingerprint}:",
            video.id,
        )
