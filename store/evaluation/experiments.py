"""Fine-tuning experiments, and the generic descriptions that their controls train on."""

from cfgtui.store.database.connection import Database


def save_design(db: Database, name: str, design: str) -> None:
    """Store an experiment's design, which is JSON, in place of an earlier one."""
    sql = "INSERT INTO tunings VALUES (?, ?) ON CONFLICT DO UPDATE SET design = excluded.design"
    db.execute(sql, name, design)


def get_design(db: Database, name: str) -> str | None:
    """Return an experiment's design as JSON, or None if there is no such experiment."""
    design: str | None = db.value("SELECT design FROM tunings WHERE name = ?", name)
    return design


def save_description(db: Database, name: str, video_id: int, text: str) -> None:
    """Store a video's generic description, unless the experiment has one already."""
    db.execute("INSERT OR IGNORE INTO descriptions VALUES (?, ?, ?)", name, video_id, text)


def descriptions(db: Database, name: str) -> dict[int, str]:
    """Return an experiment's generic descriptions, by the id of their video."""
    rows = db.rows("SELECT video_id, text FROM descriptions WHERE tuning = ? ORDER BY 1", name)
    return {row["video_id"]: row["text"] for row in rows}
