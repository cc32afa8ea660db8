"""Prepare a benchmark for publication: balance its options, and freeze it as a release."""

from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.annotation.balancing import balance
from cfgtui.store.folder import releases
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.releases import Release
from cfgtui.store.job_queue import jobs

__all__ = [
    "FreezeReport",
    "balance",
    "describe_releases",
    "freeze",
    "list_releases",
    "open_release",
]


@dataclass(frozen=True)
class FreezeReport:
    """The outcome of freezing a release."""

    jobs_unfinished: bool
    """Whether the engine had work left, whose results are missing from the release."""


def freeze(project: Project, name: str, note: str = "") -> FreezeReport:
    """Keep a copy of the project's database, settings and prompts as the release `name`."""
    jobs_unfinished = any(progress.open_jobs for progress in jobs.progress(project.db))
    releases.freeze(project, name, prompts.template_sources(project), note)
    return FreezeReport(jobs_unfinished)


def list_releases(project: Project) -> list[str]:
    """Return the names of the project's releases, in alphabetical order."""
    return releases.list_names(project)


def describe_releases(project: Project) -> list[Release]:
    """Return the project's releases with their dates and notes, the oldest first."""
    return releases.list_all(project)


def open_release(project: Project, name: str) -> Project:
    """Open the project as it was when the release `name` was frozen, to score, audit or export.

    Close the release when done, or use it in a `with` statement.
    """
    return releases.load(project, name)
