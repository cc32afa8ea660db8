"""One question with two runs' answers, as a reviewer sees it."""

from dataclasses import dataclass

from cfgtui.store import events, items, results, runs, sightings, videos
from cfgtui.store.authors import Author
from cfgtui.store.content import Question
from cfgtui.store.database import Database
from cfgtui.store.events import Event, Span
from cfgtui.store.results import Result
from cfgtui.store.videos import Video


@dataclass(frozen=True)
class Pair:
    a: Result
    b: Result
    question: Question | None
    video: Video | None
    """Both are None for imported answers to a question that the project does not hold."""
    span: Span | None = None


def show_pair(db: Database, to: Author, names: tuple[str, str], key: str) -> Pair | None:
    """A reviewer sees references and answers, so is no longer blind to that video."""
    pair = _load_pair(db, names, key)
    if pair and pair.video:
        sightings.note(db, to.name, pair.video.id, in_full=True)
    return pair


def _load_pair(db: Database, names: tuple[str, str], key: str) -> Pair | None:
    with db.read():
        a, b = (results.of_question(db, runs.named(db, name).id, key) for name in names)
        if a is None or b is None:
            return None
        if a.item_id is None:
            return Pair(a, b, None, None)
        item = items.get(db, a.item_id)
        assert isinstance(item.content, Question)
        span = events.span_in(events.last_note(events.every(db, item.id), Event.SPANNED))
        return Pair(a, b, item.content, videos.get(db, item.video_id), span)
