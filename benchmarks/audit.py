"""Time the audit against scipy.stats.bootstrap, at ten times the size, and live in the app.

The goals are 50 times scipy's speed within 500 MB, at most 12 times the time at ten times the size,
and live counts that show a new result within a second.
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
from cfgtui.store.folder.project import Project

_RUN_A = "run-0"
_RUN_B = "run-1"
_JUDGE = Author(Source.MODEL, "judge")
_LATE_RESULTS = 20
"""The number of run B's answers that are judged only while the review screen is open."""
_IDLE_KEY_PRESSES = 20


def time_audit(scale: int) -> float:
    """Return the median seconds to audit simulated agents, at `scale` times CFG-Bench's size."""
    sides = agents(scale * projects.VIDEOS, scale * projects.QUESTIONS)
    return median(repeat(lambda: audit_pairs(pair_results(*sides)), number=1, repeat=5))


def audited_subsets(pairs: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, list[str]]]:
    """Yield each subset of pairs that an audit reports on, with the columns that get intervals."""
    yield pairs, ["correct", "score", *COST_FIELDS]
    for _, group in pairs.group_by(pl.col("pair_outcome") == "both_right", "cost_change"):
        yield group, list(COST_FIELDS)
    for slice_column in ("a.task_type", "a.tier"):
        for _, group in pairs.group_by(slice_column):
            yield group, ["correct", "tool_calls"]


def bootstrap_with_scipy(pairs: pl.DataFrame) -> None:
    """Compute the audit's intervals with scipy, in one vectorised call for each measure.

    This baseline runs no significance test, which is in its favour.
    """
    from scipy.stats import bootstrap

    def ratio_of_means(a: np.ndarray, b: np.ndarray, axis: int) -> np.ndarray:
        return b.mean(axis) / a.mean(axis)

    for subset, columns in audited_subsets(pairs):
        for column in columns:
            values = subset.select(f"a.{column}", f"b.{column}").drop_nulls().cast(pl.Float64)
            bootstrap(
                [series.to_numpy() for series in values],
                ratio_of_means,
                paired=True,
                n_resamples=RESAMPLES,
                batch=100,
                method="percentile",
            )


def report_statistics() -> None:
    """Print the time of the statistics alone, against scipy and at ten times the size."""
    seconds = time_audit(1)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    tenfold_seconds = time_audit(10)
    pairs = pair_results(*agents(projects.VIDEOS, projects.QUESTIONS)).pairs
    scipy_seconds = timeit(lambda: bootstrap_with_scipy(pairs), number=1)
    print(
        f"{seconds:.2f} s in {peak_mb:.0f} MB against scipy's {scipy_seconds:.1f} s: "
        f"{scipy_seconds / seconds:.0f}×"
    )
    print(
        f"Ten times the size: {tenfold_seconds:.2f} s against {seconds:.2f} s, "
        f"{tenfold_seconds / seconds:.1f}×"
    )


def judge_as_correct(project: Project, run: str, key: str) -> None:
    """Store a judgment of one answer, as the engine would."""
    result = results.of_question(project.db, runs.get(project.db, run).id, key)
    judgment = Judgment(gate_passed=True, correct=True)
    judgments.add(project.db, result.answer_id, judgment, _JUDGE, result.judging_basis)


def report_review_screen(project: Project, question_keys: list[str]) -> None:
    """Print how soon the review screen counts a new result, and how much that slows key presses."""
    command = ("-m", "cfgtui.tui", "review", _RUN_A, _RUN_B, "--project", str(project.folder))
    with closing(TimedApp(*command, first_text="pair 1/")) as app:
        app.rest(2)
        next_pair = 2
        idle_latencies = []
        for _ in range(_IDLE_KEY_PRESSES):
            idle_latencies.append(app.key_to_paint("j", f"pair {next_pair}/"))
            next_pair += 1

        scored_pairs = len(question_keys) - _LATE_RESULTS
        count_delays = []
        busy_latencies = []
        for number, key in enumerate(question_keys[:_LATE_RESULTS]):
            judge_as_correct(project, _RUN_B, key)
            scored_pairs += 1
            count_delays.append(app.key_to_paint("", f"n {scored_pairs:,} "))
            busy_latencies.append(app.key_to_paint("j", f"pair {next_pair}/"))
            next_pair += 1
            # A growing pause makes the results arrive at different points of the app's polling.
            time.sleep(number / 50)
    print(
        f"A new result to the counts: median {median(count_delays):.2f} s, "
        f"at most {max(count_delays):.2f} s"
    )
    print(
        f"A key: {1000 * median(idle_latencies):.0f} ms, "
        f"and {1000 * median(busy_latencies):.0f} ms while resampling"
    )


def report_project(folder: Path) -> None:
    """Make a project with two judged runs, and time its audit from Python and in the app."""
    projects.make(folder, projects.VIDEOS, projects.QUESTIONS)
    with open_project(folder) as project:
        question_keys = [item.key for item in items.questions(project.db)]
        with project.db.write():
            for number, key in enumerate(question_keys):
                judge_as_correct(project, _RUN_A, key)
                if number >= _LATE_RESULTS:
                    judge_as_correct(project, _RUN_B, key)
        seconds = timeit(lambda: audit(project, _RUN_A, _RUN_B), number=1)
        print(f"From the database to the report: {seconds:.2f} s")
        report_review_screen(project, question_keys)


def main() -> None:
    """Measure on simulated tables, and then on a project."""
    report_statistics()
    with TemporaryDirectory() as scratch:
        report_project(Path(scratch))


if __name__ == "__main__":
    main()
