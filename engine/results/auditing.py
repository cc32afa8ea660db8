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
    """The paired audit of `b` against the baseline `a`. Each is a run, or a system's repeats."""
    with project.db.read():
        chosen = (resolve_runs(project, a, against=b), resolve_runs(project, b, against=a))
        pairing = pair_runs(project, chosen, cost, tolerance, verified=verified)
        background = audit_context_of(project, chosen)
    return audit_pairs(pairing, background, cluster=cluster, by=by, seed=seed)


def pair_runs(
    project: Project,
    sides: Sides,
    cost: str | None = None,
    tolerance: float | None = None,
    *,
    verified: bool = False,
) -> Pairing:
    read = (
        keep_verified(read_runs(project, side, compact=True), verified=verified) for side in sides
    )
    return pair_results(
        next(read), next(read), cost, tolerance
    )  # unnamed, so that it can free them


def audit_context_of(project: Project, sides: Sides) -> AuditContext:
    """A side that is a file has no runs."""
    names = {run.name for side in sides for run in side}
    return AuditContext(
        provisional=any(job.open_jobs and job.run in names for job in jobs.progress(project.db)),
        preferences=preferences.list_current(project.db) if all(sides) else (),
        one_off=[_one_off_cost(project, side) for side in sides],
    )


def _one_off_cost(project: Project, side: Sequence[Run]) -> Usage | None:
    """Of the syntheses behind these runs' tools."""
    found = {id for run in side for id in (run.settings.get("agent") or {}).get("syntheses", ())}
    return tools.synthesis_cost(project.db, sorted(found)) if found else None
