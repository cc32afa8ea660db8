"""Measure how often the audit finds a difference between two systems that are equally good.

The goals are 95% intervals that cover zero in 93 to 97% of trials, and tests that reject in 5%.
"""

from collections import Counter

import numpy as np

from benchmarks.simulated import equal_systems
from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.pairs import pair_results

VIDEOS = 120
RUN_EFFECT = 0.2
"""The standard deviation, in log-odds, of the difference that repeating a run makes."""
_TRIALS = 2000
_SIGNIFICANCE_LEVEL = 0.05


def simulate(trials: int, repeats: int) -> dict[str, float]:
    """Return the share of trials in which each interval covers zero, and each test rejects.

    Each system has `repeats` runs. With only one, the runs get no effect of their own, because no
    audit could tell it from a difference between the systems.
    """
    random = np.random.default_rng(repeats)
    run_effect = RUN_EFFECT if repeats > 1 else 0.0
    counts: Counter[str] = Counter()
    for trial in range(trials):
        sides = equal_systems(random, VIDEOS, repeats, run_effect)
        report = audit_pairs(pair_results(*sides), seed=trial)
        counts["clustered interval covers"] += _covers_zero(report.accuracy.ci)
        counts["unclustered covers"] += _covers_zero(report.accuracy.ci_unclustered)
        counts["clustered test rejects"] += report.mcnemar.p_clustered < _SIGNIFICANCE_LEVEL
        counts["McNemar rejects"] += report.mcnemar.p < _SIGNIFICANCE_LEVEL
    return {name: count / trials for name, count in counts.items()}


def _covers_zero(interval: tuple[float, float]) -> bool:
    low, high = interval
    return low <= 0 <= high


def main() -> None:
    """Print the shares with one run for each system, and with three."""
    for repeats in (1, 3):
        shares = simulate(_TRIALS, repeats)
        summary = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        print(f"{repeats} a side: {summary}")


if __name__ == "__main__":
    main()
