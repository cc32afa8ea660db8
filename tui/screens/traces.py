"""Two agents' traces side by side. The video follows the selected step."""

from collections.abc import Sequence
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


class TraceScreen(VideoScreen):
    ABOUT = "Each agent's steps. The player holds the frames that the selected step looked at."
    DEFAULT_CSS = "TraceScreen { #top { height: 2fr; } #sides { height: 3fr; } }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("work.next", "move(1)", "next step"),
        bind("work.previous", "move(-1)"),
        bind("work.pane", "other", "other side"),
        bind("trace.unfold", "unfold", "unfold"),
        bind("app.back", "back", "back"),
    ]

    def __init__(
        self, app_context: AppContext, pair: AnswerPair, traces: Sequence[Sequence[TraceStep]]
    ) -> None:
        super().__init__(app_context)
        self._pair, self._traces = pair, traces
        self._asked, self._panels = Panel("asked"), (Panel("left"), Panel("right"))
        self._side = 0 if traces[0] else 1
        self._places: list[StepPath] = [(1,), (1,)]
        self._unfolded: list[set[StepPath]] = [set(), set()]

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self.player, self._asked, id="top")
        yield Horizontal(*self._panels, id="sides")

    async def start(self) -> None:
        pair, asked = self._pair, self._pair.sides[0]
        self.bar.set(name="Traces")
        self._asked.show(
            items.question_summary(pair.answer_context.question, asked.question, asked.reference),
            pair.key,
        )
        await self.show_answer_context(pair.answer_context)
        self._draw()

    def action_move(self, by: int) -> None:
        places = list(self._visible())
        at = places.index(self._places[self._side]) + by
        self._places[self._side] = places[min(max(0, at), len(places) - 1)]
        self._draw()

    def action_other(self) -> None:
        if self._traces[1 - self._side]:
            self._side = 1 - self._side
            self._draw()

    def action_unfold(self) -> None:
        self._unfolded[self._side] ^= {self._places[self._side]}
        self._draw()

    async def action_back(self) -> None:
        self.dismiss()

    def _visible(self) -> dict[StepPath, TraceStep]:
        return visible_steps(self._traces[self._side], self._unfolded[self._side])

    def _draw(self) -> None:
        for side, (panel, result) in enumerate(zip(self._panels, self._pair.sides, strict=True)):
            place, here = self._places[side], side == self._side
            body = trace_text(self._traces[side], self._unfolded[side], place if here else None)
            title = f"{pairs.side_name(self._pair, side)} · {answers.grade_label(result)}"
            panel.set_class(here, "selected")
            panel.turn_to(Page(body, title, answers.costs_label(result), place, spotlit=True))
        if position := self.player.position:
            times = self._visible()[self._places[self._side]].looked_at
            frames = sorted({position.video.index.frame_at(seconds) for seconds in times})
            self.player.show_filmstrip(frames)
            self.message.say(
                f"This step looked at {pluralize(len(frames), 'frame')}." * bool(frames)
            )
