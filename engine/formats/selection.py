"""The items that an export holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cfgtui.store import events, items, videos
from cfgtui.store.content import Caption, Question
from cfgtui.store.database import Database
from cfgtui.store.events import Span
from cfgtui.store.items import Item, State


@dataclass(frozen=True)
class Selection:
    questions: Sequence[Item[Question]]
    captions: Sequence[Item[Caption]]
    video_names: Mapping[int, str]
    spans: Mapping[int, Span]
    everything: bool
    left_out: Mapping[str, Mapping[State, int]]


def select(db: Database, *, everything: bool) -> Selection:
    """The verified items, or every item whatever its state."""
    with db.read():
        questions, captions = items.questions(db), items.captions(db)
        names = {video.id: video.name for video in videos.every(db)}
        spans = events.spans(db)
    wanted = set(State) if everything else {State.VERIFIED}
    return Selection(
        questions=[item for item in questions if item.state in wanted],
        captions=[item for item in captions if item.state in wanted],
        video_names=names,
        spans=spans,
        everything=everything,
        left_out={
            "questions": dict(Counter(i.state for i in questions if i.state not in wanted)),
            "captions": dict(Counter(i.state for i in captions if i.state not in wanted)),
        },
    )
