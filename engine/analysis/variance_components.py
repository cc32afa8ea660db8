"""The uncertainty of a difference between two systems that were each run several times.

A bootstrap over so few runs gives intervals that are far too narrow. So the variance is split, as
in a two-way analysis of variance, into a component for the clusters (usually videos) and one for
the runs. Each is scaled by a quantile of Student's t with its own degrees of freedom.
"""

from dataclasses import dataclass
from math import exp, hypot, log, sqrt
from typing import Self

import numpy as np

from cfgtui.engine.analysis.resampling import Floats

_MIN_P = 1e-12
_ROUNDING_ERROR = 1e-12


@dataclass(frozen=True)
class VarianceComponents:
    """The standard errors that clusters and runs give an estimate, with degrees of freedom."""

    cluster_standard_error: float
    cluster_degrees_of_freedom: int
    run_standard_error: float
    run_degrees_of_freedom: int

    @classmethod
    def from_influence(cls, influence: Floats, cluster_shares: Floats) -> Self:
        """Split the variance of an estimate, given its influence function.

        `influence[i, j, k]` is what run i of A, run j of B and cluster k add to the estimate's
        error. `cluster_shares[k]` is the share of the sample that is in cluster k.
        """
        run_count_a, run_count_b, _ = influence.shape
        cluster_count = int(np.count_nonzero(cluster_shares))
        bessel_correction = cluster_count / (cluster_count - 1)
        cluster_variance = (influence.sum(axis=(0, 1)) ** 2).sum() * bessel_correction

        # The run means also vary because of run-by-cluster noise. The cluster variance already
        # includes that noise, so it is subtracted.
        run_variance = 0.0
        for by_run_and_cluster in (influence.sum(axis=1), influence.sum(axis=0)):
            run_count = len(by_run_and_cluster)
            if run_count == 1:
                continue
            deviations = run_count * (by_run_and_cluster - by_run_and_cluster.mean(axis=0))
            run_effects = deviations.sum(axis=1, keepdims=True)
            residuals = deviations - run_effects * cluster_shares
            sum_of_squares = (run_effects**2).sum() - (residuals**2).sum() * bessel_correction
            run_variance += sum_of_squares / (run_count * (run_count - 1))

        return cls(
            cluster_standard_error=sqrt(cluster_variance),
            cluster_degrees_of_freedom=cluster_count - 1,
            run_standard_error=sqrt(max(0, run_variance)),
            run_degrees_of_freedom=run_count_a + run_count_b - 2,
        )

    def half_width(self, alpha: float = 0.05) -> float:
        """Return half the width of the confidence interval at the significance level `alpha`."""
        # SciPy is slow to import, and only repeated runs need these quantiles of Student's t.
        from scipy.special import stdtrit

        return hypot(
            stdtrit(self.cluster_degrees_of_freedom, alpha / 2) * self.cluster_standard_error,
            stdtrit(self.run_degrees_of_freedom, alpha / 2) * self.run_standard_error,
        )

    def p_value(self, difference: float) -> float:
        """Return the significance level at which the difference's interval just reaches zero."""
        from scipy.optimize import brentq

        distance = abs(difference)
        if distance < _ROUNDING_ERROR:
            return 1.0
        if self.half_width(_MIN_P) <= distance:
            return _MIN_P
        # The search is on a log scale, so that small p-values are as precise as large ones.
        return exp(brentq(lambda log_p: self.half_width(exp(log_p)) - distance, log(_MIN_P), 0))
