"""Review: two runs' answers side by side, under the audit's live counts."""

from collections.abc import Sequence
from typing import ClassVar

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from cfgtui.engine.workflow import marks
from cfgtui.engine.workflow.blind_sample import BlindSample
from cfgtui.engine.workflow.comparison import Comparison
from cfgtui.engine.workflow.forms import Fields
from cfgtui.engine.workflow.review import Pair, show_pair
from cfgtui.engine.workflow.undo import UndoStack
from cfgtui.store.errors import UserError
from cfgtui.store.results import Result
from cfgtui.tui.keys import bind
from cfgtui.tui.reports import answers, items
from cfgtui.tui.reports.audit import headline
from cfgtui.tui.screens.comparing import choose_pair, comparisons
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.sample import SampleScreen
from cfgtui.tui.screens.video import VideoScreen
from cfgtui.tui.seat import Seat
from cfgtui.tui.widgets.group_grid import GroupGrid, cell_name
from cfgtui.tui.widgets.panel import Panel
from cfgtui.tui.wording import plain

_STOPS = ("a", "b", "groups", "asked")


class ReviewScreen(VideoScreen):
    ABOUT = (
        "Two runs' answers to one question, under the audit's counts. With the groups selected, "
        "the arrows choose a cell, and its pairs are the ones that you walk."
    )
    HAS_REPORTS = True
    CSS_PATH = "review.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("work.next", "move(1)", "next"),
        bind("work.previous", "move(-1)"),
        bind("work.pane", "pane(1)", "A/B/groups"),
        bind("work.pane_back", "pane(-1)"),
        bind("work.gate", "gate", "gate"),
        bind("work.undo", "undo", "undo"),
        bind("review.score", "score", "score"),
        bind("review.pair", "pair", "runs"),
        bind("review.sample", "sample", "blind sample"),
    ]

    def __init__(self, seat: Seat, runs: tuple[str, str]) -> None:
        super().__init__(seat)
        seat.pair = runs
        self.comparison: Comparison | None = None
        self.pair: Pair | None = None
        self._headline = Static(id="headline")
        self._grid = GroupGrid()
        self._panels = {name: Panel(name) for name in ("asked", "a", "b")}
        self._selected = "a"
        self._undos: UndoStack[str] = UndoStack()
        self._key: str | None = None

    def compose_body(self) -> ComposeResult:
        yield self._headline
        yield Horizontal(self.player, self._grid, id="top")
        yield self._panels["asked"]
        yield Horizontal(self._panels["a"], self._panels["b"], id="sides")

    async def start(self) -> None:
        self._select("a")

    async def reload_reports(self) -> None:
        async for comparison in comparisons(self.seat):
            switched = not self.comparison or self.comparison.runs != comparison.runs
            self.comparison = comparison
            self.bar.set(name="Review  {} → {}".format(*comparison.runs))
            self._headline.update(plain(headline(comparison.audit), "bold"))
            self._grid.show(comparison)
            if switched or self._key is None:
                await self._enter_cell()
            else:
                await self._show(self._key)

    def answers_in_view(self) -> Sequence[Result]:
        sides = (self.pair.a, self.pair.b) if self.pair else ()
        return sides[::-1] if self._selected == "b" else sides

    async def on_group_grid_chosen(self) -> None:
        await self._enter_cell()

    async def action_move(self, by: int) -> None:
        if self.comparison:
            found = self.comparison.neighbour(self._grid.cell, self._key, by)
            self.message.say("" if found else f"No {'later' if by > 0 else 'earlier'} pair here.")
            await self._show(found or self._key)

    def action_pane(self, by: int) -> None:
        here = "groups" if self.focused is self._grid else self._selected
        self._select(_STOPS[(_STOPS.index(here) + by) % len(_STOPS)])

    def on_descendant_focus(self) -> None:
        if self.focused is self._grid:
            self._select("groups")

    async def action_pair(self) -> None:
        await choose_pair(self)

    async def action_sample(self) -> None:
        seat = self.seat
        pair = seat.pair
        assert pair
        sample = await seat.do(BlindSample, seat.project.db, seat.person, pair)
        await SampleScreen(seat, sample, lambda: ReviewScreen(seat, pair)).replace(self)

    async def action_gate(self) -> None:
        result = self._answer()
        undo = await self.seat.do(marks.toggle_gate, self.seat.project.db, self.seat.person, result)
        self._undos.push(undo, result.question_key)
        await self._show(self._key)
        verdict = "failed" if result.gate_passed else "passed"
        self.message.say(f"Marked the gate of {result.run} as {verdict}.")

    async def action_score(self) -> None:
        if self._selected == "groups":
            self._select("a")
            return
        result, db = self._answer(), self.seat.project.db

        async def submit(values: Fields) -> str:
            given = marks.marks_from(values)
            undo = await self.seat.do(marks.mark, db, self.seat.person, result, given)
            self._undos.push(undo, result.question_key)
            await self._show(self._key)
            return f"Marked the answer of {result.run}." if undo else "Nothing changed."

        values = marks.fields_of(await self.seat.do(marks.marks_on, db, result))
        form = FormScreen(self, f"Mark {result.run}", _mark_fields(result), values, submit)
        form.aside.update(Group(plain(answers.grade(result), "bold"), answers.in_full(result), ""))
        await form.open()

    async def action_undo(self) -> None:
        outcome, question_key = await self.seat.do(self._undos.pop)
        await self._show(question_key)
        self.message.say(outcome)

    def _answer(self) -> Result:
        if self.pair is None or self._selected not in ("a", "b"):
            raise UserError("Select an answer first.")
        return self.pair.a if self._selected == "a" else self.pair.b

    def _select(self, stop: str) -> None:
        self._selected = stop
        self.set_focus(self._grid if stop == "groups" else None)
        for name, panel in self._panels.items():
            panel.set_class(name == stop, "selected")

    async def _enter_cell(self) -> None:
        if self.comparison:
            await self._show(self.comparison.neighbour(self._grid.cell, None, 1))

    async def _show(self, question_key: str | None) -> None:
        self._key, comparison, pair = question_key, self.comparison, None
        if comparison and question_key is not None:
            db, me = self.seat.project.db, self.seat.person
            pair = await self.seat.do(show_pair, db, me, comparison.runs, question_key)
        if self._key != question_key:
            return  # a key moved on while this was being read
        self.pair, cell = pair, self._grid.cell
        if comparison is None or pair is None:
            self._panels["asked"].show(
                plain(f"No pair is in this cell ({cell_name(cell)}) yet."), ""
            )
            for side in "ab":
                self._panels[side].show("", side.upper())
            await self.show_video("")
            return
        position = comparison.position(cell, pair.a.question_key)
        where = f"pair {position:,}/{comparison.count(cell):,}" if position else "now outside"
        self._draw(pair, f"{where} · {cell_name(cell)}")
        await self.show_setting(pair.setting)

    def _draw(self, pair: Pair, where: str) -> None:
        asked, subject = pair.a, pair.a.question_key
        title = " · ".join(filter(None, [asked.task_type, "GATED" * asked.gated, subject]))
        body = items.in_brief(
            pair.setting.question, asked.question or pair.b.question, asked.reference
        )
        self._panels["asked"].show(body, title, where, subject=subject)
        for side, result in (("a", pair.a), ("b", pair.b)):
            title = f"{side.upper()} {result.run} · {answers.grade(result)}"
            body = answers.in_full(result)
            self._panels[side].show(body, title, answers.costs(result), subject=subject)


def _mark_fields(result: Result) -> list[Field]:
    if result.closed:
        return [Field("correct", "The answer is", {"": "as read", "1": "right", "0": "wrong"})]
    gate = Field("gate_passed", "Gate", {"": "as judged", "1": "passed", "0": "failed"})
    return [
        Field("correctness", "Correctness, 0 to 10 (empty: as judged)"),
        Field("detailedness", "Detailedness, 0 to 10 (empty: as judged)"),
        *[gate] * result.gated,
    ]
