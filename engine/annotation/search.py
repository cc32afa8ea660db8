"""Find items by a filter, or one item by its name."""

from dataclasses import dataclass, replace

from cfgtui.engine.video.names import find_videos
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import changes, item_filters, items, videos
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.item_filters import FLAGGED, ItemFilter
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

STATES = (*(state.value for state in ItemState), FLAGGED)
"""The values that a filter's `state` can have."""


@dataclass(frozen=True)
class ItemSummary:
    """One row of a list of items. A caption's key is its video's name."""

    key: str
    video_name: str
    task_type: str
    state: ItemState
    flagged: bool
    author: str
    text: str


def validate_filter(project: Project, item_filter: ItemFilter) -> ItemFilter:
    """Return the filter with its task as a code, and refuse one that matches nothing.

    Such a filter is probably a typo, and would leave an empty screen.
    """
    item_filter = normalize_filter(project, item_filter)
    if item_filter and not item_filters.any_matches(project.db, item_filter):
        raise UserError(f"No item matches {item_filter}.")
    return item_filter


def find_items(project: Project, item_filter: ItemFilter) -> list[ItemSummary]:
    """List the questions and captions that match a filter, video by video."""
    db = project.db
    item_filter = normalize_filter(project, item_filter)
    summaries = []
    with db.read():
        for video_id in item_filters.video_ids(db, item_filter):
            video_name = videos.get(db, video_id).name
            for item_id in sorted(item_filters.item_ids_in_video(db, item_filter, video_id)):
                summaries.append(_summarize(items.get(db, item_id), video_name))
    return summaries


def find_item(db: Database, name: str) -> Item[Content]:
    """Find a question by its key, or a caption by its video's name."""
    if question := items.find_question(db, name):
        return question
    try:
        (video,) = find_videos(db, [name])
    except (UserError, ValueError):
        raise UserError(f"{name!r} is neither a question's key nor one video.") from None
    if caption := items.caption_of(db, video.id):
        return caption
    raise UserError(f"{video.name} has no caption yet.")


def normalize_filter(project: Project, item_filter: ItemFilter) -> ItemFilter:
    """Return the filter with its task as a code, and refuse an unknown state or change."""
    if item_filter.state.casefold() not in ("", *STATES):
        raise UserError(f"There is no state {item_filter.state!r}. Use {', '.join(STATES)}.")
    if change := str(item_filter.change):
        if not (change.isascii() and change.isdecimal()):
            raise UserError(f"A change is named by its number in `cfgtui changes`, not {change!r}.")
        changes.get(project.db, int(change))
    return replace(item_filter, task=project.settings.task_code(item_filter.task))


def _summarize(item: Item[Content], video_name: str) -> ItemSummary:
    content = item.content
    return ItemSummary(
        key=item.key if isinstance(content, Question) else video_name,
        video_name=video_name,
        task_type=content.task if isinstance(content, Question) else "caption",
        state=item.state,
        flagged=item.flagged,
        author=item.author.name,
        text=content.text,
    )
