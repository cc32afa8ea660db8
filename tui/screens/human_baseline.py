"""Take the benchmark: a video and a question, and nothing else."""

from collections.abc import Callable
from typing import ClassVar

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from cfgtui.engine.annotation.human_baseline import HumanBaseline
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import plain_text, pluralize
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.reports.items import question_without_answer
from cfgtui.tui.screens.autosave import PICK_BINDINGS, AutosaveForm, WorkScreen
from cfgtui.tui.screens.form import Field
from cfgtui.tui.widgets.panel import Panel


class HumanBaselineScreen(WorkScreen):
    ABOUT = (
        "Answer from the video alone, as a model would. Your answers form a run, which is judged "
        "and scored like any other. Videos that you have worked on are left out."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        *PICK_BINDINGS,
        bind("exam.answer", "answer", "answer"),
        bind("exam.skip", "skip", "skip"),
        bind("work.undo", "undo", "undo"),
    ]

    def __init__(self, app_context: AppContext, baseline: HumanBaseline) -> None:
        super().__init__(app_context)
        self.baseline = self.keeper = baseline
        self._panel = Panel("question", "Question").add_class("selected")

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self.player, self._panel)

    async def start(self) -> None:
        await self.act(self.baseline.start)

    async def action_pick(self, number: int) -> None:
        await self.act(self.baseline.pick, number)

    async def action_skip(self) -> None:
        await self.act(self.baseline.skip)

    async def action_undo(self) -> None:
        await self.act(self.baseline.undo)

    async def action_answer(self) -> None:
        edit, fields = (
            await self.app_context.run_action(self.baseline.begin_answer),
            [Field("answer", "Your answer")],
        )
        form = AutosaveForm(
            self, "Answer", fields, edit, lambda e: self.act(self.baseline.write, e)
        )
        assert self.baseline.asked
        form.aside.update(Group(question_without_answer(self.baseline.asked.item.content), ""))
        await form.open()

    async def draw_after(self, work: Callable[[], object]) -> object:
        outcome, baseline = await self.app_context.run_action(work), self.baseline
        self.bar.set(name=baseline.name, place=f"{baseline.answered} answered", saved="saved ✓")
        if asked := baseline.asked:
            question = asked.item.content
            hint = "" if question.closed else f"{key_label('exam.answer')} answers it."
            body = Group(question_without_answer(question), plain_text(hint, "bold yellow"))
            self._panel.show(body, subject=asked.item.id)
            await self.show_video(asked.video, question.clip)
        else:
            excluded_videos = f" Left out, as you have worked on them: {pluralize(baseline.excluded_videos, 'video')}."
            self._panel.show(
                plain_text(
                    "No question is left for you."
                    + excluded_videos * bool(baseline.excluded_videos)
                )
            )
            await self.show_video("")
        return outcome
