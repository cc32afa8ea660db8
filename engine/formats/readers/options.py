"""Read a closed question's options, and find the one that an answer names."""

import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.lists import as_list
from cfgtui.engine.formats.readers.rows import as_text, normalize_name
from cfgtui.engine.video.names import composed
from cfgtui.store.dataset.content import OPTION_LETTERS

Options = tuple[str, ...]

# A normalized column name such as "option1", "choiceb", "a0", "answerb" or "b". "answer1" is not
# one, since it may as well be one of an open question's several references.
_OPTION_COLUMN = re.compile(
    r"(?:answer)?(?:options?|opt|choices?|candidates?)(\d\d?|[a-j])|a(\d\d?|[a-j])"
    r"|(?:answers?|ans)?([a-j])"
)
# An option with its letter, such as "B. Left" or "(B) Left".
_LETTERED_OPTION = re.compile(r"\s*\(?(?P<letter>[A-Z])[.):]\s*(?P<text>\S.*)", re.DOTALL)
_LETTER = re.compile(r"(?i:(?:option|choice|answer)[ _]?)?\(?(?P<letter>[A-Za-z])[.):]?")
_INDEX = re.compile(r"(\d\d?)(?:[.,]0+)?")


class AnswerStyle(StrEnum):
    """How a file names the correct option.

    Each value is also a field for --map, as in `--map answer_from_0=COLUMN`.
    """

    TEXT = "answer_as_text"
    LETTER = "answer_as_letter"
    INDEX_FROM_0 = "answer_from_0"
    INDEX_FROM_1 = "answer_from_1"


def read_options(columns: Columns) -> list[Options]:
    """Read each row's options from a list in one column, or from numbered or lettered columns.

    An option may be empty, because pandas writes one that says "None" as an empty cell.
    """
    if "options" not in columns:
        option_columns = _find_option_columns(columns.unmatched)
    else:
        option_columns = columns.source_columns("options")
    if len(option_columns) < 2:
        return columns.map_rows(_options_from_list, columns.cells("options"))
    columns.match_several("options", option_columns)
    return columns.map_rows(_options_from_cells, *map(columns.column_cells, option_columns))


def _find_option_columns(names: Sequence[str]) -> list[str]:
    """Return the largest set of columns that are named as options in one way, in their order."""
    sets: dict[tuple[str, bool], dict[str, str]] = {}
    for column in names:
        name = normalize_name(column)
        if match := _OPTION_COLUMN.fullmatch(name):
            label = match[1] or match[2] or match[3]
            stem = name.removesuffix(label).removesuffix("s")
            # The padding sorts "2" before "10".
            sets.setdefault((stem, label.isdigit()), {})[label.zfill(2)] = column
    column_by_label = max(sets.values(), key=len, default={})
    return [column_by_label[label] for label in sorted(column_by_label)]


def split_inline_options(question: str, answer: str) -> tuple[str, Options]:
    """Take lettered lines out of a question, and return the rest of its text and the options.

    Unless the answer names one of those lines, the question is returned as it is, with no options.
    """
    rest, options = split_lettered_lines(question)
    if all(find(options, answer) is None for find in FINDERS.values()):
        return question, ()
    return rest, options


def split_lettered_lines(question: str) -> tuple[str, Options]:
    """Return a question without its lines "A. …", "B. …", and their texts. It may have none."""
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
    if len(options) < 2:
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
    if position < len(options) and (letter_only or _same_text(match["text"], options[position])):
        return position
    return None


def _find_by_text(options: Sequence[str], answer: str) -> int | None:
    if answer in options:
        return options.index(answer)
    positions = [position for position, option in enumerate(options) if _same_text(answer, option)]
    return positions[0] if len(positions) == 1 else None


def _same_text(left: str, right: str) -> bool:
    """Compare two texts, whatever their letter case, final full stop and spelling of accents."""
    return composed(left).casefold().rstrip(".") == composed(right).casefold().rstrip(".")


def _find_by_index(first_index: int, options: Sequence[str], answer: str) -> int | None:
    match = _INDEX.fullmatch(answer)
    if not match:
        return None
    position = int(match[1]) - first_index
    return position if 0 <= position < len(options) else None


FINDERS: dict[AnswerStyle, Callable[[Sequence[str], str], int | None]] = {
    AnswerStyle.TEXT: _find_by_text,
    AnswerStyle.LETTER: find_by_letter,
    AnswerStyle.INDEX_FROM_0: partial(_find_by_index, 0),
    AnswerStyle.INDEX_FROM_1: partial(_find_by_index, 1),
}
"""For each style, the function that gives the position of the option which an answer names."""


def _options_from_list(cell: object) -> Options:
    options = as_list(cell)
    if options is not None:
        return _clean_options(list(map(as_text, options)))
    if not (text := as_text(cell)):
        return ()
    rest, lettered_lines = split_lettered_lines(f"\n{text}")
    if rest:
        raise ValueError(
            'options: expected a list, such as ["left", "right"], or lines that start "A." and "B."'
        )
    return lettered_lines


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
