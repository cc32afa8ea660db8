"""One video's items, with only what one person may see of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from cfgtui.engine.annotation import checks, editing, forms, history, queues
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.history import FieldChange
from cfgtui.engine.annotation.queues import QueueContext
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, item_filters, items, probes, videos
from cfgtui.store.dataset.content import Caption, Content, Question
from cfgtui.store.dataset.events import Event, EventKind, Span
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.probes import Probe
from cfgtui.store.dataset.videos import Video
from cfgtui.store.evaluation import results
from cfgtui.store.evaluation.results import Result
from cfgtui.store.review import claims, exposure, verdicts
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.claims import Claim
from cfgtui.store.review.pending_work import SearchScope, WorkSearch
from cfgtui.store.review.verdicts import Verdict

C = TypeVar("C", bound=Content)
C_co = TypeVar("C_co", bound=Content, covariant=True)

_FLAGGED_WARNING = (
    "The caption has changed since this was drafted. Check it; approving clears this."
)


@dataclass(frozen=True)
class ItemView(Generic[C_co]):
    """An item, without what a blind verifier may not see yet.

    The fields after `state` are loaded only for the caption and the current question.
    """

    item: Item[C_co]
    state: ItemState | None
    """None while it is hidden from a verifier."""
    needs_pick: bool = False
    """Whether a verifier must pick an option before they see which one is right."""
    picked_option: str | None = None
    span: Span | None = None
    warnings: Sequence[str] = ()
    verdicts: Sequence[Verdict] = ()
    comments: Sequence[Event] = ()
    answers: Sequence[Result] = ()
    probes: Sequence[Probe] = ()
    disputed_changes: Sequence[FieldChange] = ()
    """For a disputed item, how it differs from the revision before the disagreement."""
    caption_changes: Sequence[FieldChange] = ()
    """For a flagged question, how the caption has changed since it was drafted or checked."""

    @property
    def is_blind(self) -> bool:
        """Whether others' verdicts and models' answers are hidden until the person's verdict."""
        return self.state is None


@dataclass(frozen=True)
class VideoView:
    """A video with its caption and the questions that are listed for the person."""

    video: Video
    caption: ItemView[Caption] | None
    questions: Sequence[ItemView[Question]]
    current_question: ItemView[Question] | None
    live_questions: Sequence[Item[Question]]
    """All the video's live questions, whether they are listed or not."""
    unsaved: Mapping[str, Fields]
    """The person's unsaved text, by slot."""
    blocking_claim: Claim | None
    """Someone else's claim on the video, which lets this person only look."""
    awaits_picks: bool = False
    """Whether a verifier has yet to answer a closed question here, which the caption gives away."""

    def warnings_for(self, edit: editing.Edit) -> list[str]:
        """Check a question that is being typed, against the video's other questions too."""
        others = [
            item.content for item in self.live_questions if editing.slot_of(item) != edit.slot
        ]
        return checks.warnings(forms.unfinished_question(edit.fields), others)


