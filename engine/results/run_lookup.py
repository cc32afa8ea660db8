"""Find runs by their own names or by their systems'."""

from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project

RUN_PREFIX = "run:"
"""Before a name, it means that run, and not the system of the same name."""


def resolve_runs(project: Project, name: str, against: str = "") -> list[Run]:
    """A system's runs, or one run. A system is not set against one of its own runs."""
    db = project.db
    repeats = [run for run in runs.list_all(db) if run.system == name]
    its_own = against.removeprefix(RUN_PREFIX) in (run.name for run in repeats)
    if repeats and not (its_own and runs.find(db, name)):
        return repeats
    return [runs.find(db, name) or runs.get(db, name.removeprefix(RUN_PREFIX))]


def find_run(project: Project, name: str) -> Run:
    """A run by its own name, or by its system's where that has one run."""
    if run := runs.find(project.db, name):
        return run
    first, *more = resolve_runs(project, name)
    if more:
        names = ", ".join(run.name for run in (first, *more))
        raise UserError(f"The system {name!r} has several runs. Name one of them: {names}.")
    return first
