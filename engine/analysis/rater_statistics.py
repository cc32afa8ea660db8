"""How two ratings of the same things go together, with intervals over whole videos."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cfgtui.engine.analysis import resampling
from cfgtui.engine.analysis.resampling import Floats, Interval

Statistic = Callable[[Floats, Floats, Floats], Floats]
"""Of how often each pair of values occurs, a row for each sample, and of those pairs' values."""


@dataclass(frozen=True)
class StatisticEstimate:
    n: int
    value: float | None
    """None where it is undefined, as when one side always says the same."""
    ci: Interval | None


def estimate_statistic(
    statistic: Statistic, rated: Sequence[tuple[str, float, float]], seed: int
) -> StatisticEstimate:
    """Each item is its video and its two ratings."""
    if not rated:
        return StatisticEstimate(0, None, None)
    videos, video_of = np.unique([each[0] for each in rated], return_inverse=True)
    ratings = np.array([each[1:] for each in rated], dtype=float)
    cells, cell_of = np.unique(ratings, axis=0, return_inverse=True)
    counts = np.zeros((len(videos), len(cells)))
    np.add.at(counts, (video_of, cell_of.ravel()), 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        (value,) = statistic(counts.sum(axis=0, keepdims=True), *cells.T)
        if not np.isfinite(value):
            return StatisticEstimate(len(rated), None, None)
        draws = statistic(resampling.resampled_sums(counts, seed), *cells.T)
    return StatisticEstimate(
        len(rated), float(value), resampling.percentile_interval(draws) if len(videos) > 1 else None
    )


def share_agreed(counts: Floats, x: Floats, y: Floats) -> Floats:
    return _mean(counts, 1.0 * (x == y))


def kappa(counts: Floats, x: Floats, y: Floats) -> Floats:
    """Cohen's, for ratings of 0 and 1."""
    yes_x, yes_y = _mean(counts, x), _mean(counts, y)
    by_chance = yes_x * (1 - yes_y) + yes_y * (1 - yes_x)
    return 1 - (1 - share_agreed(counts, x, y)) / by_chance


def mean_error(counts: Floats, x: Floats, y: Floats) -> Floats:
    return _mean(counts, x - y)


def mean_absolute_error(counts: Floats, x: Floats, y: Floats) -> Floats:
    return _mean(counts, np.abs(x - y))


def spearman(counts: Floats, x: Floats, y: Floats) -> Floats:
    a, b = _centred_ranks(counts, x), _centred_ranks(counts, y)
    rho: Floats = _mean(counts, a * b) / np.sqrt(_mean(counts, a * a) * _mean(counts, b * b))
    return rho


def _centred_ranks(counts: Floats, values: Floats) -> Floats:
    """Ties share their middle rank, which is then half of (those below − those above)."""
    return counts @ np.sign(values[None, :] - values[:, None]) / 2


def _mean(counts: Floats, values: Floats) -> Floats:
    means: Floats = (counts * values).sum(axis=1) / counts.sum(axis=1)
    return means
