"""List a project's runs."""

from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project


def list_runs(project: Project) -> list[Run]:
    """Return the project's runs, each with its name, its system and its settings."""
    return runs.list_all(project.db)
