"""Find runs by their own names or by their systems'."""

from collections.abc import Sequence

from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project

RUN_PREFIX = "run:"
"""Before a name, it means that run, and not the system of the same name."""


def resolve_runs(project: Project, name: str, against: str = "") -> list[Run]:
    """Return the runs of the system with this name, or else the one run with it.

    A system often has the name of its first run. When that name is compared `against` another of
    the system's own runs, it means the run.
    """
    system_runs = [run for run in runs.list_all(project.db) if run.system == name]
    named_run = runs.find(project.db, name)
    against_own_run = against.removeprefix(RUN_PREFIX) in [run.name for run in system_runs]
    if named_run and against_own_run:
        return [named_run]
    if system_runs:
        return system_runs
    return [named_run or runs.get(project.db, name.removeprefix(RUN_PREFIX))]


def select_runs(project: Project, names: Sequence[str]) -> list[Run]:
    """Return the named runs and the runs of the named systems, each once. No names mean all."""
    named_runs = {run.id: run for name in names for run in resolve_runs(project, name)}
    if selected_runs := list(named_runs.values()) or runs.list_all(project.db):
        return selected_runs
    raise UserError("The project has no runs. Make one with `cfgtui run` or `import run`.")


def find_run(project: Project, name: str) -> Run:
    """Return the run with this name, or the only run of the system with this name."""
    if run := runs.find(project.db, name):
        return run
    system_runs = resolve_runs(project, name)
    if len(system_runs) > 1:
        names = ", ".join(run.name for run in system_runs)
        raise UserError(f"The system {name!r} has several runs. Name one of them: {names}.")
    return system_runs[0]
