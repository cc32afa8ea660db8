"""How far a judge agrees with people and with itself, and whether it rewards length."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from cfgtui.engine.analysis.judge_bias import SystemBias, bias_between_systems, length_effect
from cfgtui.engine.analysis.rater_statistics import (
    StatisticEstimate,
    estimate_statistic,
    kappa,
    mean_absolute_error,
    mean_error,
    share_agreed,
    spearman,
)
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS
from cfgtui.store.evaluation.gradings import Grading

_GradingPairs = Sequence[tuple[Grading, Grading]]
"""Each pair is the judge's first grading of an answer, and another grading of the same answer."""
_Ratings = list[tuple[str, float, float]]
"""Each item is a video's name and two ratings."""


@dataclass(frozen=True)
class BinaryAgreement:
    """Agreement on a yes-or-no rating: the share of equal ratings, and Cohen's kappa."""

    agreed: StatisticEstimate
    kappa: StatisticEstimate


@dataclass(frozen=True)
class ScoreAgreement:
    """Agreement on a score from 0 to 10."""

    spearman: StatisticEstimate
    mean_error: StatisticEstimate
    """The judge's score minus the other score."""
    mean_absolute_error: StatisticEstimate


@dataclass(frozen=True)
class JudgeAgreement:
    """How far a judge's gradings agree with `n` other gradings of the same answers."""

    n: int
    videos: int
    gate: BinaryAgreement
    right: BinaryAgreement
    correctness: ScoreAgreement
    detailedness: ScoreAgreement
    score: ScoreAgreement
    """On the mean of the two, or on the one score that an import gives."""


@dataclass(frozen=True)
class LengthBias:
    """The rank correlation of an answer's word count with its score, on the blind sample."""

    judge: StatisticEstimate
    people: StatisticEstimate
    gap: StatisticEstimate
    """The correlation with the judge's score minus the person's. It is no measure of bias, as
    longer answers are often better, and is kept for the scripts that read it."""
    given_people: StatisticEstimate
    """What twice the words add to the judge's rating, among answers that people rate alike."""


@dataclass(frozen=True)
class JudgeCalibration:
    """One judge's agreement with people and with its own repeats, and its length bias."""

    people: JudgeAgreement
    repeats: JudgeAgreement
    length: LengthBias
    systems: list[SystemBias]
    notes: list[str]


@dataclass(frozen=True)
class Calibration:
    """Every judge's calibration, by name."""

    judges: dict[str, JudgeCalibration]
    seed: int


def calibrate(judged: Sequence[Grading], marked: Sequence[Grading], seed: int = 0) -> Calibration:
    """Compare each judge's first gradings with people's blind marks and with its own repeats."""
    first_gradings: dict[str, dict[int, Grading]] = defaultdict(dict)
    repeat_gradings: dict[str, list[Grading]] = defaultdict(list)
    for grading in judged:
        if grading.repeat:
            repeat_gradings[grading.grader].append(grading)
        else:
            first_gradings[grading.grader][grading.answer_id] = grading

    judges = {}
    for judge, by_answer in sorted(first_gradings.items()):
        with_people = _pair_by_answer(by_answer, marked)
        people = _agreement(with_people, seed)
        repeats = _agreement(_pair_by_answer(by_answer, repeat_gradings[judge]), seed)
        judges[judge] = JudgeCalibration(
            people,
            repeats,
            _length_bias(with_people, seed),
            bias_between_systems(with_people, seed),
            _notes(people, repeats),
        )
    return Calibration(judges, seed)


def _pair_by_answer(by_answer: Mapping[int, Grading], others: Iterable[Grading]) -> _GradingPairs:
    return [(by_answer[other.answer_id], other) for other in others if other.answer_id in by_answer]


def _agreement(pairs: _GradingPairs, seed: int) -> JudgeAgreement:
    return JudgeAgreement(
        n=len(pairs),
        videos=len({first.video for first, _ in pairs}),
        gate=_binary_agreement(_ratings(pairs, "gate_passed"), seed),
        right=_binary_agreement(_ratings(pairs, "right"), seed),
        correctness=_score_agreement(_ratings(pairs, "correctness"), seed),
        detailedness=_score_agreement(_ratings(pairs, "detailedness"), seed),
        score=_score_agreement(_ratings(pairs, "mean_score"), seed),
    )


def _ratings(pairs: _GradingPairs, field: str) -> _Ratings:
    """Collect one field of the gradings, from the pairs in which both have it."""
    ratings = [
        (first.video, getattr(first, field), getattr(other, field)) for first, other in pairs
    ]
    return [(video, x, y) for video, x, y in ratings if x is not None and y is not None]


def _binary_agreement(ratings: _Ratings, seed: int) -> BinaryAgreement:
    return BinaryAgreement(
        agreed=estimate_statistic(share_agreed, ratings, seed),
        kappa=estimate_statistic(kappa, ratings, seed),
    )


def _score_agreement(ratings: _Ratings, seed: int) -> ScoreAgreement:
    return ScoreAgreement(
        spearman=estimate_statistic(spearman, ratings, seed),
        mean_error=estimate_statistic(mean_error, ratings, seed),
        mean_absolute_error=estimate_statistic(mean_absolute_error, ratings, seed),
    )


def _length_bias(pairs: _GradingPairs, seed: int) -> LengthBias:
    """Correlate length with the scores if there are any, and otherwise with right or wrong."""
    answers = _rate_answers(pairs, lambda grading: grading.mean_score) or _rate_answers(
        pairs, lambda grading: grading.right
    )
    with_judge = [(answer.video, answer.words, judge) for answer, judge, _ in answers]
    with_people = [(answer.video, answer.words, person) for answer, _, person in answers]
    with_gap = [(answer.video, answer.words, judge - person) for answer, judge, person in answers]
    return LengthBias(
        judge=estimate_statistic(spearman, with_judge, seed),
        people=estimate_statistic(spearman, with_people, seed),
        gap=estimate_statistic(spearman, with_gap, seed),
        given_people=length_effect(answers, seed),
    )


def _rate_answers(
    pairs: _GradingPairs, rating_of: Callable[[Grading], float | None]
) -> list[tuple[Grading, float, float]]:
    """List each grading with the judge's rating and the person's, where both exist."""
    answers = [(judged, rating_of(judged), rating_of(marked)) for judged, marked in pairs]
    return [(grading, x, y) for grading, x, y in answers if x is not None and y is not None]


def _notes(people: JudgeAgreement, repeats: JudgeAgreement) -> list[str]:
    notes = []
    if not people.n:
        notes.append("Nobody has marked the blind sample yet: `cfgtui calibration --mark`.")
    elif people.right.agreed.value == 1:
        notes.append(
            "It agrees with every mark, so resampling gives its intervals no width. That does not "
            "prove it perfect."
        )
    if not repeats.n:
        notes.append("No answer was judged twice: `cfgtui judge --repeats 3`.")
    elif repeats.right.agreed.value == 1 and not repeats.correctness.mean_absolute_error.value:
        notes.append("Its repeats never differ, as is usual for a greedy local judge.")
    if any(0 < agreement.videos < FEW_CLUSTERS for agreement in (people, repeats)):
        notes.append(f"Intervals are unreliable with under {FEW_CLUSTERS} videos.")
    return notes
