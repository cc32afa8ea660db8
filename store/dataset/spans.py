"""Compare questions' clips and evidence spans with the lengths of their videos."""

from typing import NamedTuple

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events


class QuestionSpan(NamedTuple):
    """A question's clip or its evidence, in seconds."""

    key: str
    video_id: int
    video_seconds: float
    start: float
    end: float
    is_clip: bool


def past_the_end(db: Database) -> list[QuestionSpan]:
    """Return the spans that end after their video, for the questions that are not rejected."""
    questions = """items JOIN videos ON videos.id = video_id
        AND kind = 'question' AND state NOT IN ('rejected', 'archived') AND seconds IS NOT NULL"""
    rows = db.rows(
        f"""SELECT key, video_id, seconds, clip_start, clip_end FROM {questions}
        JOIN revisions ON revisions.id = revision_id WHERE clip_end > seconds ORDER BY items.id"""
    )
    spans = [
        QuestionSpan(key, video_id, seconds, start, end, is_clip=True)
        for key, video_id, seconds, start, end in rows
    ]
    if evidence := events.all_spans(db):
        for item_id, key, video_id, seconds in db.rows(
            f"SELECT items.id, key, video_id, seconds FROM {questions} ORDER BY items.id"
        ):
            start, end = evidence.get(item_id, (0, 0))
            if end > seconds:
                spans.append(QuestionSpan(key, video_id, seconds, start, end, is_clip=False))
    return spans
