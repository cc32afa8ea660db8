"""A project's runs as rows of the benchmark's table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from cfgtui.engine.analysis import correction, scores, slices
from cfgtui.engine.analysis.estimates import ClusteredSample
from cfgtui.engine.analysis.pairs import DENIAL_COLUMN, clusters_of
from cfgtui.engine.analysis.ranking import rank_runs
from cfgtui.engine.analysis.score_caveats import with_caveats
from cfgtui.engine.analysis.score_records import RunScore, RunSummary
from cfgtui.engine.results.auditing import mismatches_between
from cfgtui.engine.results.run_descriptions import describe_run
from cfgtui.engine.results.run_lookup import find_run, select_runs
from cfgtui.engine.results.tables import (
    ALL_COLUMNS,
    keep_verified,
    read_counted_columns,
    read_runs,
    tag_names,
)
from cfgtui.store.dataset import items
from cfgtui.store.dataset.items import ItemKind, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import denials, gradings, runs, stored_results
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
    "judged_by",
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


def score_slices(
    project: Project, names: Sequence[str], column: str, *, verified: bool = False, seed: int = 0
) -> dict[str, dict[str, RunScore]]:
    """Score and rank the runs on each slice of a column, such as a task, a tier or a tag."""
    selected_runs = select_runs(project, names)
    table = keep_verified(read_runs(project, selected_runs), verified=verified)
    if column not in table:
        known = ", ".join(["task_type", "tier", "video_name", *tag_names(table)])
        raise UserError(f"--by {column}: the runs have no such column. They have {known}.")
    label, values = slices.labels_of(
        table, pl.col(column), is_numeric=table.schema[column] == pl.Float64
    )
    slices.require_few(column, values)
    mismatched = _mismatched_keys(project, selected_runs, [table])
    return {
        value: _score_tables(
            project,
            {run.name: table.filter(label == value, run=run.name) for run in selected_runs},
            selected_runs,
            mismatched,
            seed,
        )
        for value in values
    }


def _score(
    project: Project, selected_runs: Sequence[Run], verified: bool, seed: int
) -> dict[str, RunScore]:
    with project.db.read():
        has_marks = gradings.marks_version(project.db) is not None or denials.exist(project.db)
        columns = (*_COLUMNS_TO_SCORE, *(("answer_id", "judged_correct") if has_marks else ()))
        tables = {
            run.name: keep_verified(read_runs(project, [run], columns), verified=verified)
            for run in selected_runs
        }
        costs = {
            run.name: stored_results.mean_costs(project.db, run.id, verified=verified)
            for run in selected_runs
        }
        warnings = model_warnings.list_all(project.db)
        mismatched = _mismatched_keys(project, selected_runs, tables.values())
        counts = items.count_by_state(project.db, ItemKind.QUESTION)
    live = sum(count for state, count in counts.items() if state.live)
    questions = counts[ItemState.VERIFIED] if verified else live
    figures = _score_tables(project, tables, selected_runs, mismatched, seed)
    run_scores = {
        name: replace(
            run_score,
            costs=costs[name],
            unanswered=_count_unanswered(tables[name], questions),
            model_warnings=[warning for warning in warnings if warning.run == name],
        )
        for name, run_score in figures.items()
    }
    return with_caveats(run_scores, selected_runs)


def _count_unanswered(table: pl.DataFrame, questions: int) -> int:
    """Count how many of the project's `questions` have no result, and are not held out."""
    status = pl.col("status")
    is_own = pl.col("question_state").is_not_null() & (status != "excluded")
    return max(0, questions - table.filter(is_own | (status == "held_out")).height)


def _mismatched_keys(
    project: Project, selected_runs: Sequence[Run], tables: Iterable[pl.DataFrame]
) -> list[str]:
    """Find the keys that hold different questions. The project's own were checked on import."""
    if not any(table["question_state"].has_nulls() for table in tables):
        return []
    return [mismatch.question_key for mismatch in mismatches_between(project, [selected_runs])]


def _score_tables(
    project: Project,
    tables: Mapping[str, pl.DataFrame],
    selected_runs: Sequence[Run],
    mismatched: Sequence[str],
    seed: int,
) -> dict[str, RunScore]:
    figures = scores.score_runs(tables, list(project.settings.tasks), seed)
    scored = {name: table.filter(status="scored") for name, table in tables.items()}
    clusters = {name: clusters_of(table) for name, table in scored.items()}
    is_mismatched = pl.col("question_key").is_in(mismatched)
    comparable = pl.when(~is_mismatched).then(pl.col("correct").cast(pl.Float64))
    standings = rank_runs(
        {
            name: table.select("question_key", comparable, clusters[name])
            for name, table in scored.items()
        },
        seed,
    )
    run_scores = {}
    for run in selected_runs:
        table = scored[run.name]
        judges = correction.list_judges(table)
        corrected = {}
        if "human_correct" in table:
            sample = ClusteredSample(clusters[run.name])
            corrected = {
                name: correction.correct_figure(table, sample, name)
                for name in ("accuracy", "open")
            }
        run_scores[run.name] = replace(
            figures[run.name],
            protocol=run.protocol,
            description=describe_run(run).judged_by(judges),
            judges=judges,
            mismatched=table.select(is_mismatched.sum()).item(),
            gate_pass_rate=_mean(table, "gate_passed"),
            denial_rate=_mean(table, DENIAL_COLUMN),
            corrected={name: figure for name, figure in corrected.items() if figure},
            **(vars(standings[run.name]) if run.name in standings else {}),
        )
    return run_scores


def _mean(table: pl.DataFrame, column: str) -> float | None:
    mean: float | None = table.select(pl.mean(column)).item() if column in table else None
    return mean
