"""An audit's measures over all the pairs, each group and each slice, estimated together."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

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
from cfgtui.engine.analysis.estimates import (
    ClusteredSample,
    Estimate,
    Measure,
    RowIndices,
    estimate,
)
from cfgtui.engine.analysis.pairs import (
    DENIAL_COLUMN,
    SCORE_COLUMNS,
    SIDES,
    CostChange,
    Pairing,
    PairOutcome,
    known_costs,
)
from cfgtui.engine.analysis.resampling import FEW_QUESTIONS, Floats, Interval
from cfgtui.engine.analysis.scores import lacks_score_scale

ALL_PAIRS = "all"
MEAN_OVER_TASKS = "over tasks"
OPEN_ANSWER_COLUMNS = (*SCORE_COLUMNS, "gate_passed", DENIAL_COLUMN, "reply_words")


class _GroupKey(NamedTuple):
    both_right: bool
    cost: CostChange


class _SliceKey(NamedTuple):
    column: str
    value: str


Subset = str | _GroupKey | _SliceKey
"""Which pairs a measure covers: `ALL_PAIRS`, `MEAN_OVER_TASKS`, a group or a slice."""

_Measures = dict[tuple[Subset, str], Measure]
"""Measures by their subset and their column."""


class AuditMeasures:
    """Estimates all of an audit's measures at once, and returns them as the audit's records."""

    def __init__(
        self,
        pairing: Pairing,
        seed: int | None,
        cluster: str | None = None,
        slice_by: Sequence[str] = (),
        *,
        overview_only: bool = False,
    ) -> None:
        """Without a seed there are no intervals.

        `overview_only` measures just the accuracy and the cost that the pairs are grouped by.
        """
        self._pairing = pairing
        self._seed = seed
        self._sample = clustered_sample(pairing, pairing.pairs, cluster)
        self._correct = self._values_by_side("correct")
        self._cost_columns = [] if overview_only else known_costs(pairing.pairs)
        if pairing.cost_axis and pairing.cost_axis not in self._cost_columns:
            self._cost_columns.append(pairing.cost_axis)

        self._slice_columns: list[str] = []
        if not overview_only:
            self._slice_columns = list(dict.fromkeys([*slices.DEFAULT_SLICE_COLUMNS, *slice_by]))
        self._group_rows = _rows_by_group(pairing)
        self._slice_rows = {
            _SliceKey(column, value): rows
            for column in self._slice_columns
            for value, rows in slices.rows_by_slice(pairing, column).items()
        }

        accuracies = self._measure("correct", [ALL_PAIRS, *self._slice_rows])
        measures = accuracies | self._measure_costs()
        if not overview_only:
            for column in ("judged_correct", *OPEN_ANSWER_COLUMNS):
                if all(f"{side}.{column}" in pairing.pairs for side in SIDES):
                    measures |= self._measure(column, [ALL_PAIRS])
            measures |= self._measure_means_over_tasks()
        self._estimates = estimate(measures, seed, tested=accuracies.keys())
        self.accuracy_measure = accuracies[ALL_PAIRS, "correct"]

    def difference(self, subset: Subset, column: str) -> Difference:
        """Return a column's mean on each side, and the paired difference."""
        return as_difference(self._pairing, self._estimates[subset, column])

    def differences(self, subset: Subset, columns: Sequence[str]) -> dict[str, Difference]:
        """Return the paired difference of each of these columns that has any data."""
        return {
            column: self.difference(subset, column)
            for column in columns
            if (subset, column) in self._estimates and self._estimates[subset, column].row_count
        }

    def accuracy(self, subset: Subset) -> Accuracy:
        """Return both accuracies and their difference, with and without clustering."""
        result = self._estimates[subset, "correct"]
        return Accuracy(
            a=result.a,
            b=result.b,
            delta=result.change,
            ci=result.ci,
            ci_unclustered=self._unclustered_interval(subset),
        )

    def outcomes(self, subset: Subset) -> Outcomes:
        """Count the 2×2 contingency table of which side was right."""
        rows = self._rows_of(subset)
        a, b = (correct[rows] == 1 for correct in self._correct)
        to_questions = self._pairing.to_questions
        return Outcomes(
            both_right=to_questions(int((a & b).sum())),
            fixed=to_questions(int((~a & b).sum())),
            broken=to_questions(int((a & ~b).sum())),
            both_wrong=to_questions(int((~a & ~b).sum())),
        )

    def mcnemar(self, subset: Subset) -> McNemar:
        """Test the difference in accuracy, over single questions and over clusters."""
        outcomes = self.outcomes(subset)
        return McNemar(
            p=resampling.mcnemar_p(round(outcomes.fixed), round(outcomes.broken)),
            p_clustered=self._estimates[subset, "correct"].p,
        )

    def costs(self, subset: Subset) -> dict[str, Cost]:
        """Return the change in every cost that the runs have."""
        return {column: self._cost(subset, column) for column in self._cost_columns}

    def groups(self) -> list[Group]:
        """Return each group's size, outcomes and costs."""
        groups = []
        for key, rows in self._group_rows.items():
            outcomes = self.outcomes(key)
            groups.append(
                Group(
                    both_right=key.both_right,
                    cost=key.cost,
                    n=self._pairing.to_questions(len(rows)),
                    fixed=outcomes.fixed,
                    broken=outcomes.broken,
                    both_wrong=outcomes.both_wrong,
                    costs=self.costs(key),
                )
            )
        return groups

    def slices(self) -> dict[str, dict[str, Slice]]:
        """Return each slice's figures, by column and then by value."""
        return {column: self._slices_of(column) for column in self._slice_columns}

    def _slices_of(self, column: str) -> dict[str, Slice]:
        tests = {key: self.mcnemar(key) for key in self._slice_rows if key.column == column}
        p_values = {
            key: test.p_clustered for key, test in tests.items() if test.p_clustered is not None
        }
        adjusted = dict(zip(p_values, resampling.holm(list(p_values.values())), strict=True))
        cost_column = self._pairing.cost_axis
        return {
            key.value: Slice(
                n=self._pairing.to_questions(len(self._slice_rows[key])),
                accuracy=self._slice_accuracy(key),
                mcnemar=test,
                p_holm=adjusted.get(key),
                cost=self._cost(key, cost_column) if cost_column else None,
            )
            for key, test in tests.items()
        }

    def _slice_accuracy(self, key: _SliceKey) -> Accuracy:
        """Resampling a few questions gives only those few outcomes, and so no interval."""
        accuracy = self.accuracy(key)
        if self._pairing.to_questions(len(self._slice_rows[key])) < FEW_QUESTIONS:
            return replace(accuracy, ci=None, ci_unclustered=None)
        return accuracy

    def _cost(self, subset: Subset, column: str) -> Cost:
        result = self._estimates[subset, column]
        n = self._pairing.to_questions(result.row_count)
        return Cost(n, result.a, result.b, result.change, result.ci)

    def _unclustered_interval(self, subset: Subset) -> Interval | None:
        if self._seed is None:
            return None
        rows = self._rows_of(subset)
        a, b = self._correct
        questions = self._question_of_row[rows]
        differences = np.bincount(questions, weights=b[rows] - a[rows]).astype(float)
        pair_counts = np.bincount(questions).astype(float)
        present = pair_counts > 0
        return resampling.question_interval(differences[present], pair_counts[present], self._seed)

    @cached_property
    def _question_of_row(self) -> RowIndices:
        """Number the questions. The pairs are sorted, so a question's rows are consecutive."""
        return self._pairing.pairs["question_key"].rle_id().to_numpy()

    def _rows_of(self, subset: Subset) -> RowIndices:
        if isinstance(subset, _GroupKey):
            return self._group_rows[subset]
        if isinstance(subset, _SliceKey):
            return self._slice_rows[subset]
        return self._sample.all_rows

    def _measure(self, column: str, subsets: Iterable[Subset]) -> _Measures:
        """Define, but do not yet estimate, a column's paired difference on each subset."""
        a, b = self._values_by_side(column)
        is_cost = column in self._cost_columns
        return {
            (subset, column): self._sample.difference(a, b, self._rows_of(subset), relative=is_cost)
            for subset in subsets
        }

    def _measure_costs(self) -> _Measures:
        measures: _Measures = {}
        for column in self._cost_columns:
            subsets: list[Subset] = [ALL_PAIRS, *self._group_rows]
            if column == self._pairing.cost_axis:
                subsets += self._slice_rows
            measures |= self._measure(column, subsets)
        return measures

    def _measure_means_over_tasks(self) -> _Measures:
        """Weigh the tasks equally. A measure is a list of ratios to average, here one per task."""
        is_closed = self._pairing.pairs["a.closed"].to_numpy()
        correct_a, correct_b = self._correct
        score_a, score_b = self._values_by_side("score")
        closed_mean: Measure = []
        open_mean: Measure = []
        for key, rows in self._slice_rows.items():
            if key.column == "task_type":
                closed_mean += self._sample.difference(correct_a, correct_b, rows[is_closed[rows]])
                open_mean += self._sample.difference(score_a, score_b, rows)
        return {(MEAN_OVER_TASKS, "closed"): closed_mean, (MEAN_OVER_TASKS, "open"): open_mean}

    def _values_by_side(self, column: str) -> tuple[Floats, Floats]:
        """Return a column's values for A and for B, with NaN where one is unknown."""

        def values_of(side: str) -> Floats:
            values = pl.col(f"{side}.{column}").cast(pl.Float64)
            if column in SCORE_COLUMNS:
                unscaled = lacks_score_scale(f"{side}.").over(f"{side}.task_type")
                values = pl.when(~unscaled).then(values)
            return self._pairing.pairs.select(values).to_series().to_numpy()

        return values_of("a"), values_of("b")


