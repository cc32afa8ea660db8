"""Read a closed question's options, and which of them is correct."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.rows import as_text, normalize_name
from cfgtui.store.dataset.content import OPTION_LETTERS
from cfgtui.store.errors import UserError

Options = tuple[str, ...]

# A normalized column name such as "option1", "choiceb", "a0" or "b".
_OPTION_COLUMN = re.compile(r"(?:options?|choices?|a)(\d\d?|[a-j])|([a-j])")
# An option with its letter, such as "B. Left" or "(B) Left".
_LETTERED_OPTION = re.compile(r"\s*\(?(?P<letter>[A-Z])[.):]\s*(?P<text>\S.*)", re.DOTALL)
_LETTER = re.compile(r"\(?(?P<letter>[A-Za-z])[.):]?")
_INDEX = re.compile(r"(\d\d?)(?:[.,]0+)?")


class AnswerStyle(StrEnum):
    """How a file names the correct option.

    The value of an index style is also a field for --map, as in `--map answer_from_0=COLUMN`.
    """

    TEXT = "text"
    LETTER = "letter"
    INDEX_FROM_0 = "answer_from_0"
    INDEX_FROM_1 = "answer_from_1"


def read_options(columns: Columns) -> list[Options]:
    """Read each row's options from a list in one column, or from numbered or lettered columns.

    An option may be empty, because pandas writes one that says "None" as an empty cell.
    """
    column_by_label = {}
    for column in columns.unmatched:
        if match := _OPTION_COLUMN.fullmatch(normalize_name(column)):
            label = match[1] or match[2]
            column_by_label[label.zfill(2)] = column  # The padding sorts "2" before "10".
    if "options" in columns or len(column_by_label) < 2:
        return columns.map_rows(_options_from_list, columns.cells("options"))
    option_columns = [column_by_label[label] for label in sorted(column_by_label)]
    columns.match_several("options", option_columns)
    return columns.map_rows(_options_from_cells, *map(columns.column_cells, option_columns))


def split_inline_options(question: str, answer: str) -> tuple[str, Options]:
    """Take lettered lines out of a question, and return the rest of its text and the options.

    Unless the answer names one of those lines, the question is returned as it is, with no options.
    """
    lines = question.split("\n")
    matches = [_LETTERED_OPTION.fullmatch(line) for line in lines]
    letters = [match["letter"] if match else None for match in matches]
    if "A" not in letters[1:]:  # The first line always belongs to the question.
        return question, ()
    start = letters.index("A", 1)
    options: list[str] = []
    for letter, match in zip(OPTION_LETTERS, matches[start:], strict=False):
        if not match or match["letter"] != letter:
            break
        options.append(match["text"].strip())
    if len(options) < 2 or all(find(options, answer) is None for find in _FINDERS.values()):
        return question, ()
    other_lines = lines[:start] + lines[start + len(options) :]
    return "\n".join(other_lines).strip(), tuple(options)


def find_by_letter(options: Sequence[str], answer: str) -> int | None:
    """Return the position of the option that an answer such as "B" or "(B) Left" names."""
    letter_only = _LETTER.fullmatch(answer)
    match = letter_only or _LETTERED_OPTION.fullmatch(answer)
    if not match:
        return None
    position = OPTION_LETTERS.index(match["letter"].upper())
    if position < len(options) and (letter_only or match["text"] == options[position]):
        return position
    return None


def _find_by_text(options: Sequence[str], answer: str) -> int | None:
    return options.index(answer) if answer in options else None


def _find_by_index(first_index: int, options: Sequence[str], answer: str) -> int | None:
    match = _INDEX.fullmatch(answer)
    if not match:
        return None
    position = int(match[1]) - first_index
    return position if 0 <= position < len(options) else None


_FINDERS: dict[AnswerStyle, Callable[[Sequence[str], str], int | None]] = {
    AnswerStyle.TEXT: _find_by_text,
    AnswerStyle.LETTER: find_by_letter,
    AnswerStyle.INDEX_FROM_0: partial(_find_by_index, 0),
    AnswerStyle.INDEX_FROM_1: partial(_find_by_index, 1),
}


def resolve_answers(
    columns: Columns,
    options: Sequence[Options],
    answers: Sequence[str],
    styles: Sequence[AnswerStyle],
) -> list[str]:
    """Return the answers, with each closed question's replaced by the text of its option.

    A file uses one style throughout, which is the first of `styles` that fits every row.
    """
    closed_rows = [index for index, row_options in enumerate(options) if row_options]
    # For each style that is tried: the right option's position in each row, or None if not found.
    attempts: list[list[int | None]] = []
    for style in styles:
        find = _FINDERS[style]
        positions = [find(options[index], answers[index]) for index in closed_rows]
        attempts.append(positions)
        # Indexes that fit when counted from 0 may also fit from 1, so that is tried as well.
        if None not in positions and style is not AnswerStyle.INDEX_FROM_0:
            break

    fitting = [positions for positions in attempts if None not in positions]
    if not fitting:
        closest = min(attempts, key=lambda positions: positions.count(None))
        columns.reject_rows(
            {
                index: f"the right answer {answers[index]!r} is not one of the options"
                for index, position in zip(closed_rows, closest, strict=True)
                if position is None
            }
        )
    if len(fitting) > 1:
        raise UserError(
            f"{columns.table.path}: the right answers could count from 0 or from 1. "
            "Say which, with --map answer_from_0=COLUMN or --map answer_from_1=COLUMN."
        )
    resolved = list(answers)
    for index, position in zip(closed_rows, fitting[0], strict=True):
        assert position is not None
        resolved[index] = options[index][position]
    return resolved


def _options_from_list(cell: object) -> Options:
    if cell is None:
        return ()
    return _clean_options(list(map(as_text, _parse_list(cell))))


def _options_from_cells(*cells: object) -> Options:
    options = list(map(as_text, cells))
    while options and not options[-1]:
        options.pop()
    return _clean_options(options)


def _clean_options(options: list[str]) -> Options:
    """Check the number of options, and remove their letters if they are lettered in order."""
    if not options:
        return ()
    if not 2 <= len(options) <= len(OPTION_LETTERS):
        raise ValueError(f"a closed question has 2 to {len(OPTION_LETTERS)} options")
    if options[0].startswith(("A", "(A")):
        matches = [match for match in map(_LETTERED_OPTION.fullmatch, options) if match]
        if "".join(match["letter"] for match in matches) == OPTION_LETTERS[: len(options)]:
            return tuple(match["text"] for match in matches)
    return tuple(options)


def _parse_list(cell: object) -> list[object]:
    """Read a list, or its text as JSON or as the Python literal that pandas writes."""
    if isinstance(cell, list):
        return cell
    text = as_text(cell) or "[]"
    for parse in (json.loads, ast.literal_eval):
        try:
            parsed = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(parsed, list):
            return parsed
    raise ValueError('options: expected a list, such as ["left", "right"]')
