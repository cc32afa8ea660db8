"""The uncertainty of a difference between two systems that were each run several times.

Resampling so few runs gives intervals that are far too narrow. So the variance is split, as in an
analysis of variance, into the videos' part and the runs', and each gets its own Student's t.
"""

from dataclasses import dataclass
from math import hypot, sqrt
from typing import Self

from cfgtui.engine.analysis.resampling import Floats

_LEAST_P = 1e-12


@dataclass(frozen=True)
class Spread:
    by_video: float
    by_run: float
    """These two are standard errors."""
    videos: int
    spare_runs: int
    """The degrees of freedom of the runs' part."""

    @classmethod
    def of(cls, influence: Floats, shares: Floats) -> Self:
        """`influence` is what each run of A, run of B and video adds to the estimate's error.

        `shares` is each video's part of the sample.
        """
        *runs, videos = influence.shape
        count = int((shares != 0).sum())
        unbiased = count / (count - 1)
        between = residual = 0.0
        for side, repeats in enumerate(runs):
            if repeats > 1:
                own = influence.sum(axis=1 - side) * repeats
                strays = own - own.mean(axis=0)
                of_runs = strays.sum(axis=1, keepdims=True)
                scale = repeats * (repeats - 1)
                between += (of_runs**2).sum() / scale
                residual += ((strays - of_runs * shares) ** 2).sum() * unbiased / scale
        of_videos = (influence.reshape(-1, videos).sum(axis=0) ** 2).sum() * unbiased
        return cls(sqrt(of_videos), sqrt(max(0, between - residual)), count, sum(runs) - 2)

    def half_width(self, p: float = 0.05) -> float:
        from scipy.special import stdtrit  # only repeats need it, and it takes 17 MB

        return hypot(
            stdtrit(self.videos - 1, p / 2) * self.by_video,
            stdtrit(self.spare_runs, p / 2) * self.by_run,
        )

    def p_value(self, difference: float) -> float:
        """The level at which the interval just reaches zero."""
        low, high = _LEAST_P, 1.0
        if abs(difference) < _LEAST_P:
            return high
        for _ in range(40):
            p = sqrt(low * high)
            low, high = (p, high) if self.half_width(p) > abs(difference) else (low, p)
        return high
