"""The one kind of table that every file is read as."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from cfgtui.engine.formats.readers import limits

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Row(NamedTuple):
    place: str
    """Where a person finds it, such as "line 7"."""
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    path: Path
    rows: Sequence[Row]
    typed: bool = True
    """Whether numbers arrive as numbers, and not as text."""
    separator: str | None = None

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(row.values for row in self.rows)))

    def has(self, *columns: str) -> bool:
        return set(columns) <= set(self.columns)


@lru_cache(4096)
def plain_name(column: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[^\w@]+|_", "", column.casefold())


def as_text(value: object) -> str:
    if type(value) is not str:
        if isinstance(value, list | dict):
            raise ValueError("expected text, and found a list or an object")
        if value is None or (isinstance(value, float) and not math.isfinite(value)):
            return ""
        value = str(value).lower() if isinstance(value, bool) else str(value)
    if len(value) > limits.MAX_CHARACTERS:
        raise ValueError(limits.TOO_LONG)
    return (value if value.isascii() else _LONE_SURROGATE.sub("\ufffd", value)).strip()


def to_json_value(value: Any, level: int = 0) -> Any:
    """Such as JSON can hold."""
    if level > limits.MAX_NESTING:
        raise ValueError(limits.TOO_DEEP)
    if isinstance(value, list):
        return [to_json_value(each, level + 1) for each in value]
    if isinstance(value, dict):
        return {as_text(key): to_json_value(each, level + 1) for key, each in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, int | float) else as_text(value)
