"""Connections and transactions on one SQLite file."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

from cfgtui.store.errors import UserError

Row = sqlite3.Row

BUSY_SECONDS = 120
_BATCH = 2000

_REMEDIES = {
    sqlite3.SQLITE_BUSY: "Another program holds it; close that program and try again.",
    sqlite3.SQLITE_CANTOPEN: "Check the permissions of the file and its folder.",
    sqlite3.SQLITE_READONLY: (
        "Check the permissions of the file and its folder. Its owner can share it with "
        "`cfgtui init --group NAME`."
    ),
    sqlite3.SQLITE_FULL: "Free some disk space and try again.",
    sqlite3.SQLITE_IOERR: "Check the disk and its free space.",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup.",
    sqlite3.SQLITE_NOTADB: "Restore it from a backup.",
}


class Database:
    """One SQLite file, with a connection for each thread that uses it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        self._cancellations = 0

    def rows(self, sql: str, /, *values: object, **named: object) -> list[Row]:
        with self._explained():
            return self._connection.execute(sql, named or values).fetchall()

    def batches(self, sql: str, *values: object) -> Iterator[list[tuple[object, ...]]]:
        """For more rows than are worth holding as Python objects."""
        before = self._cancellations
        with self._explained(), closing(self._connection.cursor()) as cursor:
            cursor.row_factory = None
            cursor.execute(sql, values)
            while rows := cursor.fetchmany(_BATCH):
                if self._cancellations != before:
                    raise CancelledError
                yield rows

    def cancel_batches(self) -> None:
        """End the long reads that are under way, in any thread."""
        self._cancellations += 1

    def row(self, sql: str, /, *values: object, **named: object) -> Row | None:
        return next(iter(self.rows(sql, *values, **named)), None)

    def value(self, sql: str, /, *values: object, **named: object) -> Any:
        row = self.row(sql, *values, **named)
        return None if row is None else row[0]

    def execute(self, sql: str, *values: object) -> int:
        """Run a statement, and return the number of rows that it changed."""
        with self._explained():
            return self._connection.execute(sql, values).rowcount

    def insert(self, table: str, **columns: object) -> int:
        marks = ", ".join("?" * len(columns))
        with self._explained():
            cursor = self._connection.execute(
                f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})",
                tuple(columns.values()),
            )
        assert cursor.lastrowid is not None
        return cursor.lastrowid

    def insert_many(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        """Each row has a value for every column. A temporary table takes no lock on the file."""
        width = len(self.rows(f"PRAGMA table_info({table})"))
        self.execute("SAVEPOINT many")  # or each row would be a transaction
        try:
            with self._explained():
                self._connection.executemany(
                    f"INSERT INTO {table} VALUES ({', '.join('?' * width)})", rows
                )
        finally:
            if self._connection.in_transaction:
                self.execute("RELEASE many")

    def script(self, text: str) -> None:
        """Run several statements in the open transaction, which `executescript` would commit."""
        statement = ""
        for line in text.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.execute(statement)
                statement = ""

    @contextmanager
    def write(self, *, commit: bool = True) -> Iterator[None]:
        """A transaction that holds the write lock from its start. Inner ones join the outer.

        A deferred transaction that reads and then writes fails at once when another process
        has written in between, whatever the busy timeout.
        """
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            if commit:
                self.execute("COMMIT")
        finally:
            self._connection.rollback()

    @contextmanager
    def read(self) -> Iterator[None]:
        """A snapshot, so that several reads agree with each other."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    def version(self) -> int:
        """A cheap token that changes when any other thread or process commits."""
        version: int = self.value("PRAGMA data_version")
        return version

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy of what is committed."""
        with (
            self._explained(),
            closing(sqlite3.connect(self.path)) as source,
            closing(sqlite3.connect(path)) as copy,
        ):
            source.backup(copy)

    def use_journal(self, mode: Literal["wal", "delete"]) -> None:
        if self.value("PRAGMA journal_mode") != mode:
            self.value(f"PRAGMA journal_mode = {mode}")

    def integrity_problems(self) -> list[str]:
        """What SQLite's own checks find wrong with the file."""
        found = [row[0] for row in self.rows("PRAGMA integrity_check") if row[0] != "ok"]
        orphans = self.rows("PRAGMA foreign_key_check")
        return found + [f"row {row[1]} of {row[0]} refers to nothing" for row in orphans]

    def close(self) -> None:
        """Close this thread's connection. Those of other threads end with their threads."""
        if connection := vars(self._local).pop("connection", None):
            connection.close()

    @property
    def _connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            with self._explained():
                connection = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
                connection.row_factory = Row
                connection.execute("PRAGMA foreign_keys = ON")
                # SQLite's own lower() knows only ASCII.
                connection.create_function("casefold", 1, str.casefold, deterministic=True)
            self._local.connection = connection
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if remedy := _REMEDIES.get(primary_code):
                raise UserError(f"{self.path}: {error}. {remedy}") from error
            raise
