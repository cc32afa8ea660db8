"""Score verifiers on gold items, and forecast when the team will finish."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil, log, sqrt
from statistics import mean, stdev

_CAREFUL_ACCURACY = 0.9
_CARELESS_ACCURACY = 0.5
_LIKELIHOOD_RATIO = 25
"""By Ville's inequality, a careful person ever reaches this with a chance of at most 1 in 25."""
_MIN_DAYS_FOR_A_RANGE = 3
_MAX_DAYS = 3650


@dataclass(frozen=True)
class GoldScore:
    """How a person has done on gold items."""

    n: int
    right: int
    accuracy: float
    ci: tuple[float, float]
    """The 95% Wilson interval."""
    singled_out: bool
    """Whether their answers look like guessing, or like approving everything."""


@dataclass(frozen=True)
class Forecast:
    """When the rest will be done. A date is None if it is unknown or over ten years away."""

    per_day: float | None
    finish: date | None
    earliest: date | None
    latest: date | None


def is_singled_out(right: int, n: int) -> bool:
    """Say whether the answers are far likelier from a careless person than from a careful one.

    This is Wald's sequential test, so it can be looked at after every answer.
    """
    for_right = log(_CARELESS_ACCURACY / _CAREFUL_ACCURACY)
    for_wrong = log((1 - _CARELESS_ACCURACY) / (1 - _CAREFUL_ACCURACY))
    return right * for_right + (n - right) * for_wrong >= log(_LIKELIHOOD_RATIO)


def score_gold(right: int, n: int) -> GoldScore:
    """Score a person who had `right` of `n` gold items right."""
    from scipy import stats  # It is slow to import.

    low, high = stats.binomtest(right, n).proportion_ci(method="wilson")
    return GoldScore(n, right, right / n, (float(low), float(high)), is_singled_out(right, n))


def forecast(daily_counts: Sequence[int], remaining: int, today: date) -> Forecast:
    """Forecast the day on which `remaining` more are done, from the counts of whole past days.

    The range is a 95% prediction interval: the days on which the goal lies within the interval
    of the total so far. That allows both for the unknown pace and for the days' own spread.
    """
    per_day = mean(daily_counts) if daily_counts else None
    if not remaining:
        return Forecast(per_day, today, today, today)
    if not per_day:
        return Forecast(per_day, None, None, None)

    def day_after(days: int | None) -> date | None:
        return None if days is None or days > _MAX_DAYS else today + timedelta(days)

    finish = day_after(ceil(remaining / per_day))
    if len(daily_counts) < _MIN_DAYS_FOR_A_RANGE:
        return Forecast(per_day, finish, None, None)

    from scipy import stats

    n = len(daily_counts)
    spread = float(stats.t.ppf(0.975, n - 1)) * stdev(daily_counts)

    def first_day(sign: int) -> date | None:
        reached = (
            days
            for days in range(1, _MAX_DAYS + 1)
            if days * per_day + sign * spread * sqrt(days + days**2 / n) >= remaining
        )
        return day_after(next(reached, None))

    return Forecast(per_day, finish, first_day(+1), first_day(-1))
