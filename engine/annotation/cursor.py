"""Where a person is in a queue: the video, the question, and what the keys act on."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from enum import StrEnum

from cfgtui.engine.annotation import queues, views
from cfgtui.engine.annotation.queues import QueueContext, QueuePosition
from cfgtui.engine.annotation.video_claim import VideoClaim
from cfgtui.engine.annotation.views import ItemView, VideoView
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import item_filters, videos
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.results import Result
from cfgtui.store.review import exposure
from cfgtui.store.review.assignments import Queue


class Pane(StrEnum):
    QUESTION = "question"
    CAPTION = "caption"
    ANSWERS = "answers"


@dataclass(frozen=True)
class CursorView:
    """All that the screen shows."""

    video_view: VideoView
    video_number: int
    video_count: int
    pane: Pane
    answer: Result | None

    @property
    def question(self) -> ItemView[Question] | None:
        return self.video_view.in_view

    @property
    def item_view(self) -> ItemView[Content] | None:
        """The item that the keys act on. Beside a selected answer, that is its question."""
        return self.video_view.caption if self.pane is Pane.CAPTION else self.question

    @property
    def question_id(self) -> int | None:
        return self.question.item.id if self.question else None

    @property
    def clip(self) -> tuple[float, float] | None:
        """The part of the video to show. A caption is of the whole."""
        shown = None if self.pane is Pane.CAPTION else self.question
        return shown.item.content.clip if shown else None

    @property
    def run(self) -> str | None:
        return self.answer.run if self.answer else None

    @property
    def place(self) -> QueuePosition:
        return QueuePosition(
            self.video_view.video.id, None if self.pane is Pane.CAPTION else self.question_id
        )


class Cursor:
    """Only a person's own keys move it. It claims each video in which work waits for them."""

    def __init__(self, db: Database, queue_context: QueueContext, video_claim: VideoClaim) -> None:
        self._db = db
        self._queue_context = queue_context
        self._video_claim = video_claim
        self._skipped: set[QueuePosition] = set()
        self._stage = 0
        self._listed: tuple[int | None, list[int]] | None = None
        """The videos to browse, with the project's last video when they were listed."""
        self.view: CursorView | None = None
        """None while there is nothing to show."""
        self._ahead: tuple[QueuePosition, CursorView | None] | None = None
        """A place, and the view that would follow it."""

    @property
    def current(self) -> CursorView:
        if self.view is None:
            raise UserError("There is nothing here to work on yet.")
        return self.view

    def go(self, place: QueuePosition) -> None:
        self._enter(place.video_id)
        self.view = self._view_at(place)

    def go_to_video(self, video_id: int) -> None:
        self._show(video_id, None, Pane.QUESTION)

    def reload(self) -> None:
        if view := self.view:
            self._show(view.video_view.video.id, view.question_id, view.pane, view.run)
        elif not self.advance() and self._queue_context.queue is Queue.ANNOTATE:
            for first in self._video_ids()[:1]:  # finished work can still be browsed
                self.go_to_video(first)

    def set_filter(self, to: ItemFilter) -> None:
        """Start afresh, among the items that match."""
        self._queue_context.item_filter, self._listed, self.view = to, None, None
        self._ahead = None
        self._queue_context.touched.clear()
        self._skipped.clear()

    def advance(self) -> bool:
        """Go to the next place that waits, leaving skipped ones for last. Say if there is one."""
        here = self.view.place if self.view else None
        for stage, place in queues.next_positions(self._db, self._queue_context, here, self._stage):
            if place not in self._skipped and self._claim(place.video_id):
                self._stage = stage
                self._arrive(place)
                return True
        if self._skipped - {here}:
            self._skipped.clear()
            return self.advance()
        if not (here and self._has_work(here.video_id)):
            self._video_claim.release()  # so that it is not kept from the next person
        return False

    def prefetch_next(self) -> CursorView | None:
        """Load the place that `advance` is likely to go to, so that it then has less to do."""
        if self.view is None:
            return None
        here = self.view.place
        if self._ahead and self._ahead[0] == here:  # the search can be slow, so it is made once
            place = self._ahead[1].place if self._ahead[1] else None
        else:
            places = queues.next_positions(self._db, self._queue_context, here, self._stage)
            place = next((place for _, place in places if place not in self._skipped), None)
        self._ahead = (here, self._view_at(place) if place else None)
        return self._ahead[1]

    def skip(self) -> bool:
        self._skipped.add(self.current.place)
        return self.advance()

    def move(self, by: int) -> None:
        """To the next or the previous question, over the ends of videos too."""
        view = self.current
        item_views = list(view.video_view.questions)
        position = item_views.index(view.question) + by if view.question else -1
        if 0 <= position < len(item_views):
            self.go(QueuePosition(view.video_view.video.id, item_views[position].item.id))
        elif self.move_video(by) and by < 0 and (earlier := self.current.video_view.questions):
            self.go(QueuePosition(self.current.video_view.video.id, earlier[-1].item.id))

    def move_video(self, by: int) -> bool:
        ids, here = self._video_ids(), self.current.video_view.video.id
        position = bisect_right(ids, here) if by > 0 else bisect_left(ids, here) - 1
        if within := 0 <= position < len(ids):
            self.go_to_video(ids[position])
        return within

    def cycle_pane(self, by: int) -> None:
        view = self.current
        if view.question is None:
            return
        stops: list[tuple[Pane, str | None]] = [(Pane.QUESTION, None), (Pane.CAPTION, None)]
        stops += [(Pane.ANSWERS, answer.run) for answer in view.question.answers]
        position = stops.index((view.pane, view.run))
        self._show(view.video_view.video.id, view.question_id, *stops[(position + by) % len(stops)])

    def _arrive(self, place: QueuePosition) -> None:
        """A view that was loaded ahead is a moment old, and the next reload mends that."""
        before, ahead = self._ahead or (None, None)
        if self.view and self.view.place == before and ahead and ahead.place == place:
            self.view, self._ahead = ahead, None
        else:
            self.view = self._view_at(place)

    def _show(
        self, video_id: int, question_id: int | None, pane: Pane, run: str | None = None
    ) -> None:
        self._enter(video_id)
        self.view = self._load(video_id, question_id, pane, run)

    def _view_at(self, place: QueuePosition) -> CursorView:
        pane = Pane.CAPTION if place.question_id is None else Pane.QUESTION
        in_view = self.view.question_id if self.view else None
        return self._load(place.video_id, place.question_id or in_view, pane, None)

    def _load(
        self, video_id: int, question_id: int | None, pane: Pane, run: str | None
    ) -> CursorView:
        video_view = views.load_video_view(
            self._db, self._queue_context, video_id, in_view=question_id
        )
        question, ids = video_view.in_view, self._video_ids()
        answer = next((a for a in (question.answers if question else ()) if a.run == run), None)
        if question is None:
            pane = Pane.CAPTION
        elif pane is Pane.ANSWERS and answer is None:
            pane = Pane.QUESTION
        return CursorView(video_view, bisect_right(ids, video_id), len(ids), pane, answer)

    def _enter(self, video_id: int) -> None:
        if not (self._is_in(video_id) or self._claim(video_id)):
            with self._db.write():
                self._video_claim.release()
                self._note_sighting(video_id)

    def _claim(self, video_id: int) -> bool:
        if self._is_in(video_id):
            return self._video_claim.take(video_id)
        with self._db.write():
            # Someone may have done its work between the search and this lock.
            if taken := self._has_work(video_id) and self._video_claim.take(video_id):
                self._note_sighting(video_id)
        return taken

    def _note_sighting(self, video_id: int) -> None:
        queue_context = self._queue_context
        # Narrowing by state tells a verifier what others have said.
        in_full = queue_context.queue is not Queue.VERIFY or bool(queue_context.item_filter.state)
        exposure.record_view(self._db, queue_context.person.name, video_id, in_full=in_full)

    def _is_in(self, video_id: int) -> bool:
        return self.view is not None and self.view.video_view.video.id == video_id

    def _has_work(self, video_id: int) -> bool:
        needs = queues.needs_of(self._queue_context.queue)
        return bool(self._queue_context.search(self._db).items_in(needs, video_id))

    def _video_ids(self) -> list[int]:
        last, wanted = videos.last_id(self._db), self._queue_context.item_filter
        if self._listed is None or self._listed[0] != last:
            ids = item_filters.video_ids(self._db, wanted) if wanted else videos.all_ids(self._db)
            self._listed = (last, ids)
        return self._listed[1]
