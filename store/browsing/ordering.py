"""List a query's ids in the order that a person has chosen."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.store.database.connection import Database


@dataclass(frozen=True)
class Sort:
    """The column to sort by. With none, a list is in its own order."""

    column: str = ""
    descending: bool = False


def ordered_ids(
    db: Database, select: str, terms: Sequence[str], sort: Sort, limit: int | None, **values: object
) -> list[int]:
    """Run a query for the column `id`, ordered by these terms, and return its first ids or all."""
    direction = " DESC" if sort.descending else ""
    order = ", ".join(term + direction for term in terms)
    # As one value, a long list is read without taking Python's lock from the screen for each row.
    sql = f"SELECT json_group_array(id) FROM ({select} ORDER BY {order} LIMIT :limit)"
    ids: list[int] = json.loads(db.value(sql, limit=limit or -1, **values))
    return ids
