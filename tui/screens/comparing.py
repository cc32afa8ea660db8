"""What the dashboard and the review share: a pair of runs, chosen and followed."""

from collections.abc import AsyncIterator

from cfgtui.engine.workflow.comparison import Comparison, compare, first_pair
from cfgtui.engine.workflow.forms import Fields
from cfgtui.store import runs
from cfgtui.store.errors import UserError
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.seat import Seat

NEEDS_TWO_RUNS = "A comparison needs two runs. Make them with `cfgtui run` or `cfgtui import run`."


async def current_pair(seat: Seat) -> tuple[str, str] | None:
    if seat.pair is None:
        seat.pair = await seat.do(first_pair, seat.project)
    return seat.pair


async def comparisons(seat: Seat) -> AsyncIterator[Comparison]:
    """The pair's counts, and then the same with intervals, unless another pair is chosen first."""
    if pair := await current_pair(seat):
        counted = await seat.compute(compare, seat.project, *pair)
        if seat.pair == pair:
            yield counted
            whole = await seat.compute(counted.with_intervals)
            if seat.pair == pair:
                yield whole


async def choose_pair(screen: BaseScreen) -> None:
    seat = screen.seat
    pair = await current_pair(seat)
    if pair is None:
        raise UserError(NEEDS_TWO_RUNS)
    names = {run.name: run.name for run in await seat.do(runs.every, seat.project.db)}

    async def submit(values: Fields) -> str:
        seat.pair = (values["a"], values["b"])
        return ""

    fields = [Field("a", "A, the baseline", names), Field("b", "B", names)]
    await FormScreen(screen, "Compare", fields, {"a": pair[0], "b": pair[1]}, submit, "b").open()
