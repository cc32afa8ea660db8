"""Review: two runs' answers side by side, under the audit's live counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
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
from cfgtui.tui.reports.audit import comparison_title, headline
from cfgtui.tui.screens.blind_sample import BlindSampleScreen
from cfgtui.tui.screens.comparison import ComparisonScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.screens.traces import TraceScreen
from cfgtui.tui.screens.video import VideoScreen
from cfgtui.tui.widgets.group_grid import GroupGrid, cell_name
from cfgtui.tui.widgets.panel import Page, Panel

Args = TypeVarTuple("Args")

_ROWS_AROUND_A_QUESTION = 7  # The bars, the headline and the answers.
_LEAST_VIDEO_ROWS = 10
_LEAST_QUESTION_ROWS = 9
_SIDES = ("left", "right")
_PANES = (*_SIDES, "groups", "question", "caption")


class ReviewScreen(VideoScreen, ComparisonScreen):
    """The screen on which a reviewer walks through the pairs, and marks them."""

    DESCRIPTION = (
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
        bind("review.score", "mark", "mark"),
        bind("review.left", "prefer(0)", "left"),
        bind("review.right", "prefer(1)", "right"),
        bind("review.tie", "prefer(0.5)", "tie"),
        bind("review.diff", "diff", "diff"),
        bind("review.blind", "blind", "blind"),
        bind("review.traces", "traces", "trace"),
        bind("review.reasoning", "reasoning", "reasoning"),
        bind("review.label", "label", "label"),
        bind("review.search", "search", "search"),
        bind("review.flag", "flag", "flag"),
        bind("review.slice", "slice", "slice"),
        bind("work.undo", "undo"),
        bind("review.report", "report", "audit"),
        bind("review.cost", "cost", "cost"),
        bind("review.pair", "pair", "runs"),
        bind("review.sample", "sample", "calibrate"),
    ]

    def __init__(
        self, app_context: AppContext, request: ComparisonRequest, *, blind: bool = False
    ) -> None:
        super().__init__(app_context)
        app_context.comparison_request = request
        self.pair: AnswerPair | None = None
        self._session = ReviewSession(app_context.project, app_context.person, blind=blind)
        self._last_counted_request = request
        self._headline = Static(id="headline")
        self._grid = GroupGrid()
        self._panels = {name: Panel(name) for name in (*_SIDES, "question", "caption")}
        self._middle = Horizontal(self._panels["question"], self._panels["caption"], id="middle")
        self._selected_pane = "left"
        self._show_differences = False
        self._question_key: str | None = None
        self._question_rows = 0

    def compose_body(self) -> ComposeResult:
        """Lay out the video and the groups above the question, and the two answers below it."""
        panels = self._panels
        yield self._headline
        yield Horizontal(self.player, self._grid, id="top")
        yield self._middle
        yield Horizontal(panels["left"], panels["right"], id="sides")

    async def start(self) -> None:
        """Show the first pair at once, while the counts are still being made."""
        self._grid.pin(self._session.blind)
        self._select_pane("left")
        self.title_bar.set(name=f"Review  {comparison_title(await self.current_request())}")
        self._headline.update("Counting…")
        if not self._last_counted_request.search:
            await self._show_first_pair()

    async def reload_reports(self) -> None:
        """Count again. Stay on the pair in view, unless the runs or the slice have changed."""
        await self.recount()
        if self.comparison is None:
            return
        before = self._last_counted_request
        request = self.comparison.request
        self._last_counted_request = request
        same_pairs = replace(before, cost=request.cost) == request
        if same_pairs and self._question_key is not None:
            await self._show_pair(self._question_key)
        else:
            await self._show_first_pair()

    def show_audit(self, comparison: Comparison, audit: Overview) -> None:
        """Draw the headline and the grid of groups."""
        self.title_bar.set(name=f"Review  {comparison_title(comparison.request)}")
        self._headline.update(headline(audit))
        self._grid.show(comparison)

    def answers_in_view(self) -> Sequence[Result]:
        """Return the two answers with the selected one first, or none while they are blind."""
        if self.pair is None or self.pair.hidden:
            return ()
        return self.pair.sides[::-1] if self._selected_pane == "right" else self.pair.sides

    async def on_group_grid_chosen(self) -> None:
        """Go to the first pair of the newly chosen cell."""
        await self._show_first_pair()

    def on_descendant_focus(self) -> None:
        """Select the groups when they are clicked."""
        if self.focused is self._grid:
            self._select_pane("groups")

    async def action_move(self, step: int) -> None:
        """Go to the cell's next or previous pair."""
        next_key = await self._neighbour(self._question_key, step)
        self.message.show_message(
            "" if next_key else f"No {'later' if step > 0 else 'earlier'} pair here."
        )
        await self._show_pair(next_key or self._question_key)

    def action_pane(self, step: int) -> None:
        """Select the next or the previous pane that can be used."""
        unusable = {
            "groups": self._session.blind,
            "caption": self._panels["caption"].has_class("absent"),
        }
        panes = [pane for pane in _PANES if pane == self._selected_pane or not unusable.get(pane)]
        self._select_pane(panes[(panes.index(self._selected_pane) + step) % len(panes)])

    async def action_diff(self) -> None:
        """Show or hide the words in which the two answers differ."""
        self._show_differences = not self._show_differences
        await self._show_pair(self._question_key)

    async def action_blind(self) -> None:
        """Switch blind mode on or off."""
        self._session.blind = not self._session.blind
        self._grid.pin(self._session.blind)
        self._select_pane("left")
        await self._show_pair(self._question_key)

    async def action_slice(self) -> None:
        """Ask which task, tier or tag to restrict the comparison to."""
        request = await self.current_request()
        slices = await self.app_context.run_report(
            possible_slices, self.app_context.project, request
        )
        labels = {(column, value): f"{column}: {value}" for column, value in slices}
        await self.ask_to_change("within", "Slice", {None: "every pair"} | labels)

    async def action_search(self) -> None:
        """Ask for a text, and walk only through the pairs that have it."""
        request = await self.current_request()

        async def submit(values: Fields) -> str:
            self.app_context.comparison_request = replace(request, search=values["text"].strip())
            return ""

        field = Field("text", "In the question, the reference, a reply or a failure label")
        await FormScreen(self, "Search", [field], {"text": request.search}, submit).open()

    async def action_label(self) -> None:
        """Ask why the selected answer is wrong."""
        pair, side = self._require_pair(), self._selected_side()
        label = self._session.label_to_edit(pair, side)

        async def submit(values: Fields) -> str:
            return await self._act(
                self._session.label_failure, pair, side, values["mode"], values["note"]
            )

        modes = {mode: mode for mode in self.app_context.project.settings.failure_modes}
        fields = [Field("mode", "Failure mode", {"": "none"} | modes), Field("note", "Note")]
        title = f"Why is {pairs.side_name(pair, side)} wrong?"
        form = FormScreen(self, title, fields, {"mode": label.mode, "note": label.note}, submit)
        form.preamble.update(Group(pairs.side_panel(pair, side, diff=False)[0], ""))
        await form.open()

    async def action_cost(self) -> None:
        """Ask by which cost to group the pairs."""
        request = await self.current_request()
        costs = await self.app_context.run_report(possible_costs, self.app_context.project, request)
        if not costs:
            raise UserError("These runs share no cost.")
        labels = {cost: cost for cost in costs}
        await self.ask_to_change("cost", "The groups' cost", {None: "the default"} | labels)

    async def action_sample(self) -> None:
        """Open the blind sample of these two runs, from which Escape leads back here."""
        app_context = self.app_context
        request = await self.current_request()
        sample = await app_context.run_action(
            BlindSample, app_context.project, app_context.person, request.runs
        )
        make_review = partial(ReviewScreen, app_context, request, blind=self._session.blind)
        await BlindSampleScreen(app_context, sample, make_review).replace(self)

    async def action_traces(self) -> None:
        """Open the two agents' traces side by side."""
        pair = self._require_pair()
        traces = await self.app_context.run_action(self._session.traces, pair)
        screen = TraceScreen(self.app_context, pair, traces)
        await self.app.push_screen(screen, lambda _: self.listen_to_viewers())
        await screen.begin()

    async def action_reasoning(self) -> None:
        """Open a page with the reasoning behind the selected answer."""
        pair, side = self._require_pair(), self._selected_side()
        load_reasoning = self._session.reasoning
        reasoning = await self.app_context.run_action(load_reasoning, pair, pair.sides[side])
        page = PageScreen(f"{pairs.side_name(pair, side)} · {pair.key}")
        page.panel.show(pairs.reasoning_page(pair, side, reasoning))
        await self.app.push_screen(page)

    async def action_prefer(self, for_right: float) -> None:
        """Record a preference: 0 for the left answer, 1 for the right one, and 0.5 for a tie."""
        await self._act(self._session.prefer, self._require_pair(), for_right)

    async def action_gate(self) -> None:
        """Reverse the judgment of the selected answer's gate."""
        pair = self._require_pair()
        answer = pair.sides[self._selected_side()]
        if pair.hidden and answer.gated:  # There is no judgment in view to reverse.
            await self._open_marks_form(focus="gate_passed")
        else:
            await self._act(self._session.toggle_gate, pair, answer)

    async def action_mark(self) -> None:
        """Mark the selected answer or, from the groups, go back to the answers."""
        if self._selected_pane == "groups":
            self._select_pane("left")
        else:
            await self._open_marks_form(focus=None)

    async def action_flag(self) -> None:
        """Ask what is wrong with the question, and dispute it."""
        pair = self._require_pair()
        if pair.item is None:
            raise UserError("The project does not hold this question, so it has no annotators.")

        async def submit(values: Fields) -> str:
            return await self._act(self._session.dispute, pair, values["reason"])

        field = Field("reason", "What is wrong with the question?")
        await FormScreen(self, "Flag", [field], {}, submit).open()

    async def action_undo(self) -> None:
        """Take the last action back, and show the pair that it concerned."""
        message, question_key = await self.app_context.run_action(self._session.undo)
        await self._show_pair(question_key)
        self.message.show_message(message)

    async def _open_marks_form(self, focus: str | None) -> None:
        pair = self._require_pair()
        side = self._selected_side()
        answer = pair.sides[side]

        async def submit(values: Fields) -> str:
            return await self._act(self._session.mark, pair, answer, values)

        marks = await self.app_context.run_action(self._session.marks_on, pair, answer)
        form_title = f"Mark {pairs.side_name(pair, side)}"
        form = FormScreen(self, form_title, _mark_fields(answer), marks, submit, focus)
        body, title, _ = pairs.side_panel(pair, side, diff=False)
        form.preamble.update(Group(plain_text(title, "bold"), body, ""))
        await form.open()

    async def _act(self, action: Callable[[*Args], str], *arguments: *Args) -> str:
        """Run one of the session's actions, and show its effect and its message."""
        message = await self.app_context.run_action(action, *arguments)
        await self._show_pair(self._question_key)
        self.message.show_message(message)
        return message

    def _require_pair(self) -> AnswerPair:
        if self.pair is None:
            raise UserError("No pair is in view.")
        return self.pair

    def _selected_side(self) -> int:
        if self._selected_pane not in _SIDES:
            raise UserError("Select an answer first.")
        return _SIDES.index(self._selected_pane)

    def _select_pane(self, pane: str) -> None:
        self._selected_pane = pane
        self.set_focus(self._grid if pane == "groups" else None)
        for name, panel in self._panels.items():
            panel.set_class(name == pane, "selected")
        self.set_class(pane in ("question", "caption"), "reading")
        self._fit_question()

    def _question_width(self) -> int:
        return self.size.width if self.has_class("short") else self.size.width * 2 // 3

    def _fit_question(self) -> None:
        """Give a closed question's options their rows, as far as the video can spare them."""
        most = self.size.height - _ROWS_AROUND_A_QUESTION
        if not self.has_class("short", "reading"):
            most -= _LEAST_VIDEO_ROWS
        rows = min(max(self._question_rows, _LEAST_QUESTION_ROWS), most)
        self._middle.styles.height = max(3, rows) if self.has_class("closed") else None

    async def _neighbour(self, key: str | None, step: int) -> str | None:
        """Return the key of the next (1) or previous (-1) pair in the chosen cell, if there is one.

        Until the first counts arrive there are no cells, so the database is asked.
        """
        if self.comparison:
            return self.comparison.neighbour(self._grid.cell, key, step)
        run_names = await self._run_names()
        return await self.app_context.run_action(self._session.next_key, run_names, key, step)

    async def _run_names(self) -> tuple[str, str]:
        request = self.comparison.request if self.comparison else await self.current_request()
        return request.runs

    async def _show_first_pair(self) -> None:
        await self._show_pair(await self._neighbour(None, 1))

    async def _show_pair(self, question_key: str | None) -> None:
        self._question_key = question_key
        pair = None
        if question_key is not None:
            run_names = await self._run_names()
            pair = await self.app_context.run_action(
                self._session.load_pair, run_names, question_key
            )
        if self._question_key != question_key:
            return  # The person moved on while this pair was being read.
        self.pair = pair
        if pair is None:
            for panel in self._panels.values():
                panel.show("", "")
            message = f"No pair is in this cell ({cell_name(self._grid.cell)}) yet."
            self._panels["question"].show(plain_text(message))
            await self.show_video("")
            return
        self._draw(pair)
        await self.show_answer_context(pair.answer_context)

    def _position_label(self, pair: AnswerPair) -> str:
        """Return a label such as "pair 3/40 · fixed, fewer". It is empty until counts arrive."""
        if self.comparison is None:
            return ""
        cell = self._grid.cell
        position = self.comparison.position(cell, pair.key)
        label = f"pair {position:,}/{self.comparison.count(cell):,}" if position else "now outside"
        if pair.hidden:
            return f"{label} · {'blind' if pair.never_revealed else 'blind, but seen before'}"
        group = self.comparison.cell_of(pair.key) if self._session.blind else cell
        return f"{label} · {cell_name(group)}"

    def _draw(self, pair: AnswerPair) -> None:
        left, right = pair.sides
        names = ("Answer 1", "Answer 2") if pair.hidden else pair.letters
        choices = {name: side.choice for name, side in zip(names, pair.sides, strict=True)}
        question = items.question_summary(
            pair.answer_context.question, left.question or right.question, left.reference, choices
        )
        self.set_class(left.closed, "closed")
        page = Page(question, _question_title(pair), self._position_label(pair), pair.key)
        self._panels["question"].show_page(page)
        self._question_rows = self._panels["question"].height_of(page, self._question_width())
        self._fit_question()
        caption, legend = pairs.caption_panel(pair)
        self._panels["caption"].set_class(not caption, "absent")
        self._panels["caption"].show_page(
            Page(caption, "Caption", legend, pair.key, scroll_to_highlight=True)
        )
        for side, name in enumerate(_SIDES):
            body, title, subtitle = pairs.side_panel(pair, side, diff=self._show_differences)
            self._panels[name].show(body, title, subtitle, subject=pair.key)


def _question_title(pair: AnswerPair) -> str:
    answer = pair.sides[0]
    parts = [answer.task_type] if answer.task_type else []
    if answer.gated:
        parts.append("GATED")
    if pair.item and pair.item.state is ItemState.DISPUTED:
        parts.append("disputed")
    return " · ".join([*parts, pair.key])


def _mark_fields(answer: Result) -> list[Field]:
    if answer.closed:
        choices = {"": "as cfgtui read it", "1": "right", "0": "wrong"}
        return [Field("correct", "The answer is", choices)]
    fields = [
        Field("correctness", "Correctness, 0 to 10 (empty: as judged)"),
        Field("detailedness", "Detailedness, 0 to 10 (empty: as judged)"),
    ]
    if answer.gated:
        fields.append(Field("gate_passed", "Gate", {"": "as judged", "1": "passed", "0": "failed"}))
    return fields
