"""Read the results of runs, and score them."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.engine.analysis.score_records import RunScore
from cfgtui.engine.results import scoring
from cfgtui.engine.results.scoring import read_results, score, summarize_runs
from cfgtui.store.folder.project import Project

__all__ = ["ScoreRequest", "read_results", "score", "score_runs", "score_slices", "summarize_runs"]


@dataclass(frozen=True, kw_only=True)
class ScoreRequest:
    """Which runs to score, and on which questions."""

    runs: Sequence[str] = ()
    """The names of runs, or of systems for all their runs. With no names, every run is scored."""
    verified: bool = False
    """Count only the verified questions."""
    seed: int = 0
    """The random seed of the resampling that gives the confidence intervals."""


def score_runs(project: Project, request: ScoreRequest) -> dict[str, RunScore]:
    """Return the benchmark's table: what `score` gives for each run, by the run's name."""
    return scoring.score_runs(project, request.runs, verified=request.verified, seed=request.seed)


def score_slices(
    project: Project, request: ScoreRequest, column: str
) -> dict[str, dict[str, RunScore]]:
    """Return the benchmark's table on each slice of a column, by the slice's name."""
    return scoring.score_slices(
        project, request.runs, column, verified=request.verified, seed=request.seed
    )
