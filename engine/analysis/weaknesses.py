"""Find the words, tags and tasks on which a run fails more than chance explains.

Among thousands of features some always look bad. So a feature must pass two tests, each against
the most extreme feature that chance gives: one shuffles the failures among a task's questions, and
the other flips the sign of whole videos, so that a few hard videos make no finding.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cfgtui.engine.analysis.estimates import RowIndices
from cfgtui.engine.analysis.resampling import Floats

MIN_QUESTIONS = 10
TASK = "task"

_SHUFFLES = 1000
_SHUFFLES_AT_ONCE = 100
_SIGNIFICANCE_LEVEL = 0.05 / 2  # Tasks are one search, and all other features are another.
_MAX_FINDINGS = 10


class Feature(NamedTuple):
    """Something that a question has, such as ("reference", "left hand") or ("tag", "room=lab")."""

    place: str
    text: str


@dataclass(frozen=True)
class Finding:
    """A feature whose questions fail too often."""

    feature: Feature
    rows: RowIndices
    """All the questions that have it."""
    p: float
    """Corrected for the whole search."""


def find_weaknesses(
    failures: Floats,
    features: Sequence[Collection[Feature]],
    tasks: Sequence[str],
    clusters: Sequence[str],
    seed: int,
) -> list[Finding]:
    """List the findings, the strongest first. `failures` is higher for a worse result.

    A word or a tag is compared with other questions of the same task. Each finding's questions are
    set aside before the next is sought, so that one weakness is not listed under several names.
    """
    if not len(failures):
        return []
    cluster_codes, task_codes = (
        np.unique(labels, return_inverse=True)[1] for labels in (clusters, tasks)
    )
    by_task = [[Feature(TASK, task)] for task in tasks]
    scored = [
        *_search(failures, features, task_codes, cluster_codes, seed),
        *_search(failures, by_task, np.zeros_like(task_codes), cluster_codes, seed),
    ]
    return [finding for _, finding in sorted(scored, key=lambda pair: -pair[0])][:_MAX_FINDINGS]


def _search(
    failures: Floats,
    features: Sequence[Collection[Feature]],
    strata: RowIndices,
    clusters: RowIndices,
    seed: int,
) -> list[tuple[float, Finding]]:
    names, has_feature = _feature_matrix(features)
    if not names:
        return []
    random = np.random.default_rng(seed)
    remaining = np.arange(len(failures))
    test = _Test(failures, has_feature, strata, clusters)
    shuffled_maxima, flipped_maxima = test.maxima_by_chance(random)
    findings: list[tuple[float, Finding]] = []
    while len(findings) < _MAX_FINDINGS:
        strengths, over_videos = test.statistics()
        p = np.maximum(
            _share_above(shuffled_maxima, strengths), _share_above(flipped_maxima, over_videos)
        )
        if not (p < _SIGNIFICANCE_LEVEL).any():
            break
        best = int(np.argmax(np.where(p < _SIGNIFICANCE_LEVEL, strengths.round(9), -np.inf)))
        rows = has_feature[:, [best]].nonzero()[0].astype(np.intp)
        findings.append((float(strengths[best]), Finding(names[best], rows, 2 * float(p[best]))))
        remaining = np.setdiff1d(remaining, rows)
        if not len(remaining):
            break
        test = _Test(
            failures[remaining], has_feature[remaining], strata[remaining], clusters[remaining]
        )
    return findings


def _feature_matrix(
    features: Sequence[Collection[Feature]],
) -> tuple[list[Feature], sparse.csr_array]:
    """Return the features that are common enough, and which questions have each."""
    counts = Counter(feature for of_question in features for feature in of_question)
    common = (
        name
        for name, count in counts.items()
        if MIN_QUESTIONS <= count <= len(features) - MIN_QUESTIONS
    )
    # Of features that are equally strong, the first is taken, so a phrase comes before its words.
    names = sorted(common, key=lambda name: (-name.text.count(" "), name))
    column_of = {name: column for column, name in enumerate(names)}
    columns = [
        [column_of[name] for name in of_question if name in column_of] for of_question in features
    ]
    starts = np.cumsum([0, *map(len, columns)])
    indices = np.fromiter((column for row in columns for column in row), np.intp)
    return names, sparse.csr_array(
        (np.ones(len(indices)), indices, starts), (len(features), len(names))
    )


class _Test:
    """Both statistics of every feature, on some of the questions."""

    def __init__(
        self,
        failures: Floats,
        has_feature: sparse.csr_array,
        strata: RowIndices,
        clusters: RowIndices,
    ) -> None:
        sizes = np.maximum(1, np.bincount(strata))
        self._excess = failures - (np.bincount(strata, failures) / sizes)[strata]
        self._strata = strata
        self._has_feature = has_feature
        counts = (_membership(strata) @ has_feature).toarray()
        variances = np.bincount(strata, self._excess**2) / sizes
        self._scale = _positive_root(variances @ (counts * (1 - counts / sizes[:, None])))

        # A video's part in a feature is the sum of its questions' excess, times how far each is
        # from the feature's mean. The second term is kept apart, so that the matrix stays sparse.
        self._shares = counts.sum(axis=0) / len(failures)
        self._by_video = _membership(clusters) @ sparse.diags_array(self._excess) @ has_feature
        self._video_excess = np.bincount(clusters, self._excess)
        self._video_scale = _positive_root(
            (self._by_video * self._by_video).sum(axis=0)
            - 2 * self._shares * (self._video_excess @ self._by_video)
            + self._shares**2 * (self._video_excess @ self._video_excess)
        )

    def statistics(self) -> tuple[Floats, Floats]:
        sums = self._excess @ self._has_feature
        return sums / self._scale, sums / self._video_scale

    def maxima_by_chance(self, random: np.random.Generator) -> tuple[Floats, Floats]:
        shuffled_maxima, flipped_maxima = [], []
        for _ in range(_SHUFFLES // _SHUFFLES_AT_ONCE):
            shuffled = np.tile(self._excess, (_SHUFFLES_AT_ONCE, 1))
            for stratum in np.unique(self._strata):
                inside = self._strata == stratum
                shuffled[:, inside] = random.permuted(shuffled[:, inside], axis=1)
            shuffled_maxima.append((shuffled @ self._has_feature / self._scale).max(axis=1))
            signs = random.choice([-1.0, 1.0], (_SHUFFLES_AT_ONCE, len(self._video_excess)))
            sums = signs @ self._by_video - np.outer(signs @ self._video_excess, self._shares)
            flipped_maxima.append((sums / self._video_scale).max(axis=1))
        return np.sort(np.concatenate(shuffled_maxima)), np.sort(np.concatenate(flipped_maxima))


def _membership(codes: RowIndices) -> sparse.csr_array:
    """Return the matrix that sums rows by their codes."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def _positive_root(variances: Floats) -> Floats:
    """A feature that cannot vary gets an infinite scale, and so a statistic of 0."""
    return np.where(variances > 1e-9, np.sqrt(np.abs(variances)), np.inf)


def _share_above(sorted_maxima: Floats, statistics: Floats) -> Floats:
    as_large = len(sorted_maxima) - np.searchsorted(sorted_maxima, statistics - 1e-9)
    return (as_large + 1) / (len(sorted_maxima) + 1)
