"""Decide which of a table's columns holds which field, and read its cells."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

from cfgtui.engine.formats.readers.numbers import UNKNOWN, decimal_mark, read_number, readings
from cfgtui.engine.formats.readers.rows import Row, Table, as_text, plain_name, to_json_value
from cfgtui.store.errors import UserError

Aliases = Mapping[str, Sequence[str]]
"""Each field's other names, best first."""

T = TypeVar("T")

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


def expected_names(aliases: Aliases, mapping: Mapping[str, str]) -> set[str]:
    names = [name for field, others in aliases.items() for name in (field, *others)]
    names += [part for column in mapping.values() for part in column.split("+")]
    return {plain_name(name) for name in names}


class Columns:
    """A table, seen through the fields that an import wants. Each is read as a whole column."""

    def __init__(
        self, table: Table, aliases: Aliases, mapping: Mapping[str, str], format_name: str = "table"
    ) -> None:
        self.table, self.mapping, self.format_name = table, mapping, format_name
        self._all = table.columns
        self._joined = {field: self._mapped(column) for field, column in mapping.items()}
        # Rows of one JSON file may spell a field differently, so all its spellings are kept.
        self._sources: dict[str, list[str]] = {}
        taken = {
            column for columns in self._joined.values() if len(columns) == 1 for column in columns
        }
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
        self.spread: dict[str, str] = {}
        """Fields that were found in several columns."""
        self.others = [c for c in self._all if c not in taken and not c.startswith("@")]

    def __contains__(self, field: str) -> bool:
        return field in self._sources or field in self._joined

    def how_read(self) -> dict[str, str]:
        return (
            self.spread
            | {field: "+".join(columns) for field, columns in self._joined.items()}
            | {field: " or ".join(columns) for field, columns in self._sources.items()}
        )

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
            raise self.complaint(row, error) from error

    def complaint(self, row: Row, cause: object) -> UserError:
        return UserError(f"{self.table.path}, {row.place}: {str(cause).rstrip('.')}.")

    def each(self, read: Callable[..., T], *columns: Sequence[Any], about: str = "") -> list[T]:
        """Read the columns' cells row by row. A ValueError is told with its row."""
        found: list[T] = []
        try:
            for cells in zip(*columns, strict=True):
                found.append(read(*cells))
        except ValueError as error:
            cause = f"{about}: {error}" if about else error
            raise self.complaint(self.table.rows[len(found)], cause) from error
        return found

    def column(self, name: str) -> list[Any]:
        return [row.values.get(name) for row in self.table.rows]

    def cells(self, field: str) -> list[Any]:
        joined = self._joined.get(field, ())
        if len(joined) > 1:
            parts = (self.each(as_text, self.column(name), about=name) for name in joined)
            return ["+".join(texts) for texts in zip(*parts, strict=True)]
        names = joined or self._sources.get(field, ())
        cells = self.column(names[0]) if names else [None] * len(self.table.rows)
        for name in names[1:]:
            pairs = zip(cells, self.column(name), strict=True)
            cells = [other if cell in (None, "") else cell for cell, other in pairs]
        return cells

    def texts(self, field: str, *, required: bool = False) -> list[str]:
        if field not in self:
            return [""] * len(self.table.rows)
        texts = self.each(
            _as_key if field == "question_key" else as_text, self.cells(field), about=field
        )
        if required and "" in texts:
            raise self.complaint(self.table.rows[texts.index("")], f"{field}: it is empty")
        return texts

    def flags(self, field: str) -> list[bool | None]:
        return self.each(_flag, self.texts(field), about=field)

    def numbers(
        self, field: str, *, whole: bool = False, most: float | None = None
    ) -> list[float | None]:
        """From 0 up, or None where a cell says that it is unknown."""
        cells = self.cells(field)
        if field not in self:
            return cells
        mark = self._mark(cells)

        def read(cell: object) -> float | None:
            number = read_number(cell, mark, whole=whole)
            if number is not None and number < 0:
                raise ValueError(f"{number:g} is negative")
            if number is not None and most is not None and number > most:
                raise ValueError(f"{number:g} is not between 0 and {most:g}")
            return number

        return self.each(read, cells, about=field)

    def objects(self, field: str) -> list[dict[str, Any]]:
        return self.each(partial(_object, field), self.cells(field), about=field)

    def tags(self) -> list[dict[str, Any]]:
        """Each row's `tags`, and its cells that no field claims."""
        tags = self.objects("tags")
        for column in self.others:
            name = as_text(column)
            for its, value in zip(tags, self._tag_values(column), strict=True):
                if value is not None and value != "":
                    its[name] = value
        return tags

    def _tag_values(self, column: str) -> list[Any]:
        """A text table's column is numeric if it holds only numbers."""
        cells = self.each(to_json_value, self.column(column), about=column)
        filled = [] if self.table.typed else [c for c in cells if c and c.casefold() not in UNKNOWN]
        if not (filled and all(readings(c) and not _IDENTIFIER.fullmatch(c) for c in filled)):
            return cells
        numbers = self.each(partial(read_number, mark=self._mark(filled)), cells, about=column)
        return [int(each) if each is not None and each.is_integer() else each for each in numbers]

    def _mark(self, cells: Sequence[object]) -> str | None:
        if proven := decimal_mark(cells):
            return proven
        if self.table.separator == ";":
            return self._tables_mark
        texts = "".join(cell for cell in cells if isinstance(cell, str))
        # Among decimal commas, "1.200" may be a thousand as typed, or a sheet's own number.
        in_doubt = "," in texts or ("." in texts and self._tables_mark == ",")
        return None if in_doubt else "."

    @cached_property
    def _tables_mark(self) -> str | None:
        return decimal_mark(cell for row in self.table.rows for cell in row.values.values())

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
            if part == "@index" and part not in self._all:
                rows = (
                    row._replace(values={**row.values, part: n})
                    for n, row in enumerate(self.table.rows)
                )
                self.table = replace(self.table, rows=list(rows))
                self._all = self.table.columns
            column = part if part in self._all else plain.get(plain_name(part))
            if column is None:
                raise UserError(f"{self.table.path} has no column {part!r}; {self._listing()}.")
            columns.append(column)
        return columns

    def _listing(self) -> str:
        shown = ", ".join(column[:40] for column in self._all[:20])
        return f"its columns are {shown}{', …' if len(self._all) > 20 else ''}"


def _as_key(cell: object) -> str:
    """pandas turns a column of whole numbers into floats."""
    return as_text(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _flag(text: str) -> bool | None:
    if text.casefold() not in _FLAGS and text.casefold() not in UNKNOWN:
        raise ValueError(f"{text!r} is neither true nor false")
    return _FLAGS.get(text.casefold())


def _object(field: str, cell: object) -> dict[str, Any]:
    """An object, or its JSON. Anything else is one value, under the field's own name."""
    if cell is None or cell == "":
        return {}
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    found: dict[str, Any] = to_json_value(cell if isinstance(cell, dict) else {field: cell})
    return {name: value for name, value in found.items() if value is not None}
