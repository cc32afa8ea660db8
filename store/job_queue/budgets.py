"""Budgets: what the jobs of one command may spend together."""

from cfgtui.store.database.connection import Database
from cfgtui.store.job_queue.jobs import JobKind


def add(db: Database, usd: float) -> int:
    """Create a budget of this many dollars, and return its id."""
    return db.insert("budgets", usd=usd, left_usd=usd)


def apply_to_jobs(
    db: Database, budget_id: int, account: str, kind: JobKind, run_id: int | None
) -> None:
    """Put an account's queued and running jobs of one kind and run under a budget."""
    db.execute(
        """UPDATE jobs SET budget_id = ?
        WHERE account = ? AND kind = ? AND run_id IS ? AND state IN ('queued', 'running')""",
        budget_id,
        account,
        kind,
        run_id,
    )


def spend(db: Database, job_id: int, usd: float | None) -> None:
    """Take money from the job's budget, if it has one. An unknown amount uses the budget up."""
    db.execute(
        """UPDATE budgets SET left_usd = left_usd - ?
        WHERE id = (SELECT budget_id FROM jobs WHERE id = ?)""",
        usd,
        job_id,
    )


def pause_if_spent(db: Database, job_id: int) -> None:
    """Pause all the jobs that share this one's budget, if nothing is known to be left of it."""
    budget = db.row(
        """SELECT b.* FROM budgets b JOIN jobs j ON j.budget_id = b.id
        WHERE j.id = ? AND coalesce(b.left_usd, 0) <= 0""",
        job_id,
    )
    if budget is None:
        return
    reason = (
        f"The budget of ${budget['usd']:g} is spent. Give the command again with a new --budget."
    )
    if budget["left_usd"] is None:
        reason = "The server reports no usage, so a budget cannot be kept. Go on without --budget."
    db.execute(
        """UPDATE jobs SET state = 'paused', attempts = 0, error = ?
        WHERE budget_id = ? AND state IN ('queued', 'running')""",
        reason,
        budget["id"],
    )
