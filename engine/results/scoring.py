"""A project's results by the names of runs and systems, and the reports made from them."""

from collections.abc import Sequence

import polars as pl

from cfgtui.engine.analysis.scores import RunScore, RunSummary, score_run, summarize_run
from cfgtui.engine.results.run_lookup import find_run, resolve_runs
from cfgtui.engine.results.tables import LiveResults, keep_verified, read_runs
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.folder.project import Project


def read_results(
    project: Project, run: str, *, verified: bool = False, text: bool = True
) -> pl.DataFrame:
    """One row for each answer of a run, with its status, scores, costs and tags.

    `verified` keeps only verified questions; `text=False` leaves out questions and replies.
    """
    return keep_verified(read_runs(project, [find_run(project, run)], text=text), verified=verified)


def score(project: Project, run: str, *, verified: bool = False, seed: int = 0) -> RunScore:
    """A run's row of the benchmark's table."""
    frame = read_results(project, run, verified=verified, text=False)
    return score_run(frame, list(project.settings.tasks), seed)


def score_runs(
    project: Project, names: Sequence[str], *, verified: bool = False, seed: int = 0
) -> dict[str, RunScore]:
    """Of these runs and these systems' runs, or else of every run."""
    chosen = [run for name in names for run in resolve_runs(project, name)] or runs.list_all(
        project.db
    )
    if not chosen:
        raise UserError("The project has no runs. Make one with `cfgtui run` or `import run`.")
    return {run.name: score(project, run.name, verified=verified, seed=seed) for run in chosen}


def summarize_runs(live: LiveResults) -> dict[str, RunSummary]:
    columns = ("closed", "correct", "score")
    return {
        run.name: summarize_run(live.of(run, columns)) for run in runs.list_all(live.project.db)
    }
