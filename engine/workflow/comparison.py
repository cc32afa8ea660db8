"""Two runs at one moment: their audit, and which questions stand in each of its cells."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from cfgtui.engine.analysis import slices
from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.pairs import CostChange, Pairing, PairOutcome, pair_up, possible_costs
from cfgtui.engine.analysis.report import Audit
from cfgtui.engine.frames import LiveResults, tag_names
from cfgtui.engine.results import in_progress, one_off_cost
from cfgtui.store import preferences, runs
from cfgtui.store.project import Project

_NOT_IN_REVIEW = ("only_a", "only_b", "excluded", "held_out")


@dataclass(frozen=True)
class Choice:
    """What is compared."""

    runs: tuple[str, str]
    cost: str | None = None
    within: tuple[str, str] | None = None
    """A column, and one of its slices."""


@dataclass(frozen=True)
class Cell:
    """Some of the pairs. None is any, and no outcomes at all is those that are not scored."""

    outcomes: tuple[PairOutcome, ...] | None = None
    cost: CostChange | None = None

    def holds(self, outcome: str | None, cost: str | None) -> bool:
        right_row = self.outcomes is None or outcome in (self.outcomes or [None])
        return right_row and self.cost in (None, cost)


@dataclass(frozen=True)
class Comparison:
    choice: Choice
    audit: Audit
    pairing: Pairing
    keys: Mapping[tuple[str | None, str | None], Sequence[str]]
    """The questions that both runs answered, in order, by their outcome and change in cost."""
    whole: Pairing
    """Before it was narrowed to a slice."""
    tags: Sequence[str]
    audited: Callable[..., Audit]

    def with_intervals(self) -> "Comparison":
        return replace(self, audit=self.audited(resample=True))

    def costs(self) -> list[str]:
        return possible_costs(self.whole.pairs)

    def slices(self) -> list[tuple[str, str]]:
        found = {column: slices.names(self.whole, column) for column in (*slices.USUAL, *self.tags)}
        return [(c, name) for c, names in found.items() for name in names if len(names) > 1]

    def count(self, cell: Cell) -> int:
        return sum(map(len, self._parts(cell)))

    def position(self, cell: Cell, key: str) -> int | None:
        """Counted from 1; None for a pair that is not in the cell."""
        before, through = (
            sum(bisect(keys, key) for keys in self._parts(cell))
            for bisect in (bisect_left, bisect_right)
        )
        return through if through > before else None

    def cell_of(self, key: str) -> Cell:
        cells = (Cell((PairOutcome(o),), CostChange(c)) for o, c in self.keys if o and c)
        return next((cell for cell in cells if self.position(cell, key)), Cell(()))

    def neighbour(self, cell: Cell, key: str | None, by: int) -> str | None:
        """The cell's next or previous key, also from one that has left the cell."""
        found: list[str] = []
        for keys in self._parts(cell):
            at = (
                0
                if key is None
                else bisect_right(keys, key)
                if by > 0
                else bisect_left(keys, key) - 1
            )
            found += keys[at : at + 1] if at >= 0 else ()
        return (min if by > 0 else max)(found, default=None)

    def _parts(self, cell: Cell) -> list[Sequence[str]]:
        return [keys for place, keys in self.keys.items() if cell.holds(*place)]


def first_pair(project: Project) -> tuple[str, str] | None:
    names = [run.name for run in runs.every(project.db)]
    return (names[0], names[1]) if len(names) > 1 else None


def compare(live: LiveResults, choice: Choice) -> Comparison:
    """The counts alone, which are quick. Intervals can follow."""
    project = live.project
    with project.db.read():
        chosen = [runs.named(project.db, name) for name in choice.runs]
        side_a, side_b = map(live.of, chosen)
        provisional, stated = in_progress(project, chosen), preferences.standing(project.db)
        one_off = [one_off_cost(project, [run]) for run in chosen]
    whole = pair_up(side_a, side_b, choice.cost)
    pairing = slices.only(whole, *choice.within) if choice.within else whole
    places = pairing.pairs.group_by("pair_outcome", "cost_change").agg("question_key")
    keys = {(outcome, cost): its for outcome, cost, its in places.iter_rows()}
    unscored = pairing.rest.filter(~pl.col("why").is_in(_NOT_IN_REVIEW))
    keys[None, None] = unscored["question_key"].to_list()
    audited = partial(
        audit_pairs, pairing, provisional=provisional, preferences=stated, one_off=one_off
    )
    tags = sorted({*tag_names(side_a), *tag_names(side_b)})
    return Comparison(choice, audited(resample=False), pairing, keys, whole, tags, audited)
