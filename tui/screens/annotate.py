"""Annotate, verify and settle: a video beside its caption, a question and the models' answers."""

import asyncio
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from cfgtui.engine.annotation import forms
from cfgtui.engine.annotation.cursor import CursorView
from cfgtui.engine.annotation.editing import CAPTION_SLOT, Edit
from cfgtui.engine.annotation.history import RevisionHistory
from cfgtui.engine.annotation.queues import QueuePosition
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.results import Result
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.verdicts import Decision
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.keys import bind
from cfgtui.tui.reports import items
from cfgtui.tui.screens import notes, request_forms
from cfgtui.tui.screens.editor import ItemForm
from cfgtui.tui.screens.history import HistoryScreen
from cfgtui.tui.screens.item_filter_form import open_item_filter_form
from cfgtui.tui.screens.work import PICK_BINDINGS, WorkScreen
from cfgtui.tui.widgets.item_panels import ItemPanels

_CLAIM_POLL_SECONDS = 5  # A claim runs out without a commit, so only polling notices it.


class AnnotateScreen(WorkScreen):
    """The screen for the annotation queue. The other queues' screens extend it."""

    QUEUE = Queue.ANNOTATE
    SESSION = AnnotationSession
    EMPTY_MESSAGE = "There are no videos yet. Escape leads to the workspace, which imports them."
    DESCRIPTION = (
        "Check each draft against its video, correct it, and approve it. The keys act on the "
        f"selected pane. Saving never approves.\n{items.LEGEND}"
    )
    CSS_PATH = "annotate.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("item.approve", "approve", "approve"),
        bind("item.edit", "edit", "edit"),
        bind("item.reject", "object('reject')", "reject"),
        bind("item.gated", "toggle_gated", "gated"),
        bind("item.right", "ask_right_option"),
        *PICK_BINDINGS,
        bind("item.new", "new_question", "new"),
        bind("item.skip", "skip", "skip"),
        bind("work.undo", "undo", "undo"),
        bind("item.dispute", "object('dispute')"),
        bind("item.settle", "settle"),
        bind("item.comment", "comment"),
        bind("item.history", "history"),
        bind("item.restore", "restore"),
        bind("item.span_start", "set_span(True)"),
        bind("item.span_end", "set_span(False)"),
        bind("item.span_clear", "clear_span"),
        bind("item.clip", "clip_range"),
        bind("item.copy", "copy"),
        bind("item.narrow", "filter_items"),
        bind("item.draft", "draft"),
        bind("item.next_video", "move_video(1)"),
        bind("item.previous_video", "move_video(-1)"),
        bind("work.gate", "toggle_answer_gate"),
        bind("work.next", "move(1)"),
        bind("work.previous", "move(-1)"),
        bind("work.pane", "cycle_pane(1)"),
        bind("work.pane_back", "cycle_pane(-1)"),
    ]

    def __init__(
        self,
        app_context: AppContext,
        item_filter: ItemFilter | None = None,
        start: QueuePosition | None = None,
    ) -> None:
        """It opens at `start`, or else on the first item that waits."""
        super().__init__(app_context)
        project = app_context.project
        self.session = self.SESSION(project, app_context.person, self.QUEUE, item_filter)
        self.edit_store = self.session
        self.video_claim = self.session.video_claim
        self.view: CursorView | None = None
        """What is drawn, which can lag a moment behind the session's cursor."""
        self._action_drawn = asyncio.Event()
        self._panels = ItemPanels(project.settings)
        self._start = start
        self._awaits_right_option = False

    def compose_body(self) -> ComposeResult:
        """Put the video above the caption, and beside them the question above the answers."""
        panels = self._panels
        yield Horizontal(Vertical(self.player, panels.caption), panels.column)
        yield panels.question_strip

    async def start(self) -> None:
        """Show the first item, and start the background reloads."""
        await self.act(self.session.start, self._start)
        self.run_worker(self.poll_forever(self._reload_if_blocked, _CLAIM_POLL_SECONDS))
        self.run_worker(self.poll_forever(self._reload_after_action, 0))

    def on_resize(self) -> None:
        """Share the new room out."""
        self._panels.arrange(self.size)

    def make_room(self, form_width: int | None) -> None:
        """Let a form take the place of the question, so that it never covers the video."""
        self._panels.form_width = form_width
        self._panels.is_editing_caption &= form_width is not None
        self._panels.arrange(self.size)

    async def reload(self) -> None:
        """Read the current item again, and prepare the next so that it appears at once."""
        await self._run_and_update(self.session.cursor.reload)
        if next_view := await self.app_context.run_action(self.session.cursor.prefetch_next):
            self._panels.prepare(next_view)
            await self.prefetch_video(next_view.video_view.video, next_view.clip)

    def answers_in_view(self) -> Sequence[Result]:
        """List the models' answers to the current question, the selected one first."""
        if self.view is None or self.view.question is None:
            return ()
        selected = self.view.answer
        return sorted(self.view.question.answers, key=lambda answer: answer != selected)

    def task_in_view(self) -> str | None:
        """Return the current question's task."""
        return self.view.question.item.content.task if self.view and self.view.question else None

    async def action_approve(self) -> None:
        """Approve the selected item, and go to the next."""
        await self.act(self.session.approve)

    async def action_ask_right_option(self) -> None:
        """Wait for the number of the option that is to be the right one."""
        count = await self.app_context.run_action(self.session.count_options)
        self._awaits_right_option = True
        self.message.show_message(f"Which option is right? Press 1 to {min(count, 9)}.")

    async def action_pick(self, number: int) -> None:
        """Name the right option if that was asked for, and else answer a question blind."""
        action = self.session.set_right_option if self._awaits_right_option else self.session.pick
        await self.act(action, number)

    async def action_back(self) -> None:
        """Stop waiting for the right option, or return to the workspace."""
        if self._awaits_right_option:
            await self.act(lambda: "")
        else:
            await super().action_back()

    async def action_skip(self) -> None:
        """Leave the selected item for last."""
        await self.act(self.session.skip)

    async def action_undo(self) -> None:
        """Take back the latest action."""
        await self.act(self.session.undo)

    async def action_toggle_answer_gate(self) -> None:
        """Reverse whether the selected answer passes the gate."""
        await self.act(self.session.toggle_answer_gate)

    async def action_restore(self) -> None:
        """Bring back a question that was filtered out as too easy."""
        await self.act(self.session.restore)

    async def action_move(self, step: int) -> None:
        """Go to the next (1) or previous (-1) question."""
        await self.act(self.session.cursor.move, step)

    async def action_move_video(self, step: int) -> None:
        """Go to the next (1) or previous (-1) video."""
        await self.act(self.session.cursor.move_video, step)

    async def action_cycle_pane(self, step: int) -> None:
        """Select the next (1) or previous (-1) pane or answer."""
        await self.act(self.session.cursor.cycle_pane, step)

    async def action_set_span(self, start: bool) -> None:
        """Make the current frame the start, or else the end, of the evidence span."""
        await self.act(self.session.set_span, self.player.span_moved_to_playhead(start=start))

    async def action_clear_span(self) -> None:
        """Remove the evidence span."""
        await self.act(self.session.set_span, None)

    async def action_clip_range(self) -> None:
        """Ask for the part of the video that people and models see with the question."""
        await notes.open_clip_form(self, self.session)

    async def action_edit(self) -> None:
        """Open the editor on the selected item."""
        await self._open_editor(await self.app_context.run_action(self.session.begin_edit))

    async def action_new_question(self) -> None:
        """Open the editor on a new question."""
        await self._open_editor(await self.app_context.run_action(self.session.begin_new_question))

    async def action_toggle_gated(self) -> None:
        """Make the question gated or not, in the editor if that needs any typing."""
        outcome = await self.run_and_draw(self.session.toggle_gated)
        if not isinstance(outcome, Edit):
            self.message.show_message(str(outcome))
        elif forms.field_applies("false_premise", outcome.fields):
            await self._open_editor(outcome, focus="false_premise")
        else:
            await self._open_editor(outcome)

    async def action_object(self, decision: str) -> None:
        """Ask for a reason, and then reject or dispute the selected item."""
        await notes.open_reason_form(self, self.session, Decision(decision))

    async def action_comment(self) -> None:
        """Ask for a comment on the selected item."""
        await notes.open_comment_form(self, self.session)

    async def action_settle(self) -> None:
        """Ask how the dispute over the selected item is to end."""
        await notes.open_settlement_form(self, self.session)

    async def action_history(self) -> None:
        """Show the selected item's revisions."""
        item_view, revisions = await self.app_context.run_action(self.session.history)

        async def restore(revision: RevisionHistory) -> str:
            return await self.act(self.session.restore_revision, item_view, revision)

        await self.app.push_screen(HistoryScreen(revisions, restore))

    async def action_draft(self) -> None:
        """Ask a model to draft for the current video."""
        await request_forms.open_draft_form(self, self.session.cursor.current.video_view.video)

    def action_copy(self) -> None:
        """Copy the selected item's text to the clipboard."""
        item_view = self.session.cursor.current.item_view
        if item_view is None:
            raise UserError("There is nothing to copy here.")
        self.app.copy_to_clipboard(items.clipboard_text(item_view))
        self.message.show_message(
            "Sent to your terminal's clipboard. In tmux, that needs set-clipboard on."
        )

    async def action_filter_items(self) -> None:
        """Ask which items to show."""
        await open_item_filter_form(self, self.session)

    async def run_and_draw(self, action: Callable[[], object]) -> object:
        """Run an action and redraw. The slower reload waits until the result is on screen."""
        self._awaits_right_option = False
        outcome = await self._run_and_update(action)
        self.call_after_refresh(self._action_drawn.set)
        return outcome

    async def _reload_after_action(self) -> None:
        await self._action_drawn.wait()
        self._action_drawn.clear()
        await self.reload()

    async def _reload_if_blocked(self) -> None:
        if self.view is None or self.view.video_view.blocking_claim:
            await self.reload()

    async def _run_and_update(self, action: Callable[[], object]) -> object:
        # The view is read in the same call as the action, which saves a trip between threads.
        def run_and_read_view() -> tuple[object, CursorView | str]:
            outcome = action()
            self.session.start_timer()
            view = self.session.cursor.view
            return outcome, view or self.session.idle_message(self.EMPTY_MESSAGE)

        outcome, view_or_message = await self.app_context.run_action(run_and_read_view)
        if isinstance(view_or_message, str):
            await self._show_empty_queue(view_or_message)
        else:
            await self._show_view(view_or_message)
        return outcome

    async def _show_empty_queue(self, message: str) -> None:
        self.view = None
        self._panels.show(None)
        self._panels.arrange(self.size)
        item_filter = self.session.queue_context.item_filter
        self.title_bar.set(name=self.QUEUE.capitalize(), position=str(item_filter))
        await self.show_video(message)

    async def _show_view(self, view: CursorView) -> None:
        if self.view is None:
            self.message.show_message("")  # Any message about the empty queue is now out of date.
        if view != self.view:
            self.view = view
            self.title_bar.set(name=view.video_view.video.name, position=self._position_label(view))
            self._panels.show(view)
            self._panels.arrange(self.size)
            self.player.set_span(view.item_view.span if view.item_view else None)
            await self.show_video(view.video_view.video, view.clip)
        self.title_bar.set(save_state="text kept" if view.video_view.unsaved else "saved ✓")

    def _position_label(self, view: CursorView) -> str:
        label = f"video {view.video_number}/{view.video_count}"
        if view.question:
            questions = view.video_view.questions
            label += f" · question {questions.index(view.question) + 1}/{len(questions)}"
        if self.session.queue_context.item_filter:
            label += " · matches only"
        return label

    async def _open_editor(self, edit: Edit, focus: str = "text") -> None:
        video_view = self.session.cursor.current.video_view
        self._panels.is_editing_caption = edit.slot == CAPTION_SLOT
        await ItemForm(self, self.session, video_view, edit, focus).open()


class VerifyScreen(AnnotateScreen):
    """The screen for the verification queue, where verdicts are given blind."""

    QUEUE = Queue.VERIFY
    EMPTY_MESSAGE = "Nothing waits for your verdict."
    DESCRIPTION = (
        "Give your own verdict on each item. Others' verdicts and the models' answers are hidden "
        f"until you have, and a closed question first asks for your answer, with the caption "
        f"hidden.\n{items.LEGEND}"
    )


class DisputesScreen(AnnotateScreen):
    """The screen for the queue of disputed items."""

    QUEUE = Queue.DISPUTES
    EMPTY_MESSAGE = "Nothing is disputed."
    DESCRIPTION = (
        "An objection closes when its author approves, or when a third person settles the dispute "
        f"with a reason.\n{items.LEGEND}"
    )
    # These keys are inherited. They are bound again to change which ones the key line shows.
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("item.settle", "settle", "settle"),
        bind("item.comment", "comment", "comment"),
        bind("item.history", "history", "history"),
        bind("item.gated", "toggle_gated"),
        bind("item.new", "new_question"),
    ]
