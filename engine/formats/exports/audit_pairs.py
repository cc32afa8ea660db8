"""Write an audit's pairs of answers, with their outcomes and costs, as CSV."""

import polars as pl

from cfgtui.engine.analysis.pairs import Pairing, PairOutcome, known_costs
from cfgtui.engine.formats.writing import to_csv


def pairs_csv(pairing: Pairing) -> bytes:
    """Encode the pairs as CSV, with a row for each question.

    With repeats, a question has a row for each pairing of runs, and `weight` is that row's share.
    """
    costs = list(known_costs(pairing.pairs))
    if pairing.cost_axis and pairing.cost_axis not in costs:
        costs.append(pairing.cost_axis)
    side_columns = [
        pl.col(f"{side}.{name}").alias(f"{side}_{name}")
        for name in ("run", "correct", "score", *costs)
        for side in ("a", "b")
    ]
    table = pairing.pairs.select(
        "question_key",
        pairing.question_column("video_name").alias("video_name"),
        pairing.question_column("task_type").alias("task_type"),
        pl.col("pair_outcome").alias("outcome"),
        (pl.col("pair_outcome") == PairOutcome.BOTH_RIGHT.value).alias("both_right"),
        pl.col("cost_change").alias("cost"),
        pl.lit(pairing.to_questions(1)).alias("weight"),
        *side_columns,
    )
    return to_csv(table.columns, table.iter_rows())
