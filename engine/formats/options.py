"""Read a closed question's options, and which of them is right."""

import ast
import json
import re
from collections.abc import Callable, Sequence

from cfgtui.engine.formats.columns import Columns, as_text
from cfgtui.engine.formats.tables import Row, plain_name
from cfgtui.engine.models.replies import LETTERS
from cfgtui.store.errors import UserError

_OPTION_COLUMN = re.compile(r"(?:options?|choices?|a)(\d|[a-h])|([a-h])")


class Options:
    """Options are a list in one column, or stand in numbered or lettered columns."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        spread = {
            match[1] or match[2]: column
            for column in columns.others
            if (match := _OPTION_COLUMN.fullmatch(plain_name(column)))
        }
        usable = "options" not in columns and len(spread) > 1
        self._spread = [spread[label] for label in sorted(spread)] if usable else []
        columns.others = [column for column in columns.others if column not in self._spread]

    def of(self, row: Row) -> tuple[str, ...]:
        if self._spread:
            options = [as_text(row.values.get(column)) for column in self._spread]
            while options and not options[-1]:
                options.pop()
        else:
            options = [as_text(each) for each in _as_list(self._columns.raw(row, "options"))]
        if "" in options:
            raise ValueError(f"option {options.index('') + 1} is empty")
        if options and not 2 <= len(options) <= len(LETTERS):
            raise ValueError(f"a closed question has 2 to {len(LETTERS)} options")
        return tuple(options)


def right_options(
    columns: Columns, closed: Sequence[tuple[Row, tuple[str, ...], str]]
) -> list[str]:
    """The text of each right option. A file names them one way throughout."""
    ways: dict[str, Callable[[Sequence[str]], Sequence[str]]] = {
        "text": lambda options: options,
        "letters": lambda options: list(LETTERS[: len(options)]),
        "numbers from 0": lambda options: [str(n) for n in range(len(options))],
        "numbers from 1": lambda options: [str(n + 1) for n in range(len(options))],
    }
    found: dict[str, list[str | None]] = {
        way: [dict(zip(labels(opts), opts, strict=True)).get(said) for _, opts, said in closed]
        for way, labels in ways.items()
    }
    whole = [way for way in ways if None not in found[way]]
    if not whole:
        likeliest = min(ways, key=lambda way: found[way].count(None))
        row, _, said = closed[found[likeliest].index(None)]
        with columns.at(row):
            raise ValueError(f"the right answer {said!r} is not one of the options")
    if whole == ["numbers from 0", "numbers from 1"]:
        raise UserError(
            f"{columns.table.path}: the right answers could count from 0 or from 1. "
            "Give them as letters or as the options' text."
        )
    return [text for text in found[whole[0]] if text is not None]


def _as_list(cell: object) -> list[object]:
    if cell is None or isinstance(cell, list):
        return cell or []
    for parse in (json.loads, ast.literal_eval):  # pandas writes a list as Python does
        try:
            parsed = parse(str(cell).strip() or "[]")
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
        if isinstance(parsed, list):
            return parsed
    raise ValueError('options: expected a list, such as ["left", "right"]')
