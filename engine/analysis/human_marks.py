"""People's part in an audit: the judgments that they overrode, and the answers that they prefer."""

from collections.abc import Iterable

import polars as pl

from cfgtui.engine.analysis import rater_statistics
from cfgtui.engine.analysis.audit_records import Overrides, Preferences
from cfgtui.engine.analysis.pairs import Pairing
from cfgtui.store.evaluation.preferences import Preference

Stated = list[tuple[str, Preference]]
"""Preferences on some pairs, each with its video."""


def overrides(pairs: pl.DataFrame, side: str) -> Overrides:
    marked = pairs.select(f"{side}.answer_id", f"{side}.marked_by", blind=f"{side}.marked_blind")
    blind = marked.drop_nulls().unique()["blind"].to_list()
    return Overrides(sum(blind), len(blind) - sum(blind))


def stated_on(pairing: Pairing, every: Iterable[Preference], cluster: str | None = None) -> Stated:
    """A pair needs no judgment to be preferred, but its answers must be fresh."""
    both_ways = [way for each in every for way in (each, each.swapped())]
    concerned = pl.col("a.answer_id").is_in([each.a for each in both_ways])
    videos: dict[tuple[int, int], str] = {}
    for rows in (pairing.pairs, pairing.rest.filter(why="unscored")) if both_ways else ():
        ids = rows.filter(concerned).select("a.answer_id", "b.answer_id", pairing.cluster(cluster))
        videos |= {(a, b): video for a, b, video in ids.iter_rows()}
    return [(videos[each.a, each.b], each) for each in both_ways if (each.a, each.b) in videos]


def preferred(stated: Stated, seed: int | None) -> Preferences:
    ours = [each for _, each in stated]
    rated = [(video, each.for_b or 0, 0.0) for video, each in stated]
    a, ties, b = (sum(each.for_b == value for each in ours) for value in (0, 0.5, 1))
    return Preferences(
        len(ours),
        a,
        b,
        ties,
        sum(each.blind for each in ours),
        (b + ties / 2) / len(ours) if ours else None,
        None
        if seed is None
        else rater_statistics.estimate_statistic(rater_statistics.mean_error, rated, seed).ci,
    )
