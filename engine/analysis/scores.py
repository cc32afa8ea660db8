"""The benchmark's table: a figure for each task, and their means over tasks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import polars as pl

from cfgtui.engine.analysis.estimates import Ratio, Sample, estimate
from cfgtui.engine.analysis.pairs import SCORE_COLUMNS, cluster_of
from cfgtui.engine.analysis.resampling import Floats, Interval
from cfgtui.store.evaluation.answers import COST_FIELDS
from cfgtui.store.evaluation.results import ResultStatus


@dataclass(frozen=True)
class TaskScore:
    """Shares are fractions, and scores run from 0 to 10."""

    n: int
    accuracy: float | None
    score: float | None
    correctness: float | None
    detailedness: float | None
    gate_pass_rate: float | None
    closed_accuracy: float | None
    """Over its closed questions alone, which is what the closed mean takes."""


@dataclass(frozen=True)
class Means:
    closed: float | None
    open: float | None


@dataclass(frozen=True)
class RunScore:
    tasks: dict[str, TaskScore]
    closed: float | None
    open: float | None
    accuracy: float | None
    """Over questions, closed and open."""
    ci: dict[str, Interval | None]
    """Of those three, over whole videos."""
    costs: dict[str, float]
    """Means over the scored questions."""
    videos: int
    n: int
    failed: int
    unscored: int
    stale: int
    excluded: int
    held_out: int
    unverified: int
    """Scored questions of the project that are not verified."""
    missing_as_zero: Means
    """The means with failed and unscored questions counted as 0."""
    left_out_keys: dict[str, list[str]]


@dataclass(frozen=True)
class RunSummary:
    """The part of a run's score that is kept live on screen."""

    means: Means
    counts: dict[ResultStatus, int]


def summarize_run(results: pl.DataFrame) -> RunSummary:
    counts = dict(results["status"].value_counts().iter_rows())
    scored = results.select("task_type", "closed", "correct", "score").filter(
        results["status"] == ResultStatus.SCORED.value
    )
    return RunSummary(_means(scored), {status: counts.get(status, 0) for status in ResultStatus})


def score_run(results: pl.DataFrame, task_order: Sequence[str], seed: int) -> RunScore:
    def having(*statuses: ResultStatus) -> pl.DataFrame:
        return results.filter(pl.col("status").is_in([status.value for status in statuses]))

    scored = having(ResultStatus.SCORED)
    by_task = {str(task): rows for (task,), rows in scored.group_by("task_type")}
    order = [task for task in task_order if task in by_task]
    missing = pl.col("status") != ResultStatus.SCORED.value
    with_zeros = having(
        ResultStatus.SCORED, ResultStatus.FAILED, ResultStatus.UNSCORED
    ).with_columns(
        correct=pl.col("correct").fill_null(False),
        score=pl.when(missing & ~pl.col("closed")).then(0.0).otherwise("score"),
    )
    means, costs = _means(scored), scored.select(COST_FIELDS).mean().row(0, named=True)
    return RunScore(
        tasks={t: _task_score(by_task[t]) for t in order + sorted(by_task.keys() - set(order))},
        closed=means.closed,
        open=means.open,
        accuracy=scored.select(pl.col("correct").mean()).item(),
        ci=_intervals(scored, seed),
        costs={cost: mean for cost, mean in costs.items() if mean is not None},
        videos=scored["video_name"].drop_nulls().n_unique(),
        n=scored.height,
        failed=having(ResultStatus.FAILED).height,
        unscored=having(ResultStatus.UNSCORED).height,
        stale=having(ResultStatus.STALE).height,
        excluded=having(ResultStatus.EXCLUDED).height,
        held_out=having(ResultStatus.HELD_OUT).height,
        unverified=scored.filter(pl.col("question_state") != "verified").height,
        missing_as_zero=_means(with_zeros),
        left_out_keys={
            status.value: having(status)["question_key"].sort().to_list()
            for status in (ResultStatus.FAILED, ResultStatus.UNSCORED, ResultStatus.STALE)
        },
    )


def _task_score(rows: pl.DataFrame) -> TaskScore:
    names = ("correct", "score", "correctness", "detailedness", "gate_passed")
    figures = _comparable(rows).select(pl.col(name).mean() for name in names)
    closed = rows.select(closed=pl.col("correct").filter("closed").mean())
    return TaskScore(rows.height, *figures.hstack(closed).row(0))


def _means(rows: pl.DataFrame) -> Means:
    tasks = _comparable(rows).group_by("task_type")
    by_task = tasks.agg(pl.col("correct").filter("closed").mean(), pl.col("score").mean())
    by_task = by_task.sort("task_type")
    return Means(_mean(by_task["correct"]), _mean(by_task["score"]))


def unscaled(prefix: str = "") -> pl.Expr:
    """Whether a row's task has open answers that were only called right or wrong.

    Its only scores are the zeros of failed gates and cut-off replies, which average to nothing.
    """
    closed, score = pl.col(f"{prefix}closed"), pl.col(f"{prefix}score")
    found = ((~closed & score.is_null()).any() & (score.max() == 0)).over(f"{prefix}task_type")
    return found.fill_null(False)


def _comparable(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        pl.when(~unscaled()).then(name).alias(name) for name in SCORE_COLUMNS if name in rows
    )


def _intervals(scored: pl.DataFrame, seed: int) -> dict[str, Interval | None]:
    """Each figure is estimated as its difference from nothing."""
    rows = _comparable(scored).with_row_index()
    videos = rows.select(cluster_of(pl.col("video_name"))).to_series()
    one_run, nothing = pl.repeat(0, rows.height, eager=True), np.zeros(rows.height)
    sample = Sample(videos, one_run, one_run)
    right, score = (rows[name].cast(pl.Float64).to_numpy() for name in ("correct", "score"))

    def over_tasks(values: Floats, some: pl.DataFrame) -> list[Ratio]:
        tasks = some.sort("task_type", "index").partition_by("task_type")
        indexes = (task["index"].to_numpy() for task in tasks)
        return [ratio for index in indexes for ratio in sample.ratio(nothing, values, index)]

    measures = {
        "closed": over_tasks(right, rows.filter("closed")),
        "open": over_tasks(score, rows),
        "accuracy": sample.ratio(nothing, right, sample.every),
    }
    return {name: found.ci for name, found in estimate(measures, seed).items()}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
