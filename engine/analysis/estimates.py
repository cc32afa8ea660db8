"""Estimate many measures, with their intervals, from one cluster bootstrap.

A cluster is a set of questions that are resampled together, usually those on one video. Every
measure is a ratio of sums, or a mean of such ratios. So the rows are summed by cluster once, and a
resample is only a vector of weights that multiplies those sums.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import exp, prod
from statistics import fmean
from typing import TypeVar

import numpy as np
import numpy.typing as npt
import polars as pl

from cfgtui.engine.analysis import resampling
from cfgtui.engine.analysis.resampling import Floats, Interval
from cfgtui.engine.analysis.variance_components import VarianceComponents

Key = TypeVar("Key")
RowIndices = npt.NDArray[np.intp]

_MAX_LOG_HALF_WIDTH = 50  # This keeps exp() from overflowing.


@dataclass(frozen=True, eq=False)
class Ratio:
    """A ratio estimator: the sum of B − A, over the number of rows or over the sum of A."""

    row_count: int
    mean_a: float
    mean_b: float
    is_relative: bool
    """Whether the denominator is the sum of A."""
    numerator: Floats
    denominator: Floats
    """Both are partial sums, indexed by A's run, B's run and the cluster."""

    @property
    def value(self) -> float:
        """The point estimate."""
        return float(self.numerator.sum() / self.denominator.sum())

    @property
    def has_repeats(self) -> bool:
        """Whether either side has more than one run."""
        run_count_a, run_count_b, _ = self.numerator.shape
        return bool(run_count_a > 1 or run_count_b > 1)

    @property
    def influence(self) -> Floats:
        """What each partial sum adds to the estimate's error, by the delta method."""
        influence: Floats = (
            self.numerator - self.value * self.denominator
        ) / self.denominator.sum()
        return influence


Measure = list[Ratio]
"""A quantity to estimate, which is the mean of these ratios.

Most measures have one ratio. A mean over tasks has one for each task, and a measure with no data
has none.
"""


@dataclass(frozen=True)
class Estimate:
    """A measure's value on each side, its change from A to B, and that change's uncertainty."""

    row_count: int = 0
    a: float | None = None
    b: float | None = None
    change: float | None = None
    ci: Interval | None = None
    p: float | None = None


@dataclass(frozen=True)
class _Uncertainty:
    ci: Interval | None = None
    p: float | None = None


class ClusteredSample:
    """Knows each row's cluster and runs, and so turns columns of values into measures."""

    def __init__(
        self, clusters: pl.Series, runs: tuple[pl.Series, pl.Series] | None = None
    ) -> None:
        """`runs` has each row's run of A and run of B. Without it, all rows are from one run."""
        if runs is None:
            codes_a = codes_b = np.zeros(len(clusters), np.intp)
        else:
            codes_a, codes_b = (_label_codes(labels) for labels in runs)
        codes = (codes_a, codes_b, _label_codes(clusters))
        self._shape = tuple(int(axis.max(initial=0)) + 1 for axis in codes)
        self._cell_of_row = np.ravel_multi_index(codes, self._shape)
        self.cluster_count = self._shape[-1]
        self.all_rows: RowIndices = np.arange(len(clusters))

    def mean(self, values: Floats, rows: RowIndices) -> Measure:
        """Measure the mean of the values that are not NaN, as their difference from zero."""
        return self.difference(np.zeros(len(values)), values, rows)

    def difference(
        self, a: Floats, b: Floats, rows: RowIndices, *, relative: bool = False
    ) -> Measure:
        """Measure the mean of B − A over the rows where neither is NaN.

        With `relative`, the difference is a share of A's mean.
        """
        rows = rows[~np.isnan(a[rows] + b[rows])]
        if not len(rows):
            return []
        a, b = a[rows], b[rows]
        ratio = Ratio(
            row_count=len(rows),
            mean_a=float(a.mean()),
            mean_b=float(b.mean()),
            is_relative=relative,
            numerator=self.sum_by_cell(rows, b - a),
            denominator=self.sum_by_cell(rows, a if relative else np.ones(len(rows))),
        )
        return [ratio]

    def sum_by_cell(self, rows: RowIndices, values: Floats) -> Floats:
        """Sum these rows' values by A's run, B's run and the cluster."""
        sums = np.bincount(self._cell_of_row[rows], weights=values, minlength=prod(self._shape))
        return sums.astype(float, copy=False).reshape(self._shape)


