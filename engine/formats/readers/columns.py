"""Decide which of a table's columns holds which field, and read the cells of each field.

A *column* is what the file calls something, such as "Video ID". A *field* is what an import
calls it, such as "video_name".
"""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

from cfgtui.engine.formats.readers.lists import as_list
from cfgtui.engine.formats.readers.maps import (
    format_map,
    likely_column,
    list_columns,
    resolve_map,
    split_map,
)
from cfgtui.engine.formats.readers.numbers import (
    FULL_WIDTH,
    MISSING_VALUES,
    infer_decimal_mark,
    possible_values,
    read_number,
)
from cfgtui.engine.formats.readers.rows import (
    BadRow,
    Table,
    as_text,
    describe_bad_rows,
    normalize_name,
    to_json_value,
)
from cfgtui.engine.video.names import composed
from cfgtui.store.errors import UserError

Aliases = Mapping[str, Sequence[str]]
"""An import's fields, each with the other column names that it is recognized by, best first."""

T = TypeVar("T")

_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "0,0"), False),
}
# Reading these as numbers would lose leading zeros, or the digits beyond a float's precision.
_NUMERIC_ID = re.compile(r"0\d+|\d{16,}")


def parse_maps(maps: Sequence[str], aliases: Aliases) -> dict[str, str]:
    """Parse `--map FIELD=COLUMN` options into the column of each field."""
    mapping = {}
    for option in maps:
        field, _, column = (part.strip() for part in option.partition("="))
        if field not in aliases or not column:
            raise UserError(f"--map {option}: use FIELD=COLUMN, with one of {', '.join(aliases)}.")
        mapping[field] = column
    return mapping


def known_column_names(aliases: Aliases, mapping: Mapping[str, str]) -> set[str]:
    """Return the normalized names of all the columns that an import would recognize."""
    names: list[str] = []
    for field, other_names in aliases.items():
        names += [field, *other_names]
    for column in mapping.values():
        names += [column, *split_map(column).names]
    return {normalize_name(name) for name in names}


class BadRowsError(UserError):
    """Some rows of a table fail a check. `read_good_rows` gathers these from all the checks."""

    def __init__(self, columns: "Columns", causes: Mapping[int, object], remedy: str = "") -> None:
        """`causes` says what is wrong with each row, by its index. One `remedy` serves them all."""
        table = columns.table
        self.columns = columns
        self.indexes = set(causes)
        self.remedy = remedy
        self.rows = [
            BadRow(str(table.path), table.rows[index].location, str(cause).rstrip("."))
            for index, cause in causes.items()
        ]
        super().__init__(f"{describe_bad_rows(self.rows)}\n{remedy}".rstrip())


