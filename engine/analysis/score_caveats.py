"""Decide whether a run's cut-off and no-choice answers could change a result.

Such answers count as wrong, so each figure lies between its value and its best case.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from math import sqrt
from typing import TypeVar

from cfgtui.engine.analysis.resampling import Z_SIGNIFICANCE
from cfgtui.engine.analysis.score_records import Figures, RunScore, RunSummary, ScoreCaveat
from cfgtui.store.evaluation.runs import Run, RunOrigin

Scored = TypeVar("Scored", RunScore, RunSummary)

# A small sample's interval is wide enough to hide a fault that every larger run would have too.
_LARGE_SHARE = 0.05
_ROUNDING_ERROR = 1e-9


def with_caveats(scores: Mapping[str, Scored], runs: Sequence[Run]) -> dict[str, Scored]:
    """Give a caveat to each of these runs whose inconclusive answers matter.

    They matter if the run could catch up with another system's run, if a figure could rise above
    its interval, or if they are a large share of its answers.
    """
    checked = {}
    for run in runs:
        score = scores[run.name]
        ranges = figure_ranges(score)
        could_pass = [
            other.name
            for other in runs
            if other.system != run.system and _is_within_reach(scores[other.name], ranges)
        ]
        beyond_interval = _could_leave_interval(score, ranges)
        are_many = bool(ranges) and score.cut_off + score.no_choice >= _LARGE_SHARE * score.n
        if could_pass or beyond_interval or are_many:
            caveat = ScoreCaveat(could_pass, beyond_interval, run.origin is RunOrigin.ENGINE)
            score = replace(score, caveat=caveat)
        checked[run.name] = score
    return checked


def figure_ranges(score: RunScore | RunSummary) -> dict[str, tuple[float, float]]:
    """Return the value and the best case of each figure that could rise, by the figure's name."""
    ranges = {}
    for figure in fields(Figures):
        value, best = getattr(score, figure.name), getattr(score.best_case, figure.name)
        if value is not None and best > value + _ROUNDING_ERROR:
            ranges[figure.name] = (value, best)
    return ranges


def _is_within_reach(
    other: RunScore | RunSummary, ranges: Mapping[str, tuple[float, float]]
) -> bool:
    for name, (value, best) in ranges.items():
        target = getattr(other, name)
        if target is not None and value - _ROUNDING_ERROR <= target <= best + _ROUNDING_ERROR:
            return True
    return False


def _could_leave_interval(
    score: RunScore | RunSummary, ranges: Mapping[str, tuple[float, float]]
) -> bool:
    if isinstance(score, RunScore):
        return any(
            (interval := score.ci.get(name)) is not None and best > interval[1]
            for name, (_, best) in ranges.items()
        )
    if "accuracy" not in ranges:
        return False
    # A summary is not resampled, so the binomial interval of its accuracy stands in.
    accuracy, best = ranges["accuracy"]
    return best - accuracy > Z_SIGNIFICANCE * sqrt(accuracy * (1 - accuracy) / score.n)
