"""Read the right answers of a file of questions, and work out how they name their options."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.lists import as_list
from cfgtui.engine.formats.readers.maps import format_map
from cfgtui.engine.formats.readers.options import FINDERS, AnswerStyle, Options
from cfgtui.engine.formats.readers.rows import as_text
from cfgtui.store.errors import UserError

ANSWER_FIELDS = (*(style.value for style in AnswerStyle), "correct_answer")

_SEVERAL_OPTIONS = "it has several right options, and only questions with one can be scored"
_SEVERAL_ANSWERS = "it has several answers, and a judge takes one reference"
_SEPARATOR = re.compile(r"(?:[,;/|&+、\N{FULLWIDTH COMMA}\n]|\band\b)+")
_LETTERS = re.compile(r"[A-J](?: ?[A-J])+")
_DESCRIPTIONS = {
    AnswerStyle.TEXT: "the options' texts",
    AnswerStyle.LETTER: "the options' letters",
    AnswerStyle.INDEX_FROM_0: "indexes that count from 0",
    AnswerStyle.INDEX_FROM_1: "indexes that count from 1",
}
_COUNT_FROM_0 = ("nextqa", "next-gqa", "egoschema")
_GIVE_TEXTS = ("mvbench", "mlvu")
_EXPORTED_COLUMNS = ("question_key", "video_name", "task_type", "correct_answer")


class _Reading(NamedTuple):
    """What the closed rows' answers would mean in one style."""

    style: AnswerStyle
    positions: list[int | None]

    @property
    def misses(self) -> int:
        return self.positions.count(None)


def answer_field(columns: Columns) -> str | None:
    """Return the field that holds the right answers, if the table has one."""
    return next((field for field in ANSWER_FIELDS if field in columns), None)


def read_answers(columns: Columns, options: Sequence[Options]) -> list[str]:
    """Return the answers as the file has them, and reject the rows with none or several."""
    field = answer_field(columns) or "correct_answer"

    def read(cell: object, other_cell: object, row_options: Options) -> str:
        # Beside a column of indexes, `correct_answer` may hold the open questions' answers.
        cells = (cell, other_cell) if row_options else (other_cell, cell)
        for candidate in cells:
            if answer := _one_answer(candidate, row_options):
                return answer
        raise ValueError("it is empty")

    cells = columns.cells(field)
    return columns.map_rows(read, cells, columns.cells("correct_answer"), options, label=field)


def _one_answer(cell: object, options: Options) -> str:
    if not isinstance(cell, list):
        return as_text(cell)
    answers = list(dict.fromkeys(filter(None, map(as_text, cell))))
    if len(answers) > 1:
        raise ValueError(_SEVERAL_OPTIONS if options else _SEVERAL_ANSWERS)
    return answers[0] if answers else ""


def names_several_options(options: Options, answer: str) -> bool:
    """Return whether an answer such as "A, C", "AC" or "[0, 2]" lists some of the options."""
    if _LETTERS.fullmatch(answer):
        parts = list(answer.replace(" ", ""))
    else:
        parts = [str(part).strip() for part in as_list(answer) or _SEPARATOR.split(answer)]
    parts = list(filter(None, parts))
    return len(parts) > 1 and any(
        all(find(options, part) is not None for part in parts) for find in FINDERS.values()
    )


def resolve_answers(
    columns: Columns, options: Sequence[Options], answers: Sequence[str]
) -> list[str]:
    """Return the answers, with each closed question's replaced by the text of its option.

    A file uses one style throughout. If two styles fit it and name different options, a UserError
    gives the maps that settle it.
    """
    closed_rows = [index for index, row_options in enumerate(options) if row_options]
    resolved = list(answers)
    if not closed_rows:
        return resolved
    labels = [_without_brackets(options[index], answers[index]) for index in closed_rows]
    option_lists = [options[index] for index in closed_rows]

    readings = []
    for style in _possible_styles(columns):
        reading = _Reading(style, list(map(FINDERS[style], option_lists, labels)))
        readings.append(reading)
        if style is AnswerStyle.TEXT and not reading.misses and _is_known_to_give_texts(columns):
            break
    best = min(readings, key=lambda reading: reading.misses)
    rivals = [reading for reading in readings if reading.misses == best.misses]
    if any(_disagree(best, rival) for rival in rivals):
        raise UserError(_describe_doubt(columns, [rival.style for rival in rivals]))

    causes = {}
    for index, position in zip(closed_rows, best.positions, strict=True):
        if position is not None:
            resolved[index] = options[index][position]
        elif names_several_options(options[index], answers[index]):
            causes[index] = _SEVERAL_OPTIONS
        else:
            causes[index] = f"the right answer {answers[index]!r} is not one of the options"
    columns.reject_rows(causes)
    columns.notes.append(f"The right answers were read as {_DESCRIPTIONS[best.style]}.")
    return resolved


def _without_brackets(options: Options, answer: str) -> str:
    """Read "['B']", which is how a table of text spells a list of one, as "B"."""
    listed = None if answer in options else as_list(answer)
    return str(listed[0]) if listed and len(listed) == 1 else answer


def _possible_styles(columns: Columns) -> list[AnswerStyle]:
    stated = [style for style in AnswerStyle if style in columns]
    if len(stated) > 1:
        raise UserError(f"{columns.table.path}: give only one of {' and '.join(stated)}.")
    if columns.format_name in _COUNT_FROM_0:
        return stated or [style for style in AnswerStyle if style is not AnswerStyle.INDEX_FROM_1]
    return stated or list(AnswerStyle)


def _is_known_to_give_texts(columns: Columns) -> bool:
    """Return whether the table is our own export, or a benchmark's that spells its answers out."""
    is_benchmark = columns.table.typed and columns.format_name in _GIVE_TEXTS
    if not (is_benchmark or columns.table.has_columns(*_EXPORTED_COLUMNS)):
        return False
    return all(isinstance(cell, str) for cell in columns.cells("correct_answer"))


def _disagree(first: _Reading, second: _Reading) -> bool:
    pairs = zip(first.positions, second.positions, strict=True)
    return any(left != right and None not in (left, right) for left, right in pairs)


def _describe_doubt(columns: Columns, styles: Sequence[AnswerStyle]) -> str:
    if set(styles) == {AnswerStyle.INDEX_FROM_0, AnswerStyle.INDEX_FROM_1}:
        doubt = "count from 0 or from 1"
    else:
        doubt = "be " + " or ".join(_DESCRIPTIONS[style] for style in styles)
    source = columns.source_columns("correct_answer")
    maps = " or ".join(format_map(style, *source) for style in styles)
    return f"{columns.table.path}: the right answers could {doubt}. Say which, with {maps}"
