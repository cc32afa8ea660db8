"""Where a person is in a queue: the video, the question, and what the keys act on."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from enum import StrEnum

from cfgtui.engine.annotation import queues, views
from cfgtui.engine.annotation.gold import GoldDealer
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
    """The parts of the annotation screen that can be selected."""

    QUESTION = "question"
    CAPTION = "caption"
    ANSWERS = "answers"


@dataclass(frozen=True)
class CursorView:
    """Everything that the annotation screen shows."""

    video_view: VideoView
    video_number: int
    video_count: int
    pane: Pane
    answer: Result | None
    """The model's answer that is selected, if any."""

    @property
    def question(self) -> ItemView[Question] | None:
        """The question on screen, whichever pane is selected."""
        return self.video_view.current_question

    @property
    def item_view(self) -> ItemView[Content] | None:
        """The item that the keys act on. If an answer is selected, this is its question."""
        return self.video_view.caption if self.pane is Pane.CAPTION else self.question

    @property
    def video_id(self) -> int:
        """The id of the video on screen."""
        return self.video_view.video.id

    @property
    def question_id(self) -> int | None:
        """The item id of the question on screen."""
        return self.question.item.id if self.question else None

    @property
    def clip(self) -> tuple[float, float] | None:
        """The part of the video to show, or None for all of it, which a caption always covers."""
        if self.pane is Pane.CAPTION or self.question is None:
            return None
        return self.question.item.content.clip

    @property
    def hides_caption(self) -> bool:
        """Whether the caption is hidden from a verifier, who can select it between two picks."""
        return self.video_view.awaits_picks and self.pane is not Pane.CAPTION

    @property
    def run(self) -> str | None:
        """The name of the run whose answer is selected."""
        return self.answer.run if self.answer else None

    @property
    def position(self) -> QueuePosition:
        """The queue position of the item that the keys act on."""
        question_id = None if self.pane is Pane.CAPTION else self.question_id
        return QueuePosition(self.video_id, question_id)


@dataclass(frozen=True)
class _Prefetch:
    """The view that is expected to follow a position. It is None at the end of the queue."""

    after: QueuePosition
    view: CursorView | None


