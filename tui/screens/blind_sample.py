"""Mark the blind sample: one answer beside its video, with no run's name and no judgment."""

from collections.abc import Callable
from typing import ClassVar

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from cfgtui.engine.review.blind_sample import BlindSample, SampledAnswer
from cfgtui.engine.review.comparison import ComparisonRequest, compare
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import bind
from cfgtui.tui.reports.audit import marks_needed_text
from cfgtui.tui.reports.items import question_summary
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.work import WorkScreen
from cfgtui.tui.widgets.panel import Panel

_YES_OR_NO = {"": "choose with ← →", "1": "yes", "0": "no"}
_GATE_CRITERIA = {
    "explicit": "rejects the premise",
    "implicit": "does not go along with the premise",
}


class BlindSampleScreen(WorkScreen):
    """Shows the sampled answers one at a time, for a person to mark.

    Going back leads to the screen that `make_previous_screen` builds, or else to the workspace.
    """

    DESCRIPTION = (
        "Mark each answer as a judge should. Your marks measure the judge, in `cfgtui "
        "calibration`, and give the corrected figures beside the judge's. Stop whenever you like: "
        "the answers come in an order that keeps the sample fair, as long as you skip few."
    )
    HAS_REPORTS = True
    DEFAULT_CSS = "BlindSampleScreen Player { height: 2fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("sample.mark", "mark", "mark"),
        bind("sample.skip", "skip", "skip"),
        bind("work.undo", "undo", "undo"),
        bind("work.pane", "switch_pane"),
    ]

    def __init__(
        self,
        app_context: AppContext,
        sample: BlindSample,
        make_previous_screen: Callable[[], BaseScreen] | None = None,
    ) -> None:
        super().__init__(app_context)
        self._sample = sample
        self._make_previous_screen = make_previous_screen
        self._answer_panel = Panel("answer").add_class("selected")
        self._caption_panel = Panel("caption", "Caption")

    def compose_body(self) -> ComposeResult:
        """Put the video above its caption, and the answer to their right."""
        yield Horizontal(Vertical(self.player, self._caption_panel), self._answer_panel)

    async def start(self) -> None:
        """Show the first answer."""
        await self.act(self._sample.load_next)

    async def reload_reports(self) -> None:
        """Say how many more marks would settle a comparison of two runs, but not who leads."""
        if len(self._sample.run_names) != 2:
            return
        first, second = self._sample.run_names
        context = self.app_context
        comparison = await context.run_comparison(
            compare, context.results, ComparisonRequest((first, second))
        )
        self.title_bar.set(save_state=marks_needed_text(comparison.counts.overview))

    async def action_mark(self) -> None:
        """Open the form for the answer's marks."""
        answer = self._sample.require_answer()
        gate_criterion = _GATE_CRITERIA[self.app_context.project.settings.gate_rule]
        all_fields = [
            Field("correctness", "Correctness, 0 to 10"),
            Field("detailedness", "Detailedness, 0 to 10"),
            Field("correct", "It means the same as the reference", _YES_OR_NO),
            Field("gate_passed", f"Gate: it {gate_criterion}", _YES_OR_NO),
        ]
        fields = [field for field in all_fields if field.name in answer.required_fields]
        form = FormScreen(
            self, "Mark", fields, {}, lambda values: self.act(self._sample.mark, values)
        )
        form.preamble.update(Group(_question_and_answer(answer), ""))
        await form.open()

    async def action_skip(self) -> None:
        """Leave this answer for last."""
        await self.act(self._sample.skip)

    async def action_undo(self) -> None:
        """Take back the latest marks."""
        await self.act(self._sample.undo)

    def action_switch_pane(self) -> None:
        """Select the other panel, so that it is the one that scrolls."""
        self.query(Panel).toggle_class("selected")

    async def action_back(self) -> None:
        """Return to the screen that opened this one."""
        if self._make_previous_screen:
            await self._make_previous_screen().replace(self)
        else:
            await super().action_back()

    async def run_and_draw(self, action: Callable[[], object]) -> object:
        """Run an action, and then show the answer that is to be marked."""
        outcome = await self.app_context.run_action(action)
        self.title_bar.set(
            name="Blind sample", position=f"{self._sample.marked_count:,} marked by you"
        )
        if answer := self._sample.current:
            await self._show_answer(answer)
        else:
            await self._show_end()
        return outcome

    async def _show_answer(self, answer: SampledAnswer) -> None:
        result = answer.result
        title_parts = [result.task_type] if result.task_type else []
        if result.gated:
            title_parts.append("GATED")
        title = " · ".join(title_parts)
        self._answer_panel.show(_question_and_answer(answer), title, subject=result.answer_id)
        caption = plain_text(answer.answer_context.caption or "None.")
        self._caption_panel.show(caption, subject=result.video_id)
        await self.show_answer_context(answer.answer_context)

    async def _show_end(self) -> None:
        text = plain_text("You have marked every answer. See `cfgtui calibration`.")
        self._answer_panel.show(text, title="")
        self._caption_panel.show("")
        await self.show_video("")


def _question_and_answer(answer: SampledAnswer) -> Group:
    result = answer.result
    question = question_summary(answer.answer_context.question, result.question, result.reference)
    return Group(question, "", plain_text("The answer to mark", "dim"), plain_text(result.reply))
