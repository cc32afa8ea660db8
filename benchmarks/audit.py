"""The audit against scipy.stats.bootstrap, at ten times the size, and live in the app.

The goals: 50 times scipy's speed in 500 MB, at most 12 times the time, and counts within a second.
"""

import resource
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat, timeit

import numpy as np
import polars as pl

from benchmarks import projects
from benchmarks.simulated import agents
from benchmarks.terminal import TimedApp
from cfgtui.engine import audit, open_project
from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.pairs import pair_results
from cfgtui.engine.analysis.resampling import RESAMPLES
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import items
from cfgtui.store.evaluation import judgments, results, runs
from cfgtui.store.evaluation.answers import COST_FIELDS
from cfgtui.store.evaluation.judgments import Judgment


def ours(scale: int) -> float:
    sides = agents(scale * projects.VIDEOS, scale * projects.QUESTIONS)
    return median(repeat(lambda: audit_pairs(pair_results(*sides)), number=1, repeat=5))


def subsets(pairs: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, list[str]]]:
    yield pairs, ["correct", "score", *COST_FIELDS]
    for _, rows in pairs.group_by(pl.col("pair_outcome") == "both_right", "cost_change"):
        yield rows, list(COST_FIELDS)
    for column in ("a.task_type", "a.tier"):
        yield from ((rows, ["correct", "tool_calls"]) for _, rows in pairs.group_by(column))


def with_scipy(pairs: pl.DataFrame) -> None:
    """Vectorised, with one call for each measure. It makes no test, which is in its favour."""
    from scipy.stats import bootstrap

    def change(a: np.ndarray, b: np.ndarray, axis: int) -> np.ndarray:
        return b.mean(axis) / a.mean(axis)

    for rows, columns in subsets(pairs):
        for column in columns:
            both = rows.select(f"a.{column}", f"b.{column}").drop_nulls().cast(pl.Float64)
            data = [each.to_numpy() for each in both]
            bootstrap(
                data, change, paired=True, n_resamples=RESAMPLES, batch=100, method="percentile"
            )


def live(folder: Path) -> None:
    projects.make(folder, projects.VIDEOS, projects.QUESTIONS)
    judge, good = Author(Source.MODEL, "judge"), Judgment(True, True)
    with open_project(folder) as project:
        db, keys = project.db, [item.key for item in items.questions(project.db)]

        def grade(run: str, key: str) -> None:
            found = results.of_question(db, runs.get(db, run).id, key)
            judgments.add(db, found.answer_id, good, judge, found.judging_basis)

        with db.write():
            for at, key in enumerate(keys):
                grade("run-0", key)
                grade("run-1", key) if at >= 20 else None
        taken = timeit(lambda: audit(project, "run-0", "run-1"), number=1)
        print(f"From the database to the report: {taken:.2f} s")
        review = ("-m", "cfgtui.tui", "review", "run-0", "run-1", "--project", str(folder))
        with closing(TimedApp(*review, first_text="pair 1/")) as app:
            quiet = [app.key_to_paint("j", f"pair {n}/") for n in range(2, 22)]
            counts, busy = [], []
            for at, key in enumerate(keys[:20]):
                grade("run-1", key)
                counts.append(app.key_to_paint("", f"n {len(keys) - 19 + at:,} "))
                busy.append(app.key_to_paint("j", f"pair {22 + at}/"))
                time.sleep(at / 50)
    print(f"A new result to the counts: median {median(counts):.2f} s, at most {max(counts):.2f} s")
    print(
        f"A key: {1000 * median(quiet):.0f} ms, and {1000 * median(busy):.0f} ms while resampling"
    )


def main() -> None:
    usual, peak = ours(1), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    large = ours(10)
    pairs = pair_results(*agents(projects.VIDEOS, projects.QUESTIONS)).pairs
    theirs = timeit(lambda: with_scipy(pairs), number=1)
    print(f"{usual:.2f} s in {peak:.0f} MB against scipy's {theirs:.1f} s: {theirs / usual:.0f}×")
    print(f"Ten times the size: {large:.2f} s against {usual:.2f} s, {large / usual:.1f}×")
    with TemporaryDirectory() as scratch:
        live(Path(scratch))


if __name__ == "__main__":
    main()
