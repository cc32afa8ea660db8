"""Select items by task, state, tag, person, video, text or change."""

import json
import re
from dataclasses import dataclass

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.items import IS_LIVE_SQL, IS_REMOVED_SQL, ItemState
from cfgtui.store.dataset.videos import HAS_CLIPS_SQL, IS_IN_USE_SQL

FLAGGED = "flagged"
"""A filter takes this in place of a state, although a flagged item has a state too."""

UNWRITTEN_CAPTIONS_SQL = f"""(
    SELECT NULL AS id, id AS video_id, NULL AS content_id, '' AS key, 'draft' AS state,
        '' AS deciders, 0 AS flagged
    FROM videos
    WHERE NOT EXISTS (
            SELECT 1 FROM items
            WHERE video_id = videos.id AND kind = 'caption' AND state <> 'archived')
        AND {IS_IN_USE_SQL} AND NOT {HAS_CLIPS_SQL})"""
"""A stand-in for the table `items`, with a draft for each caption that is still to be written."""

_IN_REVISION = "EXISTS (SELECT 1 FROM revisions r WHERE r.id = i.content_id AND {})"
# Folding the case of every item is slow. This rules most out first, and never one that matches.
_MAY_HAVE_TEXT = "({})".format(
    " OR ".join(
        f"{column} LIKE :pattern OR length({column}) < length(CAST({column} AS BLOB))"
        for column in ("r.text", "r.options", "r.answer", "i.key", "r.false_premise", "r.really")
    )
)
_CONDITIONS = {
    "task": _IN_REVISION.format("casefold(coalesce(r.task, 'caption')) = :task"),
    "state": f"(i.state = :state OR :state = '{FLAGGED}' AND i.flagged AND {IS_LIVE_SQL})",
    "tag": _IN_REVISION.format(
        """EXISTS (
            SELECT 1 FROM videos v, json_each(json_patch(v.tags, coalesce(r.tags, '{}'))) t
            WHERE v.id = i.video_id AND :tag IN (casefold(t.key), casefold(
                t.key || '=' || CASE WHEN t.type IN ('true', 'false') THEN t.type ELSE t.value END
            )))"""
    ),
    "by": """(
        EXISTS (SELECT 1 FROM lasting_revisions WHERE item_id = i.id AND casefold(author) = :by)
        OR EXISTS (SELECT 1 FROM lasting_verdicts WHERE item_id = i.id AND casefold(person) = :by)
        OR EXISTS (SELECT 1 FROM lasting_events WHERE item_id = i.id AND casefold(author) = :by)
        )""",
    "change": "+i.id IN (SELECT item_id FROM changed_items WHERE change_id = :change)",
    "video": "instr(casefold((SELECT name FROM videos WHERE id = i.video_id)), :video)",
    "text": _IN_REVISION.format(
        f"""{_MAY_HAVE_TEXT} AND instr(casefold(i.key || char(10) || r.text || char(10) || coalesce(
            r.answer || char(10) || r.false_premise || char(10) || r.really || char(10), ''
        ) || coalesce((SELECT group_concat(value, char(10)) FROM json_each(r.options)), '')),
        :text)"""
    ),
    "ids": "i.id IN (SELECT value FROM json_each(:ids))",
}


@dataclass(frozen=True)
class ItemFilter:
    """Which items to select. An item must match every field that is not empty.

    Letter case is ignored. Archived items match only if `state` asks for them.
    """

    task: str = ""
    """A task's code, or "caption"."""
    state: str = ""
    tag: str = ""
    """NAME or NAME=VALUE, of the question or its video."""
    by: str = ""
    """A person or a model that has written it, or done anything to it."""
    video: str = ""
    """Part of the video's name."""
    text: str = ""
    change: str = ""
    """The id of a change that wrote to it, such as the import that added it."""
    ids: tuple[int, ...] | None = None
    """Only these items, such as those that a person has selected."""

    def __bool__(self) -> bool:
        return bool(self._given)

    def __str__(self) -> str:
        return ", ".join(
            f"{len(value):,} selected" if isinstance(value, tuple) else f"{name} {value}"
            for name, value in self._given.items()
        )

    @property
    def sql(self) -> str:
        """The filter as a condition on `items i`, which takes the parameters in `values`."""
        wants_archived = self.state.casefold() == ItemState.ARCHIVED
        shown = f"NOT {IS_REMOVED_SQL}" if wants_archived else "i.state <> 'archived'"
        return " AND ".join([shown, *(_CONDITIONS[name] for name in self._given)])

    @property
    def values(self) -> dict[str, str]:
        """The named parameters of `sql`."""
        values = {
            name: json.dumps(value) if isinstance(value, tuple) else str(value).casefold()
            for name, value in self._given.items()
        }
        if self.text:
            # Options are JSON, which escapes some characters, so only letters and digits count.
            values["pattern"] = re.sub(r"[^a-z0-9 ]+", "%", f"%{values['text']}%")
            if "\n" in self.text:  # It could match across two fields.
                values["pattern"] = "%"
        return values

    @property
    def _given(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value or value == ()}


def any_matches(db: Database, item_filter: ItemFilter) -> bool:
    """Say whether any item matches, counting captions that are still to be written."""
    sql = f"""SELECT 1 FROM items i WHERE {item_filter.sql}
        UNION ALL SELECT 1 FROM {UNWRITTEN_CAPTIONS_SQL} i WHERE {item_filter.sql} LIMIT 1"""
    return db.row(sql, **item_filter.values) is not None


def item_ids(db: Database, item_filter: ItemFilter) -> set[int]:
    """Return the ids of the matching items."""
    return {
        row[0]
        for row in db.rows(f"SELECT id FROM items i WHERE {item_filter.sql}", **item_filter.values)
    }


def item_ids_in_video(db: Database, item_filter: ItemFilter, video_id: int) -> set[int]:
    """Return the ids of one video's matching items."""
    sql = f"SELECT id FROM items i WHERE video_id = :video_id AND {item_filter.sql}"
    return {row["id"] for row in db.rows(sql, video_id=video_id, **item_filter.values)}


def video_ids(db: Database, item_filter: ItemFilter) -> list[int]:
    """Return the ids of the videos that have a matching item, in order."""
    sql = f"""SELECT id FROM videos outer_video
        WHERE EXISTS (SELECT 1 FROM items i WHERE video_id = outer_video.id AND {item_filter.sql})
        UNION SELECT video_id FROM {UNWRITTEN_CAPTIONS_SQL} i WHERE {item_filter.sql} ORDER BY id"""
    return [row["id"] for row in db.rows(sql, **item_filter.values)]
