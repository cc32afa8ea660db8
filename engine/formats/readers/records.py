"""Read files of records with named, typed fields: JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.rows import BadRow, Row, Table, describe_bad_rows
from cfgtui.store.errors import UserError

_NOT_WHITESPACE = re.compile(r"\S")


def table_from_records(path: Path, records: Iterable[tuple[str, Any]]) -> Table:
    """Make a table from pairs of a location and a record. Every record must be an object."""
    rows = []
    bad_rows = []
    for location, record in records:
        if isinstance(record, dict):
            rows.append(Row(location, record))
        else:
            bad_rows.append(BadRow(str(path), location, "expected an object with named fields"))
    if bad_rows and not rows:
        raise UserError(describe_bad_rows(bad_rows[:1]))
    return Table(path, rows, bad_rows=tuple(bad_rows))


def parse_json(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """Yield the location and value of each item of a JSON array, or each line of JSON Lines."""
    decoder = json.JSONDecoder(object_pairs_hook=_dict_without_conflicts)
    end = 0
    line = 1
    while next_character := _NOT_WHITESPACE.search(text, end):
        start = next_character.start()
        line += text.count("\n", end, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise UserError(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
            ) from error
        except KeyError as error:
            raise UserError(
                f"{path}, from line {line}: an object has the key {error} twice. Remove one."
            ) from error
        except RecursionError as error:
            raise UserError(f"{path}, line {line}: {limits.TOO_DEEP}.") from error
        except ValueError as error:
            raise UserError(f"{path}, line {line}: a number has too many digits.") from error
        if isinstance(value, list):
            for number, element in enumerate(value, 1):
                yield from _split_group(f"item {number}", element)
        else:
            yield f"line {line}", value
        line += text.count("\n", start, end)


def _split_group(location: str, item: Any) -> Iterator[tuple[str, Any]]:
    """Yield an item of an array or, if it is itself an array of objects, each of those."""
    if isinstance(item, list) and item and isinstance(item[0], dict):
        for number, element in enumerate(item, 1):
            yield f"{location}, item {number}", element
    else:
        yield location, item


def _dict_without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and raise KeyError if it gives one key two different values.

    By default the parser keeps the last value, which can silently drop a row.
    """
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if value is not record[key] and value != record[key]:
                raise KeyError(key)
    return record
