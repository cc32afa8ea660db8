"""Check that the questions which were read as open are so, and can be scored by a judge.

A closed question whose options were not found looks like an open one with the answer "B".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.lists import as_list
from cfgtui.engine.formats.readers.maps import format_map
from cfgtui.engine.formats.readers.options import (
    FINDERS,
    AnswerStyle,
    Options,
    split_lettered_lines,
)
from cfgtui.engine.formats.readers.right_answers import answer_field, names_several_options
from cfgtui.engine.formats.readers.rows import normalize_name
from cfgtui.store.errors import UserError

_LETTERS = re.compile(r"\(?[A-Ja-j][.):]?|[A-J](?:, ?[A-J])+")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,](?P<fraction>\d+))?")
_NUMBERED_COLUMN = re.compile(r"(?P<stem>.*?)(?P<label>\d\d?|[a-j])")
_WRONG_ANSWER_COLUMN = re.compile(r"distractor|wrong|incorrect|foil")


def check_open_answers(
    columns: Columns,
    texts: Sequence[str],
    options: Sequence[Options],
    answers: Sequence[str],
    *,
    numbers_as_text: bool,
) -> None:
    """Refuse the rows without options that are not open questions, and warn of doubtful ones."""
    # A row that says whether it is gated is an open question, whatever its answer looks like.
    gated_flags = columns.booleans("gated")
    open_answers = {
        index: answer
        for index, answer in enumerate(answers)
        if not options[index] and gated_flags[index] is None
    }
    if not open_answers:
        return
    if AnswerStyle.TEXT not in columns:
        if not any(options):
            _refuse_unknown_option_columns(columns, answers)
        _reject_options_as_answers(columns, texts, answers, open_answers)
    if not numbers_as_text:
        _check_numbers(columns, open_answers)
    for column in columns.unmatched:
        if _WRONG_ANSWER_COLUMN.match(normalize_name(column)):
            columns.warnings.append(
                f"The column {column} became a tag, so its questions are open. To make them "
                "closed, join the right and the wrong answers with --map options=A+B+C, and then "
                "run `cfgtui balance`."
            )
            break


def _as_text_map(columns: Columns) -> str:
    source = columns.source_columns(answer_field(columns) or "correct_answer")
    return format_map(AnswerStyle.TEXT, *source)


def _refuse_unknown_option_columns(columns: Columns, answers: Sequence[str]) -> None:
    """Raise a UserError if most answers name one of some columns, such as "alt1" to "alt4"."""
    for names in _numbered_columns(columns.unmatched):
        rows = [
            tuple(str(cell).strip() for cell in cells)
            for cells in zip(*map(columns.column_cells, names), strict=True)
        ]
        for find in FINDERS.values():
            if 2 * sum(position is not None for position in map(find, rows, answers)) > len(rows):
                raise UserError(
                    f"{columns.table.path}: the columns {', '.join(names)} may be options. If they "
                    f"are, use {format_map('options', *names)}\n"
                    f"If the questions are open, use {_as_text_map(columns)}"
                )


def _numbered_columns(names: Sequence[str]) -> list[list[str]]:
    """Return each set of columns whose names differ only in a last number or letter."""
    by_stem = defaultdict[str, dict[str, str]](dict)
    for name in names:
        if match := _NUMBERED_COLUMN.fullmatch(normalize_name(name)):
            by_stem[match["stem"]][match["label"].zfill(2)] = name
    return [
        [by_label[label] for label in sorted(by_label)]
        for by_label in by_stem.values()
        if len(by_label) > 1 and min(by_label) in ("00", "01", "0a")
    ]


def _reject_options_as_answers(
    columns: Columns, texts: Sequence[str], answers: Sequence[str], open_answers: Mapping[int, str]
) -> None:
    """Reject the answers that are lists, or that name options which the row does not have."""
    # Among answers in words, a lone "B" is a real one, as to "Which letter is on the block?"
    tasks = columns.texts("task_type")
    letters_over_words: Counter[str] = Counter()
    for task, answer in zip(tasks, answers, strict=True):
        letters_over_words[task] += 1 if _LETTERS.fullmatch(answer) else -1
    # Answers that name options vary. If all are "a", that stands for an answer yet to be written.
    if {answer.casefold() for answer in answers} == {"a"}:
        letters_over_words.clear()
        columns.warnings.append("Every answer is 'a'. Without options, it is read as a text.")
    causes = {}
    for index, answer in open_answers.items():
        lines = split_lettered_lines(texts[index])[1] if "\n" in texts[index] else ()
        listed = as_list(answer)
        if lines and names_several_options(lines, answer):
            causes[index] = "it has several right options, and only one can be scored"
        elif (lines or letters_over_words[tasks[index]] > 0) and _LETTERS.fullmatch(answer):
            causes[index] = "its answer is a letter, but no option has that letter"
        elif listed and all(isinstance(element, str) for element in listed):
            causes[index] = "its answer is a list, and a judge takes one reference"
    remedy = (
        "Options are read from a list, from lettered lines in the question, or from columns, as in "
        f"--map options=A+B+C. To take the answers as they are, use {_as_text_map(columns)}"
    )
    columns.reject_rows(causes, remedy)


def _check_numbers(columns: Columns, open_answers: Mapping[int, str]) -> None:
    """Reject tasks that ask for measurements, and warn of other answers that are numbers.

    Benchmarks score a measurement by how near it is, and a judge only by whether it is the same.
    """
    numbers = {
        index: match for index, text in open_answers.items() if (match := _NUMBER.fullmatch(text))
    }
    if not numbers:
        return
    tasks = columns.texts("task_type")
    tasks_with_words = {tasks[index] for index in open_answers if index not in numbers}
    in_numeric_tasks = [index for index in numbers if tasks[index] not in tasks_with_words]
    if any((numbers[index]["fraction"] or "").strip("0") for index in in_numeric_tasks):
        columns.reject_rows(
            dict.fromkeys(in_numeric_tasks, "its task has numeric answers"),
            "Numbers cannot be scored within a tolerance, or by their relative error. To import "
            "these as open questions, whose replies a judge grades, add --numbers-as-text.",
        )
    columns.warnings.append(
        f"Open questions whose answer is a number: {len(numbers):,}. A judge grades their replies, "
        "with no tolerance. If the numbers are indexes, name the options with --map options=A+B+C."
    )
