"""How far a judge agrees with people and with itself, and whether it rewards length."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from cfgtui.engine.analysis import rater_statistics
from cfgtui.engine.analysis.rater_statistics import Statistic, StatisticEstimate
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS
from cfgtui.store.evaluation.gradings import Grading

_Pairs = Sequence[tuple[Grading, Grading]]
"""The judge's grading of an answer, and another of the same answer."""


@dataclass(frozen=True)
class BinaryAgreement:
    agreed: StatisticEstimate
    kappa: StatisticEstimate


@dataclass(frozen=True)
class ScoreAgreement:
    spearman: StatisticEstimate
    mean_error: StatisticEstimate
    """The judge's score less the other."""
    mean_absolute_error: StatisticEstimate


@dataclass(frozen=True)
class JudgeAgreement:
    n: int
    videos: int
    gate: BinaryAgreement
    right: BinaryAgreement
    correctness: ScoreAgreement
    detailedness: ScoreAgreement


@dataclass(frozen=True)
class LengthBias:
    """The rank correlation of an answer's words with its score, on the blind sample."""

    judge: StatisticEstimate
    people: StatisticEstimate
    gap: StatisticEstimate
    """With the judge's score less the person's. Above 0, the judge has a taste for length."""


@dataclass(frozen=True)
class JudgeCalibration:
    people: JudgeAgreement
    repeats: JudgeAgreement
    length: LengthBias
    notes: list[str]


@dataclass(frozen=True)
class Calibration:
    judges: dict[str, JudgeCalibration]
    seed: int


def calibrate(judged: Sequence[Grading], marked: Sequence[Grading], seed: int = 0) -> Calibration:
    firsts: dict[str, dict[int, Grading]] = defaultdict(dict)
    for each in judged:
        if not each.repeat:
            firsts[each.by][each.answer_id] = each
    judges = {}
    for name, its in sorted(firsts.items()):
        again = [each for each in judged if each.repeat and each.by == name]
        with_people, with_itself = (
            [(its[each.answer_id], each) for each in others if each.answer_id in its]
            for others in (marked, again)
        )
        people, repeats = _concord(with_people, seed), _concord(with_itself, seed)
        judges[name] = JudgeCalibration(
            people, repeats, _length(with_people, seed), _notes(people, repeats)
        )
    return Calibration(judges, seed)


def _concord(pairs: _Pairs, seed: int) -> JudgeAgreement:
    def figures(field: str, *statistics: Statistic) -> list[StatisticEstimate]:
        of = attrgetter(field)
        rated = [(a.video, of(a), of(b)) for a, b in pairs if None not in (of(a), of(b))]
        return [
            rater_statistics.estimate_statistic(statistic, rated, seed) for statistic in statistics
        ]

    flags = (rater_statistics.share_agreed, rater_statistics.kappa)
    scales = (
        rater_statistics.spearman,
        rater_statistics.mean_error,
        rater_statistics.mean_absolute_error,
    )
    return JudgeAgreement(
        len(pairs),
        len({judge.video for judge, _ in pairs}),
        BinaryAgreement(*figures("gate_passed", *flags)),
        BinaryAgreement(*figures("right", *flags)),
        ScoreAgreement(*figures("correctness", *scales)),
        ScoreAgreement(*figures("detailedness", *scales)),
    )


def _length(pairs: _Pairs, seed: int) -> LengthBias:
    """On the scores where there are any, and else on right or wrong."""
    known = _both(pairs, _score) or _both(pairs, lambda grading: grading.right)

    def against(side: Callable[[float, float], float]) -> StatisticEstimate:
        rated = [(each.video, each.words, side(judge, person)) for each, judge, person in known]
        return rater_statistics.estimate_statistic(rater_statistics.spearman, rated, seed)

    return LengthBias(against(lambda j, _: j), against(lambda _, p: p), against(lambda j, p: j - p))


def _both(
    pairs: _Pairs, value: Callable[[Grading], float | None]
) -> list[tuple[Grading, float, float]]:
    valued = ((judge, value(judge), value(person)) for judge, person in pairs)
    return [(each, a, b) for each, a, b in valued if a is not None and b is not None]


def _score(grading: Grading) -> float | None:
    if grading.correctness is None or grading.detailedness is None:
        return None
    return (grading.correctness + grading.detailedness) / 2


def _notes(people: JudgeAgreement, repeats: JudgeAgreement) -> list[str]:
    notes = []
    if not people.n:
        notes.append("Nobody has marked the blind sample yet: `cfgtui calibration --mark`.")
    if not repeats.n:
        notes.append("No answer was judged twice: `cfgtui judge --repeats 3`.")
    elif repeats.right.agreed.value == 1 and not repeats.correctness.mean_absolute_error.value:
        notes.append("Its repeats never differ, as is usual for a greedy local judge.")
    if any(0 < each.videos < FEW_CLUSTERS for each in (people, repeats)):
        notes.append(f"Intervals are unreliable with under {FEW_CLUSTERS} videos.")
    return notes
