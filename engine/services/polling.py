"""Cheap version tokens, which a screen polls to learn when to read the project again."""

from cfgtui.store.database.report_version import report_version
from cfgtui.store.folder.project import Project


def database_version(project: Project) -> int:
    """Return a token that changes whenever another thread or process commits.

    Each thread has its own connection, so only tokens from the same thread can be compared.
    """
    return project.db.version()


def results_version(project: Project) -> tuple[object, ...]:
    """Return a token that changes when a report may have changed, but not while someone types."""
    return report_version(project.db)
