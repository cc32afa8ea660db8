"""The exact interval and test of a share. Counts may be fractions, as effective sizes are."""

from cfgtui.engine.analysis.resampling import Interval


def exact_interval(hits: float, count: float) -> Interval:
    """Return Clopper and Pearson's 95% interval."""
    from scipy.special import betaincinv  # SciPy is slow to import.

    misses = count - hits
    low = float(betaincinv(hits, misses + 1, 0.025)) if hits > 0 else 0.0
    high = float(betaincinv(hits + 1, misses, 0.975)) if misses > 0 else 1.0
    return low, high


def p_of_as_many(hits: float, count: float, chance: float) -> float:
    """Return the probability of at least so many hits by chance."""
    from scipy.special import betainc

    return float(betainc(hits, count - hits + 1, chance)) if hits > 0 else 1.0
