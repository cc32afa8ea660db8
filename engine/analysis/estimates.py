"""Estimate many paired differences from one set of draws of whole videos.

Every measure is a ratio of sums, or a mean of such ratios. So the rows are added up by video once,
and a draw is only a row of weights that multiplies those sums.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import exp
from statistics import fmean
from typing import TypeVar

import numpy as np
import numpy.typing as npt
import polars as pl

from cfgtui.engine.analysis import resampling
from cfgtui.engine.analysis.repeats import Spread
from cfgtui.engine.analysis.resampling import Floats, Interval

K = TypeVar("K")
Rows = npt.NDArray[np.intp]


@dataclass(frozen=True)
class Ratio:
    rows: int
    a: float
    b: float
    relative: bool
    above: Floats
    below: Floats
    """B − A and what it is divided by, each summed by A's run, B's run and cluster."""

    @property
    def value(self) -> float:
        return float(self.above.sum() / self.below.sum())


@dataclass(frozen=True)
class Estimate:
    rows: int = 0
    a: float | None = None
    b: float | None = None
    change: float | None = None
    ci: Interval | None = None
    p: float | None = None


class Sample:
    """The pairs, each in its cluster and its pairing of runs."""

    def __init__(self, clusters: pl.Series, runs_a: pl.Series, runs_b: pl.Series) -> None:
        places = [each.rank("dense").cast(pl.Int64) - 1 for each in (runs_a, runs_b, clusters)]
        self._shape = tuple(max(1, each.n_unique()) for each in places)
        self._cells = np.ravel_multi_index([each.to_numpy() for each in places], self._shape)
        self.cluster_count = self._shape[-1]
        self.every = np.arange(len(clusters))

    def ratio(self, a: Floats, b: Floats, rows: Rows, *, relative: bool = False) -> list[Ratio]:
        """Over the rows where both are known, if any: the mean of B − A, or its share of A."""
        rows = rows[~np.isnan(a[rows] + b[rows])]
        if not len(rows):
            return []
        a, b, cells, size = a[rows], b[rows], self._cells[rows], int(np.prod(self._shape))
        above, below = (
            np.bincount(cells, values, size).astype(float).reshape(self._shape)
            for values in (b - a, a if relative else None)
        )
        return [Ratio(len(rows), float(a.mean()), float(b.mean()), relative, above, below)]


def estimate(
    measures: Mapping[K, Sequence[Ratio]], seed: int | None, tested: Collection[K] = ()
) -> dict[K, Estimate]:
    """Each measure is the mean of its ratios. Without a seed there are no intervals or tests."""
    defined = {k: m for k, m in measures.items() if m and all(r.below.sum() for r in m)}
    # A measure that lives in one cluster comes out the same in every draw, which proves nothing.
    spread = {k: m for k, m in defined.items() if seed is not None and _clusters_of(m) > 1}
    repeated = any(r.above.size > r.above.shape[-1] for m in spread.values() for r in m)
    if repeated:
        found = {k: _from_variances(m, test=k in tested) for k, m in spread.items()}
    else:
        found = _from_draws(spread, seed or 0, tested) if spread else {}
    return {
        key: Estimate(
            sum(ratio.rows for ratio in ratios),
            fmean(ratio.a for ratio in ratios),
            fmean(ratio.b for ratio in ratios),
            fmean(ratio.value for ratio in ratios) if key in defined else None,
            *found.get(key, ()),
        )
        if ratios
        else Estimate()
        for key, ratios in measures.items()
    }


def _clusters_of(ratios: Sequence[Ratio]) -> int:
    return int(np.count_nonzero(np.sum([ratio.below for ratio in ratios], axis=(0, 1, 2))))


def _from_draws(
    measures: Mapping[K, Sequence[Ratio]], seed: int, tested: Collection[K]
) -> dict[K, tuple[Interval, float | None]]:
    ratios = list({id(r): r for m in measures.values() for r in m}.values())
    above, below = [r.above.ravel() for r in ratios], [r.below.ravel() for r in ratios]
    draws = dict(zip(map(id, ratios), resampling.resampled_ratios(above, below, seed), strict=True))
    p_values = {}
    if keys := [key for key in measures if key in tested]:
        differences = np.array([measures[key][0].above.ravel() for key in keys]).T
        p_values = dict(zip(keys, resampling.sign_flip_p(differences, seed).tolist(), strict=True))
    return {
        key: (
            resampling.percentile_interval(_mean_of_known([draws[id(r)] for r in its])),
            p_values.get(key),
        )
        for key, its in measures.items()
    }


def _mean_of_known(draws: Sequence[Floats]) -> Floats:
    """A draw may hold no question of some task."""
    known = np.isfinite(draws).sum(axis=0)
    means: Floats = np.nansum(draws, axis=0)[known > 0] / known[known > 0]
    return means


def _from_variances(ratios: Sequence[Ratio], *, test: bool) -> tuple[Interval, float | None]:
    influence = np.mean([(r.above - r.value * r.below) / r.below.sum() for r in ratios], axis=0)
    shares = np.mean([r.below.sum(axis=(0, 1)) / r.below.sum() for r in ratios], axis=0)
    spread, value = Spread.of(influence, shares), fmean(ratio.value for ratio in ratios)
    half = spread.half_width()
    interval = (value - half, value + half)
    if ratios[0].relative and value > -1:  # a ratio of costs is symmetric in its logarithm
        factor = exp(min(half / (1 + value), 50))
        interval = ((1 + value) / factor - 1, (1 + value) * factor - 1)
    return interval, spread.p_value(value) if test else None
