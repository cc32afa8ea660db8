"""Annotate, verify and settle: a video beside its caption, a question and the models' answers."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Grid

from cfgtui.engine.workflow import forms
from cfgtui.engine.workflow.cursor import View
from cfgtui.engine.workflow.desk import Desk
from cfgtui.engine.workflow.editing import Edit
from cfgtui.engine.workflow.forms import Fields
from cfgtui.engine.workflow.searching import STATES
from cfgtui.store.assignments import Queue
from cfgtui.store.errors import UserError
from cfgtui.store.narrowing import Narrowing
from cfgtui.store.results import Result
from cfgtui.store.verdicts import Decision
from cfgtui.tui.keys import bind
from cfgtui.tui.reports import items
from cfgtui.tui.screens import launch, notes
from cfgtui.tui.screens.editor import ItemForm
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.history import HistoryScreen
from cfgtui.tui.screens.kept import PICKS, WorkScreen
from cfgtui.tui.seat import Seat
from cfgtui.tui.widgets.sheet_panels import SheetPanels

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

    def __init__(self, seat: Seat, narrowing: Narrowing | None = None) -> None:
        super().__init__(seat)
        self.desk = self.keeper = Desk(seat.project, seat.person, self.QUEUE, narrowing)
        self.hold = self.desk.hold
        self.view: View | None = None
        self._acted = asyncio.Event()
        self._panels = SheetPanels(seat.project.settings)

    def compose_body(self) -> ComposeResult:
        panels = self._panels
        yield Grid(self.player, panels.question, panels.caption, panels.answers)
        yield panels.strip

    async def start(self) -> None:
        await self.act(self.desk.start)
        self.run_worker(self.watch_with(self._look_again, _IDLE_SECONDS))
        self.run_worker(self.watch_with(self._catch_up, 0))

    async def reload(self) -> None:
        await self._draw_outcome(self.desk.cursor.reload)
        if ahead := await self.seat.do(self.desk.cursor.look_ahead):
            self._panels.prepare(ahead)
            await self.expect_video(ahead.sheet.video, ahead.clip)

    def answers_in_view(self) -> Sequence[Result]:
        if self.view is None or self.view.question is None:
            return ()
        selected = self.view.answer
        return sorted(self.view.question.answers, key=lambda answer: answer != selected)

    async def action_approve(self) -> None:
        await self.act(self.desk.approve)

    async def action_skip(self) -> None:
        await self.act(self.desk.skip)

    async def action_undo(self) -> None:
        await self.act(self.desk.undo)

    async def action_gate(self) -> None:
        await self.act(self.desk.toggle_answer_gate)

    async def action_restore(self) -> None:
        await self.act(self.desk.restore)

    async def action_move(self, by: int) -> None:
        await self.act(self.desk.cursor.move, by)

    async def action_move_video(self, by: int) -> None:
        await self.act(self.desk.cursor.move_video, by)

    async def action_pane(self, by: int) -> None:
        await self.act(self.desk.cursor.cycle_pane, by)

    async def action_span(self, start: bool) -> None:
        await self.act(self.desk.set_span, self.player.span_with(start=start))

    async def action_clear_span(self) -> None:
        await self.act(self.desk.set_span, None)

    async def action_edit(self) -> None:
        await self._open_editor(await self.seat.do(self.desk.begin_edit))

    async def action_new(self) -> None:
        await self._open_editor(await self.seat.do(self.desk.begin_new))

    async def action_switch_gate(self) -> None:
        outcome = await self.draw_after(self.desk.switch_gate)
        if isinstance(outcome, Edit):
            focus = "false_premise" if forms.applies("false_premise", outcome.fields) else "text"
            await self._open_editor(outcome, focus)
        else:
            self.message.say(str(outcome))

    async def action_object(self, decision: str) -> None:
        await notes.ask_why(self, self.desk, Decision(decision))

    async def action_comment(self) -> None:
        await notes.ask_for_comment(self, self.desk)

    async def action_settle(self) -> None:
        await notes.ask_to_settle(self, self.desk)

    async def action_history(self) -> None:
        card, chapters = await self.seat.do(self.desk.history)
        page = HistoryScreen(chapters, lambda chosen: self.act(self.desk.bring_back, card, chosen))
        await self.app.push_screen(page)

    async def action_draft(self) -> None:
        await launch.ask_to_draft(self, self.desk.cursor.here.sheet.video)

    def action_copy(self) -> None:
        if (card := self.desk.cursor.here.card) is None:
            raise UserError("There is nothing to copy here.")
        self.app.copy_to_clipboard(items.for_clipboard(card))
        self.message.say("Sent to your terminal's clipboard. In tmux, that needs set-clipboard on.")

    async def action_narrow(self) -> None:
        async def submit(values: Fields) -> str:
            wanted = Narrowing(**{name: text.strip() for name, text in values.items()})
            said = await self.act(self.desk.narrow, wanted)
            return f"Narrowed to {wanted}. {said}" if wanted else said

        tasks = [*self.seat.project.settings.tasks, "caption"]
        fields = [
            Field("text", "Text or key"),
            Field("task", "Task", {"": "any"} | {task: task for task in tasks}),
            Field("state", "State", {"": "any"} | {state: state for state in STATES}),
            Field("tag", "Tag: NAME or NAME=VALUE"),
            Field("by", "Person or model that worked on it"),
            Field("video", "Part of the video's name"),
        ]
        await FormScreen(self, "Narrow", fields, asdict(self.desk.sitting.narrowing), submit).open()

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
        def work_and_look() -> tuple[object, View | str]:
            outcome = work()
            self.desk.keep_time()
            return outcome, self.desk.cursor.view or self.desk.why_idle(self.WHEN_EMPTY)

        outcome, view = await self.seat.do(work_and_look)
        if isinstance(view, str):
            self.view = None
            self._panels.show(None)
            self.bar.set(name=self.QUEUE.capitalize(), place=str(self.desk.sitting.narrowing))
            await self.show_video(view)
        else:
            if self.view is None:  # what was said of the empty queue no longer holds
                self.message.say("")
            if view != self.view:
                await self._draw(view)
            self.bar.set(saved="text kept" if view.sheet.unsaved else "saved ✓")
        return outcome

    async def _draw(self, view: View) -> None:
        self.view, cards = view, view.sheet.questions
        place = f"video {view.video_number}/{view.video_count}"
        if view.question:
            place += f" · question {cards.index(view.question) + 1}/{len(cards)}"
        place += " · narrowed" * bool(self.desk.sitting.narrowing)
        self.bar.set(name=view.sheet.video.name, place=place)
        self._panels.show(view)
        self.player.mark(view.card.span if view.card else None)
        await self.show_video(view.sheet.video, view.clip)

    async def _look_again(self) -> None:
        if self.view is None or self.view.sheet.held:
            await self.reload()

    async def _open_editor(self, edit: Edit, focus: str = "text") -> None:
        await ItemForm(self, self.desk, self.desk.cursor.here.sheet, edit, focus).open()


class VerifyScreen(AnnotateScreen):
    QUEUE = Queue.VERIFY
    WHEN_EMPTY = "Nothing waits for your verdict."
    ABOUT = (
        "Give your own verdict on each item. Others' verdicts and the models' answers are hidden "
        f"until you have, and a closed question first asks for your answer.\n{items.LEGEND}"
    )
    BINDINGS: ClassVar[list[BindingType]] = PICKS

    async def action_pick(self, number: int) -> None:
        await self.act(self.desk.pick, number)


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
