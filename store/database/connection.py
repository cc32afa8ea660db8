"""Connections and transactions on one SQLite file."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cfgtui.store.errors import UserError

if TYPE_CHECKING:
    import sqlite_utils

Row = sqlite3.Row

BUSY_SECONDS = 120
"""How long a writer waits for another one's lock."""

_WAL_RESET_FIX = (3, 51, 3)
_WAL_RESET_BACKPORTS = ((3, 44, 6), (3, 50, 7))
_ROWS_PER_BATCH = 5000
_PRIMARY_ERROR_CODE_MASK = 0xFF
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
_WRITE_REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some disk space there, or choose another place.",
    sqlite3.SQLITE_IOERR_WRITE: "Check that disk, its free space and your quota.",
    sqlite3.SQLITE_IOERR_FSYNC: "Check that disk, its free space and your quota.",
    sqlite3.SQLITE_CANTOPEN: "Check the permissions and the free space of its folder.",
}
"""The faults that, during a copy, are those of the destination."""


class Database:
    """One SQLite file, with a connection for each thread that uses it.

    A statement takes its parameters by position (`?`) or by name (`:name`). A fault that a user
    can mend, such as a full disk, is raised as a `UserError`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread_local = threading.local()
        self._cancellations = 0

    def rows(self, sql: str, /, *values: object, **named: object) -> list[Row]:
        """Run a query, and return all its rows."""
        with self._user_errors():
            return self._connection.execute(sql, named or values).fetchall()

    def row(self, sql: str, /, *values: object, **named: object) -> Row | None:
        """Run a query, and return its first row, or None if it has none."""
        rows = self.rows(sql, *values, **named)
        return rows[0] if rows else None

    def value(self, sql: str, /, *values: object, **named: object) -> Any:
        """Run a query, and return the first column of its first row, or None."""
        row = self.row(sql, *values, **named)
        return None if row is None else row[0]

    def batches(self, sql: str, *values: object) -> Iterator[list[tuple[object, ...]]]:
        """Yield a long query's rows as plain tuples, a batch at a time."""
        cancellations_at_start = self._cancellations
        with self._user_errors(), closing(self._connection.cursor()) as cursor:
            cursor.row_factory = None
            cursor.execute(sql, values)
            while rows := cursor.fetchmany(_ROWS_PER_BATCH):
                if self._cancellations != cancellations_at_start:
                    raise CancelledError
                yield rows

    def cancel_batches(self) -> None:
        """Make the `batches` that are under way, in any thread, raise `CancelledError`."""
        self._cancellations += 1

    def execute(self, sql: str, *values: object) -> int:
        """Run a statement, and return the number of rows that it changed."""
        with self._user_errors():
            return self._connection.execute(sql, values).rowcount

    def insert(self, table: str, **columns: object) -> int:
        """Insert one row, and return its id."""
        placeholders = ", ".join("?" * len(columns))
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders})"
        with self._user_errors():
            cursor = self._connection.execute(sql, tuple(columns.values()))
        assert cursor.lastrowid is not None
        return cursor.lastrowid

    def insert_many(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        """Insert rows that each have a value for every column.

        Imports fill temporary tables with this, since those take no lock on the file. The
        `insert_all` of sqlite-utils does not see such tables, and takes four times as long.
        """
        column_count = len(self.rows(f"PRAGMA table_info({table})"))
        placeholders = ", ".join("?" * column_count)
        self.execute("SAVEPOINT many")  # Otherwise each row would be a transaction.
        try:
            with self._user_errors():
                self._connection.executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)
        finally:
            if self._connection.in_transaction:
                self.execute("RELEASE many")

    def script(self, sql: str) -> None:
        """Run several statements, inside the open transaction if there is one."""
        with self._user_errors():
            self.sqlite_utils().executescript(sql)

    def sqlite_utils(self) -> "sqlite_utils.Database":
        """Return this thread's connection as a sqlite-utils database, to work on the schema.

        Use it inside `write`, as its own transactions are deferred. It is imported only here,
        because it loads pandas wherever that is installed, which doubles a command's start-up.
        """
        import sqlite_utils

        return sqlite_utils.Database(
            self._connection, recursive_triggers=False, execute_plugins=False
        )

    @contextmanager
    def write(self, *, commit: bool = True) -> Iterator[None]:
        """Open a transaction that holds the write lock from its start. Inner ones join the outer.

        SQLite's default transaction takes the lock only at its first write. It then fails at once
        if another process has written since its first read, whatever the busy timeout.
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
        """Open a snapshot, so that several reads agree with each other."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    def version(self) -> int:
        """Return a cheap token that changes when any other thread or process commits."""
        version: int = self.value("PRAGMA data_version")
        return version

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy of what is committed."""
        with self._user_errors(), closing(sqlite3.connect(self.path)) as source:
            try:
                with closing(sqlite3.connect(path)) as copy:
                    source.backup(copy)
            except sqlite3.OperationalError as error:
                remedy = _WRITE_REMEDIES.get(error.sqlite_errorcode)
                if remedy is None:
                    raise
                raise UserError(f"{path} cannot be written: {error}. {remedy}") from error

    def use_journal(self, mode: Literal["wal", "delete"]) -> None:
        """Set the journal mode, unless the file has it already."""
        if self.value("PRAGMA journal_mode") != mode:
            self.value(f"PRAGMA journal_mode = {mode}")

    def risks_wal_reset_bug(self) -> bool:
        """Return whether this SQLite's "WAL-reset bug" could corrupt the file.

        It takes a write by one connection at the moment of a checkpoint by another, in WAL mode.
        Every connection here may write, and SQLite checkpoints after whichever commit fills the
        log. See https://sqlite.org/wal.html#walresetbug.
        """
        version = sqlite3.sqlite_version_info
        fixed = version >= _WAL_RESET_FIX or any(
            version[:2] == backport[:2] and version >= backport for backport in _WAL_RESET_BACKPORTS
        )
        return not fixed and self.value("PRAGMA journal_mode") == "wal"

    def integrity_problems(self) -> list[str]:
        """Return what SQLite's own checks find wrong with the file."""
        problems = [
            message for (message,) in self.rows("PRAGMA integrity_check") if message != "ok"
        ]
        for orphan in self.rows("PRAGMA foreign_key_check"):
            problems.append(f"row {orphan['rowid']} of {orphan['table']} refers to nothing")
        return problems

    def close(self) -> None:
        """Close this thread's connection. Those of other threads end with their threads."""
        if connection := vars(self._thread_local).pop("connection", None):
            connection.close()

    @property
    def _connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._thread_local, "connection", None)
        if connection is None:
            connection = self._thread_local.connection = self._connect()
        return connection

    def _connect(self) -> sqlite3.Connection:
        with self._user_errors():
            connection = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
            connection.row_factory = Row
            connection.execute("PRAGMA foreign_keys = ON")
            # SQLite's own lower() knows only ASCII.
            connection.create_function("casefold", 1, str.casefold, deterministic=True)
        return connection

    @contextmanager
    def _user_errors(self) -> Iterator[None]:
        """Turn the SQLite errors that a user can mend into a `UserError` with the remedy."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & _PRIMARY_ERROR_CODE_MASK
            if remedy := _REMEDIES.get(code):
                raise UserError(f"{self.path}: {error}. {remedy}") from error
            raise
