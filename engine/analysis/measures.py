"""An audit's measures in every subset of the pairs, estimated together."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cfgtui.engine.analysis import resampling, slices
from cfgtui.engine.analysis.audit_records import (
    Accuracy,
    Cost,
    Difference,
    Group,
    McNemar,
    Outcomes,
    Slice,
)
from cfgtui.engine.analysis.estimates import Estimate, Ratio, Rows, Sample, estimate
from cfgtui.engine.analysis.pairs import (
    SCORE_COLUMNS,
    CostChange,
    Pairing,
    PairOutcome,
    known_costs,
)
from cfgtui.engine.analysis.resampling import Floats
from cfgtui.engine.analysis.scores import lacks_score_scale

ALL = "all"
OVER_TASKS = "over tasks"
OF_OPEN_ANSWERS = (*SCORE_COLUMNS, "gate_passed", "reply_words")

Measures = dict[tuple[object, str], list[Ratio]]
"""By subset and column."""


class AuditMeasures:
    """Without a seed there are no intervals. `brief` keeps to accuracy and the groups' cost."""

    def __init__(
        self,
        pairing: Pairing,
        seed: int | None,
        cluster: str | None = None,
        by: Sequence[str] = (),
        *,
        brief: bool = False,
    ) -> None:
        pairs, axis = pairing.pairs, pairing.cost_axis
        self._pairing, self._seed = pairing, seed
        self._sample = sample_of(pairing, pairs, cluster)
        self._correct = self._sides("correct")
        costs = [axis] if brief else [*known_costs(pairs), axis]
        self._costs = list(dict.fromkeys(filter(None, costs)))
        self._groups = _groups(pairs, axis)
        columns = () if brief else dict.fromkeys([*slices.DEFAULT_SLICE_COLUMNS, *by])
        self._slices = {column: slices.rows_by_slice(pairing, column) for column in columns}
        sliced = {
            (c, value): rows for c, its in self._slices.items() for value, rows in its.items()
        }
        self._rows: dict[object, Rows] = {ALL: self._sample.every}
        self._rows |= {
            subset: rows for each in (self._groups, sliced) for subset, rows in each.items()
        }

        self.measures = self._measured("correct", [ALL, *sliced])
        tested = set(self.measures)
        for cost in self._costs:
            self.measures |= self._measured(
                cost, [ALL, *self._groups, *(sliced if cost == axis else ())]
            )
        if not brief:
            for column in ("judged_correct", *OF_OPEN_ANSWERS):
                self.measures |= self._measured(column, [ALL])
            self.measures |= self._over_tasks()
        self._found = estimate(self.measures, seed, tested)

    def difference(self, subset: object, column: str) -> Difference:
        return difference_of(self._pairing, self._found[subset, column])

    def differences(self, subset: object, columns: Sequence[str]) -> dict[str, Difference]:
        return {c: self.difference(subset, c) for c in columns if self._found[subset, c].rows}

    def accuracy(self, subset: object) -> Accuracy:
        found, rows, unclustered = self._found[subset, "correct"], self._rows[subset], None
        if self._seed is not None:
            (a, b), questions = self._correct, self._questions[rows]
            moved, pairings = (
                np.bincount(questions, v).astype(float) for v in (b[rows] - a[rows], None)
            )
            asked = pairings > 0
            unclustered = resampling.question_interval(moved[asked], pairings[asked], self._seed)
        return Accuracy(found.a, found.b, found.change, found.ci, unclustered)

    def outcomes(self, subset: object) -> Outcomes:
        a, b = (side[self._rows[subset]] for side in self._correct)
        both_wrong, fixed, broken, both_right = np.bincount((2 * a + b).astype(int), minlength=4)
        counts = (both_right, fixed, broken, both_wrong)
        return Outcomes(*(self._pairing.count(int(count)) for count in counts))

    def mcnemar(self, subset: object) -> McNemar:
        counts = self.outcomes(subset)
        p = resampling.mcnemar_p(round(counts.fixed), round(counts.broken))
        return McNemar(p, self._found[subset, "correct"].p)

    def costs(self, subset: object) -> dict[str, Cost]:
        return {cost: self._cost(subset, cost) for cost in self._costs}

    def groups(self) -> list[Group]:
        found = []
        for group, rows in self._groups.items():
            n, split = self._pairing.count(len(rows)), self.outcomes(group)
            found.append(
                Group(*group, n, split.fixed, split.broken, split.both_wrong, self.costs(group))
            )
        return found

    def slices(self) -> dict[str, dict[str, Slice]]:
        found: dict[str, dict[str, Slice]] = {column: {} for column in self._slices}
        for column, its in self._slices.items():
            tests = {value: self.mcnemar((column, value)) for value in its}
            known = {
                v: test.p_clustered for v, test in tests.items() if test.p_clustered is not None
            }
            corrected = dict(zip(known, resampling.holm(list(known.values())), strict=True))
            for value, rows in its.items():
                subset, axis = (column, value), self._pairing.cost_axis
                found[column][value] = Slice(
                    self._pairing.count(len(rows)),
                    self.accuracy(subset),
                    tests[value],
                    corrected.get(value),
                    self._cost(subset, axis) if axis else None,
                )
        return found

    def _cost(self, subset: object, cost: str) -> Cost:
        found = self._found[subset, cost]
        return Cost(self._pairing.count(found.rows), found.a, found.b, found.change, found.ci)

    @cached_property
    def _questions(self) -> Rows:
        return self._pairing.pairs["question_key"].rle_id().to_numpy()

    def _measured(self, column: str, subsets: Sequence[object]) -> Measures:
        sides, relative = self._sides(column), column in self._costs
        return {
            (subset, column): self._sample.ratio(*sides, self._rows[subset], relative=relative)
            for subset in subsets
        }

    def _over_tasks(self) -> Measures:
        closed, tasks = (
            self._pairing.pairs["a.closed"].to_numpy(),
            self._slices["task_type"].values(),
        )
        ratio, scores = self._sample.ratio, self._sides("score")
        return {
            (OVER_TASKS, "closed"): [r for t in tasks for r in ratio(*self._correct, t[closed[t]])],
            (OVER_TASKS, "open"): [r for t in tasks for r in ratio(*scores, t)],
        }

    def _sides(self, column: str) -> tuple[Floats, Floats]:
        """What is unknown is NaN."""
        values = {side: pl.col(f"{side}.{column}").cast(pl.Float64) for side in "ab"}
        if column in SCORE_COLUMNS:
            values = {
                s: pl.when(~lacks_score_scale(f"{s}.").over(f"{s}.task_type")).then(value)
                for s, value in values.items()
            }
        a, b = self._pairing.pairs.select(**values)
        return a.to_numpy(), b.to_numpy()


def sample_of(pairing: Pairing, rows: pl.DataFrame, cluster: str | None) -> Sample:
    return Sample(*rows.select(pairing.cluster(cluster), "a.run", "b.run"))


def _groups(pairs: pl.DataFrame, axis: str | None) -> dict[tuple[bool, CostChange], Rows]:
    """The six groups, and two more if some pairs' cost is unknown."""
    changes = [CostChange.FEWER, CostChange.SAME, CostChange.MORE] if axis else []
    if not axis or CostChange.UNKNOWN.value in pairs["cost_change"]:
        changes.append(CostChange.UNKNOWN)
    right = (pairs["pair_outcome"] == PairOutcome.BOTH_RIGHT.value).to_numpy()
    costing = {change: (pairs["cost_change"] == change.value).to_numpy() for change in changes}
    return {
        (both_right, change): np.flatnonzero((right == both_right) & costing[change])
        for both_right in (True, False)
        for change in changes
    }


def difference_of(pairing: Pairing, found: Estimate) -> Difference:
    return Difference(pairing.count(found.rows), found.a, found.b, found.change, found.ci)
