"""Review: two runs' answers side by side, under the audit's live counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar, TypeVarTuple

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from cfgtui.engine.analysis.audit_records import Overview
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.review.blind_sample import BlindSample
from cfgtui.engine.review.comparison import (
    Comparison,
    ComparisonRequest,
    GroupCell,
    possible_costs,
    possible_slices,
)
from cfgtui.engine.review.session import AnswerPair, ReviewSession
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.results import Result
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import bind
from cfgtui.tui.reports import items, pairs
from cfgtui.tui.reports.audit import comparison_title, headline_text
from cfgtui.tui.screens.blind_sample import BlindSampleScreen
from cfgtui.tui.screens.comparison import ComparisonScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.traces import TraceScreen
from cfgtui.tui.screens.video import VideoScreen
from cfgtui.tui.widgets.group_grid import GroupGrid, cell_name
from cfgtui.tui.widgets.panel import Page, Panel

Args = TypeVarTuple("Args")

_SIDES = ("left", "right")
_STOPS = (*_SIDES, "groups", "asked", "caption")


class ReviewScreen(VideoScreen, ComparisonScreen):
    ABOUT = (
        "Two runs' answers to one question, under the audit's counts. With the groups selected, "
        "the arrows choose a cell, and its pairs are the ones that you walk. Blind mode shuffles "
        "the sides, and hides names, judgments, costs and the group until you give a mark."
    )
    CSS_PATH = "review.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("work.next", "move(1)", "next"),
        bind("work.previous", "move(-1)"),
        bind("work.pane", "pane(1)", "pane"),
        bind("work.pane_back", "pane(-1)"),
        bind("work.gate", "gate", "gate"),
        bind("review.score", "score", "mark"),
        bind("review.left", "prefer(0)", "left"),
        bind("review.right", "prefer(1)", "right"),
        bind("review.tie", "prefer(0.5)", "tie"),
        bind("review.diff", "diff", "diff"),
        bind("review.blind", "blind", "blind"),
        bind("review.traces", "traces", "trace"),
        bind("review.flag", "flag", "flag"),
        bind("review.slice", "slice", "slice"),
        bind("work.undo", "undo"),
        bind("review.report", "report", "audit"),
        bind("review.cost", "cost", "cost"),
        bind("review.pair", "pair", "runs"),
        bind("review.sample", "sample", "calibrate"),
    ]

    def __init__(
        self, app_context: AppContext, choice: ComparisonRequest, *, blind: bool = False
    ) -> None:
        super().__init__(app_context)
        app_context.comparison_request = self._walked = choice
        self.pair: AnswerPair | None = None
        self._reviewer = ReviewSession(app_context.project, app_context.person, blind=blind)
        self._headline = Static(id="headline")
        self._grid = GroupGrid()
        self._panels = {name: Panel(name) for name in (*_SIDES, "asked", "caption")}
        self._selected = "left"
        self._diff = False
        self._key: str | None = None

    def compose_body(self) -> ComposeResult:
        panels = self._panels
        yield self._headline
        yield Horizontal(self.player, self._grid, id="top")
        yield Horizontal(panels["asked"], panels["caption"], id="middle")
        yield Horizontal(panels["left"], panels["right"], id="sides")

    async def start(self) -> None:
        self._grid.pin(self._reviewer.blind)
        self._select("left")
        self.bar.set(name=f"Review  {comparison_title(await self.current_request())}")
        self._headline.update("Counting…")
        await self._show(await self._neighbour(None, 1))

    async def reload_reports(self) -> None:
        await self.recount()
        if now := self.comparison:
            before, self._walked = self._walked, now.request
            same = replace(before, cost=now.request.cost) == now.request
            await (self._show(self._key) if same and self._key is not None else self._enter_cell())

    def show_audit(self, comparison: Comparison, audit: Overview) -> None:
        self.bar.set(name=f"Review  {comparison_title(comparison.request)}")
        self._headline.update(plain_text(headline_text(audit), "bold"))
        self._grid.show(comparison)

    def answers_in_view(self) -> Sequence[Result]:
        sides = self.pair.sides if self.pair and not self.pair.hidden else ()
        return sides[::-1] if self._selected == "right" else sides

    async def on_group_grid_chosen(self) -> None:
        await self._enter_cell()

    def on_descendant_focus(self) -> None:
        if self.focused is self._grid:
            self._select("groups")

    async def action_move(self, by: int) -> None:
        found = await self._neighbour(self._key, by)
        self.message.say("" if found else f"No {'later' if by > 0 else 'earlier'} pair here.")
        await self._show(found or self._key)

    def action_pane(self, by: int) -> None:
        skipped = {
            "groups": self._reviewer.blind,
            "caption": self._panels["caption"].has_class("absent"),
        }
        stops = [stop for stop in _STOPS if stop == self._selected or not skipped.get(stop)]
        self._select(stops[(stops.index(self._selected) + by) % len(stops)])

    async def action_diff(self) -> None:
        self._diff = not self._diff
        await self._show(self._key)

    async def action_blind(self) -> None:
        self._reviewer.blind = not self._reviewer.blind
        self._grid.pin(self._reviewer.blind)
        self._select("left")
        await self._show(self._key)

    async def action_slice(self) -> None:
        app_context = self.app_context
        found = await app_context.run_report(
            possible_slices, app_context.results, await self.current_request()
        )
        options = {None: "every pair"} | {each: "{}: {}".format(*each) for each in found}
        await self.choose("within", "Slice", options)

    async def action_cost(self) -> None:
        app_context = self.app_context
        costs = await app_context.run_report(
            possible_costs, app_context.results, await self.current_request()
        )
        if not costs:
            raise UserError("These runs share no cost.")
        await self.choose("cost", "The groups' cost", {None: "the usual"} | {c: c for c in costs})

    async def action_sample(self) -> None:
        app_context, choice, blind = (
            self.app_context,
            await self.current_request(),
            self._reviewer.blind,
        )
        sample = await app_context.run_action(
            BlindSample, app_context.project, app_context.person, choice.runs
        )
        await BlindSampleScreen(
            app_context, sample, lambda: ReviewScreen(app_context, choice, blind=blind)
        ).replace(self)

    async def action_traces(self) -> None:
        pair = self._in_view()
        screen = TraceScreen(
            self.app_context, pair, await self.app_context.run_action(self._reviewer.traces, pair)
        )
        await self.app.push_screen(screen, lambda _: self.listen_to_viewers())
        await screen.begin()

    async def action_prefer(self, for_right: float) -> None:
        await self._act(self._reviewer.prefer, self._in_view(), for_right)

    async def action_gate(self) -> None:
        pair, side = self._in_view(), self._side()
        if pair.hidden and pair.sides[side].gated:  # there is no judgment in view to reverse
            await self._ask_for_marks("gate_passed")
        else:
            await self._act(self._reviewer.toggle_gate, pair, pair.sides[side])

    async def action_score(self) -> None:
        if self._selected == "groups":
            self._select("left")
        else:
            await self._ask_for_marks(None)

    async def action_flag(self) -> None:
        pair = self._in_view()
        if pair.item is None:
            raise UserError("The project does not hold this question, so it has no annotators.")

        async def submit(typed: Fields) -> str:
            return await self._act(self._reviewer.flag, pair, typed["reason"])

        field = Field("reason", "What is wrong with the question?")
        await FormScreen(self, "Flag", [field], {}, submit).open()

    async def action_undo(self) -> None:
        outcome, question_key = await self.app_context.run_action(self._reviewer.undo)
        await self._show(question_key)
        self.message.say(outcome)

    async def _ask_for_marks(self, focus: str | None) -> None:
        pair, side, reviewer = self._in_view(), self._side(), self._reviewer
        result, (body, title, _) = pair.sides[side], pairs.side_panel(pair, side, diff=False)

        async def submit(typed: Fields) -> str:
            return await self._act(reviewer.mark, pair, result, typed)

        values = await self.app_context.run_action(reviewer.marks_on, pair, result)
        name = f"Mark {pairs.side_name(pair, side)}"
        form = FormScreen(self, name, _mark_fields(result), values, submit, focus)
        form.aside.update(Group(plain_text(title, "bold"), body, ""))
        await form.open()

    async def _act(self, action: Callable[[*Args], str], *arguments: *Args) -> str:
        said = await self.app_context.run_action(action, *arguments)
        await self._show(self._key)
        self.message.say(said)
        return said

    def _in_view(self) -> AnswerPair:
        if self.pair is None:
            raise UserError("No pair is in view.")
        return self.pair

    def _side(self) -> int:
        if self._selected not in _SIDES:
            raise UserError("Select an answer first.")
        return _SIDES.index(self._selected)

    def _select(self, stop: str) -> None:
        self._selected = stop
        self.set_focus(self._grid if stop == "groups" else None)
        for name, panel in self._panels.items():
            panel.set_class(name == stop, "selected")

    async def _neighbour(self, key: str | None, by: int) -> str | None:
        if self.comparison:
            return self.comparison.neighbour(self._grid.cell, key, by)
        return await self.app_context.run_action(
            self._reviewer.next_key, await self._runs(), key, by
        )

    async def _runs(self) -> tuple[str, str]:
        return (self.comparison.request if self.comparison else await self.current_request()).runs

    async def _enter_cell(self) -> None:
        await self._show(await self._neighbour(None, 1))

    async def _show(self, question_key: str | None) -> None:
        self._key, pair = question_key, None
        if question_key is not None:
            pair = await self.app_context.run_action(
                self._reviewer.show, await self._runs(), question_key
            )
        if self._key != question_key:
            return  # a key moved on while this was being read
        self.pair, cell = pair, self._grid.cell
        if pair is None:
            for panel in self._panels.values():
                panel.show("", "")
            self._panels["asked"].show(
                plain_text(f"No pair is in this cell ({cell_name(cell)}) yet.")
            )
            await self.show_video("")
            return
        self._draw(pair, self._whereabouts(self.comparison, cell, pair) if self.comparison else "")
        await self.show_answer_context(pair.answer_context)

    def _whereabouts(self, comparison: Comparison, cell: GroupCell, pair: AnswerPair) -> str:
        position = comparison.position(cell, pair.key)
        where = f"pair {position:,}/{comparison.count(cell):,}" if position else "now outside"
        if pair.hidden:
            return f"{where} · {'blind' if pair.unseen else 'blind, but seen before'}"
        group = comparison.cell_of(pair.key) if self._reviewer.blind else cell
        return f"{where} · {cell_name(group)}"

    def _draw(self, pair: AnswerPair, where: str) -> None:
        (asked, other), key = pair.sides, pair.key
        flagged = "disputed" if pair.item and pair.item.state is ItemState.DISPUTED else ""
        title = " · ".join(filter(None, [asked.task_type, "GATED" * asked.gated, flagged, key]))
        body = items.question_summary(
            pair.answer_context.question, asked.question or other.question, asked.reference
        )
        self._panels["asked"].show(body, title, where, subject=key)
        caption, legend = pairs.caption_panel(pair)
        self._panels["caption"].set_class(not caption, "absent")
        self._panels["caption"].turn_to(Page(caption, "Caption", legend, key, spotlit=True))
        for side, name in enumerate(_SIDES):
            self._panels[name].show(*pairs.side_panel(pair, side, diff=self._diff), subject=key)


def _mark_fields(result: Result) -> list[Field]:
    if result.closed:
        return [
            Field("correct", "The answer is", {"": "as cfgtui read it", "1": "right", "0": "wrong"})
        ]
    gate = Field("gate_passed", "Gate", {"": "as judged", "1": "passed", "0": "failed"})
    return [
        Field("correctness", "Correctness, 0 to 10 (empty: as judged)"),
        Field("detailedness", "Detailedness, 0 to 10 (empty: as judged)"),
        *[gate] * result.gated,
    ]
