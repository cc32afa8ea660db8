"""Take the benchmark: a video and a question, and nothing else."""

from collections.abc import Callable
from typing import ClassVar

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from cfgtui.engine.annotation.editing import Edit
from cfgtui.engine.annotation.human_baseline import BaselineQuestion, HumanBaseline
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import plain_text, pluralize
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.reports.items import question_without_answer
from cfgtui.tui.screens.autosave import AutosaveForm
from cfgtui.tui.screens.form import Field
from cfgtui.tui.screens.work import PICK_BINDINGS, WorkScreen
from cfgtui.tui.widgets.panel import Panel


class HumanBaselineScreen(WorkScreen):
    """Asks the benchmark's questions without references, captions or models' answers."""

    DESCRIPTION = (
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
        self.baseline = baseline
        self.edit_store = baseline
        self._question_panel = Panel("question", "Question").add_class("selected")

    def compose_body(self) -> ComposeResult:
        """Put the question to the right of the video."""
        yield Horizontal(self.player, self._question_panel)

    async def start(self) -> None:
        """Show the first question."""
        await self.act(self.baseline.start)

    async def action_pick(self, number: int) -> None:
        """Answer a closed question with the option of that number."""
        await self.act(self.baseline.pick, number)

    async def action_skip(self) -> None:
        """Go to the next question without answering."""
        await self.act(self.baseline.skip)

    async def action_undo(self) -> None:
        """Take back the latest answer, or bring back text that was discarded."""
        await self.act(self.baseline.undo)

    async def action_answer(self) -> None:
        """Open the form in which an open question is answered."""
        edit = await self.app_context.run_action(self.baseline.begin_answer)
        fields = [Field("answer", "Your answer")]
        form = AutosaveForm(self, "Answer", fields, edit, self._submit_answer)
        assert self.baseline.question
        form.preamble.update(
            Group(question_without_answer(self.baseline.question.item.content), "")
        )
        await form.open()

    async def run_and_draw(self, action: Callable[[], object]) -> object:
        """Run an action, and then show the question that is being asked."""
        outcome = await self.app_context.run_action(action)
        baseline = self.baseline
        progress = f"{baseline.answer_count} answered"
        self.title_bar.set(name=baseline.run_name, position=progress, save_state="saved ✓")
        if baseline.question:
            await self._show_question(baseline.question)
        else:
            await self._show_end()
        return outcome

    async def _submit_answer(self, edit: Edit) -> str:
        return await self.act(self.baseline.submit, edit)

    async def _show_question(self, question: BaselineQuestion) -> None:
        content = question.item.content
        hint = "" if content.closed else f"{key_label('exam.answer')} answers it."
        body = Group(question_without_answer(content), plain_text(hint, "bold yellow"))
        self._question_panel.show(body, subject=question.item.id)
        await self.show_video(question.video, content.clip)

    async def _show_end(self) -> None:
        text = "No question is left for you."
        if self.baseline.excluded_videos:
            excluded = pluralize(self.baseline.excluded_videos, "video")
            text += f" Left out, as you have worked on them: {excluded}."
        self._question_panel.show(plain_text(text))
        await self.show_video("")
