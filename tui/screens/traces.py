"""Two agents' traces side by side. The video follows the selected step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from cfgtui.engine.review.session import AnswerPair
from cfgtui.store.evaluation.traces import TraceStep
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import pluralize
from cfgtui.tui.keys import bind
from cfgtui.tui.reports import answers, items, pairs
from cfgtui.tui.reports.traces import StepPath, trace_text, visible_steps
from cfgtui.tui.screens.video import VideoScreen
from cfgtui.tui.widgets.panel import Page, Panel


@dataclass
class _TracePane:
    """One side's trace, with its panel and its selected and unfolded steps."""

    panel: Panel
    steps: Sequence[TraceStep]
    selected: StepPath = (1,)
    unfolded: set[StepPath] = field(default_factory=set)


class TraceScreen(VideoScreen):
    """Shows the steps behind a pair of answers, on top of the review screen."""

    DESCRIPTION = (
        "Each agent's steps. The player shows the frames that the selected step looked at."
    )
    DEFAULT_CSS = "TraceScreen { #top { height: 2fr; } #sides { height: 3fr; } }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("work.next", "move(1)", "next step"),
        bind("work.previous", "move(-1)"),
        bind("work.pane", "switch_side", "other side"),
        bind("trace.unfold", "toggle_fold", "unfold"),
        bind("app.back", "back", "back"),
    ]

    def __init__(
        self, app_context: AppContext, pair: AnswerPair, traces: Sequence[Sequence[TraceStep]]
    ) -> None:
        super().__init__(app_context)
        self._pair = pair
        self._question_panel = Panel("question")
        self._left = _TracePane(Panel("left"), traces[0])
        self._right = _TracePane(Panel("right"), traces[1])
        self._active_pane = self._left if self._left.steps else self._right

    def compose_body(self) -> ComposeResult:
        """Put the video and the question above the two traces."""
        yield Horizontal(self.player, self._question_panel, id="top")
        yield Horizontal(self._left.panel, self._right.panel, id="sides")

    async def start(self) -> None:
        """Show the question, its video and both traces."""
        answer_context = self._pair.answer_context
        result = self._pair.sides[0]
        self.title_bar.set(name="Traces")
        summary = items.question_summary(answer_context.question, result.question, result.reference)
        self._question_panel.show(summary, self._pair.key)
        await self.show_answer_context(answer_context)
        self._draw()

    def action_move(self, step: int) -> None:
        """Select the next (1) or previous (-1) step, if there is one."""
        pane = self._active_pane
        paths = list(visible_steps(pane.steps, pane.unfolded))
        index = paths.index(pane.selected) + step
        if 0 <= index < len(paths):
            pane.selected = paths[index]
        self._draw()

    def action_switch_side(self) -> None:
        """Select the other side, if it has a trace."""
        other = self._right if self._active_pane is self._left else self._left
        if other.steps:
            self._active_pane = other
            self._draw()

    def action_toggle_fold(self) -> None:
        """Show or hide the operations inside the selected step."""
        pane = self._active_pane
        if pane.selected in pane.unfolded:
            pane.unfolded.remove(pane.selected)
        else:
            pane.unfolded.add(pane.selected)
        self._draw()

    async def action_back(self) -> None:
        """Return to the review."""
        self.dismiss()

    def _draw(self) -> None:
        for side, pane in enumerate([self._left, self._right]):
            result = self._pair.sides[side]
            is_active = pane is self._active_pane
            body = trace_text(pane.steps, pane.unfolded, pane.selected if is_active else None)
            title = f"{pairs.side_name(self._pair, side)} · {answers.grade_label(result)}"
            costs = answers.costs_label(result)
            pane.panel.set_class(is_active, "selected")
            pane.panel.show_page(
                Page(body, title, costs, subject=pane.selected, scroll_to_highlight=True)
            )
        self._show_step_frames()

    def _show_step_frames(self) -> None:
        position = self.player.position
        if not position:
            return
        pane = self._active_pane
        step = visible_steps(pane.steps, pane.unfolded)[pane.selected]
        frames = sorted({position.video.index.frame_at(seconds) for seconds in step.looked_at})
        self.player.show_filmstrip(frames)
        if frames:
            self.message.show_message(f"This step looked at {pluralize(len(frames), 'frame')}.")
        else:
            self.message.show_message("")
