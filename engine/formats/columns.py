"""Decide which of a table's columns holds which field, and read its cells."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.numbers import UNKNOWN, decimal_mark, read_number, readings
from cfgtui.engine.formats.tables import Row, Table, plain_name, read_table
from cfgtui.store.errors import UserError

Aliases = Mapping[str, Sequence[str]]
"""Each field's other names, best first."""

_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0", "0,0"), False
)
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")


def parse_map(pairs: Sequence[str], aliases: Aliases) -> dict[str, str]:
    """Read `--map FIELD=COLUMN` options."""
    mapping = {}
    for pair in pairs:
        field, _, column = (part.strip() for part in pair.partition("="))
        if field not in aliases or not column:
            raise UserError(f"--map {pair}: use FIELD=COLUMN, with one of {', '.join(aliases)}.")
        mapping[field] = column
    return mapping


def read_for(path: Path, aliases: Aliases, mapping: Mapping[str, str]) -> Table:
    """Read a table whose header should hold some of these fields."""
    names = [name for field, others in aliases.items() for name in (field, *others)]
    names += [part for column in mapping.values() for part in column.split("+")]
    return read_table(path, {plain_name(name) for name in names})


def as_text(value: object) -> str:
    if isinstance(value, list | dict):
        raise ValueError("expected text, and found a list or an object")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).strip()


class Columns:
    """A table, seen through the fields that an import wants."""

    def __init__(self, table: Table, aliases: Aliases, mapping: Mapping[str, str]) -> None:
        self.table = table
        self._all = table.columns
        self._joined = {field: self._mapped(column) for field, column in mapping.items()}
        self._marks: dict[str, str | None] = {}
        # Rows of one JSON file may spell a field differently, so all its spellings are kept.
        self._sources: dict[str, list[str]] = {}
        taken = {column for columns in self._joined.values() for column in columns}
        for field, others in aliases.items():
            found = [
                column
                for name in dict.fromkeys(map(plain_name, (field, *others)))
                for column in self._all
                if plain_name(column) == name and column not in taken
            ]
            if found and field not in mapping:
                self._sources[field] = self._alternatives(found)
                taken.update(self._sources[field])
        self.others = [column for column in self._all if column not in taken]

    def __contains__(self, field: str) -> bool:
        return field in self._sources or field in self._joined

    def how_read(self) -> dict[str, str]:
        return {field: "+".join(columns) for field, columns in self._joined.items()} | {
            field: " or ".join(columns) for field, columns in self._sources.items()
        }

    def require(self, *fields: str) -> None:
        for field in fields:
            if field not in self:
                raise UserError(
                    f"{self.table.path} has no {field} column. Name it with --map {field}=COLUMN; "
                    f"{self._listing()}."
                )

    @contextmanager
    def at(self, row: Row) -> Iterator[None]:
        """Name the file and the row in any complaint about it."""
        try:
            yield
        except (ValueError, UserError) as error:
            cause = str(error).rstrip(".")
            raise UserError(f"{self.table.path}, {row.place}: {cause}.") from error

    def raw(self, row: Row, field: str) -> Any:
        if joined := self._joined.get(field):
            if len(joined) == 1:
                return row.values.get(joined[0])
            return "+".join(as_text(row.values.get(column)) for column in joined)
        cells = (row.values.get(column) for column in self._sources.get(field, ()))
        return next((cell for cell in cells if cell is not None and cell != ""), None)

    def text(self, row: Row, field: str, *, required: bool = False) -> str:
        with _naming(field):
            text = as_text(self.raw(row, field))
            if required and not text:
                raise ValueError("it is empty")
        return text

    def flag(self, row: Row, field: str) -> bool | None:
        text = self.text(row, field)
        if text.casefold() not in _FLAGS and text.casefold() not in UNKNOWN:
            raise ValueError(f"{field}: {text!r} is neither true nor false")
        return _FLAGS.get(text.casefold())

    def number(
        self, row: Row, field: str, *, whole: bool = False, most: float | None = None
    ) -> float | None:
        """A number from 0 up, or None if the cell says that it is unknown."""
        if field not in self._marks:
            self._marks[field] = self._mark([self.raw(each, field) for each in self.table.rows])
        with _naming(field):
            number = read_number(self.raw(row, field), self._marks[field], whole=whole)
            if number is not None and number < 0:
                raise ValueError(f"{number:g} is negative")
            if number is not None and most is not None and number > most:
                raise ValueError(f"{number:g} is not between 0 and {most:g}")
        return number

    def tags(self, row: Row) -> dict[str, Any]:
        """The cells that no field claims."""
        tags = {}
        for column in self.others:
            value = row.values.get(column)
            if column in self._numeric_tags:
                with _naming(column):
                    value = read_number(value, self._numeric_tags[column])
                value = int(value) if value is not None and value.is_integer() else value
            elif isinstance(value, str):
                value = value.strip()
            if value is not None and value != "":
                tags[column] = value
        return tags

    @cached_property
    def _numeric_tags(self) -> dict[str, str | None]:
        """The unclaimed columns of a text table that hold only numbers, with their marks."""
        numeric = {}
        for column in () if self.table.typed else self.others:
            cells = [row.values.get(column, "").strip() for row in self.table.rows]
            filled = [cell for cell in cells if cell.casefold() not in UNKNOWN]
            if filled and all(readings(c) and not _IDENTIFIER.fullmatch(c) for c in filled):
                numeric[column] = self._mark(filled)
        return numeric

    def _mark(self, cells: Sequence[object]) -> str | None:
        if proven := decimal_mark(cells):
            return proven
        if self.table.separator == ";":
            return decimal_mark(cell for row in self.table.rows for cell in row.values.values())
        return None if any(isinstance(cell, str) and "," in cell for cell in cells) else "."

    def _alternatives(self, found: list[str]) -> list[str]:
        """The best column, and those that only ever stand in rows without it."""
        kept = found[:1]
        for column in found[1:]:
            rows = (row for row in self.table.rows if column in row.values)
            if not any(row.values.get(best) is not None for row in rows for best in kept):
                kept.append(column)
        return kept

    def _mapped(self, text: str) -> list[str]:
        plain = {plain_name(column): column for column in self._all}
        columns = []
        for part in [text] if text in self._all else text.split("+"):
            column = part if part in self._all else plain.get(plain_name(part))
            if column is None:
                raise UserError(f"{self.table.path} has no column {part!r}; {self._listing()}.")
            columns.append(column)
        return columns

    def _listing(self) -> str:
        shown = ", ".join(column[:40] for column in self._all[:20])
        return f"its columns are {shown}{', …' if len(self._all) > 20 else ''}"


@contextmanager
def _naming(field: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{field}: {error}") from error
