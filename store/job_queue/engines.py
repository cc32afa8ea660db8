"""The register of engine processes: at most one for each Unix account."""

import time
from dataclasses import dataclass

from cfgtui.store.database.connection import Database

LEASE_SECONDS = 120
"""An engine on another host counts as dead once it has not renewed its lease for this long."""


@dataclass(frozen=True)
class EngineProcess:
    """A registered engine. Its process may have died since."""

    account: str
    host: str
    pid: int
    ray: str | None
    """The address of the Ray cluster that runs its local models."""
    lease_until: float
    asked_to_stop: bool


def register(db: Database, account: str, host: str, pid: int, ray: str | None) -> None:
    """Record a process as the account's engine, in place of any earlier one."""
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
    """Show other hosts that the account's engine is still alive."""
    db.execute(
        "UPDATE engines SET lease_until = ? WHERE account = ?", time.time() + LEASE_SECONDS, account
    )


def unregister(db: Database, account: str) -> None:
    """Record that the account has no engine."""
    db.execute("DELETE FROM engines WHERE account = ?", account)


def ask_to_stop(db: Database, account: str) -> None:
    """Set the flag that the account's engine polls to know when to stop."""
    db.execute("UPDATE engines SET asked_to_stop = 1 WHERE account = ?", account)


def of_account(db: Database, account: str) -> EngineProcess | None:
    """The account's registered engine, alive or not."""
    return next((engine for engine in list_all(db) if engine.account == account), None)


def list_all(db: Database) -> list[EngineProcess]:
    """Every registered engine, alive or not."""
    rows = db.rows("SELECT account, host, pid, ray, lease_until, asked_to_stop FROM engines")
    return [
        EngineProcess(
            account=row["account"],
            host=row["host"],
            pid=row["pid"],
            ray=row["ray"],
            lease_until=row["lease_until"],
            asked_to_stop=bool(row["asked_to_stop"]),
        )
        for row in rows
    ]
