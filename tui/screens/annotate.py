"""Annotate, verify and settle: a video beside its caption, a question and the models' answers."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Grid

from cfgtui.engine.annotation import forms
from cfgtui.engine.annotation.cursor import CursorView
from cfgtui.engine.annotation.editing import Edit
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.search import STATES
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
from cfgtui.tui.screens.autosave import PICK_BINDINGS, WorkScreen
from cfgtui.tui.screens.editor import ItemForm
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.history import HistoryScreen
from cfgtui.tui.widgets.item_panels import ItemPanels

_IDLE_SECONDS = 5  # a claim runs out without any commit to notice


class AnnotateScreen(WorkScreen):
    QUEUE = Queue.ANNOTATE
    WHEN_EMPTY = "There are no videos yet. Add them with `cfgtui import videos FOLDER`."
    ABOUT = (
        "Check each draft against its video, correct it, and approve it. The keys act on the "
        f"selected pane. Saving never approves.\n{items.LEGEND}"
    )
    CSS_PATH = "annotate.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("item.approve", "approve", "approve"),
        bind("item.edit", "edit", "edit"),
        bind("item.reject", "object('reject')", "reject"),
        bind("item.gated", "switch_gate", "gated"),
        bind("item.new", "new", "new"),
        bind("item.skip", "skip", "skip"),
        bind("work.undo", "undo", "undo"),
        bind("item.dispute", "object('dispute')"),
        bind("item.settle", "settle"),
        bind("item.comment", "comment"),
        bind("item.history", "history"),
        bind("item.restore", "restore"),
        bind("item.span_start", "span(True)"),
        bind("item.span_end", "span(False)"),
        bind("item.span_clear", "clear_span"),
        bind("item.copy", "copy"),
        bind("item.narrow", "narrow"),
        bind("item.draft", "draft"),
        bind("item.next_video", "move_video(1)"),
        bind("item.previous_video", "move_video(-1)"),
        bind("work.gate", "gate"),
        bind("work.next", "move(1)"),
        bind("work.previous", "move(-1)"),
        bind("work.pane", "pane(1)"),
        bind("work.pane_back", "pane(-1)"),
    ]

    def __init__(self, app_context: AppContext, item_filter: ItemFilter | None = None) -> None:
        super().__init__(app_context)
        self.session = self.keeper = AnnotationSession(
            app_context.project, app_context.person, self.QUEUE, item_filter
        )
        self.video_claim = self.session.video_claim
        self.view: CursorView | None = None
        self._acted = asyncio.Event()
        self._panels = ItemPanels(app_context.project.settings)

    def compose_body(self) -> ComposeResult:
        panels = self._panels
        yield Grid(self.player, panels.question, panels.caption, panels.answers)
        yield panels.strip

    async def start(self) -> None:
        await self.act(self.session.start)
        self.run_worker(self.watch_with(self._look_again, _IDLE_SECONDS))
        self.run_worker(self.watch_with(self._catch_up, 0))

    async def reload(self) -> None:
        await self._draw_outcome(self.session.cursor.reload)
        if ahead := await self.app_context.run_action(self.session.cursor.prefetch_next):
            self._panels.prepare(ahead)
            await self.expect_video(ahead.video_view.video, ahead.clip)

    def answers_in_view(self) -> Sequence[Result]:
        if self.view is None or self.view.question is None:
            return ()
        selected = self.view.answer
        return sorted(self.view.question.answers, key=lambda answer: answer != selected)

    async def action_approve(self) -> None:
        await self.act(self.session.approve)

    async def action_skip(self) -> None:
        await self.act(self.session.skip)

    async def action_undo(self) -> None:
        await self.act(self.session.undo)

    async def action_gate(self) -> None:
        await self.act(self.session.toggle_answer_gate)

    async def action_restore(self) -> None:
        await self.act(self.session.restore)

    async def action_move(self, by: int) -> None:
        await self.act(self.session.cursor.move, by)

    async def action_move_video(self, by: int) -> None:
        await self.act(self.session.cursor.move_video, by)

    async def action_pane(self, by: int) -> None:
        await self.act(self.session.cursor.cycle_pane, by)

    async def action_span(self, start: bool) -> None:
        await self.act(self.session.set_span, self.player.span_with(start=start))

    async def action_clear_span(self) -> None:
        await self.act(self.session.set_span, None)

    async def action_edit(self) -> None:
        await self._open_editor(await self.app_context.run_action(self.session.begin_edit))

    async def action_new(self) -> None:
        await self._open_editor(await self.app_context.run_action(self.session.begin_new))

    async def action_switch_gate(self) -> None:
        outcome = await self.draw_after(self.session.switch_gate)
        if isinstance(outcome, Edit):
            focus = (
                "false_premise" if forms.field_applies("false_premise", outcome.fields) else "text"
            )
            await self._open_editor(outcome, focus)
        else:
            self.message.say(str(outcome))

    async def action_object(self, decision: str) -> None:
        await notes.open_reason_form(self, self.session, Decision(decision))

    async def action_comment(self) -> None:
        await notes.open_comment_form(self, self.session)

    async def action_settle(self) -> None:
        await notes.open_settlement_form(self, self.session)

    async def action_history(self) -> None:
        item_view, revision_histories = await self.app_context.run_action(self.session.history)
        page = HistoryScreen(
            revision_histories,
            lambda chosen: self.act(self.session.restore_revision, item_view, chosen),
        )
        await self.app.push_screen(page)

    async def action_draft(self) -> None:
        await request_forms.open_draft_form(self, self.session.cursor.current.video_view.video)

    def action_copy(self) -> None:
        if (item_view := self.session.cursor.current.item_view) is None:
            raise UserError("There is nothing to copy here.")
        self.app.copy_to_clipboard(items.clipboard_text(item_view))
        self.message.say("Sent to your terminal's clipboard. In tmux, that needs set-clipboard on.")

    async def action_narrow(self) -> None:
        async def submit(values: Fields) -> str:
            wanted = ItemFilter(**{name: text.strip() for name, text in values.items()})
            said = await self.act(self.session.set_filter, wanted)
            return f"Narrowed to {wanted}. {said}" if wanted else said

        tasks = [*self.app_context.project.settings.tasks, "caption"]
        fields = [
            Field("text", "Text or key"),
            Field("task", "Task", {"": "any"} | {task: task for task in tasks}),
            Field("state", "State", {"": "any"} | {state: state for state in STATES}),
            Field("tag", "Tag: NAME or NAME=VALUE"),
            Field("by", "Person or model that worked on it"),
            Field("video", "Part of the video's name"),
        ]
        await FormScreen(
            self, "Narrow", fields, asdict(self.session.queue_context.item_filter), submit
        ).open()

    async def draw_after(self, work: Callable[[], object]) -> object:
        outcome = await self._draw_outcome(work)
        self.call_after_refresh(self._acted.set)
        return outcome

    async def _catch_up(self) -> None:
        """Once an action's outcome is on screen, get ready for the next."""
        await self._acted.wait()
        self._acted.clear()
        await self.reload()

    async def _draw_outcome(self, work: Callable[[], object]) -> object:
        def work_and_look() -> tuple[object, CursorView | str]:
            outcome = work()
            self.session.start_timer()
            return outcome, self.session.cursor.view or self.session.idle_message(self.WHEN_EMPTY)

        outcome, view = await self.app_context.run_action(work_and_look)
        if isinstance(view, str):
            self.view = None
            self._panels.show(None)
            self.bar.set(
                name=self.QUEUE.capitalize(), place=str(self.session.queue_context.item_filter)
            )
            await self.show_video(view)
        else:
            if self.view is None:  # what was said of the empty queue no longer holds
                self.message.say("")
            if view != self.view:
                await self._draw(view)
            self.bar.set(saved="text kept" if view.video_view.unsaved else "saved ✓")
        return outcome

    async def _draw(self, view: CursorView) -> None:
        self.view, item_views = view, view.video_view.questions
        place = f"video {view.video_number}/{view.video_count}"
        if view.question:
            place += f" · question {item_views.index(view.question) + 1}/{len(item_views)}"
        place += " · narrowed" * bool(self.session.queue_context.item_filter)
        self.bar.set(name=view.video_view.video.name, place=place)
        self._panels.show(view)
        self.player.mark(view.item_view.span if view.item_view else None)
        await self.show_video(view.video_view.video, view.clip)

    async def _look_again(self) -> None:
        if self.view is None or self.view.video_view.held:
            await self.reload()

    async def _open_editor(self, edit: Edit, focus: str = "text") -> None:
        await ItemForm(
            self, self.session, self.session.cursor.current.video_view, edit, focus
        ).open()


class VerifyScreen(AnnotateScreen):
    QUEUE = Queue.VERIFY
    WHEN_EMPTY = "Nothing waits for your verdict."
    ABOUT = (
        "Give your own verdict on each item. Others' verdicts and the models' answers are hidden "
        f"until you have, and a closed question first asks for your answer.\n{items.LEGEND}"
    )
    BINDINGS: ClassVar[list[BindingType]] = PICK_BINDINGS

    async def action_pick(self, number: int) -> None:
        await self.act(self.session.pick, number)


class DisputesScreen(AnnotateScreen):
    QUEUE = Queue.DISPUTES
    WHEN_EMPTY = "Nothing is disputed."
    ABOUT = (
        "An objection closes when its author approves, or when a third person settles the dispute "
        f"with a reason.\n{items.LEGEND}"
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("item.settle", "settle", "settle"),
        bind("item.comment", "comment", "comment"),
        bind("item.history", "history", "history"),
        bind("item.gated", "switch_gate"),
        bind("item.new", "new"),
    ]
