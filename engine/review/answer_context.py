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
    """What an answer is about. Every field is None if its question is not in the project."""

    question: Question | None = None
    video: Video | None = None
    span: Span | None = None
    caption: str | None = None


def load_answer_context(db: Database, viewer: Author, result: Result) -> AnswerContext:
    """Load what an answer is about, and record that `viewer` has seen its video.

    Whoever sees references and answers can no longer give a blind verdict on that video.
    """
    if result.item_id is None:
        return AnswerContext()
    item = items.get(db, result.item_id)
    assert isinstance(item.content, Question)
    exposure.record_view(db, viewer.name, item.video_id, in_full=True)
    return AnswerContext(
        question=item.content,
        video=videos.get(db, item.video_id),
        span=events.current_span(events.of_item(db, item.id)),
        caption=items.caption_text(db, item.video_id),
    )
