"""The benchmark's table: a figure for each task, and their means over tasks.

A run's results are a table with a row for each question. The rows may come in any order,
and text columns may be String, Categorical or Enum.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import polars as pl

from cfgtui.engine.analysis.estimates import ClusteredSample, Measure, estimate
from cfgtui.engine.analysis.pairs import SCORE_COLUMNS, clusters_of
from cfgtui.engine.analysis.resampling import Interval
from cfgtui.engine.analysis.score_records import Figures, Means, RunScore, RunSummary, TaskScore
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.judgments import TOP_SCORE
from cfgtui.store.evaluation.results import ResultStatus

_IS_SCORED = pl.col("status") == ResultStatus.SCORED.value
_CLOSED_ACCURACY = pl.col("correct").filter("closed").mean()
_LISTED_STATUSES = (ResultStatus.FAILED, ResultStatus.UNSCORED, ResultStatus.STALE)
_MISSING_STATUSES = (ResultStatus.FAILED, ResultStatus.CONTENT_FILTERED, ResultStatus.UNSCORED)


def summarize_run(results: pl.DataFrame) -> RunSummary:
    """Compute a run's figures and count its results, with no resampling."""
    scored = results.filter(_IS_SCORED)
    means = _macro_averages(scored.lazy())
    figures = Figures(means.closed, means.open, scored.select(pl.col("correct").mean()).item())
    cut_off, no_choice = _count_inconclusive(scored)
    return RunSummary(
        **vars(figures),
        n=scored.height,
        cut_off=cut_off,
        no_choice=no_choice,
        best_case=_best_case(scored) if cut_off or no_choice else figures,
        counts=_count_statuses(results),
    )


def task_scores(results: pl.DataFrame, task_order: Sequence[str]) -> dict[str, TaskScore]:
    """Compute the figures of each task that has a scored result, with no resampling.

    Tasks that `task_order` does not name come last, in alphabetical order.
    """
    table = (
        results.lazy()
        .filter(_IS_SCORED)
        .group_by("task_type")
        .agg(
            *(_mean_score(column) for column in SCORE_COLUMNS),
            n=pl.len(),
            accuracy=pl.col("correct").mean(),
            gate_pass_rate=pl.col("gate_passed").mean(),
            closed_accuracy=_CLOSED_ACCURACY,
        )
        .collect()
    )
    figures = table.rows_by_key("task_type", named=True, unique=True)
    tasks = [task for task in task_order if task in figures]
    tasks += sorted(figures.keys() - set(task_order))
    return {task: TaskScore(**figures[task]) for task in tasks}


def score_runs(
    results_by_run: Mapping[str, pl.DataFrame], task_order: Sequence[str], seed: int
) -> dict[str, RunScore]:
    """Score several runs, giving each the figures and intervals that it would get alone.

    The bootstrap weights depend only on the seed and the number of videos, so runs that have the
    same number share one set. Drawing the weights is most of the work. `costs` is left empty.
    """
    scores = {}
    measures_by_cluster_count: dict[int, dict[tuple[str, str], Measure]] = defaultdict(dict)
    for run, unsorted in results_by_run.items():
        # The last digits of a sum of floats depend on the order of its terms. Any fixed order
        # will do, and hashes sort faster than text.
        results = unsorted.sort(pl.col("question_key").cast(pl.String).hash())
        scored = results.filter(_IS_SCORED)
        scores[run] = _score_without_intervals(results, scored, task_order)
        sample = ClusteredSample(clusters_of(scored))
        for name, measure in _measures(scored, sample, scores[run].tasks).items():
            measures_by_cluster_count[sample.cluster_count][run, name] = measure

    intervals: dict[str, dict[str, Interval | None]] = defaultdict(dict)
    for measures in measures_by_cluster_count.values():
        for (run, name), result in estimate(measures, seed).items():
            intervals[run][name] = result.ci
    return {run: replace(score, ci=intervals[run]) for run, score in scores.items()}


def lacks_score_scale(prefix: str = "") -> pl.Expr:
    """Tell whether one task's open answers were judged right or wrong, but not scored 0 to 10.

    The only scores of such a task are the zeros of failed gates and cut-off replies, so their mean
    would mislead. Evaluate the expression within each task.
    """
    closed = pl.col(f"{prefix}closed")
    score = pl.col(f"{prefix}score")
    return ((~closed & score.is_null()).any() & (score.max() == 0)).fill_null(False)


def is_inconclusive(prefix: str = "") -> pl.Expr:
    """Tell whether an answer was cut off or named no choice, and counts as wrong.

    One may count as right all the same, by a person's mark or an imported verdict.
    """
    outcome = pl.col(f"{prefix}outcome")
    is_ungraded = (outcome == Outcome.CUT_OFF.value) | (outcome == Outcome.NO_CHOICE.value)
    return (is_ungraded & ~pl.col(f"{prefix}correct")).fill_null(False)


