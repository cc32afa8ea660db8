"""The question, the video and the caption that go with an answer."""

from dataclasses import dataclass

from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.events import Span
from cfgtui.store.dataset.videos import Video
from cfgtui.store.evaluation.results import Result
from cfgtui.store.review import exposure


@dataclass(frozen=True)
class AnswerContext:
    """What an answer is about. All is None where the project does not hold its question."""

    question: Question | None = None
    video: Video | None = None
    span: Span | None = None
    caption: str | None = None


def load_answer_context(db: Database, shown_to: Author, result: Result) -> AnswerContext:
    """Whoever sees references and answers is no longer blind to that video."""
    if result.item_id is None:
        return AnswerContext()
    item = items.get(db, result.item_id)
    assert isinstance(item.content, Question)
    exposure.record_view(db, shown_to.name, item.video_id, in_full=True)
    span, caption = (
        events.current_span(events.of_item(db, item.id)),
        items.caption_text(db, item.video_id),
    )
    return AnswerContext(item.content, videos.get(db, item.video_id), span, caption)
