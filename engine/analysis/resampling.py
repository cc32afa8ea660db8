"""The bootstrap, the sign-flip permutation test, McNemar's test and Holm's correction.

Published figures must be reproducible from their seed, so the order in which these functions draw
random numbers must not change.
"""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
import numpy.typing as npt

Interval = tuple[float, float]
Floats = npt.NDArray[np.float64]

RESAMPLES = 10_000
SIGNIFICANCE_LEVEL = 0.05
# The normal quantiles for a two-sided test at that level, and for 80% power.
Z_SIGNIFICANCE = 1.960
Z_POWER = 0.842
FEW_CLUSTERS = 30
"""With fewer clusters than this, a bootstrap interval is too narrow, and the reports say so."""
FEW_QUESTIONS = 10
"""A task or a slice with fewer questions than this gets no interval."""

# All the resamples of 13,680 videos would take over a gigabyte, so they are made in batches.
_WEIGHTS_PER_BATCH = 2_000_000
_SIGNS_PER_BATCH = 4_000_000  # Changing this changes the signs that a seed gives.
_WEIGHTS_IN_CACHE = 32_000
_TIE_TOLERANCE = 1e-9


def mcnemar_p(fixed: int, broken: int) -> float:
    """Return the two-sided p-value of McNemar's exact test, from the discordant pairs."""
    if abs(fixed - broken) <= 1:  # No split is more even than this one.
        return 1.0

    from scipy.special import bdtr  # The binomial CDF. Importing scipy.stats takes far longer.

    return 2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5))


def sign_flip_p(differences: Floats, seed: int) -> Floats:
    """Return the two-sided p-value of a sign-flip permutation test on each column.

    A row is a cluster. The p-value is how often the column's sum, with each row given a random
    sign, is at least as far from zero as the observed sum.
    """
    random = np.random.default_rng(seed)
    cluster_count = len(differences)
    observed = differences.sum(axis=0)
    as_extreme = np.zeros(differences.shape[1])
    for batch_size in _batch_sizes(cluster_count, _SIGNS_PER_BATCH):
        random_bytes = random.integers(0, 256, (batch_size, ceil(cluster_count / 8)), np.uint8)
        keeps_sign = np.unpackbits(random_bytes, axis=1, count=cluster_count)
        # The kept rows minus the flipped rows, where the two add up to the observed sum.
        permuted = 2 * (keeps_sign.astype(float) @ differences) - observed
        as_extreme += (np.abs(permuted) >= np.abs(observed) - _TIE_TOLERANCE).sum(axis=0)
    return (as_extreme + 1) / (RESAMPLES + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for multiple comparisons by Holm's step-down method, keeping their order."""
    order = np.argsort(p_values)
    multipliers = np.arange(len(order), 0, -1)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * multipliers)
    return [min(1.0, float(p)) for p in adjusted[np.argsort(order)]]


def question_interval(differences: Floats, pair_counts: Floats, seed: int) -> Interval | None:
    """Return the 95% interval of a mean difference, from a bootstrap over single questions.

    Each question has a sum of differences and a number of pairs. These take few distinct values,
    so a resample is drawn as multinomial counts of those values, however many questions there are.
    """
    if len(differences) < 2:
        return None
    # B − A and A − B use the same draws, so that swapping the sides mirrors the interval exactly.
    forward = _frequency_table(differences, pair_counts)
    backward = _frequency_table(-differences, pair_counts)
    distinct_differences, distinct_pair_counts, frequencies = max(forward, backward)
    question_count = len(differences)
    probabilities = np.array(frequencies) / question_count
    draws = np.random.default_rng(seed).multinomial(question_count, probabilities, RESAMPLES)
    means = (draws @ distinct_differences) / (draws @ distinct_pair_counts)
    if forward == backward:
        return percentile_interval(np.concatenate([means, -means]))
    return percentile_interval(means if forward > backward else -means)


def resampled_sums(by_cluster: Floats, seed: int) -> Floats:
    """Sum each column in each bootstrap resample of the rows. The result has a row per resample."""
    batches = _bootstrap_weights(len(by_cluster), seed)
    return np.concatenate([weights @ by_cluster for weights in batches])


def resampled_ratios(
    numerators: Sequence[Floats], denominators: Sequence[Floats], seed: int
) -> Floats:
    """Bootstrap several ratios of sums over the same clusters. The result has a row per ratio.

    A resample in which a denominator sums to zero gives NaN.
    """
    # Many columns are equal, such as every run's count of questions, so each is summed only once.
    columns = [*numerators, *denominators]
    distinct = {column.tobytes(): column for column in columns}
    distinct_sums = resampled_sums(np.array(list(distinct.values())).T, seed)
    sums_by_content = dict(zip(distinct, distinct_sums.T, strict=True))
    sums = np.array([sums_by_content[column.tobytes()] for column in columns])

    numerator_sums, denominator_sums = np.split(sums, 2)
    ratios = np.full(numerator_sums.shape, np.nan)
    np.divide(numerator_sums, denominator_sums, out=ratios, where=denominator_sums != 0)
    return ratios


def percentile_interval(draws: Floats) -> Interval:
    """Return the 95% percentile interval of the draws, ignoring those that are undefined."""
    low, high = np.percentile(draws[np.isfinite(draws)], [2.5, 97.5])
    return float(low), float(high)


def _frequency_table(
    differences: Floats, pair_counts: Floats
) -> tuple[list[float], list[float], list[int]]:
    """Return the distinct (difference, pair count) values in order, and how often each occurs."""
    # As complex numbers, the two are sorted together much faster than by np.unique(axis=0).
    values, frequencies = np.unique(differences + 1j * pair_counts, return_counts=True)
    return values.real.tolist(), values.imag.tolist(), frequencies.tolist()


def _bootstrap_weights(cluster_count: int, seed: int) -> Iterator[Floats]:
    """Yield batches of rows, where a row says how often one resample picks each cluster."""
    random = np.random.default_rng(seed)
    # Counting is fastest on a block of rows that fits in the processor's cache.
    block_size = max(1, _WEIGHTS_IN_CACHE // cluster_count)
    # With an offset of its own for each row, one bincount counts a whole block.
    offsets = cluster_count * np.arange(block_size)[:, None]
    for batch_size in _batch_sizes(cluster_count, _WEIGHTS_PER_BATCH):
        weights = np.empty((batch_size, cluster_count))
        for start in range(0, batch_size, block_size):
            block = weights[start : start + block_size]
            picks = random.integers(0, cluster_count, block.shape)
            picks += offsets[: len(block)]
            block[:] = np.bincount(picks.ravel(), minlength=block.size).reshape(block.shape)
        yield weights


def _batch_sizes(cluster_count: int, values_per_batch: int) -> Iterator[int]:
    """Split the resamples into batches, each of which has a value for every cluster."""
    size = max(1, values_per_batch // max(1, cluster_count))
    for start in range(0, RESAMPLES, size):
        yield min(size, RESAMPLES - start)
