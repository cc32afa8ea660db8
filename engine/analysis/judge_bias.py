"""Whether a judge favours one system, or long answers, beyond what people's marks give them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cfgtui.engine.analysis import resampling
from cfgtui.engine.analysis.rater_statistics import StatisticEstimate
from cfgtui.engine.analysis.resampling import Floats
from cfgtui.store.evaluation.gradings import Grading

_MIN_VIDEOS = 5


@dataclass(frozen=True)
class SystemBias:
    """How much more the judge overrates B than A, as a share of their judged answers."""

    a: str
    b: str
    toward_b: StatisticEstimate


def bias_between_systems(pairs: Sequence[tuple[Grading, Grading]], seed: int) -> list[SystemBias]:
    """Compare each two systems. A pair is the judge's grading of an answer, and a person's."""
    errors_by_system = defaultdict(list)
    videos = sorted({judged.video for judged, _ in pairs})
    code_of = {video: code for code, video in enumerate(videos)}
    for judged, marked in pairs:
        if judged.right is not None and marked.right is not None:
            errors_by_system[judged.system].append(
                (code_of[judged.video], judged.right - marked.right)
            )
    if len(errors_by_system) < 2:
        return []
    systems = sorted(errors_by_system)
    columns = [np.array(errors_by_system[system]).T for system in systems]
    sums = [np.bincount(codes, errors, len(videos)).astype(float) for codes, errors in columns]
    counts = [np.bincount(codes, None, len(videos)).astype(float) for codes, _ in columns]
    draws = resampling.resampled_ratios(sums, counts, seed)
    biases = []
    for a, b in combinations(range(len(systems)), 2):
        value = sums[b].sum() / counts[b].sum() - sums[a].sum() / counts[a].sum()
        has_videos = min(np.count_nonzero(counts[a]), np.count_nonzero(counts[b])) >= _MIN_VIDEOS
        interval = resampling.percentile_interval(draws[b] - draws[a]) if has_videos else None
        estimate = StatisticEstimate(int(counts[a].sum() + counts[b].sum()), float(value), interval)
        biases.append(SystemBias(systems[a], systems[b], estimate))
    return biases


def length_effect(answers: Sequence[tuple[Grading, float, float]], seed: int) -> StatisticEstimate:
    """Estimate what twice the words add to the judge's rating, where people's rating is the same.

    Each answer comes with the judge's rating and the person's.
    """
    answers = [answer for answer in answers if answer[0].words]
    if not answers:
        return StatisticEstimate(0, None, None)
    levels = np.unique([round(person * 2) for _, _, person in answers], return_inverse=True)[1]
    videos = np.unique([grading.video for grading, _, _ in answers], return_inverse=True)[1]

    def within_levels(values: Floats) -> Floats:
        centred: Floats = values - (np.bincount(levels, values) / np.bincount(levels))[levels]
        return centred

    lengths = within_levels(np.log2([grading.words for grading, _, _ in answers]))
    ratings = within_levels(np.array([judge for _, judge, _ in answers], float))
    products, squares = (
        np.bincount(videos, lengths * other).astype(float) for other in (ratings, lengths)
    )
    if squares.sum() < 1e-9:
        return StatisticEstimate(len(answers), None, None)
    interval = None
    if len(squares) >= _MIN_VIDEOS:
        interval = resampling.percentile_interval(
            resampling.resampled_ratios([products], [squares], seed)[0]
        )
    return StatisticEstimate(len(answers), float(products.sum() / squares.sum()), interval)
