"""How far people agree: Krippendorff's alpha over blind passes, with intervals over videos."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from cfgtui.engine.analysis import resampling
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS, Floats, Interval
from cfgtui.store.review.verdicts import BlindPass

CAPTIONS = "captions"

_Unit = Sequence[BlindPass]
"""Two or more people's passes over one revision."""


@dataclass(frozen=True)
class Alpha:
    items: int
    videos: int
    agreed: float | None
    """The share of the items on which every pass said the same."""
    alpha: float | None
    """None where all the passes say one thing, as chance then explains any agreement."""
    ci: Interval | None


@dataclass(frozen=True)
class AgreementMeasures:
    choices: Alpha
    verdicts: Alpha


@dataclass(frozen=True)
class PersonAgreement(AgreementMeasures):
    """Over the items on which they made one of the passes. Pace is over all their verdicts."""

    verdicts_given: int
    median_seconds: float | None


@dataclass(frozen=True)
class Agreement(AgreementMeasures):
    tasks: dict[str, AgreementMeasures]
    people: dict[str, PersonAgreement]
    seed: int
    notes: list[str]


def measure_agreement(
    passes: Sequence[BlindPass],
    seconds: Mapping[str, Sequence[float | None]],
    task_order: Sequence[str] = (),
    seed: int = 0,
) -> Agreement:
    units = _units(passes)
    present = {each.task or CAPTIONS for unit in units for each in unit}
    tasks = [task for task in dict.fromkeys([*task_order, *sorted(present)]) if task in present]

    def subsets(unit: _Unit) -> list[tuple[str, str]]:
        people = (("person", each.person) for each in unit)
        return [("all", ""), ("task", unit[0].task or CAPTIONS), *people]

    chosen = [each for each in passes if each.position is not None]
    choices = _alphas(_units(chosen), lambda each: each.position or 0, subsets, seed)
    verdicts = _alphas(units, lambda each: int(each.approved), subsets, seed)

    def both(*subset: str) -> tuple[Alpha, Alpha]:
        nothing = Alpha(0, 0, None, None, None)
        return choices.get(subset, nothing), verdicts.get(subset, nothing)

    people = {}
    for name, times in seconds.items():
        known = [time for time in times if time is not None]
        people[name] = PersonAgreement(
            *both("person", name), len(times), median(known) if known else None
        )
    overall = both("all", "")
    by_task = {task: AgreementMeasures(*both("task", task)) for task in tasks}
    return Agreement(*overall, by_task, people, seed, _notes(AgreementMeasures(*overall)))


def _units(passes: Sequence[BlindPass]) -> list[_Unit]:
    by_revision = defaultdict(list)
    for each in passes:
        by_revision[each.revision_id].append(each)
    return [unit for unit in by_revision.values() if len(unit) > 1]


def _alphas(
    units: Sequence[_Unit],
    value: Callable[[BlindPass], int],
    subsets: Callable[[_Unit], Sequence[tuple[str, ...]]],
    seed: int,
) -> dict[tuple[str, ...], Alpha]:
    """Alpha is a function of sums over units, so one set of draws serves every subset."""
    if not units:
        return {}
    values = 1 + max(value(each) for unit in units for each in unit)
    row_of = {video: n for n, video in enumerate(sorted({unit[0].video_id for unit in units}))}
    # For each video: items, unanimous items, observed disagreement, and each value's count.
    sums: dict[tuple[str, ...], Floats] = defaultdict(lambda: np.zeros((len(row_of), 3 + values)))
    for unit in units:
        counts = np.bincount([value(each) for each in unit], minlength=values)
        disagreement = (len(unit) ** 2 - counts @ counts) / (len(unit) - 1)
        for subset in subsets(unit):
            sums[subset][row_of[unit[0].video_id]] += [1, not disagreement, disagreement, *counts]
    draws = resampling.resampled_sums(np.hstack(list(sums.values())), seed)
    found = {}
    for (subset, by_video), drawn in zip(sums.items(), np.hsplit(draws, len(sums)), strict=True):
        total, videos = by_video.sum(axis=0), int(np.count_nonzero(by_video[:, 0]))
        alpha = float(_alpha(total))
        defined = bool(np.isfinite(alpha))
        ci = resampling.percentile_interval(_alpha(drawn)) if defined and videos > 1 else None
        agreed = float(total[1] / total[0])
        found[subset] = Alpha(int(total[0]), videos, agreed, alpha if defined else None, ci)
    return found


def _alpha(sums: Floats) -> Floats:
    """For nominal values: one less the observed disagreement over that expected by chance."""
    counts = sums[..., 3:]
    n = counts.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        alpha: Floats = 1 - (n - 1) * sums[..., 2] / (n**2 - (counts**2).sum(axis=-1))
    return alpha


def _notes(overall: AgreementMeasures) -> list[str]:
    verdicts = overall.verdicts
    if not verdicts.items:
        return [
            "No item has two blind passes yet. They come from two people in `cfgtui verify` who "
            "have not annotated its video."
        ]
    notes = []
    if verdicts.videos < FEW_CLUSTERS:
        notes.append(
            f"Intervals are unreliable with under {FEW_CLUSTERS} videos; "
            f"this has {verdicts.videos}."
        )
    if any(each.items and each.alpha is None for each in (overall.choices, verdicts)):
        notes.append("Alpha is undefined where every pass says the same.")
    return notes
