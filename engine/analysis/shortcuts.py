"""Find what closed questions give away: the ways to beat chance without watching."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cfgtui.engine.analysis.proportions import exact_interval, p_of_as_many
from cfgtui.engine.analysis.resampling import SIGNIFICANCE_LEVEL, Floats, Interval
from cfgtui.engine.analysis.words import split_words
from cfgtui.store.dataset.content import Question
from cfgtui.store.hashing import stable_random

SHORTCUTS = {
    "longest": "the longest option",
    "shortest": "the shortest option",
    "central": "the option most like the others",
    "position": "a favoured position",
    "words": "a model of the options' words",
}
ALL_TASKS = "(all)"

# Two folds each learn from the other, so their luck is shared. That at most doubles the variance.
_VARIANCE_FACTORS = {"position": 2, "words": 2}
_FOLDS = 10
_SMOOTHING = 5


@dataclass(frozen=True)
class ShortcutScore:
    """What one shortcut scores on one task."""

    accuracy: float
    ci: Interval
    p: float
    """Corrected for all the shortcuts and tasks."""
    alarm: bool


@dataclass(frozen=True)
class TaskShortcuts:
    """What can be scored on a task's closed questions without watching."""

    n: int
    chance: float
    shortcuts: dict[str, ShortcutScore]


def credits_by_shortcut(questions: Sequence[Question], videos: Sequence[str]) -> dict[str, Floats]:
    """Return what each shortcut earns on each question. Options that tie share the point."""
    words = [[set(split_words(option)) for option in one.options] for one in questions]
    ordered = sorted(set(videos), key=stable_random)
    fold_of = {video: number % _FOLDS for number, video in enumerate(ordered)}
    folds = [fold_of[video] for video in videos]
    places = [[[(len(one.options), n)] for n in range(len(one.options))] for one in questions]
    ratings: dict[str, Sequence[Sequence[float]]] = {
        "longest": [[len(option) for option in one.options] for one in questions],
        "shortest": [[-len(option) for option in one.options] for one in questions],
        "central": [_likeness_to_others(options) for options in words],
        "position": _cross_validated(questions, places, folds),
        "words": _cross_validated(questions, words, folds),
    }
    return {
        name: np.array([_credit(*pair) for pair in zip(questions, of_options, strict=True)])
        for name, of_options in ratings.items()
    }


def score_shortcuts(
    questions: Sequence[Question], videos: Sequence[str], credits: Mapping[str, Floats]
) -> dict[str, TaskShortcuts]:
    """Test each shortcut against chance on each task, and on all of them together."""
    tasks = np.array([one.task for one in questions])
    chances = np.array([1 / len(one.options) for one in questions])
    clusters = np.unique(videos, return_inverse=True)[1]
    rows_by_task = {str(task): tasks == task for task in np.unique(tasks)}
    if len(rows_by_task) > 1:
        rows_by_task[ALL_TASKS] = np.ones(len(tasks), bool)
    tests = len(rows_by_task) * len(credits)
    figures = {}
    for task, rows in rows_by_task.items():
        count, chance = int(rows.sum()), float(chances[rows].mean())
        scores = {}
        for name, earned in credits.items():
            accuracy = float(earned[rows].mean())
            excess = earned[rows] - chances[rows]
            excess -= excess.mean()
            by_video = np.bincount(clusters[rows], excess)
            # Questions that succeed or fail together with their video count as fewer.
            design_effect = max(1, float(by_video @ by_video) / max(1e-9, float(excess @ excess)))
            size = count / design_effect / _VARIANCE_FACTORS.get(name, 1)
            p = min(1, tests * p_of_as_many(accuracy * size, size, chance))
            interval = exact_interval(accuracy * size, size)
            scores[name] = ShortcutScore(accuracy, interval, p, p < SIGNIFICANCE_LEVEL)
        figures[task] = TaskShortcuts(count, chance, scores)
    return figures


def _credit(question: Question, ratings: Sequence[float]) -> float:
    assert question.position is not None
    best = [rating >= max(ratings) - 1e-9 for rating in ratings]
    return best[question.position] / sum(best)


def _likeness_to_others(options: Sequence[set[str]]) -> list[float]:
    return [
        sum(len(own & other) / max(1, len(own | other)) for other in options if other is not own)
        for own in options
    ]


def _cross_validated(
    questions: Sequence[Question],
    features: Sequence[Sequence[Collection[Hashable]]],
    folds: Sequence[int],
) -> list[list[float]]:
    """Rate each option by how often its features were right in the task's other folds."""
    seen: Counter[Hashable] = Counter()
    excess: dict[Hashable, float] = {}
    for question, of_options, fold in zip(questions, features, folds, strict=True):
        for position, of_option in enumerate(of_options):
            gain = (position == question.position) - 1 / len(of_options)
            for feature in of_option:
                for key in ((question.task, feature), (question.task, feature, fold)):
                    seen[key] += 1
                    excess[key] = excess.get(key, 0) + gain

    def rate(task: str, feature: Hashable, fold: int) -> float:
        overall, own = (task, feature), (task, feature, fold)
        return (excess[overall] - excess[own]) / (seen[overall] - seen[own] + _SMOOTHING)

    return [
        [sum(rate(question.task, feature, fold) for feature in one) for one in of_options]
        for question, of_options, fold in zip(questions, features, folds, strict=True)
    ]
