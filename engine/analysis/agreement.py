"""How far people agree: Krippendorff's alpha over blind passes, with intervals over videos."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from cfgtui.engine.analysis import resampling
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS, Floats, Interval
from cfgtui.store.review.verdicts import BlindPass

CAPTIONS = "captions"
"""What stands in for the task of a caption, which has none."""

_Unit = Sequence[BlindPass]
"""Krippendorff's unit of analysis: two or more people's passes over one revision."""
_Subset = tuple[str, str]
"""Some of the units: `_ALL_UNITS`, ("task", NAME) or ("person", NAME)."""
_ALL_UNITS = ("all", "")

# The columns of the sums that alpha is computed from. The count of each rating follows them.
_UNITS, _UNANIMOUS_UNITS, _DISAGREEMENT, _FIRST_RATING = range(4)


@dataclass(frozen=True)
class Alpha:
    """Krippendorff's alpha over some items, with its 95% interval."""

    items: int
    videos: int
    agreed: float | None
    """The share of the items on which all the passes agree."""
    alpha: float | None
    """None where every pass has the same rating, as chance then explains any agreement."""
    ci: Interval | None


_NO_ALPHA = Alpha(items=0, videos=0, agreed=None, alpha=None, ci=None)


@dataclass(frozen=True)
class AgreementMeasures:
    """Agreement on which option of a closed question is right, and on whether to approve."""

    choices: Alpha
    verdicts: Alpha


@dataclass(frozen=True)
class PersonAgreement(AgreementMeasures):
    """Agreement on the items that one person checked, and their pace over all their verdicts."""

    verdicts_given: int
    median_seconds: float | None


@dataclass(frozen=True)
class Agreement(AgreementMeasures):
    """Agreement overall, by task and by person."""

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
    """Measure agreement on the revisions that have two or more blind passes.

    `seconds` has, for each person, the time that each of their verdicts took.
    """
    units = _group_into_units(passes)
    choice_units = _group_into_units(
        blind_pass for blind_pass in passes if blind_pass.position is not None
    )
    choices = _alpha_by_subset(choice_units, lambda blind_pass: blind_pass.position or 0, seed)
    verdicts = _alpha_by_subset(units, lambda blind_pass: int(blind_pass.approved), seed)

    def measures_of(subset: _Subset) -> AgreementMeasures:
        return AgreementMeasures(choices.get(subset, _NO_ALPHA), verdicts.get(subset, _NO_ALPHA))

    people = {}
    for person, times in seconds.items():
        measures = measures_of(("person", person))
        known_times = [time for time in times if time is not None]
        people[person] = PersonAgreement(
            choices=measures.choices,
            verdicts=measures.verdicts,
            verdicts_given=len(times),
            median_seconds=median(known_times) if known_times else None,
        )
    present = {blind_pass.task or CAPTIONS for unit in units for blind_pass in unit}
    tasks = [task for task in task_order if task in present] + sorted(present - set(task_order))
    overall = measures_of(_ALL_UNITS)
    return Agreement(
        choices=overall.choices,
        verdicts=overall.verdicts,
        tasks={task: measures_of(("task", task)) for task in tasks},
        people=people,
        seed=seed,
        notes=_notes(overall),
    )


def _group_into_units(passes: Iterable[BlindPass]) -> list[_Unit]:
    by_revision = defaultdict(list)
    for blind_pass in passes:
        by_revision[blind_pass.revision_id].append(blind_pass)
    return [unit for unit in by_revision.values() if len(unit) > 1]


def _subsets_of(unit: _Unit) -> list[_Subset]:
    people = [("person", blind_pass.person) for blind_pass in unit]
    return [_ALL_UNITS, ("task", unit[0].task or CAPTIONS), *people]


def _alpha_by_subset(
    units: Sequence[_Unit], rating_of: Callable[[BlindPass], int], seed: int
) -> dict[_Subset, Alpha]:
    """Alpha is a function of sums over units, so one bootstrap serves every subset."""
    if not units:
        return {}
    sums = _sum_by_video(units, rating_of)
    resampled = resampling.resampled_sums(np.hstack(list(sums.values())), seed)
    return {
        subset: _estimate_alpha(sums[subset], draws)
        for subset, draws in zip(sums, np.hsplit(resampled, len(sums)), strict=True)
    }


def _sum_by_video(
    units: Sequence[_Unit], rating_of: Callable[[BlindPass], int]
) -> dict[_Subset, Floats]:
    """Make a table for each subset, with a row of sums for each video."""
    rating_count = 1 + max(rating_of(blind_pass) for unit in units for blind_pass in unit)
    videos = sorted({unit[0].video_id for unit in units})
    row_of_video = {video: row for row, video in enumerate(videos)}
    shape = (len(videos), _FIRST_RATING + rating_count)
    sums: dict[_Subset, Floats] = defaultdict(lambda: np.zeros(shape))
    for unit in units:
        counts = np.bincount([rating_of(blind_pass) for blind_pass in unit], minlength=rating_count)
        unequal_pairs = len(unit) ** 2 - counts @ counts
        terms = [1, int(unequal_pairs == 0), unequal_pairs / (len(unit) - 1), *counts]
        for subset in _subsets_of(unit):
            sums[subset][row_of_video[unit[0].video_id]] += terms
    return sums


def _estimate_alpha(sums_by_video: Floats, resampled_sums: Floats) -> Alpha:
    totals = sums_by_video.sum(axis=0)
    video_count = int(np.count_nonzero(sums_by_video[:, _UNITS]))
    alpha = float(_nominal_alpha(totals))
    is_defined = bool(np.isfinite(alpha))
    interval = None
    if is_defined and video_count > 1:
        interval = resampling.percentile_interval(_nominal_alpha(resampled_sums))
    return Alpha(
        items=int(totals[_UNITS]),
        videos=video_count,
        agreed=float(totals[_UNANIMOUS_UNITS] / totals[_UNITS]),
        alpha=alpha if is_defined else None,
        ci=interval,
    )


def _nominal_alpha(sums: Floats) -> Floats:
    """Return one minus the observed disagreement over the disagreement expected by chance."""
    counts = sums[..., _FIRST_RATING:]
    n = counts.sum(axis=-1)
    unequal_pairs = n**2 - (counts**2).sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        alpha: Floats = 1 - (n - 1) * sums[..., _DISAGREEMENT] / unequal_pairs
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
    if any(result.items and result.alpha is None for result in (overall.choices, verdicts)):
        notes.append("Alpha is undefined where every pass says the same.")
    return notes