def load_video_view(
    db: Database, queue_context: QueueContext, video_id: int, question_id: int | None
) -> VideoView:
    """Load a video's items. The current question is `question_id`, or else the first listed.

    An annotator sees every question that matches the filter, and the other queues list only those
    that wait. The current question, and any that the person has acted on, are always listed.
    """
    person = queue_context.person
    with db.read():
        caption = items.caption_of(db, video_id)
        gold = queue_context.gold
        questions = [
            replace(item, content=gold[item.id], flagged=False) if item.id in gold else item
            for item in items.questions_of(db, video_id)
        ]
        has_gold = any(item.id in gold for item in questions)
        live_questions = [item for item in questions if item.state.live]
        unsaved = {
            edit.slot: edit.fields
            for edit in editing.unsaved_edits_of(db, person.name)
            if edit.video_id == video_id
        }

        listed_ids: set[int | None] = {item.id for item in questions}
        blind_ids: set[int | None] = set()
        if queue_context.queue is not Queue.ANNOTATE:
            waiting_ids = _waiting_item_ids(db, queue_context, video_id)
            listed_ids &= waiting_ids
            if queue_context.queue is Queue.VERIFY:
                blind_ids = waiting_ids | gold.keys()
        if queue_context.item_filter:
            listed_ids &= item_filters.item_ids_in_video(db, queue_context.item_filter, video_id)
        listed_ids |= {question_id, *queue_context.touched_ids, *gold}

        question_views = [
            _brief_view(item, blind_ids) for item in questions if item.id in listed_ids
        ]
        current_question = None
        if question_views:
            ids = [view.item.id for view in question_views]
            index = ids.index(question_id) if question_id in ids else 0
            current_question = _add_question_details(
                db, person, question_views[index], live_questions, unsaved
            )
            question_views[index] = current_question

        claim = None if has_gold else claims.of_video(db, video_id)
        return VideoView(
            video=videos.get(db, video_id),
            caption=_add_details(db, _brief_view(caption, blind_ids)) if caption else None,
            questions=question_views,
            current_question=current_question,
            live_questions=live_questions,
            unsaved=unsaved,
            blocking_claim=claim if claim and claim.person != person.name else None,
            awaits_picks=any(_needs_pick(db, person, view, unsaved) for view in question_views),
        )


def load_item_view(db: Database, item: Item[Content]) -> ItemView[Content]:
    """Load one item with its verdicts, its comments and the runs' answers."""
    with db.read():
        view = _add_details(db, ItemView(item, item.state))
        if isinstance(item.content, Caption):
            return view
        return replace(view, answers=results.of_all_runs(db, item.key))


def _waiting_item_ids(db: Database, queue_context: QueueContext, video_id: int) -> set[int | None]:
    # The filter and assignments are ignored, or they could reveal an item to a verifier.
    search = WorkSearch(db, queue_context.person.name, queue_context.queue, scope=SearchScope.ALL)
    return search.items_in(queues.needs_of(queue_context.queue), video_id)


def _brief_view(item: Item[C], blind_ids: Collection[int | None]) -> ItemView[C]:
    return ItemView(item, None if item.id in blind_ids else item.state)


def _add_details(db: Database, view: ItemView[C]) -> ItemView[C]:
    """Add what both captions and questions have: the span, the verdicts and the comments."""
    item = view.item
    item_events = events.of_item(db, item.id)
    view = replace(view, span=events.current_span(item_events))
    if view.is_blind:
        return view
    verdicts_in_force = verdicts.in_force(db, item.id)
    comments = [event for event in item_events if event.kind is EventKind.COMMENTED]
    changes: Sequence[FieldChange] = ()
    if view.state is ItemState.DISPUTED:
        changes = history.changes_in_dispute(db, item, verdicts_in_force)
    return replace(view, verdicts=verdicts_in_force, comments=comments, disputed_changes=changes)


def _add_question_details(
    db: Database,
    person: Author,
    view: ItemView[Question],
    live_questions: Sequence[Item[Question]],
    unsaved: Mapping[str, Fields],
) -> ItemView[Question]:
    item = view.item
    view = _add_details(db, view)
    view = replace(view, picked_option=exposure.pick_of(db, person.name, item.revision_id))
    if _needs_pick(db, person, view, unsaved):
        return replace(view, needs_pick=True)  # A warning could give the answer away.
    if not view.is_blind:
        view = replace(
            view,
            probes=probes.of_revision(db, item.revision_id),
            answers=results.of_all_runs(db, item.key),
        )
    others = [other.content for other in live_questions if other.id != item.id]
    warnings = checks.warnings(item.content, others)
    if item.flagged:
        warnings.insert(0, _FLAGGED_WARNING)
        view = replace(view, caption_changes=history.caption_changes_since_check(db, item))
    return replace(view, warnings=warnings)


def _needs_pick(
    db: Database, person: Author, view: ItemView[Question], unsaved: Mapping[str, Fields]
) -> bool:
    item = view.item
    if not (view.is_blind and item.content.closed):
        return False
    knows_answer = item.author == person or editing.slot_of(item) in unsaved
    return not knows_answer and exposure.pick_of(db, person.name, item.revision_id) is None
