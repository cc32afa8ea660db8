"""People's part in an audit: the judgments that they overrode, and the answers that they prefer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from cfgtui.engine.analysis.audit_records import Overrides, Preferences
from cfgtui.engine.analysis.pairs import Pairing
from cfgtui.engine.analysis.rater_statistics import estimate_statistic, mean_error
from cfgtui.store.evaluation.preferences import Preference


class ClusteredPreference(NamedTuple):
    """A reviewer's preference on a pair, with the cluster that the pair is resampled in."""

    cluster: str
    preference: Preference


def count_overrides(pairs: pl.DataFrame, side: str) -> Overrides:
    """Count one side's answers that a person marked. An answer in several pairs counts once."""
    marks = pairs.select(f"{side}.answer_id", f"{side}.marked_by", blind=f"{side}.marked_blind")
    is_blind = marks.drop_nulls().unique()["blind"].to_list()
    return Overrides(blind=is_blind.count(True), not_blind=is_blind.count(False))


def find_preferences(
    pairing: Pairing, preferences: Iterable[Preference], cluster: str | None = None
) -> list[ClusteredPreference]:
    """Find the preferences that are on these pairs, turned so that their A is the pairing's A.

    A pair counts even if it has not been judged, but not if one of its answers is stale.
    """
    candidates = []
    for preference in preferences:
        candidates += [preference, preference.swapped()]
    if not candidates:
        return []

    has_preference = pl.col("a.answer_id").is_in([preference.a for preference in candidates])
    cluster_by_answers = {}
    for rows in (pairing.pairs, pairing.left_out_pairs.filter(why="unscored")):
        ids = rows.filter(has_preference).select(
            "a.answer_id", "b.answer_id", pairing.cluster(cluster)
        )
        for answer_a, answer_b, label in ids.iter_rows():
            cluster_by_answers[answer_a, answer_b] = label
    return [
        ClusteredPreference(cluster_by_answers[preference.a, preference.b], preference)
        for preference in candidates
        if (preference.a, preference.b) in cluster_by_answers
    ]


def summarize_preferences(
    preferences: Sequence[ClusteredPreference], seed: int | None
) -> Preferences:
    """Count the preferences, and estimate B's share. Without a seed there is no interval."""
    votes = [preference.for_b for _, preference in preferences]
    for_b = votes.count(1)
    ties = votes.count(0.5)
    interval = None
    if seed is not None:
        # The mean of the votes is their mean error against zero.
        ratings = [(cluster, preference.for_b or 0, 0.0) for cluster, preference in preferences]
        interval = estimate_statistic(mean_error, ratings, seed).ci
    return Preferences(
        n=len(votes),
        a=votes.count(0),
        b=for_b,
        ties=ties,
        blind=sum(preference.blind for _, preference in preferences),
        share_b=(for_b + ties / 2) / len(votes) if votes else None,
        ci=interval,
    )
