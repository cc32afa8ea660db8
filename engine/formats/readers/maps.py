"""Find the columns that a `--map FIELD=COLUMN` names, and suggest maps for missing fields.

A map may join columns as `A+B`, or as `A/B` to make a path. Besides the file's own columns, it may
name `@file`, the file's name without its extension, and `@row` or `@index`, which count its rows.
"""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

from cfgtui.engine.formats.readers.rows import Row, Table, normalize_name
from cfgtui.store.errors import UserError

_MAX_COLUMNS_LISTED = 20
# Nested JSON has its own `@index`, which starts again in each list. `@row` never does.
_COMPUTED_COLUMNS: dict[str, Callable[[Table, int], object]] = {
    "@file": lambda table, _: table.path.with_name(table.path.name.removesuffix(".gz")).stem,
    "@index": lambda _, index: index,
    "@row": lambda _, index: index + 1,
}
_WORDS_BY_FIELD = {
    "question": ("question", "query", "prompt", "problem", "qbody"),
    "video_name": ("video", "vid", "clip", "scene", "episode", "file"),
    "correct_answer": ("answer", "correct", "solution", "label", "gold", "target"),
    "caption": ("caption", "description", "sentence"),
    "question_key": ("sample", "example", "item", "index"),
    "reply": ("prediction", "pred", "response", "output", "text", "option", "choice"),
}
"""The words that a column for each field is likely to have in its name, best first."""
_DESCRIBES_ANOTHER_COLUMN = re.compile(r".+(id|idx|type|category|source|duration|length)")


class MappedColumns(NamedTuple):
    """The column that a map names, or the several that it joins."""

    names: list[str]
    separator: str = "+"

    def __str__(self) -> str:
        return self.separator.join(self.names)


def split_map(target: str) -> MappedColumns:
    """Split a map's `A+B` or `A/B` into its parts."""
    separator = "/" if "/" in target and "+" not in target else "+"
    return MappedColumns(target.split(separator), separator)


def can_resolve(table: Table, target: str) -> bool:
    """Return whether a table has all the columns that a map names."""
    available = {*map(normalize_name, table.columns), *_COMPUTED_COLUMNS}
    return any(
        all(normalize_name(name) in available for name in names)
        for names in ([target], split_map(target).names)
    )


def resolve_map(table: Table, target: str) -> tuple[Table, MappedColumns]:
    """Return the table with any computed columns that a map needs, and the columns it names."""
    by_normalized_name = {normalize_name(column): column for column in table.columns}
    parts = split_map(target)
    is_one_column = parts.separator == "/" and normalize_name(target) in by_normalized_name
    if is_one_column or target in table.columns:
        parts = MappedColumns([target])
    columns = []
    for name in parts.names:
        if name in _COMPUTED_COLUMNS and name not in table.columns:
            table = _with_computed_column(table, name)
        if name in table.columns:
            columns.append(name)
        elif normalize_name(name) in by_normalized_name:
            columns.append(by_normalized_name[normalize_name(name)])
        else:
            raise UserError(f"{table.path} has no column {name!r}; {list_columns(table)}.")
    return table, MappedColumns(columns, parts.separator)


def format_map(field: str, *columns: str) -> str:
    """Return the option that reads a field from these columns, ready to be pasted into a shell."""
    return "--map " + shlex.quote(f"{field}={'+'.join(columns)}")


def list_columns(table: Table) -> str:
    """Name a table's first columns, for an error message."""
    names = [column[:40] for column in table.columns[:_MAX_COLUMNS_LISTED]]
    if len(table.columns) > _MAX_COLUMNS_LISTED:
        names.append("…")
    return f"its columns are {', '.join(names)}"


def likely_column(field: str, columns: Sequence[str]) -> str | None:
    """Return the column whose name suggests that it holds a field, if there is one."""
    by_name = {normalize_name(column): column for column in columns}
    # A video is often named by its id, but "question_id" holds no question.
    if field not in ("video_name", "question_key"):
        by_name = {
            name: column
            for name, column in by_name.items()
            if not _DESCRIBES_ANOTHER_COLUMN.fullmatch(name)
        }
    for word in _WORDS_BY_FIELD.get(field, ()):
        names = [name for name in by_name if name.startswith(word) or name == word[0]]
        names += [name for name in by_name if name.endswith(word)]
        if names := names or get_close_matches(word, by_name, cutoff=0.85):
            return by_name[names[0]]
    return None


def _with_computed_column(table: Table, name: str) -> Table:
    compute = _COMPUTED_COLUMNS[name]
    rows = [
        Row(row.location, {**row.values, name: compute(table, index)})
        for index, row in enumerate(table.rows)
    ]
    return replace(table, rows=rows)
