"""The paired audit of a project's runs."""

from collections.abc import Sequence

from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.audit_context import AuditContext
from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.analysis.pairs import Pairing, pair_results
from cfgtui.engine.results.run_lookup import resolve_runs
from cfgtui.engine.results.tables import keep_verified, read_runs
from cfgtui.store.evaluation import preferences, tools
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs

Sides = Sequence[Sequence[Run]]
"""The runs of A, and those of B."""


def audit(
    project: Project,
    a: str,
    b: str,
    *,
    cost: str | None = None,
    tolerance: float | None = None,
    cluster: str | None = None,
    by: Sequence[str] = (),
    seed: int = 0,
    verified: bool = False,
) -> Audit:
    """Audit `b` against the baseline `a`. Each names a run, or a system with its repeats."""
    with project.db.read():
        sides = (resolve_runs(project, a, against=b), resolve_runs(project, b, against=a))
        pairing = pair_runs(project, sides, cost, tolerance, verified=verified)
        context = audit_context_of(project, sides)
    return audit_pairs(pairing, context, cluster=cluster, by=by, seed=seed)


def pair_runs(
    project: Project,
    sides: Sides,
    cost: str | None = None,
    tolerance: float | None = None,
    *,
    verified: bool = False,
) -> Pairing:
    """Read both sides' results, and pair them by question."""
    a, b = (keep_verified(read_runs(project, side), verified=verified) for side in sides)
    return pair_results(a, b, cost, tolerance)


def audit_context_of(project: Project, sides: Sides) -> AuditContext:
    """Gather what an audit needs besides the results. A side that is a file has no runs."""
    names = {run.name for side in sides for run in side}
    return AuditContext(
        provisional=any(job.open_jobs and job.run in names for job in jobs.progress(project.db)),
        preferences=preferences.list_current(project.db) if all(sides) else (),
        one_off=[_synthesis_cost(project, side) for side in sides],
    )


def _synthesis_cost(project: Project, side: Sequence[Run]) -> Usage | None:
    """Return what it cost to synthesize these runs' tools, or None if they have no such tools."""
    synthesis_ids: set[int] = set()
    for run in side:
        agent_settings = run.settings.get("agent") or {}
        synthesis_ids.update(agent_settings.get("syntheses", ()))
    return tools.synthesis_cost(project.db, sorted(synthesis_ids)) if synthesis_ids else None
