"""List a project's questions and captions, and read the history of one."""

from cfgtui.engine.annotation import history, search
from cfgtui.engine.annotation.history import RevisionHistory
from cfgtui.engine.annotation.search import ItemSummary, validate_filter
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.folder.project import Project

__all__ = ["item_history", "list_items", "validate_filter"]


def list_items(project: Project, item_filter: ItemFilter | None = None) -> list[ItemSummary]:
    """Return the questions and captions that match the filter, or all of them, video by video."""
    return search.find_items(project, item_filter or ItemFilter())


def item_history(project: Project, name: str) -> list[RevisionHistory]:
    """Return an item's revisions, oldest first, with the verdicts and comments on each.

    `name` is a question's key, or a video's name for its caption.
    """
    item = search.find_item(project.db, name)
    return history.of_item(project.db, item.id)
