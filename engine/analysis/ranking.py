"""Rank runs on their shared questions, with intervals that hold for all the ranks at once.

Every pair of runs is tested on the questions that both are scored on, with videos as the units.
One correction covers all the pairs: Romano and Wolf's step-down on the largest statistic.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from cfgtui.engine.analysis.estimates import RowIndices
from cfgtui.engine.analysis.resampling import RESAMPLES, Floats

MIN_COVERAGE = 0.5
"""A run is ranked if it is scored on at least this share of the questions of the largest run."""

_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Standing:
    """Where one run stands among those that are ranked."""

    rank: tuple[int, int]
    """Its best and its worst possible rank."""
    beats: list[str]
    """The runs than which it is surely more often right."""
    shared_questions: int
    shared_accuracy: float | None
    """Its accuracy on the questions that every ranked run is scored on."""


def rank_runs(scored_by_run: Mapping[str, pl.DataFrame], seed: int) -> dict[str, Standing]:
    """Rank the runs that cover enough.

    A table has `question_key`, `cluster` and `correct`, which is null if it must not be compared.
    """
    most = max((table.height for table in scored_by_run.values()), default=0)
    tables = {
        run: table
        for run, table in scored_by_run.items()
        if table.height >= max(1, MIN_COVERAGE * most)
    }
    if not tables:
        return {}
    names = list(tables)
    rows = pl.concat(table.with_columns(run=number) for number, table in enumerate(tables.values()))
    questions, clusters = (_number_labels(rows[name]) for name in ("question_key", "cluster"))
    correct = np.full((len(names), questions.max() + 1), np.nan)
    correct[rows["run"].to_numpy(), questions] = rows["correct"].to_numpy()
    cluster_of_question = np.zeros(correct.shape[1], np.intp)
    cluster_of_question[questions] = clusters

    pairs = list(combinations(range(len(names)), 2))
    differences = np.zeros((clusters.max() + 1, len(pairs)))
    for column, (first, second) in enumerate(pairs):
        difference = np.nan_to_num(correct[first] - correct[second])
        differences[:, column] = np.bincount(cluster_of_question, difference, len(differences))
    beats = np.zeros((len(names), len(names)), bool)
    for column in _surely_different(differences, seed):
        winner, loser = pairs[column] if differences[:, column].sum() > 0 else pairs[column][::-1]
        beats[winner, loser] = True

    shared = correct[:, ~np.isnan(correct).any(axis=0)]
    return {
        name: Standing(
            rank=(1 + int(beats[:, index].sum()), len(names) - int(beats[index].sum())),
            beats=[
                other for other, is_beaten in zip(names, beats[index], strict=True) if is_beaten
            ],
            shared_questions=shared.shape[1],
            shared_accuracy=float(shared[index].mean()) if shared.size else None,
        )
        for index, name in enumerate(names)
    }


def _number_labels(labels: pl.Series) -> RowIndices:
    """Number the labels in alphabetical order. Every run repeats them, so each is sorted once."""
    labels = labels.cast(pl.String)
    return labels.cast(pl.Enum(labels.unique().sort())).to_physical().to_numpy().astype(np.intp)


def _surely_different(differences: Floats, seed: int) -> list[int]:
    """Return the columns whose sums are not zero by chance. A row is a cluster."""
    scale = np.sqrt((differences**2).sum(axis=0))
    if not scale.any():
        return []
    scale[scale == 0] = 1
    # One question is taken off each lead, as the counts are whole and the normal curve is smooth.
    statistics = (np.abs(differences.sum(axis=0)) - 1) / scale
    # These draws have the statistics' correlation, however many clusters there are.
    factor = np.linalg.qr(differences / scale, mode="r")
    draws = np.abs(np.random.default_rng(seed).standard_normal((RESAMPLES, len(factor))) @ factor)
    undecided = np.ones(len(statistics), bool)
    while undecided.any():
        threshold = np.quantile(draws[:, undecided].max(axis=1), _CONFIDENCE)
        rejected = undecided & (statistics > threshold)
        if not rejected.any():
            break
        undecided &= ~rejected
    return np.flatnonzero(~undecided).tolist()
