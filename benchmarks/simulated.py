"""Results of two made-up systems, as the frames that an audit reads."""

import numpy as np
import polars as pl

from cfgtui.engine.results.tables import ALL_COLUMNS, FLAG_COLUMNS, NUMERIC_COLUMNS
from cfgtui.store.evaluation.answers import COST_FIELDS
from cfgtui.store.folder.settings import Settings


def side(videos: np.ndarray, run: str, **columns: object) -> pl.DataFrame:
    """Return one run's results. `videos` holds each question's video."""
    table = pl.DataFrame(columns).with_columns(
        question_key=pl.int_range(pl.len()).cast(pl.String),
        video_name=pl.Series(videos).cast(pl.String),
        run=pl.lit(run),
        status=pl.lit("scored"),
    )
    types = dict.fromkeys([*ALL_COLUMNS, "tier"], pl.String)
    types |= dict.fromkeys(FLAG_COLUMNS, pl.Boolean) | dict.fromkeys(NUMERIC_COLUMNS, pl.Float64)
    types["answer_id"] = pl.Int64
    del types["tags"]
    defaults = {"closed": True, "task_type": "FAU"}
    return table.with_columns(
        pl.lit(defaults.get(name), column_type).alias(name)
        for name, column_type in types.items()
        if name not in table
    )


def equal_systems(
    random: np.random.Generator, video_count: int, repeats: int, run_effect: float
) -> list[pl.DataFrame]:
    """Videos of 2 to 28 questions, each of which suits one system more than the other."""
    videos = np.repeat(range(video_count), random.integers(2, 29, video_count))
    ease = random.normal(0.3, 1, len(videos))
    sides = []
    for name in "ab":
        suits, runs = random.normal(0, 0.8, video_count)[videos], []
        for repeat in range(repeats):
            luck = random.normal(0, run_effect) + random.logistic(size=len(videos))
            runs.append(side(videos, f"{name}{repeat}", correct=ease + suits + luck > 0))
        sides.append(pl.concat(runs))
    return sides


def agents(video_count: int, question_count: int) -> list[pl.DataFrame]:
    """With every cost, on the default taxonomy."""
    random, settings = np.random.default_rng(0), Settings()
    videos = np.sort(random.integers(0, video_count, question_count))
    tasks = random.choice(
        list(settings.task_mix), question_count, p=list(settings.task_mix.values())
    )
    tiers = {code: tier for tier, codes in settings.tiers.items() for code in codes}
    closed = np.isin(tasks, [code for code in tiers if settings.form_of(code) == "closed"])
    sides = []
    for name, accuracy in (("a", 0.60), ("b", 0.68)):
        score = pl.Series(np.where(closed, np.nan, random.integers(0, 11, question_count)))
        columns = {cost: 1.0 + random.poisson(4, question_count) for cost in COST_FIELDS}
        right = random.random(question_count) < accuracy
        found = side(videos, name, **columns, correct=right, closed=closed, task_type=tasks)
        sides.append(
            found.with_columns(score=score.fill_nan(None), tier=pl.col("task_type").replace(tiers))
        )
    return sides
