"""Read what a paired audit needs of a project's runs."""

from collections.abc import Sequence

from cfgtui.engine.analysis.audit_context import AuditContext
from cfgtui.engine.analysis.pairs import Pairing, pair_results
from cfgtui.engine.results.tables import read_runs
from cfgtui.store.evaluation import preferences, tools
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs, model_warnings

Sides = Sequence[Sequence[Run]]
"""The runs of A, and those of B."""


def pair_runs(
    project: Project, sides: Sides, cost: str | None = None
) -> tuple[Pairing, AuditContext]:
    """Read both sides as of one moment, and return their pairs and the audit's context."""
    with project.db.read():
        a, b = (read_runs(project, side) for side in sides)
        context = audit_context_of(project, sides)
    return pair_results(a, b, cost), context


def audit_context_of(project: Project, sides: Sides) -> AuditContext:
    """Gather what an audit needs besides the results. A side that is a file has no runs."""
    names = {run.name for side in sides for run in side}
    return AuditContext(
        provisional=any(job.open_jobs and job.run in names for job in jobs.progress(project.db)),
        preferences=preferences.list_current(project.db) if all(sides) else (),
        one_off=[_synthesis_cost(project, side) for side in sides],
        runs=[run for side in sides for run in side],
        model_warnings=[
            warning for warning in model_warnings.list_all(project.db) if warning.run in names
        ],
        protocol=project.settings.protocol.value if names else None,
    )


def _synthesis_cost(project: Project, side: Sequence[Run]) -> Usage | None:
    """Return what it cost to synthesize these runs' tools, or None if they have no such tools."""
    synthesis_ids: set[int] = set()
    for run in side:
        agent_settings = run.settings.get("agent") or {}
        synthesis_ids.update(agent_settings.get("syntheses", ()))
    return tools.synthesis_cost(project.db, sorted(synthesis_ids)) if synthesis_ids else None
