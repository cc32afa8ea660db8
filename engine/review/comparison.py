"""Two runs at one moment: their counts, and which questions stand in each of its cells."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from cfgtui.engine.analysis import slices
from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.analysis.overview import LiveCounts
from cfgtui.engine.analysis.pairs import (
    DEFAULT_COST_AXES,
    CostChange,
    Pairing,
    PairOutcome,
    numeric_tags,
    pair_results,
)
from cfgtui.engine.results.auditing import audit_context_of, pair_runs
from cfgtui.engine.results.tables import SCHEMA, LiveResults, tag_names
from cfgtui.store.evaluation import answers, runs
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project

_NOT_IN_REVIEW = ("only_a", "only_b", "excluded", "held_out")


@dataclass(frozen=True)
class ComparisonRequest:
    """What is compared."""

    runs: tuple[str, str]
    cost: str | None = None
    within: tuple[str, str] | None = None
    """A column, and one of its slices."""


@dataclass(frozen=True)
class GroupCell:
    """Some of the pairs. None is any, and no outcomes at all is those that are not scored."""

    outcomes: tuple[PairOutcome, ...] | None = None
    cost: CostChange | None = None

    def holds(self, outcome: str | None, cost: str | None) -> bool:
        right_row = self.outcomes is None or outcome in (self.outcomes or [None])
        return right_row and self.cost in (None, cost)


@dataclass(frozen=True)
class Comparison:
    request: ComparisonRequest
    counts: LiveCounts
    keys: Mapping[tuple[str | None, str | None], pl.Series]
    """The questions that both runs answered, in order, by their outcome and change in cost."""

    def count(self, cell: GroupCell) -> int:
        return sum(map(len, self._parts(cell)))

    def position(self, cell: GroupCell, key: str) -> int | None:
        """Counted from 1; None for a pair that is not in the cell."""
        before, through = (
            sum(bisect(keys, key) for keys in self._parts(cell))
            for bisect in (bisect_left, bisect_right)
        )
        return through if through > before else None

    def cell_of(self, key: str) -> GroupCell:
        cells = (GroupCell((PairOutcome(o),), CostChange(c)) for o, c in self.keys if o and c)
        return next((cell for cell in cells if self.position(cell, key)), GroupCell(()))

    def neighbour(self, cell: GroupCell, key: str | None, by: int) -> str | None:
        """The cell's next or previous key, also from one that has left the cell."""
        found: list[str] = []
        for keys in self._parts(cell):
            if key is None:
                at = 0
            else:
                at = bisect_right(keys, key) if by > 0 else bisect_left(keys, key) - 1
            found += [keys[at]] if 0 <= at < len(keys) else []
        return (min if by > 0 else max)(found, default=None)

    def _parts(self, cell: GroupCell) -> list[pl.Series]:
        return [keys for place, keys in self.keys.items() if cell.holds(*place)]


def first_pair(project: Project) -> tuple[str, str] | None:
    names = [run.name for run in runs.list_all(project.db)]
    return (names[0], names[1]) if len(names) > 1 else None


def compare(live: LiveResults, choice: ComparisonRequest) -> Comparison:
    """The counts alone, which are quick. Intervals can follow."""
    project = live.project
    with project.db.read():
        pairing = _within(pair_results(*_live_sides(live, choice), choice.cost), choice)
        counted = LiveCounts(pairing, audit_context_of(project, _sides(project, choice)))
    places = pairing.pairs.select("question_key", "pair_outcome", "cost_change")
    cells = places.partition_by("pair_outcome", "cost_change", as_dict=True)
    keys = {(outcome, cost): its["question_key"] for (outcome, cost), its in cells.items()}
    keys[None, None] = pairing.rest["question_key"].filter(
        ~pairing.rest["why"].is_in(_NOT_IN_REVIEW)
    )
    return Comparison(choice, counted, keys)


def full_audit(live: LiveResults, choice: ComparisonRequest) -> Audit:
    """It reads every column afresh, in the memory that the live results give up."""
    project = live.project
    live.forget()
    with project.db.read():
        sides = _sides(project, choice)
        pairing = _within(pair_runs(project, sides, choice.cost), choice)
        background = audit_context_of(project, sides)
    return audit_pairs(pairing, background)


def possible_costs(live: LiveResults, choice: ComparisonRequest) -> list[str]:
    """The standard costs that both runs have, and then the numeric tags."""
    a, b = (answers.known_costs(live.project.db, run.id) for (run,) in _sides(live.project, choice))
    return [cost for cost in a if cost in b] + numeric_tags(
        pair_results(*_live_sides(live, choice)).pairs
    )


def possible_slices(live: LiveResults, choice: ComparisonRequest) -> list[tuple[str, str]]:
    a, b = _live_sides(live, choice)
    whole, tags = pair_results(a, b), sorted({*tag_names(a), *tag_names(b)})
    found = {
        column: slices.slice_names(whole, column)
        for column in (*slices.DEFAULT_SLICE_COLUMNS, *tags)
    }
    return [(column, name) for column, names in found.items() for name in names if len(names) > 1]


def _sides(project: Project, choice: ComparisonRequest) -> list[list[Run]]:
    return [[runs.get(project.db, name)] for name in choice.runs]


def _live_sides(live: LiveResults, choice: ComparisonRequest) -> tuple[pl.DataFrame, pl.DataFrame]:
    chosen = [name for name, kind in SCHEMA.items() if name == choice.cost and kind == pl.Float64]
    axes = chosen or DEFAULT_COST_AXES
    columns = ["video_name", "correct", "answer_id", "tags", *axes]
    a, b = (live.of(run, columns) for (run,) in _sides(live.project, choice))
    return a, b


def _within(pairing: Pairing, choice: ComparisonRequest) -> Pairing:
    return slices.restrict_to_slice(pairing, *choice.within) if choice.within else pairing
