"""Read what a paired audit needs of a project's runs."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cfgtui.engine.analysis.audit_context import AuditContext
from cfgtui.engine.analysis.pairs import Pairing, pair_results
from cfgtui.engine.results.mismatches import Mismatch, describe_mismatches, find_mismatches
from cfgtui.engine.results.run_descriptions import describe_repeats
from cfgtui.engine.results.tables import read_runs
from cfgtui.store.evaluation import preferences, stated_questions, tools
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.evaluation.runs import Run, RunOrigin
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
        mismatches = mismatches_between(project, sides)
    return pair_matching(a, b, context, mismatches, cost)


def pair_matching(
    a: pl.DataFrame,
    b: pl.DataFrame,
    context: AuditContext,
    mismatches: Sequence[Mismatch],
    cost: str | None = None,
    tolerance: float | None = None,
) -> tuple[Pairing, AuditContext]:
    """Pair the results apart from the `mismatches`, and describe those in the context."""
    keys = [mismatch.question_key for mismatch in mismatches]
    pairing = pair_results(a, b, cost, tolerance, mismatched_keys=keys)
    description = describe_mismatches(mismatches, "one run", "another")
    return pairing, replace(context, mismatch_description=description)


def mismatches_between(project: Project, sides: Sides) -> list[Mismatch]:
    """Find the keys under which imported runs hold different questions.

    Where the project has the question, each run was already checked against it.
    """
    imported = [run for side in sides for run in side if run.origin is RunOrigin.IMPORT]
    if len(imported) < 2:
        return []
    return find_mismatches(
        stated_questions.of_imported_answers(project.db, run.id) for run in imported
    )


def audit_context_of(project: Project, sides: Sides) -> AuditContext:
    """Gather what an audit needs besides the results. A side that is a file has no runs."""
    names = {run.name for side in sides for run in side}
    return AuditContext(
        provisional=any(job.open_jobs and job.run in names for job in jobs.progress(project.db)),
        preferences=preferences.list_current(project.db) if all(sides) else (),
        one_off=[_synthesis_cost(project, side) for side in sides],
        runs=[run for side in sides for run in side],
        descriptions=[describe_repeats(side) for side in sides],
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