def clustered_sample(pairing: Pairing, rows: pl.DataFrame, cluster: str | None) -> ClusteredSample:
    """Assign some of a pairing's rows to their clusters and runs."""
    clusters = rows.select(pairing.cluster(cluster)).to_series()
    return ClusteredSample(clusters, runs=(rows["a.run"], rows["b.run"]))


def as_difference(pairing: Pairing, result: Estimate) -> Difference:
    """Turn an estimate into the audit's record, which counts questions and not pairs."""
    return Difference(
        pairing.to_questions(result.row_count), result.a, result.b, result.change, result.ci
    )


def _rows_by_group(pairing: Pairing) -> dict[_GroupKey, RowIndices]:
    """Find the rows of the six groups, and of two more if some pairs have no known cost."""
    cost_changes = pairing.pairs["cost_change"]
    changes = []
    if pairing.cost_axis:
        changes += [CostChange.FEWER, CostChange.SAME, CostChange.MORE]
    if not pairing.cost_axis or CostChange.UNKNOWN.value in cost_changes:
        changes.append(CostChange.UNKNOWN)
    is_both_right = (pairing.pairs["pair_outcome"] == PairOutcome.BOTH_RIGHT.value).to_numpy()
    groups = {}
    for both_right in (True, False):
        for change in changes:
            in_group = (is_both_right == both_right) & (cost_changes == change.value).to_numpy()
            groups[_GroupKey(both_right, change)] = np.flatnonzero(in_group)
    return groups
