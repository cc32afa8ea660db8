"""A project's results by the names of runs and systems, and the reports made from them."""

from collections.abc import Sequence

import polars as pl

from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.background import Background
from cfgtui.engine.analysis.pairs import Pairing, pair_up
from cfgtui.engine.analysis.report import Audit
from cfgtui.engine.analysis.scores import RunScore, Standing, score_run, standing_of
from cfgtui.engine.frames import LiveResults, read_runs
from cfgtui.store import jobs, preferences, runs, tools
from cfgtui.store.answers import Usage
from cfgtui.store.errors import UserError
from cfgtui.store.project import Project
from cfgtui.store.results import Status
from cfgtui.store.runs import Run

Sides = Sequence[Sequence[Run]]
"""The runs of A, and those of B."""

ONE_RUN = "run:"
"""Before a name, it means that run, and not the system of the same name."""


def read_results(
    project: Project, run: str, *, verified: bool = False, text: bool = True
) -> pl.DataFrame:
    """One row for each answer of a run, with its status, scores, costs and tags.

    `verified` keeps only verified questions; `text=False` leaves out questions and replies.
    """
    return narrowed(read_runs(project, [find_run(project, run)], text=text), verified=verified)


def score(project: Project, run: str, *, verified: bool = False, seed: int = 0) -> RunScore:
    """A run's row of the benchmark's table."""
    frame = read_results(project, run, verified=verified, text=False)
    return score_run(frame, list(project.settings.tasks), seed)


def scores(
    project: Project, names: Sequence[str], *, verified: bool = False, seed: int = 0
) -> dict[str, RunScore]:
    """Of these runs and these systems' runs, or else of every run."""
    chosen = [run for name in names for run in runs_of(project, name)] or runs.every(project.db)
    if not chosen:
        raise UserError("The project has no runs. Make one with `cfgtui run` or `import run`.")
    return {run.name: score(project, run.name, verified=verified, seed=seed) for run in chosen}


def standings(live: LiveResults) -> dict[str, Standing]:
    columns = ("closed", "correct", "score")
    return {run.name: standing_of(live.of(run, columns)) for run in runs.every(live.project.db)}


def audit(
    project: Project,
    a: str,
    b: str,
    *,
    cost: str | None = None,
    tolerance: float | None = None,
    cluster: str | None = None,
    by: Sequence[str] = (),
    seed: int = 0,
    verified: bool = False,
) -> Audit:
    """The paired audit of `b` against the baseline `a`. Each is a run, or a system's repeats."""
    with project.db.read():
        chosen = (runs_of(project, a, against=b), runs_of(project, b, against=a))
        pairing = pair_runs(project, chosen, cost, tolerance, verified=verified)
        background = background_of(project, chosen)
    return audit_pairs(pairing, background, cluster=cluster, by=by, seed=seed)


def pair_runs(
    project: Project,
    sides: Sides,
    cost: str | None = None,
    tolerance: float | None = None,
    *,
    verified: bool = False,
) -> Pairing:
    read = (narrowed(read_runs(project, side, compact=True), verified=verified) for side in sides)
    return pair_up(next(read), next(read), cost, tolerance)  # unnamed, so that it can free them


def background_of(project: Project, sides: Sides) -> Background:
    """A side that is a file has no runs."""
    names = {run.name for side in sides for run in side}
    return Background(
        provisional=any(job.open_jobs and job.run in names for job in jobs.progress(project.db)),
        preferences=preferences.standing(project.db) if all(sides) else (),
        one_off=[_one_off_cost(project, side) for side in sides],
    )


def _one_off_cost(project: Project, side: Sequence[Run]) -> Usage | None:
    """Of the syntheses behind these runs' tools."""
    found = {id for run in side for id in (run.settings.get("agent") or {}).get("syntheses", ())}
    return tools.cost_of(project.db, sorted(found)) if found else None


def narrowed(frame: pl.DataFrame, *, verified: bool) -> pl.DataFrame:
    wanted = (pl.col("question_state") == "verified") | (pl.col("status") == Status.HELD_OUT.value)
    return frame.filter(wanted) if verified else frame


def runs_of(project: Project, name: str, against: str = "") -> list[Run]:
    """A system's runs, or one run. A system is not set against one of its own runs."""
    db = project.db
    repeats = [run for run in runs.every(db) if run.system == name]
    its_own = against.removeprefix(ONE_RUN) in (run.name for run in repeats)
    if repeats and not (its_own and runs.find(db, name)):
        return repeats
    return [runs.find(db, name) or runs.named(db, name.removeprefix(ONE_RUN))]


def find_run(project: Project, name: str) -> Run:
    """A run by its own name, or by its system's where that has one run."""
    if run := runs.find(project.db, name):
        return run
    first, *more = runs_of(project, name)
    if more:
        names = ", ".join(run.name for run in (first, *more))
        raise UserError(f"The system {name!r} has several runs. Name one of them: {names}.")
    return first
