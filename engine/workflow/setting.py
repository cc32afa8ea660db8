"""The question, the video and the caption that go with an answer."""

from dataclasses import dataclass

from cfgtui.store import events, items, sightings, videos
from cfgtui.store.authors import Author
from cfgtui.store.content import Question
from cfgtui.store.database import Database
from cfgtui.store.events import Span
from cfgtui.store.results import Result
from cfgtui.store.videos import Video


@dataclass(frozen=True)
class Setting:
    """What an answer is about. All is None where the project does not hold its question."""

    question: Question | None = None
    video: Video | None = None
    span: Span | None = None
    caption: str | None = None


def setting_of(db: Database, shown_to: Author, result: Result) -> Setting:
    """Whoever sees references and answers is no longer blind to that video."""
    if result.item_id is None:
        return Setting()
    item = items.get(db, result.item_id)
    assert isinstance(item.content, Question)
    sightings.note(db, shown_to.name, item.video_id, in_full=True)
    span, caption = events.span_of(events.every(db, item.id)), items.caption_text(db, item.video_id)
    return Setting(item.content, videos.get(db, item.video_id), span, caption)
