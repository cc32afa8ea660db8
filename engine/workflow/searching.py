"""Find items: by a narrowing, or by the name that a person gives."""

from dataclasses import dataclass, replace

from cfgtui.engine.video.names import videos_named
from cfgtui.store import items, narrowing, videos
from cfgtui.store.content import Content, Question
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.items import Item, State
from cfgtui.store.narrowing import FLAGGED, Narrowing
from cfgtui.store.project import Project

STATES = (*(state.value for state in State), FLAGGED)


@dataclass(frozen=True)
class Found:
    key: str
    video_name: str
    task_type: str
    state: State
    flagged: bool
    author: str
    text: str


def checked(project: Project, wanted: Narrowing) -> Narrowing:
    """One that nothing matches would leave an empty screen, and is refused."""
    wanted = _understood(project, wanted)
    if wanted and not narrowing.any_matches(project.db, wanted):
        raise UserError(f"No item matches {wanted}.")
    return wanted


def find(project: Project, wanted: Narrowing) -> list[Found]:
    db, wanted = project.db, _understood(project, wanted)
    found = []
    with db.read():
        for video_id in narrowing.video_ids(db, wanted):
            name = videos.get(db, video_id).name
            for item_id in sorted(narrowing.items_in(db, wanted, video_id)):
                item = items.get(db, item_id)
                content = item.content
                key, task = (
                    (item.key, content.task) if isinstance(content, Question) else (name, "caption")
                )
                found.append(
                    Found(key, name, task, item.state, item.flagged, item.author.name, content.text)
                )
    return found


def item_named(db: Database, name: str) -> Item[Content]:
    """A question by its key, or a caption by its video."""
    if question := items.find_question(db, name):
        return question
    try:
        (video,) = videos_named(db, [name])
    except (UserError, ValueError):
        raise UserError(f"{name!r} is neither a question's key nor one video.") from None
    if caption := items.caption_of(db, video.id):
        return caption
    raise UserError(f"{video.name} has no caption yet.")


def _understood(project: Project, wanted: Narrowing) -> Narrowing:
    if wanted.state.casefold() not in ("", *STATES):
        raise UserError(f"There is no state {wanted.state!r}. Use {', '.join(STATES)}.")
    return replace(wanted, task=project.settings.task_code(wanted.task))
