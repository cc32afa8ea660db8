"""Warnings about how a model was run, such as a parameter that its server refused."""

from dataclasses import dataclass

from cfgtui.store.database.connection import Database
from cfgtui.store.job_queue.jobs import Job, JobKind


@dataclass(frozen=True)
class ModelWarning:
    """Something that may have changed some results of one kind of job."""

    kind: JobKind
    run: str | None
    warning: str
    results: int
    """The number of results that it applies to."""


def add(db: Database, job: Job, warning: str) -> None:
    """Count one more of a job's results under a warning."""
    scope = {"account": job.account, "kind": job.spec.kind, "run_id": job.spec.run_id}
    with db.write():
        if not db.execute(
            """UPDATE model_warnings SET results = results + 1
            WHERE account = ? AND kind = ? AND run_id IS ? AND warning = ?""",
            *scope.values(),
            warning,
        ):
            db.insert("model_warnings", **scope, warning=warning, results=1)


def list_all(db: Database, account: str | None = None) -> list[ModelWarning]:
    """The warnings about every run, and about this account's latest work without a run."""
    rows = db.rows(
        """SELECT kind, runs.name, warning, sum(results)
        FROM model_warnings w LEFT JOIN runs ON runs.id = w.run_id
        WHERE iif(run_id IS NULL, account = ?, NOT runs.archived)
        GROUP BY kind, run_id, warning ORDER BY min(w.rowid)""",
        account,
    )
    return [ModelWarning(JobKind(kind), run, text, count) for kind, run, text, count in rows]