class Columns:
    """A table whose columns are matched to an import's fields.

    For speed, each field is read as a whole column: a list with one value for each row. A field
    that the table lacks reads as empty values.
    """

    def __init__(
        self, table: Table, aliases: Aliases, mapping: Mapping[str, str], format_name: str = "table"
    ) -> None:
        self.table = table
        self.mapping = mapping
        self.format_name = format_name
        self._mapped = {}
        """The fields that a map names, each with its column, or the columns that it joins."""
        for field, target in mapping.items():
            self.table, self._mapped[field] = resolve_map(self.table, target)
        self._detected: dict[str, list[str]] = {}
        """The fields that were recognized by name, each with its alternative columns."""
        self._multi_column: dict[str, list[str]] = {}
        """The fields that are spread over several columns. See `match_several`."""

        matched = {names[0] for names, _ in self._mapped.values() if len(names) == 1}
        for field, other_names in aliases.items():
            if field in mapping:
                continue
            candidates = [
                column
                for name in dict.fromkeys(map(normalize_name, (field, *other_names)))
                for column in self.table.columns
                if normalize_name(column) == name and column not in matched
            ]
            if candidates:
                self._detected[field] = self._choose_alternatives(candidates)
                matched.update(self._detected[field])
        self.unmatched = [
            column
            for column in self.table.columns
            if column not in matched and not column.startswith("@")
        ]
        """The columns that hold no field. They become tags."""
        self._unmatched_at_first = self.unmatched
        self.notes: list[str] = []
        """What was assumed or left in reading the rows, as sentences for the import's summary."""
        self.warnings: list[str] = []
        """Doubts about the rows, each with what the user can do about it."""

    def __contains__(self, field: str) -> bool:
        return field in self._detected or field in self._mapped

    def match_several(self, field: str, columns: list[str]) -> None:
        """Record that several columns hold one field, as "A", "B" and "C" hold the options."""
        self._multi_column[field] = columns
        self.ignore(columns)

    def ignore(self, columns: Sequence[str]) -> None:
        """Keep these columns from becoming tags."""
        self.unmatched = [column for column in self.unmatched if column not in columns]

    def source_columns(self, field: str) -> list[str]:
        """Return the column that a field is read from, or those that its map joins, or none."""
        if field in self._mapped:
            return self._mapped[field].names
        return self._detected.get(field, [])[:1]

    def describe_sources(self) -> dict[str, str]:
        """Say which column or columns each field was read from."""
        return (
            {field: ", ".join(columns) for field, columns in self._multi_column.items()}
            | {field: str(columns) for field, columns in self._mapped.items()}
            | {field: " or ".join(columns) for field, columns in self._detected.items()}
        )

    def require(self, *fields: str, otherwise: str = "") -> None:
        """Raise a UserError that suggests `--map` if the table lacks one of these fields."""
        missing = [field for field in fields if field not in self]
        if not missing:
            return
        message = (
            f"{self.table.path} has no {missing[0]} column. "
            f"Name it with --map {missing[0]}=COLUMN; {list_columns(self.table)}."
        )
        guesses = [
            format_map(field, column)
            for field in missing
            if (column := likely_column(field, self.unmatched))
        ]
        if guesses:
            message += f" By their names, it may be: {' '.join(guesses)}"
        raise UserError(f"{message}\n{otherwise}".rstrip())

    def row_error(self, row_index: int, cause: object) -> BadRowsError:
        """Return an error that names the file and one row, for the caller to raise.

        For a check that many rows may fail, use `reject_rows` or `map_rows`.
        """
        return BadRowsError(self, {row_index: cause})

    def reject_rows(self, causes: Mapping[int, object], remedy: str = "") -> None:
        """Raise BadRowsError if there are any `causes`, each of which is under its row's index."""
        if causes:
            raise BadRowsError(self, causes, remedy)

    def drop_rows(self, indexes: Collection[int]) -> None:
        """Remove some rows, so that the others can be read again from the start."""
        rows = [row for index, row in enumerate(self.table.rows) if index not in indexes]
        self.table = replace(self.table, rows=rows)
        self.unmatched = self._unmatched_at_first
        self._multi_column = {}

    def map_rows(
        self, convert: Callable[..., T], *columns: Sequence[Any], label: str = ""
    ) -> list[T]:
        """Call `convert` with each row's values from `columns`, as the built-in `map` does.

        The rows for which it raises ValueError are rejected together, with `label` if there is one.
        """
        results: list[T] = []
        causes = {}
        for index, values in enumerate(zip(*columns, strict=True)):
            try:
                results.append(convert(*values))
            except ValueError as error:
                causes[index] = f"{label}: {error}" if label else str(error)
        self.reject_rows(causes)
        return results

    def column_cells(self, column: str) -> list[Any]:
        """Return the raw cells of a column, by the name that it has in the file."""
        return [row.values.get(column) for row in self.table.rows]

    def cells(self, field: str) -> list[Any]:
        """Return the raw cells of a field."""
        mapped, separator = self._mapped.get(field, ([], ""))
        if len(mapped) > 1:
            parts = [self.map_rows(as_text, self.column_cells(name), label=name) for name in mapped]
            return [separator.join(texts) for texts in zip(*parts, strict=True)]
        columns = mapped or self._detected.get(field, [])
        if not columns:
            return [None] * len(self.table.rows)
        cells = self.column_cells(columns[0])
        for alternative in columns[1:]:
            pairs = zip(cells, self.column_cells(alternative), strict=True)
            cells = [fallback if cell in (None, "") else cell for cell, fallback in pairs]
        return cells

    def texts(self, field: str, *, required: bool = False) -> list[str]:
        """Read a field as text. With `required`, an empty cell is an error."""
        if field not in self:
            return [""] * len(self.table.rows)
        convert = {"question_key": _as_key, "task_type": _as_task}.get(field, as_text)
        texts = self.map_rows(convert, self.cells(field), label=field)
        if required and "" in texts:
            cause = f"{field}: it is empty"
            self.reject_rows({index: cause for index, text in enumerate(texts) if not text})
        return texts

    def booleans(self, field: str) -> list[bool | None]:
        """Read a field as true or false, or None where it is unknown."""
        return self.map_rows(_as_boolean, self.texts(field), label=field)

    def numbers(
        self, field: str, *, is_count: bool = False, maximum: float | None = None
    ) -> list[float | None]:
        """Read a field as numbers that are not negative, or None where it is unknown."""
        cells = self.cells(field)
        if field not in self:
            return cells
        decimal_mark = self.decimal_mark(cells)

        def convert(cell: object) -> float | None:
            number = read_number(cell, decimal_mark, is_count=is_count)
            if number is None:
                return None
            if number < 0:
                raise ValueError(f"{number:g} is negative")
            if maximum is not None and number > maximum:
                raise ValueError(f"{number:g} is not between 0 and {maximum:g}")
            return number

        return self.map_rows(convert, cells, label=field)

    def objects(self, field: str) -> list[dict[str, Any]]:
        """Read a field as JSON objects."""
        return self.map_rows(partial(_as_object, field), self.cells(field), label=field)

    def tags(self) -> list[dict[str, Any]]:
        """Read each row's tags: its `tags` field, and its cells in the unmatched columns."""
        tags = self.objects("tags")
        for column in self.unmatched:
            name = as_text(column)
            for row_tags, value in zip(tags, self._tag_values(column), strict=True):
                if value is not None and value != "":
                    row_tags[name] = value
        return tags

    def _tag_values(self, column: str) -> list[Any]:
        """Read a column of tags. In a table of text, it is numeric if it holds only numbers."""
        cells = self.map_rows(to_json_value, self.column_cells(column), label=column)
        if self.table.typed:
            return cells
        filled = [cell for cell in cells if cell and cell.casefold() not in MISSING_VALUES]
        if not filled or not all(map(_is_quantity, filled)):
            return cells
        convert = partial(read_number, decimal_mark=self.decimal_mark(filled))
        return [
            int(number) if number is not None and number.is_integer() else number
            for number in self.map_rows(convert, cells, label=column)
        ]

    def decimal_mark(self, cells: Sequence[object]) -> str | None:
        """Return the decimal mark of a column, or None if it is in doubt."""
        if column_mark := infer_decimal_mark(cells):
            return column_mark
        if self.table.separator == ";":
            return self._table_decimal_mark
        text = "".join(cell for cell in cells if isinstance(cell, str))
        # In a table with decimal commas, "1.200" may be 1200 as a person typed it, or 1.2 from a
        # spreadsheet's numeric cell.
        if "," in text or ("." in text and self._table_decimal_mark == ","):
            return None
        return "."

    @cached_property
    def _table_decimal_mark(self) -> str | None:
        return infer_decimal_mark(cell for row in self.table.rows for cell in row.values.values())

    def _choose_alternatives(self, candidates: list[str]) -> list[str]:
        """Return the best candidate, and those that never share a row with a better one.

        The rows of one JSON file may spell a field differently, so several columns can hold it.
        """
        alternatives = candidates[:1]
        for column in candidates[1:]:
            rows = (row for row in self.table.rows if column in row.values)
            shares_a_row = any(
                row.values.get(better) is not None for row in rows for better in alternatives
            )
            if not shares_a_row:
                alternatives.append(column)
        return alternatives


def _is_quantity(text: str) -> bool:
    return bool(possible_values(text)) and not _NUMERIC_ID.fullmatch(text)


def _as_key(cell: object) -> str:
    """Read 7.0 as "7", because pandas can turn a column of integers into floats."""
    return as_text(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _as_task(cell: object) -> str:
    """Read a task's name. A list of tasks becomes one name, whatever its order."""
    tasks = as_list(cell)
    if tasks is None:
        return composed(as_text(cell))
    return ", ".join(sorted({composed(as_text(task)) for task in tasks} - {""}))


def _as_boolean(text: str) -> bool | None:
    lowered = text.casefold().translate(FULL_WIDTH)
    if lowered not in _BOOLEANS and lowered not in MISSING_VALUES:
        raise ValueError(f"{text!r} is neither true nor false")
    return _BOOLEANS.get(lowered)


def _as_object(field: str, cell: object) -> dict[str, Any]:
    """Read an object or its JSON text. Any other value is stored under the field's own name."""
    if cell is None or cell == "":
        return {}
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    record: dict[str, Any] = to_json_value(cell if isinstance(cell, dict) else {field: cell})
    return {name: value for name, value in record.items() if value is not None}
