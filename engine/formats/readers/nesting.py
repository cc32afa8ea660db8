"""Find the rows in nested JSON.

A row is the deepest object that names more known fields than those around it. It inherits their
fields, and the keys and the position on the way to it become `@key1`, `@key2` and `@index`.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.rows import Row, Table, plain_name
from cfgtui.store.errors import UserError

_WHOLE = ("tags", "video_tags")
_SAMPLE = 5


def unnested(table: Table, expected: Collection[str]) -> Table:
    rows: list[Row] = []
    for row in table.rows if table.typed else ():
        if not any(map(_holds_objects, row.values.values())):
            rows.append(row)
            continue
        try:
            rows += _rows(row.place, row.values, {}, expected, 0)
        except ValueError as error:
            raise UserError(f"{table.path}, {row.place}: {error}.") from error
    return replace(table, rows=rows) if table.typed else table


def flattened(record: Mapping[str, Any], prefix: str = "", level: int = 0) -> dict[str, Any]:
    """Objects inside it become dotted columns."""
    if level > limits.MAX_NESTING:
        raise ValueError(limits.TOO_DEEP)
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and key not in _WHOLE:
            flat |= flattened(value, f"{prefix}{key}.", level + 1)
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _holds_objects(value: object) -> bool:
    return type(value) is dict or (type(value) is list and bool(value) and type(value[0]) is dict)


def _rows(
    place: str, value: Any, around: dict[str, Any], expected: Collection[str], level: int
) -> Iterator[Row]:
    if level > limits.MAX_NESTING:
        raise ValueError(limits.TOO_DEEP)
    if isinstance(value, list):
        for index, each in enumerate(value):
            inside = around | {"@index": index}
            yield from _rows(f"{place}, item {index + 1}", each, inside, expected, level + 1)
        return
    if not isinstance(value, dict):
        raise ValueError("expected an object with named fields")
    own = _known(value, expected)
    inner = {k: v for k, v in value.items() if k not in _WHOLE and _holds_objects(v)}
    if own or not all(isinstance(each, dict | list) for each in value.values()):
        deeper = ((k, v) for k, v in inner.items() if isinstance(v, list) or not own)
        inner = {key: each for key, each in deeper if _fit(each, expected, level) > own}
    shared = flattened({key: each for key, each in value.items() if key not in inner})
    if not inner:
        yield Row(place, around | shared)
    name = f"@key{1 + sum(column.startswith('@key') for column in around)}"
    for key, each in inner.items():
        # The one list of a wrapper, such as {"questions": […]}, is not a level.
        wraps = len(inner) == 1 and isinstance(each, list) and (own or name == "@key1")
        keyed = {} if wraps else {name: key}
        yield from _rows(f"{place}, {key}", each, around | shared | keyed, expected, level + 1)


def _known(record: Mapping[str, Any], expected: Collection[str]) -> int:
    plain = (name for name, value in flattened(record).items() if not _holds_objects(value))
    return sum(plain_name(name) in expected for name in plain)


def _fit(value: Any, expected: Collection[str], level: int) -> int:
    """The most known fields that an object at or below it names, going by the first few."""
    if level > limits.MAX_NESTING:
        raise ValueError(limits.TOO_DEEP)
    own, inside = (
        (_known(value, expected), value.values()) if isinstance(value, dict) else (0, value)
    )
    below = islice(filter(_holds_objects, inside), _SAMPLE)
    return max([own, *(_fit(each, expected, level + 1) for each in below)])
