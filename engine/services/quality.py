"""Measure how far people agree with each other, and how far the judges agree with people."""

from collections.abc import Sequence

from cfgtui.engine.analysis.calibration import Calibration
from cfgtui.engine.results import quality
from cfgtui.engine.results.quality import agreement
from cfgtui.engine.results.run_lookup import select_runs
from cfgtui.engine.review.blind_sample import BlindSample
from cfgtui.engine.services.run_list import list_runs
from cfgtui.store.authors import Author
from cfgtui.store.folder.project import Project

__all__ = ["agreement", "calibration", "open_blind_sample"]


def calibration(project: Project, runs: Sequence[str] = (), seed: int = 0) -> Calibration:
    """Measure each judge against people's blind marks, its own repeats and the answers' length.

    With no names of runs, it uses every run.
    """
    return quality.calibration(project, _names_or_all(project, runs), seed)


def open_blind_sample(project: Project, person: Author, runs: Sequence[str] = ()) -> BlindSample:
    """Return the sample of judged answers that a person marks for `calibration`.

    With no names of runs, it draws on every run.
    """
    return BlindSample(project, person, _names_or_all(project, runs))


def _names_or_all(project: Project, names: Sequence[str]) -> Sequence[str]:
    """A system's name stands for all its runs, as it does in `score`."""
    return [run.name for run in (select_runs(project, names) if names else list_runs(project))]
