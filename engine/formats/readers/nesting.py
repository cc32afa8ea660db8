"""Find the rows in nested JSON.

A known field is one whose name the import recognizes, such as `question`. A row is the deepest
object that has more known fields than the objects around it, and it inherits their fields.

The keys and the list position on the way to a row become the columns `@key1`, `@key2` and `@index`.
For example, {"v": {"order": [{"question": "Why?"}]}} has the one row
{"@key1": "v", "@key2": "order", "@index": 0, "question": "Why?"}.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.rows import Row, Table, normalize_name
from cfgtui.store.errors import UserError

_OBJECT_FIELDS = ("tags", "video_tags")
"""The fields whose value is an object, and so are neither flattened nor searched for rows."""
_CHILDREN_SAMPLED = 5


def unnest(table: Table, known_names: Collection[str]) -> Table:
    """Replace each nested record of a table with the flat rows inside it."""
    if not table.typed:
        return table
    rows: list[Row] = []
    budget = limits.TableBudget(table.path)
    for row in table.rows:
        if not any(map(_is_nested, row.values.values())):
            rows.append(row)
            continue
        try:
            for inner_row in _find_rows(row.location, row.values, {}, known_names, depth=0):
                budget.spend(cells=len(inner_row.values))
                rows.append(inner_row)
        except ValueError as error:
            raise UserError(f"{table.path}, {row.location}: {error}.") from error
    flat = replace(table, rows=rows)
    # Each column is read for every row, even if only one row has it.
    limits.TableBudget(table.path).spend(cells=len(rows) * len(flat.columns))
    return flat


def flatten(record: Mapping[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """Turn the objects inside a record into dotted columns: {"a": {"b": 1}} gives {"a.b": 1}."""
    if depth > limits.MAX_NESTING:
        raise ValueError(limits.TOO_DEEP)
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and key not in _OBJECT_FIELDS:
            flat |= flatten(value, f"{prefix}{key}.", depth + 1)
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _is_nested(value: object) -> bool:
    """Return whether a value is an object, or a list that starts with one."""
    return type(value) is dict or (type(value) is list and bool(value) and type(value[0]) is dict)


def _find_rows(
    location: str, value: Any, inherited: dict[str, Any], known_names: Collection[str], depth: int
) -> Iterator[Row]:
    if depth > limits.MAX_NESTING:
        raise ValueError(limits.TOO_DEEP)
    if isinstance(value, list):
        for index, element in enumerate(value):
            columns = inherited | {"@index": index}
            element_location = f"{location}, item {index + 1}"
            yield from _find_rows(element_location, element, columns, known_names, depth + 1)
        return
    if not isinstance(value, dict):
        raise ValueError("expected an object with named fields")

    known_count = _count_known_fields(value, known_names)
    children = _children_with_rows(value, known_count, known_names, depth)
    own_fields = {key: child for key, child in value.items() if key not in children}
    columns = inherited | flatten(own_fields)
    if not children:
        yield Row(location, columns)
        return

    keys_above = sum(column.startswith("@key") for column in inherited)
    for key, child in children.items():
        # The key of a lone list, as in {"questions": […]}, is only a wrapper if it is the outermost
        # key or stands beside known fields. It then adds no @key column.
        is_only_list = len(children) == 1 and isinstance(child, list)
        if is_only_list and (known_count or not keys_above):
            child_columns = columns
        else:
            child_columns = columns | {f"@key{keys_above + 1}": key}
        yield from _find_rows(f"{location}, {key}", child, child_columns, known_names, depth + 1)


def _children_with_rows(
    record: Mapping[str, Any], known_count: int, known_names: Collection[str], depth: int
) -> dict[str, Any]:
    """Return the record's values that hold rows. If there are none, it is itself a row."""
    children = {
        key: child
        for key, child in record.items()
        if key not in _OBJECT_FIELDS and _is_nested(child)
    }
    if not known_count and all(isinstance(child, dict | list) for child in record.values()):
        return children  # The record is only a container.
    if known_count:
        # Beside known fields, an object is a group of dotted columns, and only a list holds rows.
        children = {key: child for key, child in children.items() if isinstance(child, list)}
    return {
        key: child
        for key, child in children.items()
        if _max_known_fields(child, known_names, depth) > known_count
    }


def _count_known_fields(record: Mapping[str, Any], known_names: Collection[str]) -> int:
    names = (name for name, value in flatten(record).items() if not _is_nested(value))
    return sum(normalize_name(name) in known_names for name in names)


def _max_known_fields(value: Any, known_names: Collection[str], depth: int) -> int:
    """Return the most known fields of any object in a value, judging by the first few children."""
    if depth > limits.MAX_NESTING:
        raise ValueError(limits.TOO_DEEP)
    if isinstance(value, dict):
        count = _count_known_fields(value, known_names)
        children = value.values()
    else:
        count = 0
        children = value
    for child in islice(filter(_is_nested, children), _CHILDREN_SAMPLED):
        count = max(count, _max_known_fields(child, known_names, depth + 1))
    return count