class Cursor:
    """Moves through a queue, and claims each video in which work waits for the person.

    Only the person's own actions move it, never what others commit.
    """

    def __init__(
        self, db: Database, queue_context: QueueContext, video_claim: VideoClaim, gold: GoldDealer
    ) -> None:
        self._db = db
        self._gold = gold
        self._queue_context = queue_context
        self._video_claim = video_claim
        self._skipped: set[QueuePosition] = set()
        self._stage = 0
        """The stage of the queue in which the last item was found. See `queues.next_positions`."""
        self._prefetch: _Prefetch | None = None
        self._cached_video_ids: list[int] | None = None
        self._cached_version: object = None
        self.view: CursorView | None = None
        """None while there is nothing to show."""

    @property
    def current(self) -> CursorView:
        """The view, for actions that need one. Raises `UserError` if there is nothing to show."""
        if self.view is None:
            raise UserError("There is nothing here to work on yet.")
        return self.view

    def go_to(self, position: QueuePosition) -> None:
        """Select a question or a caption, whether or not it waits in the queue."""
        self._enter_video(position.video_id)
        self.view = self._load_position(position)

    def go_to_video(self, video_id: int) -> None:
        """Select a video's first question, or its caption if it has no question."""
        self._select(video_id, None, Pane.QUESTION)

    def open_video(self, video_id: int) -> None:
        """Select a video's caption if that is a draft to correct, and else its first question."""
        on_caption = queues.opens_on_caption(self._db, self._queue_context.queue, video_id)
        self._select(video_id, None, Pane.CAPTION if on_caption else Pane.QUESTION)

    def reload(self) -> None:
        """Read the view again. If there is none yet, look for something to show."""
        if view := self.view:
            self._select(view.video_id, view.question_id, view.pane, view.run)
            return
        if self.advance() or self._queue_context.queue is not Queue.ANNOTATE:
            return
        # An annotator can still browse work that is finished.
        if video_ids := self._video_ids():
            self.go_to_video(video_ids[0])

    def set_filter(self, item_filter: ItemFilter) -> None:
        """Start afresh among the items that match, with nothing in view."""
        self._queue_context.item_filter = item_filter
        self._queue_context.touched_ids.clear()
        self._skipped.clear()
        self._cached_video_ids = None
        self._prefetch = None
        self.view = None

    def advance(self) -> bool:
        """Go to the next item that waits, and return whether there was one.

        Skipped items come last.
        """
        current = self.view.position if self.view else None
        if gold_position := self._gold.next_in_video(current):
            return self._show_gold(gold_position)
        if self._queue_context.queue is Queue.VERIFY and self._gold.is_qualifying():
            return self._show_gold(self._gold.deal_if_due())
        candidates = queues.next_positions(self._db, self._queue_context, current, self._stage)
        for stage, position in candidates:
            if position in self._skipped:
                continue
            is_leaving_video = not self._is_showing(position.video_id)
            if is_leaving_video and self._show_gold(self._gold.deal_if_due()):
                return True
            if self._try_claim(position.video_id):
                self._stage = stage
                self.view = self._take_prefetched(position) or self._load_position(position)
                return True
        if self._skipped - {current}:
            self._skipped.clear()
            return self.advance()
        if not (current and self._has_work(current.video_id)):
            self._video_claim.release()  # The next person may have work in this video.
        return False

    def prefetch_next(self) -> CursorView | None:
        """Load the view that `advance` is likely to show next, so that it then has less to do."""
        if self.view is None:
            return None
        current = self.view.position
        if self._prefetch and self._prefetch.after == current:
            # The search can be slow, so its result is reused and only the view is read again.
            upcoming = self._prefetch.view.position if self._prefetch.view else None
        else:
            upcoming = self._find_next(current)
        view = self._load_position(upcoming) if upcoming else None
        self._prefetch = _Prefetch(current, view)
        return view

    def skip(self) -> bool:
        """Put the current item at the end of the queue, and return whether another one waits."""
        self._skipped.add(self.current.position)
        return self.advance()

    def move(self, step: int) -> None:
        """Go to the next (1) or previous (-1) question, into the adjacent video if need be."""
        view = self.current
        questions = view.video_view.questions
        index = questions.index(view.question) + step if view.question else -1
        if 0 <= index < len(questions):
            self.go_to(QueuePosition(view.video_id, questions[index].item.id))
            return
        if self.move_video(step) and (questions := self.current.video_view.questions):
            question = questions[0 if step > 0 else -1]
            self.go_to(QueuePosition(self.current.video_id, question.item.id))

    def move_video(self, step: int) -> bool:
        """Go to the next (1) or previous (-1) video, and return whether there was one."""
        video_ids = self._video_ids()
        if step > 0:
            index = bisect_right(video_ids, self.current.video_id)
        else:
            index = bisect_left(video_ids, self.current.video_id) - 1
        if not 0 <= index < len(video_ids):
            return False
        self.open_video(video_ids[index])
        return True

    def cycle_pane(self, step: int) -> None:
        """Move the selection through the question, the caption and each run's answer in turn."""
        view = self.current
        if view.question is None:
            return
        if view.question.needs_pick and view.pane is Pane.QUESTION:
            raise UserError("First choose your own answer, by its number.")
        selections: list[tuple[Pane, str | None]] = [(Pane.QUESTION, None), (Pane.CAPTION, None)]
        selections += [(Pane.ANSWERS, answer.run) for answer in view.question.answers]
        index = selections.index((view.pane, view.run))
        pane, run = selections[(index + step) % len(selections)]
        self._select(view.video_id, view.question_id, pane, run)

    def _show_gold(self, position: QueuePosition | None) -> bool:
        """Go to a gold item, if there is one. It needs no claim."""
        if position:
            self.go_to(position)
        return position is not None

    def _find_next(self, current: QueuePosition) -> QueuePosition | None:
        candidates = queues.next_positions(self._db, self._queue_context, current, self._stage)
        return next((position for _, position in candidates if position not in self._skipped), None)

    def _take_prefetched(self, position: QueuePosition) -> CursorView | None:
        """Use up the prefetched view if it fits. It is a moment old, until the next reload."""
        prefetch = self._prefetch
        if not (self.view and prefetch and prefetch.view):
            return None
        if prefetch.after != self.view.position or prefetch.view.position != position:
            return None
        self._prefetch = None
        return prefetch.view

    def _select(
        self, video_id: int, question_id: int | None, pane: Pane, run: str | None = None
    ) -> None:
        self._enter_video(video_id)
        self.view = self._load_view(video_id, question_id, pane, run)

    def _load_position(self, position: QueuePosition) -> CursorView:
        if position.question_id is not None:
            return self._load_view(position.video_id, position.question_id, Pane.QUESTION, None)
        # The question that is on screen stays there, beside the selected caption.
        question_id = self.view.question_id if self.view else None
        return self._load_view(position.video_id, question_id, Pane.CAPTION, None)

    def _load_view(
        self, video_id: int, question_id: int | None, pane: Pane, run: str | None
    ) -> CursorView:
        video_view = views.load_video_view(self._db, self._queue_context, video_id, question_id)
        question = video_view.current_question
        answers = question.answers if question else ()
        selected_answer = next((answer for answer in answers if answer.run == run), None)
        if question is None:
            pane = Pane.CAPTION
        elif pane is Pane.ANSWERS and selected_answer is None:
            pane = Pane.QUESTION
        video_ids = self._video_ids()
        video_number = bisect_right(video_ids, video_id)
        return CursorView(video_view, video_number, len(video_ids), pane, selected_answer)

    def _enter_video(self, video_id: int) -> None:
        """Claim the video if it has work and is free. Otherwise it is shown without a claim."""
        if self._is_showing(video_id) or self._try_claim(video_id):
            return
        with self._db.write():
            self._video_claim.release()
            self._record_exposure(video_id)

    def _try_claim(self, video_id: int) -> bool:
        if self._is_showing(video_id):
            return self._video_claim.acquire(video_id)
        with self._db.write():
            # Someone may have done the video's work between the search and this lock.
            claimed = self._has_work(video_id) and self._video_claim.acquire(video_id)
            if claimed:
                self._record_exposure(video_id)
        return claimed

    def _record_exposure(self, video_id: int) -> None:
        context = self._queue_context
        # A filter on the state tells a verifier what others have decided.
        in_full = context.queue is not Queue.VERIFY or bool(context.item_filter.state)
        exposure.record_view(self._db, context.person.name, video_id, in_full=in_full)

    def _is_showing(self, video_id: int) -> bool:
        return self.view is not None and self.view.video_id == video_id

    def _has_work(self, video_id: int) -> bool:
        needs = queues.needs_of(self._queue_context.queue)
        return bool(self._queue_context.search(self._db).items_in(needs, video_id))

    def _video_ids(self) -> list[int]:
        """List the videos that can be browsed, in order."""
        version = videos.list_version(self._db)
        if self._cached_video_ids is None or version != self._cached_version:
            if item_filter := self._queue_context.item_filter:
                self._cached_video_ids = item_filters.video_ids(self._db, item_filter)
            else:
                self._cached_video_ids = videos.all_ids(self._db)
            self._cached_version = version
        return self._cached_video_ids
