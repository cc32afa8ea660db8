"""Two runs at one moment: their audit, and which questions stand in each of its cells."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace

import polars as pl

from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.pairs import CostChange, Pairing, PairOutcome, pair_up
from cfgtui.engine.analysis.report import Audit
from cfgtui.engine.results import in_progress, read_results
from cfgtui.store import runs
from cfgtui.store.project import Project
from cfgtui.store.results import Status


@dataclass(frozen=True)
class Cell:
    """Some of the pairs. None is any, and no outcomes at all is those that are not scored."""

    outcomes: tuple[PairOutcome, ...] | None = None
    cost: CostChange | None = None


@dataclass(frozen=True)
class Comparison:
    runs: tuple[str, str]
    audit: Audit
    pairing: Pairing
    answered: pl.DataFrame
    """The questions that both runs answered, by key, with pair_outcome and cost_change."""

    def with_intervals(self) -> "Comparison":
        return replace(self, audit=audit_pairs(self.pairing, provisional=self.audit.provisional))

    def count(self, cell: Cell) -> int:
        return len(self._keys(cell))

    def position(self, cell: Cell, key: str) -> int | None:
        """Counted from 1; None for a pair that is not in the cell."""
        keys = self._keys(cell)
        at = bisect_left(keys, key)
        return at + 1 if at < len(keys) and keys[at] == key else None

    def neighbour(self, cell: Cell, key: str | None, by: int) -> str | None:
        """The cell's next or previous key, also from one that has left the cell."""
        keys, at = self._keys(cell), 0
        if key is not None:
            at = bisect_right(keys, key) if by > 0 else bisect_left(keys, key) - 1
        return keys[at] if 0 <= at < len(keys) else None

    def _keys(self, cell: Cell) -> pl.Series:
        rows, outcome = self.answered, pl.col("pair_outcome")
        if cell.outcomes is not None:
            wanted = [each.value for each in cell.outcomes]
            rows = rows.filter(outcome.is_in(wanted) if wanted else outcome.is_null())
        if cell.cost is not None:
            rows = rows.filter(cost_change=cell.cost.value)
        return rows["question_key"]


def first_pair(project: Project) -> tuple[str, str] | None:
    names = [run.name for run in runs.every(project.db)]
    return (names[0], names[1]) if len(names) > 1 else None


def compare(project: Project, a: str, b: str) -> Comparison:
    """The counts alone, which are quick. Intervals can follow."""
    with project.db.read():
        side_a, side_b = (read_results(project, run, text=False) for run in (a, b))
        provisional = in_progress(project, a, b)
    pairing = pair_up(side_a, side_b)
    answered = (
        side_a.filter(pl.col("status") != Status.EXCLUDED.value)
        .select("question_key")
        .join(side_b, on="question_key", how="semi")
        .join(
            pairing.pairs.select("question_key", "pair_outcome", "cost_change"),
            on="question_key",
            how="left",
        )
        .sort("question_key")
    )
    audit = audit_pairs(pairing, resample=False, provisional=provisional)
    return Comparison((a, b), audit, pairing, answered)
