"""A project's runs as rows of the benchmark's table."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cfgtui.engine.analysis import scores
from cfgtui.engine.analysis.score_caveats import with_caveats
from cfgtui.engine.analysis.score_records import RunScore, RunSummary
from cfgtui.engine.results.run_lookup import find_run, select_runs
from cfgtui.engine.results.tables import ALL_COLUMNS, keep_verified, read_counted_columns, read_runs
from cfgtui.store.evaluation import runs, stored_results
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.evaluation.stored_results import TEXT_COLUMNS
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import model_warnings

_COLUMNS_TO_SCORE = (
    "question_key",
    "video_name",
    "task_type",
    "question_state",
    "status",
    "outcome",
    "closed",
    "correct",
    "gate_passed",
    "score",
    "correctness",
    "detailedness",
)


def read_results(
    project: Project, run: str, *, verified: bool = False, text: bool = True
) -> pl.DataFrame:
    """Return a table with a row for each answer of a run: its status, scores, costs and tags.

    `verified` keeps only verified questions, and `text=False` leaves out questions and replies.
    """
    columns = (*ALL_COLUMNS, *TEXT_COLUMNS) if text else ALL_COLUMNS
    table = keep_verified(read_runs(project, [find_run(project, run)], columns), verified=verified)
    return table.with_columns(pl.col(pl.Categorical).cast(pl.String)).sort("question_key")


def score(project: Project, run: str, *, verified: bool = False, seed: int = 0) -> RunScore:
    """Return a run's row of the benchmark's table. `seed` is for the intervals' resampling."""
    (run_score,) = _score(project, [find_run(project, run)], verified, seed).values()
    return run_score


def score_runs(
    project: Project, names: Sequence[str], *, verified: bool = False, seed: int = 0
) -> dict[str, RunScore]:
    """Score the named runs and the runs of the named systems. With no names, score every run."""
    return _score(project, select_runs(project, names), verified, seed)


def summarize_runs(project: Project) -> dict[str, RunSummary]:
    """Return each run's means and counts, without intervals. This is quick enough to keep live."""
    with project.db.read():
        all_runs = runs.list_all(project.db)
        summaries = {run.name: summarize_run(project, run) for run in all_runs}
    return with_caveats(summaries, all_runs)


def summarize_run(project: Project, run: Run) -> RunSummary:
    """Return one run's means and counts, without intervals or a caveat."""
    return scores.summarize_run(read_counted_columns(project, run))


def _score(
    project: Project, selected_runs: Sequence[Run], verified: bool, seed: int
) -> dict[str, RunScore]:
    with project.db.read():
        tables = {
            run.name: keep_verified(read_runs(project, [run], _COLUMNS_TO_SCORE), verified=verified)
            for run in selected_runs
        }
        costs = {
            run.name: stored_results.mean_costs(project.db, run.id, verified=verified)
            for run in selected_runs
        }
        warnings = model_warnings.list_all(project.db)
    figures = scores.score_runs(tables, list(project.settings.tasks), seed)
    run_scores = {
        run.name: replace(
            figures[run.name],
            costs=costs[run.name],
            protocol=run.protocol,
            model_warnings=[warning for warning in warnings if warning.run == run.name],
        )
        for run in selected_runs
    }
    return with_caveats(run_scores, selected_runs)
