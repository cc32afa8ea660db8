"""List, rename, archive and restore a project's runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cfgtui.engine.analysis.run_records import RunDescription
from cfgtui.engine.annotation.effects import ChangeOptions, ChangeReport, make_change
from cfgtui.engine.results.run_descriptions import describe_run as describe_run
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs, stored_results
from cfgtui.store.evaluation.runs import Run, RunOrigin
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs


@dataclass(frozen=True)
class RunSummary:
    """A run, with all its settings."""

    name: str
    system: str
    origin: RunOrigin
    judge: str | None
    archived: bool
    results: Mapping[str, int]
    """How many of its results have each status. An archived run has none."""
    settings: Mapping[str, object]


def list_runs(project: Project) -> list[Run]:
    """Return the project's runs, each with its name, its system and its settings."""
    return runs.list_all(project.db)


def describe_runs(project: Project, names: Sequence[str]) -> dict[str, RunDescription]:
    """Say what each of these runs was."""
    return {name: describe_run(runs.get(project.db, name)) for name in names}


def summarize_runs(project: Project) -> list[RunSummary]:
    """Describe every run, the archived ones too."""
    return [_summarize(project, run) for run in runs.list_all(project.db, with_archived=True)]


def summarize_run(project: Project, name: str) -> RunSummary:
    """Describe one run."""
    return _summarize(project, runs.get(project.db, name, with_archived=True))


def rename_run(
    project: Project, name: str, new_name: str, system: str | None = None
) -> ChangeReport:
    """Rename a run. A system that has the run's name, and no other run, is renamed with it."""
    db = project.db

    def write(report: ChangeReport) -> None:
        run = _idle_run(project, name)
        systems = [other.system for other in runs.list_all(db, with_archived=True)]
        follows = run.system == name and systems.count(name) == 1
        new_system = system or (new_name if follows else run.system)
        runs.rename(db, run, new_name, new_system)
        report.runs = int((new_name, new_system) != (name, run.system))
        if not system and not follows:
            report.warnings.append(f"Its system is still {run.system!r}. --system changes that.")
        elif new_system != run.system and new_system in systems:
            report.warnings.append(f"It now counts as a repeat of the system {new_system!r}.")

    description = f"rename the run {name} to {new_name}"
    return make_change(project, ChangeKind.RUNS, description, write, ChangeOptions())


def archive_runs(
    project: Project,
    names: Sequence[str],
    *,
    restore: bool = False,
    options: ChangeOptions | None = None,
) -> ChangeReport:
    """Take runs out of every report and export, or with `restore` bring them back."""

    def write(report: ChangeReport) -> None:
        for name in names:
            run = _idle_run(project, name)
            if run.archived == restore:
                runs.set_archived(project.db, run.id, archived=not restore)
                report.runs += 1
        jobs.drop_ended(project.db)

    description = f"{'restore' if restore else 'archive'} runs {', '.join(names)}"
    return make_change(project, ChangeKind.RUNS, description, write, options or ChangeOptions())


def _idle_run(project: Project, name: str) -> Run:
    run = runs.get(project.db, name, with_archived=True)
    if jobs.run_has_work_left(project.db, run.id):
        raise UserError(
            f"The engine has work left on {name!r}. Wait for it, or end it with "
            "`cfgtui engine cancel`."
        )
    return run


def _summarize(project: Project, run: Run) -> RunSummary:
    results = dict(stored_results.count_statuses(project.db, run.id))
    return RunSummary(
        run.name, run.system, run.origin, run.judge, run.archived, results, run.settings
    )
