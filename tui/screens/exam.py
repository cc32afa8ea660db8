"""Take the benchmark: a video and a question, and nothing else."""

from collections.abc import Callable
from typing import ClassVar

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from cfgtui.engine.workflow.exam import Exam
from cfgtui.tui.keys import bind, shown
from cfgtui.tui.reports.items import as_asked
from cfgtui.tui.screens.form import Field
from cfgtui.tui.screens.kept import PICKS, KeptForm, WorkScreen
from cfgtui.tui.seat import Seat
from cfgtui.tui.widgets.panel import Panel
from cfgtui.tui.wording import counted, plain


class ExamScreen(WorkScreen):
    ABOUT = (
        "Answer from the video alone, as a model would. Your answers form a run, which is judged "
        "and scored like any other. Videos that you have worked on are left out."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        *PICKS,
        bind("exam.answer", "answer", "answer"),
        bind("exam.skip", "skip", "skip"),
        bind("work.undo", "undo", "undo"),
    ]

    def __init__(self, seat: Seat, exam: Exam) -> None:
        super().__init__(seat)
        self.exam = self.keeper = exam
        self._panel = Panel("question", "Question").add_class("selected")

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self.player, self._panel)

    async def start(self) -> None:
        await self.act(self.exam.start)

    async def action_pick(self, number: int) -> None:
        await self.act(self.exam.pick, number)

    async def action_skip(self) -> None:
        await self.act(self.exam.skip)

    async def action_undo(self) -> None:
        await self.act(self.exam.undo)

    async def action_answer(self) -> None:
        edit, fields = await self.seat.do(self.exam.begin_answer), [Field("answer", "Your answer")]
        form = KeptForm(self, "Answer", fields, edit, lambda e: self.act(self.exam.write, e))
        assert self.exam.asked
        form.aside.update(Group(as_asked(self.exam.asked.item.content), ""))
        await form.open()

    async def draw_after(self, work: Callable[[], object]) -> object:
        outcome, exam = await self.seat.do(work), self.exam
        self.bar.set(name=exam.name, place=f"{exam.answered} answered", saved="saved ✓")
        if asked := exam.asked:
            question = asked.item.content
            hint = "" if question.closed else f"{shown('exam.answer')} answers it."
            body = Group(as_asked(question), plain(hint, "bold yellow"))
            self._panel.show(body, subject=asked.item.id)
            await self.show_video(asked.video, question.clip)
        else:
            spoiled = f" Left out, as you have worked on them: {counted(exam.spoiled, 'video')}."
            self._panel.show(plain("No question is left for you." + spoiled * bool(exam.spoiled)))
            await self.show_video("")
        return outcome
