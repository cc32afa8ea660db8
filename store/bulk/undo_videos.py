"""Take back what a change did to videos. This follows the undoing of its items."""

from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset import items, sources, videos
from cfgtui.store.dataset.changes import Change
from cfgtui.store.dataset.items import IS_REMOVED_SQL

_PERSON_WHO_WORKED = """WITH own AS (SELECT id FROM items WHERE video_id = :video_id)
    SELECT v.person FROM lasting_verdicts v JOIN changes c ON c.id = :change_id
    WHERE item_id IN own AND v.id > c.last_verdict_id AND change_id IS NULL
    UNION ALL SELECT author FROM lasting_revisions r JOIN changes c ON c.id = :change_id
    WHERE item_id IN own AND r.id > c.last_revision_id AND change_id IS NULL AND source = 'person'
    UNION ALL SELECT person FROM unsaved_edits WHERE video_id = :video_id
    LIMIT 1"""


def undo(db: Database, change: Change) -> tuple[int, dict[str, str]]:
    """Put the change's videos back as they were, and count them.

    Also return why each of the others was left alone, by its name.
    """
    rows = db.rows(
        """SELECT e.*, v.name AS name_now, v.fingerprint AS fingerprint_now,
            (SELECT max(change_id) FROM lasting_video_changes WHERE video_id = v.id) AS latest
        FROM lasting_video_changes e JOIN videos v ON v.id = e.video_id WHERE change_id = ?""",
        change.id,
    )
    reasons = {row["video_id"]: _reason_to_leave(db, row) for row in rows}
    # An import can hand a video's file to another video, which must then give it back.
    holder_by_file = {
        row["fingerprint_now"]: row["video_id"]
        for row in rows
        if row["fingerprint"] is None and not reasons[row["video_id"]]
    }
    for row in rows:
        if row["fingerprint"] in (None, row["fingerprint_now"]) or _had_views(db, row):
            continue
        holder_id = holder_by_file.pop(row["fingerprint"], None)
        if holder_id is None:
            reasons[row["video_id"]] = "its earlier file has been replaced"
        elif reasons[row["video_id"]]:
            reasons[holder_id] = f"it has the earlier file of {row['name_now']}"
        else:
            videos.unlink_file(db, row["video_id"])
            videos.move_file(db, holder_id, row["video_id"])

    undone = [row for row in rows if not reasons[row["video_id"]]]
    for row in undone:  # Names are unique, and one video may get back a name that another has.
        videos.rename(db, row["video_id"], f"{row['name_now']} (undone {change.id})")
    for row in undone:
        _put_back(db, row)
    left_alone = {row["name_now"]: why for row in rows if (why := reasons[row["video_id"]])}
    return len(undone), left_alone


def _reason_to_leave(db: Database, earlier: Row) -> str | None:
    ids = {"video_id": earlier["video_id"], "change_id": earlier["change_id"]}
    was_added = earlier["name"] is None
    if earlier["latest"] != earlier["change_id"]:
        return f"change {earlier['latest']} has changed it since"
    has_items = f"SELECT 1 FROM items i WHERE video_id = :video_id AND NOT {IS_REMOVED_SQL} LIMIT 1"
    if was_added and db.row(has_items, **ids):
        return "it has questions or a caption"
    if earlier["fingerprint"] is None and db.row(
        "SELECT 1 FROM videos WHERE recording_id = :video_id AND archived < 2 AND id NOT IN ("
        "SELECT video_id FROM earlier_videos WHERE change_id = :change_id)",
        **ids,
    ):
        return "clips have been cut from it"
    would_lose_file = earlier["fingerprint"] != earlier["fingerprint_now"]
    if (was_added or would_lose_file) and (person := db.value(_PERSON_WHO_WORKED, **ids)):
        return f"{person} has worked on it since"
    return None


def _had_views(db: Database, earlier: Row) -> bool:
    """Say whether the video was made of views, which are kept and so can be put back."""
    return bool(sources.views_of(db, earlier["fingerprint"]))


def _put_back(db: Database, earlier: Row) -> None:
    video_id = earlier["video_id"]
    if earlier["fingerprint"] is None:
        videos.unlink_file(db, video_id)
    if earlier["name"] is None:
        db.execute("UPDATE videos SET archived = 2 WHERE id = ?", video_id)
        return
    if _had_views(db, earlier):
        columns = ("fingerprint", "frame_count", "seconds", "recording_id", "recording_start")
        sql = f"UPDATE videos SET ({', '.join(columns)}) = (?, ?, ?, ?, ?) WHERE id = ?"
        db.execute(sql, *(earlier[column] for column in columns), video_id)
    # A video that has come since keeps the name, and this one then keeps what it was given.
    is_taken = db.row("SELECT 1 FROM videos WHERE name = ?", earlier["name"])
    db.execute(
        "UPDATE videos SET name = ?, path = ?, found_at = ?, tags = ?, archived = ? WHERE id = ?",
        earlier["name_now" if is_taken else "name"],
        *(earlier[column] for column in ("path", "found_at", "tags", "archived", "video_id")),
    )
    items.refresh_states(db, "SELECT id FROM items WHERE video_id = ?1", video_id)
