"""Tests and intervals for paired differences."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
from scipy.special import bdtr

Interval = tuple[float, float]
Floats = npt.NDArray[np.float64]

RESAMPLES = 10_000
FEW_CLUSTERS = 30
_CELLS_AT_ONCE = 2_000_000


def mcnemar_p(fixed: int, broken: int) -> float:
    """The exact two-sided test on the discordant pairs."""
    if fixed == broken:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5)))


def sign_flip_p(differences: Floats, seed: int) -> float:
    """How often the clusters' summed differences, with random signs, add up to as much."""
    moved = differences[differences != 0]
    random = np.random.default_rng(seed)
    as_large = 0
    for draws in _chunks(len(moved)):
        signs = random.integers(0, 2, (draws, len(moved))) * 2.0 - 1
        as_large += int((np.abs(signs @ moved) >= abs(moved.sum())).sum())
    return (as_large + 1) / (RESAMPLES + 1)


def question_interval(fixed: int, broken: int, n: int, seed: int) -> Interval | None:
    """The bootstrap over questions, drawn as counts of the three values that a difference has."""
    if n < 2:
        return None
    fewer, more = sorted((fixed, broken))  # drawn in one order, so that swapping sides mirrors it
    shares = np.array([more, fewer, n - more - fewer]) / n
    counts = np.random.default_rng(seed).multinomial(n, shares, RESAMPLES)
    sign = 1 if fixed >= broken else -1
    return middle(sign * (counts[:, 0] - counts[:, 1]) / n)


def cluster_intervals(numerators: Floats, denominators: Floats, seed: int) -> list[Interval | None]:
    """For each column, the bootstrap of sum(numerators) / sum(denominators) over the rows."""
    clusters, measures = numerators.shape
    if clusters < 2:
        return [None] * measures
    sums = resampled_sums(np.hstack([numerators, denominators]), seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = (sums[:, :measures] / sums[:, measures:]).T
    # A measure that lives in one cluster comes out the same in every draw, which proves nothing.
    spread = (denominators != 0).sum(axis=0) > 1
    return [middle(column) if ok else None for column, ok in zip(columns, spread, strict=True)]


def resampled_sums(by_cluster: Floats, seed: int) -> Floats:
    """The columns' sums, a row for each bootstrap draw of the clusters."""
    clusters, random, sums = len(by_cluster), np.random.default_rng(seed), []
    for draws in _chunks(clusters):
        picks = random.integers(0, clusters, (draws, clusters))
        picks += clusters * np.arange(draws)[:, None]
        weights = np.bincount(picks.ravel(), minlength=draws * clusters).reshape(draws, clusters)
        sums.append(weights @ by_cluster)
    return np.concatenate(sums)


def middle(draws: Floats) -> Interval:
    low, high = np.percentile(draws[np.isfinite(draws)], [2.5, 97.5])
    return float(low), float(high)


def _chunks(width: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // max(1, width))
    for start in range(0, RESAMPLES, size):
        yield min(size, RESAMPLES - start)
