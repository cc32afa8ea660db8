"""Tests and intervals for paired differences."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

Interval = tuple[float, float]
Floats = npt.NDArray[np.float64]

RESAMPLES = 10_000
FEW_CLUSTERS = 30
_SIGNS_AT_ONCE = 4_000_000  # which signs a seed gives depends on this
_CELLS_AS_FLOATS = 500_000
_CELLS_IN_CACHE = 32_000


def mcnemar_p(fixed: int, broken: int) -> float:
    """The exact two-sided test on the discordant pairs. SciPy's would cost every screen 17 MB."""
    moved, gap = fixed + broken, abs(fixed - broken)
    if gap < 2:
        return 1.0
    counts = np.arange(moved // 2, 0, -1)
    # The chance of each split, from the evenest outwards, as a share of the evenest's.
    chances = np.cumprod(np.r_[1, counts / (moved - counts + 1)])
    one_side = chances.sum() - (0 if moved % 2 else 0.5)  # both sides share an even split
    return float(chances[gap // 2 :].sum() / one_side)


def sign_flip_p(differences: Floats, seed: int) -> Floats:
    """For each column, how often the rows, with random signs, add up to as much as they do."""
    clusters, random = len(differences), np.random.default_rng(seed)
    total, as_large = differences.sum(axis=0), np.zeros(differences.shape[1])
    for draws in _chunks(clusters, _SIGNS_AT_ONCE):
        drawn = random.integers(0, 256, (draws, -(-clusters // 8)), np.uint8)
        for signs in _blocks(np.unpackbits(drawn, axis=1, count=clusters), _CELLS_AS_FLOATS):
            kept = signs.astype(float) @ differences
            as_large += (np.abs(2 * kept - total) >= np.abs(total) - 1e-9).sum(axis=0)
    return (as_large + 1) / (RESAMPLES + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in raised[np.argsort(order)]]


def question_interval(differences: Floats, pairings: Floats, seed: int) -> Interval | None:
    """The bootstrap over questions, drawn as counts of the few values that one can have."""
    if len(differences) < 2:
        return None
    # Drawn for one of the two ways round, so that swapping the sides mirrors the interval.
    ways = [np.unique(sign * differences + 1j * pairings, return_counts=True) for sign in (1, -1)]
    this, other = ([*values.real, *values.imag, *counts] for values, counts in ways)
    values, counts = ways[1] if this < other else ways[0]
    drawn = np.random.default_rng(seed).multinomial(counts.sum(), counts / counts.sum(), RESAMPLES)
    means = drawn @ values.real / (drawn @ values.imag)
    if this == other:
        return percentile_interval(np.concatenate([means, -means]))
    return percentile_interval(-means if this < other else means)


def resampled_sums(by_cluster: Floats, seed: int) -> Floats:
    """The columns' sums, a row for each bootstrap draw of the clusters."""
    return np.concatenate([weights @ by_cluster for weights in _weights(len(by_cluster), seed)])


def resampled_ratios(above: Sequence[Floats], below: Sequence[Floats], seed: int) -> Floats:
    """A row for each pair of columns: the ratio of their sums in every draw, or NaN."""
    ratios, done = np.full((len(above), RESAMPLES), np.nan), 0
    for weights in _weights(len(above[0]), seed):
        tops, bottoms = _weighted(above, weights), _weighted(below, weights)
        np.divide(tops, bottoms, out=ratios[:, done : done + len(weights)], where=bottoms != 0)
        done += len(weights)
    return ratios


def percentile_interval(draws: Floats) -> Interval:
    low, high = np.percentile(draws[np.isfinite(draws)], [2.5, 97.5])
    return float(low), float(high)


def _weights(clusters: int, seed: int) -> Iterator[Floats]:
    """How often each cluster is picked, a row for each draw, some draws at a time."""
    random = np.random.default_rng(seed)
    for draws in _chunks(clusters, _CELLS_AS_FLOATS):
        weights = np.empty((draws, clusters))
        # A few rows at a time, so that the counting stays within the processor's cache.
        for rows in _blocks(weights, _CELLS_IN_CACHE):
            picks = random.integers(0, clusters, rows.shape)
            picks += clusters * np.arange(len(rows))[:, None]
            rows[:] = np.bincount(picks.ravel(), minlength=rows.size).reshape(rows.shape)
        yield weights


def _weighted(columns: Sequence[Floats], weights: Floats) -> Floats:
    """A few columns are stacked at a time, because all of them would be a second copy."""
    at_once = max(1, _CELLS_AS_FLOATS // len(columns[0]))
    starts = range(0, len(columns), at_once)
    return np.concatenate([np.array(columns[at : at + at_once]) @ weights.T for at in starts])


def _blocks(rows: npt.NDArray[Any], cells: int) -> list[npt.NDArray[Any]]:
    return np.array_split(rows, -(-rows.size // cells))


def _chunks(width: int, cells: int) -> Iterator[int]:
    size = max(1, cells // max(1, width))
    for start in range(0, RESAMPLES, size):
        yield min(size, RESAMPLES - start)