def estimate(
    measures: Mapping[Key, Measure], seed: int | None, tested: Collection[Key] = ()
) -> dict[Key, Estimate]:
    """Estimate each measure with its 95% interval, and give those in `tested` a p-value.

    The measures must have the same number of clusters. Without a seed, nothing is resampled, and
    there are only point estimates.
    """
    uncertainties = {} if seed is None else _uncertainties(measures, seed, tested)
    estimates = {}
    for key, ratios in measures.items():
        if not ratios:
            estimates[key] = Estimate()
            continue
        uncertainty = uncertainties.get(key, _Uncertainty())
        estimates[key] = Estimate(
            row_count=sum(ratio.row_count for ratio in ratios),
            a=fmean(ratio.mean_a for ratio in ratios),
            b=fmean(ratio.mean_b for ratio in ratios),
            change=fmean(ratio.value for ratio in ratios) if _is_defined(ratios) else None,
            ci=uncertainty.ci,
            p=uncertainty.p,
        )
    return estimates


def _label_codes(labels: pl.Series) -> RowIndices:
    """Number the distinct labels from 0, in alphabetical order."""
    in_order = pl.Enum(labels.unique().cast(pl.String).sort())
    return labels.cast(in_order).to_physical().to_numpy().astype(np.intp)


def _is_defined(measure: Measure) -> bool:
    return bool(measure) and all(ratio.denominator.sum() != 0 for ratio in measure)


def _count_clusters(measure: Measure) -> int:
    by_cluster = np.sum([ratio.denominator for ratio in measure], axis=(0, 1, 2))
    return int(np.count_nonzero(by_cluster))


def _uncertainties(
    measures: Mapping[Key, Measure], seed: int, tested: Collection[Key]
) -> dict[Key, _Uncertainty]:
    # A measure within one cluster is the same in every resample, which would look like certainty.
    usable = {
        key: measure
        for key, measure in measures.items()
        if _is_defined(measure) and _count_clusters(measure) > 1
    }
    if not usable:
        return {}
    if any(measure[0].has_repeats for measure in usable.values()):
        return {
            key: _from_variance_components(measure, with_test=key in tested)
            for key, measure in usable.items()
        }
    intervals = _bootstrap_intervals(usable, seed)
    p_values = _sign_flip_p_values({key: usable[key] for key in usable if key in tested}, seed)
    return {key: _Uncertainty(intervals[key], p_values.get(key)) for key in usable}


def _bootstrap_intervals(measures: Mapping[Key, Measure], seed: int) -> dict[Key, Interval]:
    ratios = [ratio for measure in measures.values() for ratio in measure]
    draws = resampling.resampled_ratios(
        [ratio.numerator.ravel() for ratio in ratios],
        [ratio.denominator.ravel() for ratio in ratios],
        seed,
    )
    draws_by_ratio = dict(zip(ratios, draws, strict=True))
    intervals = {}
    for key, measure in measures.items():
        means = _mean_of_defined(np.array([draws_by_ratio[ratio] for ratio in measure]))
        intervals[key] = resampling.percentile_interval(means)
    return intervals


def _mean_of_defined(draws: Floats) -> Floats:
    """Average the ratios in each resample, skipping a task of which it drew no question."""
    counts = np.isfinite(draws).sum(axis=0)
    means: Floats = np.nansum(draws, axis=0)[counts > 0] / counts[counts > 0]
    return means


def _sign_flip_p_values(measures: Mapping[Key, Measure], seed: int) -> dict[Key, float]:
    """Test measures that each consist of one ratio."""
    if not measures:
        return {}
    differences = np.column_stack([ratio.numerator.ravel() for (ratio,) in measures.values()])
    return dict(zip(measures, resampling.sign_flip_p(differences, seed).tolist(), strict=True))


def _from_variance_components(measure: Measure, *, with_test: bool) -> _Uncertainty:
    value = fmean(ratio.value for ratio in measure)
    influence = np.mean([ratio.influence for ratio in measure], axis=0)
    cluster_shares = np.mean(
        [ratio.denominator.sum(axis=(0, 1)) / ratio.denominator.sum() for ratio in measure], axis=0
    )
    components = VarianceComponents.from_influence(influence, cluster_shares)
    half_width = components.half_width()
    if measure[0].is_relative and value > -1:
        # The interval of a ratio of costs is symmetric on a log scale.
        cost_ratio = 1 + value
        factor = exp(min(half_width / cost_ratio, _MAX_LOG_HALF_WIDTH))
        interval = (cost_ratio / factor - 1, cost_ratio * factor - 1)
    else:
        interval = (value - half_width, value + half_width)
    return _Uncertainty(interval, components.p_value(value) if with_test else None)
