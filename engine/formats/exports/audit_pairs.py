"""Write an audit's pairs, with their groups, as CSV."""

import polars as pl

from cfgtui.engine.analysis.pairs import Pairing, PairOutcome, known_costs
from cfgtui.engine.formats.writing import to_csv


def pairs_csv(pairing: Pairing) -> bytes:
    """With repeats there is a row for each pairing of runs, and its weight is its share."""
    costs = dict.fromkeys(filter(None, [*known_costs(pairing.pairs), pairing.cost_axis]))
    sided = ("run", "correct", "score", *costs)
    rows = pairing.pairs.select(
        "question_key",
        *(pairing.shared(name).alias(name) for name in ("video_name", "task_type")),
        pl.col("pair_outcome").alias("outcome"),
        (pl.col("pair_outcome") == PairOutcome.BOTH_RIGHT.value).alias("both_right"),
        pl.col("cost_change").alias("cost"),
        pl.lit(pairing.count(1)).alias("weight"),
        *(pl.col(f"{side}.{name}").alias(f"{side}_{name}") for name in sided for side in "ab"),
    )
    return to_csv(rows.columns, rows.iter_rows())
