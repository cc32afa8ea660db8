"""Find items: by a narrowing, or by the name that a person gives."""

from dataclasses import dataclass, replace

from cfgtui.engine.video.names import find_videos
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import item_filters, items, videos
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.item_filters import FLAGGED, ItemFilter
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

STATES = (*(state.value for state in ItemState), FLAGGED)


@dataclass(frozen=True)
class ItemSummary:
    key: str
    video_name: str
    task_type: str
    state: ItemState
    flagged: bool
    author: str
    text: str


def validate_filter(project: Project, wanted: ItemFilter) -> ItemFilter:
    """One that nothing matches would leave an empty screen, and is refused."""
    wanted = _understood(project, wanted)
    if wanted and not item_filters.any_matches(project.db, wanted):
        raise UserError(f"No item matches {wanted}.")
    return wanted


def find_items(project: Project, wanted: ItemFilter) -> list[ItemSummary]:
    db, wanted = project.db, _understood(project, wanted)
    found = []
    with db.read():
        for video_id in item_filters.video_ids(db, wanted):
            name = videos.get(db, video_id).name
            for item_id in sorted(item_filters.item_ids_in_video(db, wanted, video_id)):
                item = items.get(db, item_id)
                content = item.content
                key, task = (
                    (item.key, content.task) if isinstance(content, Question) else (name, "caption")
                )
                found.append(
                    ItemSummary(
                        key, name, task, item.state, item.flagged, item.author.name, content.text
                    )
                )
    return found


def find_item(db: Database, name: str) -> Item[Content]:
    """A question by its key, or a caption by its video."""
    if question := items.find_question(db, name):
        return question
    try:
        (video,) = find_videos(db, [name])
    except (UserError, ValueError):
        raise UserError(f"{name!r} is neither a question's key nor one video.") from None
    if caption := items.caption_of(db, video.id):
        return caption
    raise UserError(f"{video.name} has no caption yet.")


def _understood(project: Project, wanted: ItemFilter) -> ItemFilter:
    if wanted.state.casefold() not in ("", *STATES):
        raise UserError(f"There is no state {wanted.state!r}. Use {', '.join(STATES)}.")
    return replace(wanted, task=project.settings.task_code(wanted.task))
