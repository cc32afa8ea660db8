"""Browse a project's items and videos: search, sort, read the rows in view, and preview one."""

from collections.abc import Sequence

from cfgtui.engine.annotation import search, views
from cfgtui.engine.annotation.search_syntax import parse_search
from cfgtui.engine.annotation.views import ItemView
from cfgtui.store.authors import Author
from cfgtui.store.browsing import item_rows, saved_views, video_rows
from cfgtui.store.browsing.item_rows import ItemRow
from cfgtui.store.browsing.ordering import Sort
from cfgtui.store.browsing.video_rows import VideoRow
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.review import exposure

ARCHIVED_TERM = "state:archived"
"""In a search of the videos, this shows the archived ones in place of the others."""

_BUILT_IN_VIEWS = {
    "all": "",
    "drafts": "state:draft",
    "awaiting a second approval": "state:awaiting",
    "disputed": "state:disputed",
    "flagged by a changed caption": "state:flagged",
    "rejected": "state:rejected",
    "captions": "task:caption",
    "archived": ARCHIVED_TERM,
}


def filter_of(project: Project, line: str) -> ItemFilter:
    """Read a search of the items, such as `task:CIA state:draft "left hand"`."""
    return search.normalize_filter(project, parse_search(line))


def item_ids(project: Project, line: str, sort: Sort, limit: int | None = None) -> list[int]:
    """Return the ids of the first items that a search finds, or of all."""
    return item_rows.list_ids(project.db, filter_of(project, line), sort, limit)


def read_items(project: Project, ids: Sequence[int]) -> list[ItemRow]:
    """Return these items in brief."""
    return item_rows.read(project.db, ids)


def preview_item(project: Project, person: Author, item_id: int) -> ItemView[Content]:
    """Load an item with nothing hidden. The person's verdicts on its video are then not blind."""
    item = items.get(project.db, item_id)
    exposure.record_view(project.db, person.name, item.video_id, in_full=True)
    return views.load_item_view(project.db, item)


def video_ids(project: Project, line: str, sort: Sort, limit: int | None = None) -> list[int]:
    """Return the ids of the first videos whose name, tags or people have a text, or of all."""
    text = line.replace(ARCHIVED_TERM, "").strip()
    return video_rows.list_ids(project.db, text, sort, limit, archived=ARCHIVED_TERM in line)


def read_videos(project: Project, ids: Sequence[int]) -> list[VideoRow]:
    """Return these videos, with their counts."""
    return video_rows.read(project.db, ids)


def list_views(project: Project) -> dict[str, str]:
    """Return the search of each built-in and saved view, by its name."""
    return _BUILT_IN_VIEWS | saved_views.list_all(project.db)


def save_view(project: Project, name: str, line: str) -> str:
    """Save a search for the whole team or, with an empty one, forget a view. Return a message."""
    if not name or name in _BUILT_IN_VIEWS:
        raise UserError("Give the view a name of its own.")
    if not filter_of(project, line):
        saved_views.delete(project.db, name)
        return f"There is no view {name!r} now."
    saved_views.save(project.db, name, line)
    return f"Saved the view {name!r}, for everyone."
