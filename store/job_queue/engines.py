"""The register of engine processes: at most one for each Unix account."""

import time
from dataclasses import dataclass

from cfgtui.store.database.connection import Database

LEASE_SECONDS = 120


@dataclass(frozen=True)
class EngineProcess:
    account: str
    host: str
    pid: int
    ray: str | None
    """The address of the cluster that runs its local models."""
    lease_until: float
    asked_to_stop: bool


def register(db: Database, account: str, host: str, pid: int, ray: str | None) -> None:
    db.execute(
        """INSERT OR REPLACE INTO engines (account, host, pid, ray, lease_until)
        VALUES (?, ?, ?, ?, ?)""",
        account,
        host,
        pid,
        ray,
        time.time() + LEASE_SECONDS,
    )


def renew_lease(db: Database, account: str) -> None:
    db.execute(
        "UPDATE engines SET lease_until = ? WHERE account = ?", time.time() + LEASE_SECONDS, account
    )


def unregister(db: Database, account: str) -> None:
    db.execute("DELETE FROM engines WHERE account = ?", account)


def ask_to_stop(db: Database, account: str) -> None:
    db.execute("UPDATE engines SET asked_to_stop = 1 WHERE account = ?", account)


def of_account(db: Database, account: str) -> EngineProcess | None:
    return next((engine for engine in list_all(db) if engine.account == account), None)


def list_all(db: Database) -> list[EngineProcess]:
    rows = db.rows("SELECT account, host, pid, ray, lease_until, asked_to_stop FROM engines")
    return [EngineProcess(row[0], row[1], row[2], row[3], row[4], bool(row[5])) for row in rows]
