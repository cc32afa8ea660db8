"""Read a closed question's options, and which of them is right."""

import ast
import json
import re
from collections.abc import Callable, Sequence

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.rows import as_text, plain_name
from cfgtui.store.dataset.content import OPTION_LETTERS
from cfgtui.store.errors import UserError

Options = tuple[str, ...]

_OPTION_COLUMN = re.compile(r"(?:options?|choices?|a)(\d\d?|[a-j])|([a-j])")
_LABELLED = re.compile(r"\s*\(?([A-Z])[.):]\s*(\S.*)", re.DOTALL)
_LETTER = re.compile(r"\(?([A-Za-z])[.):]?")
_INDEX = re.compile(r"(\d\d?)(?:[.,]0+)?")


def listed_options(columns: Columns) -> list[Options]:
    """Each row's, from a list in one column, or from numbered or lettered columns.

    One may be empty, as pandas leaves an option that says "None".
    """
    spread = {
        (match[1] or match[2]).zfill(2): column
        for column in columns.others
        if (match := _OPTION_COLUMN.fullmatch(plain_name(column)))
    }
    if "options" in columns or len(spread) < 2:
        return columns.each(_from_list, columns.cells("options"))
    columns.others = [column for column in columns.others if column not in spread.values()]
    names = [spread[label] for label in sorted(spread)]
    columns.spread["options"] = ", ".join(names)
    return columns.each(_from_cells, *map(columns.column, names))


def options_within(text: str, answer: str) -> tuple[str, Options]:
    """Take lettered lines out of a question, if the answer names one of them."""
    lines = text.split("\n")
    found = [_LABELLED.fullmatch(line) for line in lines]
    start = next((at for at, line in enumerate(found) if at and line and line[1] == "A"), None)
    options: list[str] = []
    for letter, line in zip(OPTION_LETTERS, found[start:] if start else (), strict=False):
        if not line or line[1] != letter:
            break
        options.append(line[2].strip())
    if not start or len(options) < 2 or all(way(options, answer) is None for way in WAYS.values()):
        return text, ()
    return "\n".join(lines[:start] + lines[start + len(options) :]).strip(), tuple(options)


def _by_text(options: Sequence[str], said: str) -> int | None:
    return options.index(said) if said in options else None


def _by_letter(options: Sequence[str], said: str) -> int | None:
    """Alone, or with that option's text."""
    if found := _LETTER.fullmatch(said) or _LABELLED.fullmatch(said):
        at = OPTION_LETTERS.index(found[1].upper())
        if at < len(options) and found.groups()[1:] in ((), (options[at],)):
            return at
    return None


def _by_number(first: int) -> Callable[[Sequence[str], str], int | None]:
    def read(options: Sequence[str], said: str) -> int | None:
        at = int(found[1]) - first if (found := _INDEX.fullmatch(said)) else -1
        return at if 0 <= at < len(options) else None

    return read


WAYS = {
    "text": _by_text,
    "letter": _by_letter,
    "answer_from_0": _by_number(0),
    "answer_from_1": _by_number(1),
}
"""In which a file can name the right option. Each gives its position."""


def right_options(
    columns: Columns, options: Sequence[Options], said: Sequence[str], ways: Sequence[str]
) -> list[str]:
    """Each row's answer, as text. A file names its right options one way throughout."""
    closed = [at for at, its in enumerate(options) if its]
    found: dict[str, list[int | None]] = {}
    for way in ways:
        found[way] = [WAYS[way](options[at], said[at]) for at in closed]
        if None not in found[way] and way != "answer_from_0":
            break
    whole = [way for way in found if None not in found[way]]
    if not whole:
        likeliest = min(found.values(), key=lambda places: places.count(None))
        at = closed[likeliest.index(None)]
        cause = f"the right answer {said[at]!r} is not one of the options"
        raise columns.complaint(columns.table.rows[at], cause)
    if len(whole) > 1:
        raise UserError(
            f"{columns.table.path}: the right answers could count from 0 or from 1. "
            "Say which, with --map answer_from_0=COLUMN or --map answer_from_1=COLUMN."
        )
    answers = list(said)
    for at, place in zip(closed, found[whole[0]], strict=True):
        answers[at] = options[at][place or 0]
    return answers


def _from_list(cell: object) -> Options:
    return () if cell is None else _checked(list(map(as_text, _as_list(cell))))


def _from_cells(*cells: object) -> Options:
    options = list(map(as_text, cells))
    while options and not options[-1]:
        options.pop()
    return _checked(options)


def _checked(options: list[str]) -> Options:
    if options and not 2 <= len(options) <= len(OPTION_LETTERS):
        raise ValueError(f"a closed question has 2 to {len(OPTION_LETTERS)} options")
    if options and options[0].startswith(("A", "(A")):
        found = [each for each in map(_LABELLED.fullmatch, options) if each]
        if "".join(each[1] for each in found) == OPTION_LETTERS[: len(options)]:
            return tuple(each[2] for each in found)
    return tuple(options)


def _as_list(cell: object) -> list[object]:
    if isinstance(cell, list):
        return cell
    for parse in (json.loads, ast.literal_eval):  # pandas writes a list as Python does
        text = as_text(cell) or "[]"
        try:
            parsed = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(parsed, list):
            return parsed
    raise ValueError('options: expected a list, such as ["left", "right"]')
