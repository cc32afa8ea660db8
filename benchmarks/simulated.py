"""Simulate the results of two systems, as the tables that an audit reads."""

import numpy as np
import polars as pl

from cfgtui.engine.results.tables import ALL_COLUMNS, FLAG_COLUMNS, NUMERIC_COLUMNS
from cfgtui.store.evaluation.answers import COST_FIELDS
from cfgtui.store.folder.settings import Settings

_DEFAULT_VALUES = {"closed": True, "task_type": "FAU"}


def results_table(videos: np.ndarray, run: str, **columns: object) -> pl.DataFrame:
    """Return one run's table of scored results. `videos` has the video of each question.

    The columns that are left out are null, except for those in `_DEFAULT_VALUES`.
    """
    table = pl.DataFrame(columns).with_columns(
        question_key=pl.int_range(pl.len()).cast(pl.String),
        video_name=pl.Series(videos).cast(pl.String),
        run=pl.lit(run),
        status=pl.lit("scored"),
    )
    return table.with_columns(
        pl.lit(_DEFAULT_VALUES.get(name), column_type).alias(name)
        for name, column_type in _column_types().items()
        if name not in table
    )


def _column_types() -> dict[str, type[pl.DataType]]:
    types = dict.fromkeys([*ALL_COLUMNS, "tier"], pl.String)
    types |= dict.fromkeys(FLAG_COLUMNS, pl.Boolean)
    types |= dict.fromkeys(NUMERIC_COLUMNS, pl.Float64)
    types["answer_id"] = pl.Int64
    del types["tags"]
    return types


def equal_systems(
    random: np.random.Generator, video_count: int, repeats: int, run_effect: float
) -> list[pl.DataFrame]:
    """Return the results of two systems that are equally good on average, with `repeats` runs each.

    Correctness follows a logistic model. A video has 2 to 28 questions and suits one system more
    than the other, so its questions are not independent. `run_effect` is the standard deviation of
    a shift that applies to all of a run's answers.
    """
    videos = np.repeat(range(video_count), random.integers(2, 29, video_count))
    question_ease = random.normal(0.3, 1, len(videos))
    sides = []
    for system in ("a", "b"):
        video_effect = random.normal(0, 0.8, video_count)[videos]
        runs = []
        for repeat in range(repeats):
            noise = random.normal(0, run_effect) + random.logistic(size=len(videos))
            correct = question_ease + video_effect + noise > 0
            runs.append(results_table(videos, f"{system}{repeat}", correct=correct))
        sides.append(pl.concat(runs))
    return sides


def agents(video_count: int, question_count: int) -> list[pl.DataFrame]:
    """Return the results of two agents, 60% and 68% correct, with a value for each cost.

    The questions follow the default mix of task types.
    """
    random = np.random.default_rng(0)
    settings = Settings()
    videos = np.sort(random.integers(0, video_count, question_count))
    task_types = random.choice(
        list(settings.task_mix), question_count, p=list(settings.task_mix.values())
    )
    tier_by_task = {task: tier for tier, tasks in settings.tiers.items() for task in tasks}
    closed_tasks = [task for task in tier_by_task if settings.form_of(task) == "closed"]
    closed = np.isin(task_types, closed_tasks)
    sides = []
    for system, accuracy in (("a", 0.60), ("b", 0.68)):
        scores = pl.Series(np.where(closed, np.nan, random.integers(0, 11, question_count)))
        costs = {cost: 1.0 + random.poisson(4, question_count) for cost in COST_FIELDS}
        correct = random.random(question_count) < accuracy
        table = results_table(
            videos, system, **costs, correct=correct, closed=closed, task_type=task_types
        )
        sides.append(
            table.with_columns(
                score=scores.fill_nan(None), tier=pl.col("task_type").replace(tier_by_task)
            )
        )
    return sides