def _score_without_intervals(
    results: pl.DataFrame, scored: pl.DataFrame, task_order: Sequence[str]
) -> RunScore:
    tasks = task_scores(scored, task_order)
    counts = _count_statuses(results)
    figures = Figures(
        closed=_mean_of_known(task.closed_accuracy for task in tasks.values()),
        open=_mean_of_known(task.score for task in tasks.values()),
        accuracy=scored.select(pl.col("correct").mean()).item(),
    )
    cut_off, no_choice = _count_inconclusive(scored)
    left_out_keys = {status.value: _keys_with(status, results) for status in _LISTED_STATUSES}
    if counts[filtered := ResultStatus.CONTENT_FILTERED]:
        left_out_keys[filtered.value] = _keys_with(filtered, results)
    return RunScore(
        tasks=tasks,
        **vars(figures),
        ci={},
        costs={},
        videos=scored["video_name"].drop_nulls().n_unique(),
        n=scored.height,
        cut_off=cut_off,
        no_choice=no_choice,
        best_case=_best_case(scored) if cut_off or no_choice else figures,
        failed=counts[ResultStatus.FAILED],
        content_filtered=counts[ResultStatus.CONTENT_FILTERED],
        unscored=counts[ResultStatus.UNSCORED],
        stale=counts[ResultStatus.STALE],
        excluded=counts[ResultStatus.EXCLUDED],
        held_out=counts[ResultStatus.HELD_OUT],
        unverified=scored.select(
            (pl.col("question_state").cast(pl.String) != "verified").sum()
        ).item(),
        missing_as_zero=_macro_averages(_with_missing_as_zero(results)),
        left_out_keys=left_out_keys,
    )


def _count_inconclusive(scored: pl.DataFrame) -> tuple[int, int]:
    """Count the answers that were cut off, and those that named no choice, among the wrong ones."""
    counts = dict(scored["outcome"].filter(~scored["correct"]).value_counts().iter_rows())
    return counts.get(Outcome.CUT_OFF, 0), counts.get(Outcome.NO_CHOICE, 0)


def _best_case(scored: pl.DataFrame) -> Figures:
    """Compute the figures as if every inconclusive answer were right, with the top score."""
    gets_top_score = is_inconclusive() & ~pl.col("closed") & ~lacks_score_scale().over("task_type")
    best = scored.with_columns(
        correct=pl.col("correct") | is_inconclusive(),
        score=pl.when(gets_top_score).then(TOP_SCORE).otherwise("score"),
    )
    means = _macro_averages(best.lazy())
    return Figures(means.closed, means.open, best.select(pl.col("correct").mean()).item())


def _count_statuses(results: pl.DataFrame) -> dict[ResultStatus, int]:
    counts = dict(results["status"].value_counts().iter_rows())
    return {status: counts.get(status, 0) for status in ResultStatus}


def _keys_with(status: ResultStatus, results: pl.DataFrame) -> list[str]:
    return sorted(results["question_key"].filter(results["status"] == status.value))


def _with_missing_as_zero(results: pl.DataFrame) -> pl.LazyFrame:
    """Return the scored results, and the missing ones as wrong answers that score 0."""
    is_missing = pl.any_horizontal(pl.col("status") == status.value for status in _MISSING_STATUSES)
    return (
        results.lazy()
        .filter(_IS_SCORED | is_missing)
        .with_columns(
            correct=pl.col("correct").fill_null(False),
            score=pl.when(is_missing & ~pl.col("closed")).then(0.0).otherwise("score"),
        )
    )


def _macro_averages(results: pl.LazyFrame) -> Means:
    by_task = results.group_by("task_type").agg(_CLOSED_ACCURACY, _mean_score("score")).collect()
    return Means(_mean_of_known(by_task["correct"]), _mean_of_known(by_task["score"]))


def _mean_score(column: str) -> pl.Expr:
    return pl.when(~lacks_score_scale()).then(pl.col(column).mean()).alias(column)


def _mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _measures(
    scored: pl.DataFrame, sample: ClusteredSample, tasks: Mapping[str, TaskScore]
) -> dict[str, Measure]:
    """Sum by video what the three intervals need."""
    correct = scored["correct"].cast(pl.Float64).to_numpy()
    score = scored["score"].cast(pl.Float64).to_numpy()
    is_closed = scored["closed"].fill_null(False).to_numpy()
    by_task = scored.select("task_type").with_row_index().partition_by("task_type", as_dict=True)
    closed_mean: Measure = []
    open_mean: Measure = []
    for task in sorted(tasks):
        rows = by_task[(task,)]["index"].to_numpy()
        closed_mean += sample.mean(correct, rows[is_closed[rows]])
        if tasks[task].score is not None:
            open_mean += sample.mean(score, rows)
    accuracy = sample.mean(correct, sample.all_rows)
    return {"closed": closed_mean, "open": open_mean, "accuracy": accuracy}
