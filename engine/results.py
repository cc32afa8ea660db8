"""A project's results as polars frames, and the reports that are made from them."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.pairs import pair_up
from cfgtui.engine.analysis.report import Audit
from cfgtui.engine.analysis.scores import RunScore, score_run
from cfgtui.engine.formats.questions import NO_TASK
from cfgtui.store import jobs, results, runs
from cfgtui.store.answers import COSTS
from cfgtui.store.errors import UserError
from cfgtui.store.project import Project
from cfgtui.store.runs import Run

_TEXT = (
    *("question_key", "video_name", "task_type", "question_state", "status", "outcome"),
    *("judged_by", "marked_by", "path"),
)
_PROSE = ("question", "reference", "reply", "error")
_FLAGS = ("closed", "gated", "correct", "gate_passed")
_NUMBERS = ("correctness", "detailedness", "score", *COSTS)


def read_results(
    project: Project, run: str, *, verified: bool = False, text: bool = True
) -> pl.DataFrame:
    """One row for each answer of a run, with its status, scores, costs and tags.

    `verified` keeps only verified questions; `text=False` leaves out questions and replies.
    """
    words = (*_TEXT, *(_PROSE if text else ()), "tags")
    schema = (
        dict.fromkeys(words, pl.String())
        | dict.fromkeys(_FLAGS, pl.Int8())
        | dict.fromkeys(_NUMBERS, pl.Float64())
    )
    rows = results.table(project.db, find_run(project, run).id, list(schema))
    frame = pl.DataFrame(rows, schema=schema, orient="row")
    tiers = {code: tier for tier, tasks in project.settings.tiers.items() for code in tasks}
    frame = frame.with_columns(
        pl.col(_FLAGS).cast(pl.Boolean),
        pl.col("task_type").fill_null(NO_TASK),
        tier=pl.col("task_type").replace_strict(tiers, default=None, return_dtype=pl.String),
    )
    frame = frame.drop("tags").with_columns(_tag_columns(frame))
    return frame.filter(question_state="verified") if verified else frame


def score(project: Project, run: str, *, verified: bool = False) -> RunScore:
    """A run's row of the benchmark's table."""
    frame = read_results(project, run, verified=verified, text=False)
    return score_run(frame, list(project.settings.tasks))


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
    """The paired audit of run `b` against the baseline `a`."""
    with project.db.read():
        sides = [read_results(project, run, verified=verified, text=False) for run in (a, b)]
    pairing = pair_up(sides[0], sides[1], cost, tolerance)
    provisional = in_progress(project, a, b)
    return audit_pairs(pairing, cluster=cluster, by=by, seed=seed, provisional=provisional)


def in_progress(project: Project, *names: str) -> bool:
    wanted = {find_run(project, name).name for name in names}
    return any(each.open_jobs and each.run in wanted for each in jobs.progress(project.db))


def find_run(project: Project, name: str) -> Run:
    """A run by its own name, or by its system's where that has one run."""
    if run := runs.find(project.db, name):
        return run
    repeats = [run for run in runs.every(project.db) if run.system == name]
    if len(repeats) > 1:
        names = ", ".join(run.name for run in repeats)
        raise UserError(f"The system {name!r} has several runs. Name one of them: {names}.")
    return repeats[0] if repeats else runs.named(project.db, name)


def _tag_columns(frame: pl.DataFrame) -> list[pl.Series]:
    """A tag is a numeric column if all its values are numbers, and else text."""
    rows: list[dict[str, Any]] = [json.loads(tags) for tags in frame["tags"]]
    columns = []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        title = f"tag_{name}" if name in frame.columns else name
        if all(v is None or (type(v) in (int, float) and abs(v) < 2**53) for v in values):
            columns.append(pl.Series(title, values, pl.Float64, strict=False))
        else:
            texts = [v if v is None or isinstance(v, str) else json.dumps(v) for v in values]
            columns.append(pl.Series(title, texts, pl.String))
    return columns
