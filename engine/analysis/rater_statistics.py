"""Statistics of two raters' ratings of the same items, with bootstrap intervals over videos.

Every statistic takes a contingency table. Cell k of the table stands for the pair of ratings
(`x[k]`, `y[k]`), and `counts[i, k]` is how often that pair occurs in sample i. The result has a
value for each sample, so that one call covers all the bootstrap's resamples.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cfgtui.engine.analysis import resampling
from cfgtui.engine.analysis.resampling import Floats, Interval

Statistic = Callable[[Floats, Floats, Floats], Floats]
"""A function of `counts`, `x` and `y`."""


@dataclass(frozen=True)
class StatisticEstimate:
    """A statistic's value over `n` items, with its 95% interval."""

    n: int
    value: float | None
    """None where the statistic is undefined, as when one rater always gives the same rating."""
    ci: Interval | None


def estimate_statistic(
    statistic: Statistic, ratings: Sequence[tuple[str, float, float]], seed: int
) -> StatisticEstimate:
    """Compute a statistic and its interval. Each item is a video's name and two ratings."""
    if not ratings:
        return StatisticEstimate(0, None, None)
    videos, video_of_item = np.unique([video for video, _, _ in ratings], return_inverse=True)
    rating_pairs = np.array([(x, y) for _, x, y in ratings], dtype=float)
    cells, cell_of_item = np.unique(rating_pairs, axis=0, return_inverse=True)
    x, y = cells.T
    counts_by_video = np.zeros((len(videos), len(cells)))
    np.add.at(counts_by_video, (video_of_item, cell_of_item.ravel()), 1)

    interval = None
    with np.errstate(divide="ignore", invalid="ignore"):
        (value,) = statistic(counts_by_video.sum(axis=0, keepdims=True), x, y)
        if not np.isfinite(value):
            return StatisticEstimate(len(ratings), None, None)
        if len(videos) > 1:
            draws = statistic(resampling.resampled_sums(counts_by_video, seed), x, y)
            interval = resampling.percentile_interval(draws)
    return StatisticEstimate(len(ratings), float(value), interval)


def share_agreed(counts: Floats, x: Floats, y: Floats) -> Floats:
    """Return the share of the items on which the two ratings are equal."""
    return _weighted_mean(counts, (x == y).astype(float))


def kappa(counts: Floats, x: Floats, y: Floats) -> Floats:
    """Return Cohen's kappa, for ratings of 0 and 1."""
    yes_x = _weighted_mean(counts, x)
    yes_y = _weighted_mean(counts, y)
    expected_disagreement = yes_x * (1 - yes_y) + yes_y * (1 - yes_x)
    observed_disagreement = 1 - share_agreed(counts, x, y)
    return 1 - observed_disagreement / expected_disagreement


def mean_error(counts: Floats, x: Floats, y: Floats) -> Floats:
    """Return the mean of x − y, which is the first rater's bias."""
    return _weighted_mean(counts, x - y)


def mean_absolute_error(counts: Floats, x: Floats, y: Floats) -> Floats:
    """Return the mean of |x − y|."""
    return _weighted_mean(counts, np.abs(x - y))


def spearman(counts: Floats, x: Floats, y: Floats) -> Floats:
    """Return Spearman's rank correlation, which is Pearson's correlation of the ranks."""
    ranks_x = _centred_ranks(counts, x)
    ranks_y = _centred_ranks(counts, y)
    covariance = _weighted_mean(counts, ranks_x * ranks_y)
    variance_x = _weighted_mean(counts, ranks_x**2)
    variance_y = _weighted_mean(counts, ranks_y**2)
    correlation: Floats = covariance / np.sqrt(variance_x * variance_y)
    return correlation


def _centred_ranks(counts: Floats, values: Floats) -> Floats:
    """Return each value's rank minus the mean rank, where ties share their average rank.

    That equals (the number of smaller values − the number of larger values) / 2.
    """
    return counts @ np.sign(values[None, :] - values[:, None]) / 2


def _weighted_mean(counts: Floats, values: Floats) -> Floats:
    means: Floats = (counts * values).sum(axis=1) / counts.sum(axis=1)
    return means
