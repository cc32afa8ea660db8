"""Fine-tuning experiments, and the generic descriptions that their controls train on."""

from cfgtui.store.database.connection import Database


def save_design(db: Database, name: str, design: str) -> None:
    sql = "INSERT INTO tunings VALUES (?, ?) ON CONFLICT DO UPDATE SET design = excluded.design"
    db.execute(sql, name, design)


def get_design(db: Database, name: str) -> str | None:
    design: str | None = db.value("SELECT design FROM tunings WHERE name = ?", name)
    return design


def save_description(db: Database, name: str, video_id: int, text: str) -> None:
    db.execute("INSERT OR IGNORE INTO descriptions VALUES (?, ?, ?)", name, video_id, text)


def descriptions(db: Database, name: str) -> dict[int, str]:
    rows = db.rows("SELECT video_id, text FROM descriptions WHERE tuning = ? ORDER BY 1", name)
    return {row["video_id"]: row["text"] for row in rows}
