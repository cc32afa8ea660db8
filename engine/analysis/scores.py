"""The benchmark's table: a figure for each task, and their means over tasks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import polars as pl

from cfgtui.store.results import Status


@dataclass(frozen=True)
class TaskScore:
    """Shares are fractions, and scores run from 0 to 10."""

    n: int
    accuracy: float | None
    score: float | None
    correctness: float | None
    detailedness: float | None
    gate_pass_rate: float | None


@dataclass(frozen=True)
class Means:
    closed: float | None
    open: float | None


@dataclass(frozen=True)
class RunScore:
    tasks: dict[str, TaskScore]
    closed: float | None
    open: float | None
    n: int
    failed: int
    unscored: int
    stale: int
    excluded: int
    unverified: int
    """Scored questions of the project that are not verified."""
    missing_as_zero: Means
    """The means with failed and unscored questions counted as 0."""
    left_out_keys: dict[str, list[str]]


def score_run(results: pl.DataFrame, task_order: Sequence[str] = ()) -> RunScore:
    def having(*statuses: Status) -> pl.DataFrame:
        return results.filter(pl.col("status").is_in([status.value for status in statuses]))

    scored = having(Status.SCORED)
    by_task = {str(task): rows for (task,), rows in scored.group_by("task_type")}
    order = [task for task in task_order if task in by_task]
    missing = pl.col("status") != Status.SCORED.value
    with_zeros = having(Status.SCORED, Status.FAILED, Status.UNSCORED).with_columns(
        correct=pl.col("correct").fill_null(False),
        score=pl.when(missing & ~pl.col("closed")).then(0.0).otherwise("score"),
    )
    means = _means(scored)
    return RunScore(
        tasks={t: _task_score(by_task[t]) for t in order + sorted(by_task.keys() - set(order))},
        closed=means.closed,
        open=means.open,
        n=scored.height,
        failed=having(Status.FAILED).height,
        unscored=having(Status.UNSCORED).height,
        stale=having(Status.STALE).height,
        excluded=having(Status.EXCLUDED).height,
        unverified=scored.filter(pl.col("question_state") != "verified").height,
        missing_as_zero=_means(with_zeros),
        left_out_keys={
            status.value: having(status)["question_key"].sort().to_list()
            for status in (Status.FAILED, Status.UNSCORED, Status.STALE)
        },
    )


def _task_score(rows: pl.DataFrame) -> TaskScore:
    names = ("correct", "score", "correctness", "detailedness", "gate_passed")
    figures = _comparable(rows).select(pl.col(name).mean() for name in names)
    return TaskScore(rows.height, *figures.row(0))


def _means(rows: pl.DataFrame) -> Means:
    tasks = _comparable(rows).group_by("task_type")
    by_task = tasks.agg(pl.col("correct").filter("closed").mean(), pl.col("score").mean())
    by_task = by_task.sort("task_type")
    return Means(_mean(by_task["correct"]), _mean(by_task["score"]))


def _comparable(rows: pl.DataFrame) -> pl.DataFrame:
    """Drop the scores of a task whose open answers were only called right or wrong.

    Its only scores are the zeros of failed gates and cut-off replies, which average to nothing.
    """
    verdict_only = ~pl.col("closed") & pl.col("score").is_null()
    unscaled = (verdict_only.any() & (pl.col("score").max() == 0)).over("task_type")
    scales = ("score", "correctness", "detailedness")
    return rows.with_columns(pl.when(~unscaled).then(pl.col(name)).alias(name) for name in scales)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
