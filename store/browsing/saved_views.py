"""The searches of the items that the team has saved under names."""

from cfgtui.store.database.connection import Database


def list_all(db: Database) -> dict[str, str]:
    """Return each view's search, by its name."""
    return {
        row["name"]: row["search"] for row in db.rows("SELECT * FROM saved_views ORDER BY name")
    }


def save(db: Database, name: str, search: str) -> None:
    """Save a view, in place of any that has its name."""
    db.execute("INSERT OR REPLACE INTO saved_views VALUES (?, ?)", name, search)


def delete(db: Database, name: str) -> None:
    """Forget a view."""
    db.execute("DELETE FROM saved_views WHERE name = ?", name)
