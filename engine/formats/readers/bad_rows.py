"""Find all the bad rows of a file in one go, and either list them or import the rest."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from cfgtui.engine.formats.readers.columns import BadRowsError, Columns
from cfgtui.engine.formats.readers.rows import BadRow, describe_bad_rows
from cfgtui.store.errors import UserError

T = TypeVar("T")


def read_good_rows(
    tables: Sequence[Columns], read: Callable[[], T], *, skip: bool
) -> tuple[T, list[BadRow]]:
    """Return what `read` makes of the tables' good rows, and the rows that are bad.

    Each check in `read` raises BadRowsError for all the rows that fail it. Those rows are dropped
    from their table and `read` is called again, so it must not change anything else. Unless `skip`
    is set and every table has a good row, any bad row raises a UserError that lists them all.
    """
    bad_rows = [row for columns in tables for row in columns.table.bad_rows]
    remedies: list[str] = []

    def describe() -> str:
        return "\n".join([describe_bad_rows(bad_rows), *filter(None, dict.fromkeys(remedies))])

    while all(columns.table.rows for columns in tables):
        for columns in tables:
            columns.notes.clear()
            columns.warnings.clear()
        try:
            result = read()
        except BadRowsError as error:
            bad_rows += error.rows
            remedies.append(error.remedy)
            error.columns.drop_rows(error.indexes)
            continue
        except UserError as error:
            if bad_rows and not skip:
                raise UserError(f"{error}\n{describe()}") from error
            raise
        if bad_rows and not skip:
            raise UserError(
                f"{describe()}\nNothing was imported. "
                "Mend these rows, or import the others with --skip-bad-rows."
            )
        return result, bad_rows

    emptied = next(columns.table.path for columns in tables if not columns.table.rows)
    raise UserError(f"{describe()}\nNo row of {emptied} can be imported.")
