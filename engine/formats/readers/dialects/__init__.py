"""Recognize which benchmark or tool wrote a file, and read it as a plain table.

A *dialect* is what sets one producer's files apart. Its name is the value of `--format`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cfgtui.engine.formats.readers.columns import Aliases, Columns, known_column_names
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.files import read_table
from cfgtui.engine.formats.readers.maps import can_resolve
from cfgtui.engine.formats.readers.nesting import unnest
from cfgtui.engine.formats.readers.rows import Table, normalize_name
from cfgtui.store.errors import UserError

PLAIN_TABLE = "table"


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How to recognize one producer's files, and how to turn them into a plain table."""

    columns: Sequence[str] = ()
    """A table that has all of these columns is in this dialect."""
    detect: Callable[[Table], bool] | None = None
    """Takes the place of `columns`, where they are not enough to tell."""
    mapping: Mapping[str, str] = field(default_factory=dict)
    """The dialect's own `--map` options."""
    reshape: Callable[[Table], Table] | None = None
    """Rewrites the rows as the file has them, before nested JSON is flattened."""

    def matches(self, table: Table) -> bool:
        """Return whether a table looks like this dialect."""
        if self.detect:
            return self.detect(table)
        required = set(map(normalize_name, self.columns))
        return bool(required) and required <= set(map(normalize_name, table.columns))


def read_columns(
    path: Path,
    aliases: Aliases,
    mapping: Mapping[str, str],
    dialects: Mapping[str, Dialect],
    format_name: str | None = None,
    *,
    file_options: FileOptions = DEFAULT_FILE_OPTIONS,
    skip_missing_maps: bool = False,
    rival_fields: Collection[str] = (),
) -> Columns:
    """Read a file and match its columns to fields. Without `format_name`, detect its dialect.

    The user's `mapping` overrides the dialect's. With `skip_missing_maps`, a map to a column that
    this file lacks is skipped, since it may be meant for another file. `rival_fields` are ways to
    give one thing, so the user's map of any of them overrides the dialect's maps of them all.
    """
    if format_name is not None and format_name not in dialects:
        raise UserError(f"There is no format {format_name!r}. Use one of {', '.join(dialects)}.")
    known_names = known_column_names(aliases, mapping)
    table = read_table(path, known_names, file_options)

    # The dialects that reshape are detected in the raw rows, and the others in the flat rows.
    reshaping = {name: dialect for name, dialect in dialects.items() if dialect.reshape}
    format_name = format_name or _detect_dialect(table, reshaping)
    if format_name:
        table = _reshape(table, format_name, dialects[format_name])
    table = unnest(table, known_names)
    if not table.rows:
        raise UserError(f"{path} holds no rows.")
    format_name = format_name or _detect_dialect(table, dialects) or PLAIN_TABLE

    if skip_missing_maps:
        mapping = _applicable_maps(table, mapping)
    nesting_mapping = _maps_from_nesting(Columns(table, aliases, mapping), aliases)
    overridden = rival_fields if any(name in mapping for name in rival_fields) else ()
    dialect_mapping = {
        name: target
        for name, target in dialects[format_name].mapping.items()
        if name not in overridden
    }
    full_mapping = {**nesting_mapping, **dialect_mapping, **mapping}
    return Columns(table, aliases, full_mapping, format_name)


def _detect_dialect(table: Table, dialects: Mapping[str, Dialect]) -> str | None:
    return next((name for name, dialect in dialects.items() if dialect.matches(table)), None)


def _reshape(table: Table, name: str, dialect: Dialect) -> Table:
    if dialect.reshape is None:
        return table
    if not dialect.matches(table):
        raise UserError(
            f"{table.path} is not in the format {name}. Leave --format out to detect it."
        )
    try:
        return dialect.reshape(table)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise UserError(f"{table.path} looks like {name}, but is damaged ({cause}).") from error


def _applicable_maps(table: Table, mapping: Mapping[str, str]) -> dict[str, str]:
    """Return the maps whose columns the table has."""
    return {name: target for name, target in mapping.items() if can_resolve(table, target)}


def _maps_from_nesting(columns: Columns, aliases: Aliases) -> dict[str, str]:
    """Take the key, video and task from the levels of nested JSON, where no column holds them.

    In {VIDEO: {TASK: [row, …]}}, the key is the whole path to the row.
    """
    levels = [name for name in columns.table.columns if name.startswith(("@key", "@index"))]
    if "@key1" not in levels:
        return {}
    mapping = {"question_key": "+".join(levels)}
    if len(levels) > 1 or "question_key" not in aliases:
        mapping["video_name"] = "@key1"
    if "@key2" in levels and len(levels) > 2:
        mapping["task_type"] = "@key2"
    return {
        field_name: target
        for field_name, target in mapping.items()
        if field_name in aliases and field_name not in columns
    }
