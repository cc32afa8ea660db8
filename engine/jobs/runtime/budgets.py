"""Queue a request's jobs with a limit on what they may spend."""

from collections.abc import Sequence

from cfgtui.engine.jobs.planning.plan import Plan, Planner
from cfgtui.engine.models import backend_of, costs
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import budgets
from cfgtui.store.permissions import unix_account


def queue_within_budget(
    project: Project, planner: Planner, usd: float, models: Sequence[ModelSpec]
) -> Sequence[Plan]:
    """Queue the planner's jobs under one shared budget. Each of the models must have a price."""
    if not 0 < usd < float("inf"):
        raise UserError("--budget takes an amount of dollars above 0.")
    for spec in models:
        if not costs.is_priced(spec):
            setting = backend_of(spec).price_setting
            raise UserError(
                f"--budget needs a price, and {spec.label} has none. "
                f"Name the model in cfgtui.toml with {setting}, and give that name as --model."
            )
    db = project.db
    with db.write():
        plans = planner(project)
        budget_id = budgets.add(db, usd)
        for plan in plans:
            budgets.apply_to_jobs(db, budget_id, unix_account(), plan.kind, plan.run_id(db))
    return plans
