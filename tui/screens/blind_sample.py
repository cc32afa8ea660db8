"""Mark the blind sample: one answer beside its video, with no run's name and no judgment."""

from collections.abc import Callable
from typing import ClassVar

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from cfgtui.engine.review.blind_sample import BlindSample
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import bind
from cfgtui.tui.reports.items import question_summary
from cfgtui.tui.screens.autosave import WorkScreen
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.widgets.panel import Panel

_CHOOSE = {"": "choose with ← →"}
_GATE = {"explicit": "rejects the premise", "implicit": "does not go along with the premise"}


class BlindSampleScreen(WorkScreen):
    ABOUT = (
        "Mark each answer as a judge should. Your marks measure the judge, in `cfgtui "
        "calibration`, and change no score. Stop whenever you like: the answers come in an order "
        "that keeps the sample fair, as long as you skip few."
    )
    DEFAULT_CSS = "SampleScreen Player { height: 2fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("sample.mark", "mark", "mark"),
        bind("sample.skip", "skip", "skip"),
        bind("work.undo", "undo", "undo"),
        bind("work.pane", "pane"),
    ]

    def __init__(
        self,
        app_context: AppContext,
        sample: BlindSample,
        behind: Callable[[], BaseScreen] | None = None,
    ) -> None:
        super().__init__(app_context)
        self._sample, self._behind = sample, behind
        self._answer = Panel("answer").add_class("selected")
        self._caption = Panel("caption", "Caption")

    def compose_body(self) -> ComposeResult:
        yield Horizontal(Vertical(self.player, self._caption), self._answer)

    async def start(self) -> None:
        await self.act(self._sample.draw)

    async def action_mark(self) -> None:
        sample, gate = self._sample, _GATE[self.app_context.project.settings.gate]
        fields = {
            "correctness": ("Correctness, 0 to 10", None),
            "detailedness": ("Detailedness, 0 to 10", None),
            "correct": ("It means the same as the reference", _CHOOSE | {"1": "yes", "0": "no"}),
            "gate_passed": (f"Gate: it {gate}", _CHOOSE | {"1": "yes", "0": "no"}),
        }
        asked = [Field(name, *fields[name]) for name in sample.in_view().asks]
        form = FormScreen(self, "Mark", asked, {}, lambda typed: self.act(sample.mark, typed))
        form.aside.update(Group(self._asked(), ""))
        await form.open()

    async def action_skip(self) -> None:
        await self.act(self._sample.skip)

    async def action_undo(self) -> None:
        await self.act(self._sample.undo)

    def action_pane(self) -> None:
        self.query(Panel).toggle_class("selected")

    async def action_back(self) -> None:
        await (self._behind().replace(self) if self._behind else super().action_back())

    async def draw_after(self, work: Callable[[], object]) -> object:
        outcome, drawn = await self.app_context.run_action(work), self._sample.drawn
        self.bar.set(name="Blind sample", place=f"{self._sample.marked:,} marked")
        if drawn is None:
            self._answer.show(
                plain_text("You have marked every answer. See `cfgtui calibration`."), ""
            )
            self._caption.show("")
            await self.show_video("")
            return outcome
        result = drawn.result
        title = " · ".join(filter(None, [result.task_type, "GATED" * result.gated]))
        self._answer.show(self._asked(), title, subject=result.answer_id)
        self._caption.show(
            plain_text(drawn.answer_context.caption or "None."), subject=result.video_id
        )
        await self.show_answer_context(drawn.answer_context)
        return outcome

    def _asked(self) -> Group:
        drawn = self._sample.in_view()
        result = drawn.result
        asked = question_summary(drawn.answer_context.question, result.question, result.reference)
        return Group(asked, "", plain_text("The answer to mark", "dim"), plain_text(result.reply))
