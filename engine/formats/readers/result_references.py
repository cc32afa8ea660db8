"""Read the references and replies of a result file that are lists, indexes or numbers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.options import Options
from cfgtui.engine.formats.readers.result_matching import LETTERS, ProjectQuestion
from cfgtui.engine.formats.readers.rows import as_text
from cfgtui.engine.models.choices import read_choice
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.stated_questions import StatedQuestion

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,15})(?:[.,]0{1,2})?")
_NUMBER = re.compile(r"(?<![\w.,])-?\d+(?:[.,]\d+)*")
_SEVERAL_LETTERS = re.compile(r"\W*[A-J](?:(?:\W|and)+[A-J])+\W*")
_ADJOINING_LETTERS = re.compile(r"(?=..)A?B?C?D?E?F?G?H?")
_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_NUMBER_WORD = re.compile(rf"(?<![\w-])({'|'.join(_NUMBER_WORDS)})(?![\w-])", re.IGNORECASE)


@dataclass
class StatedRow:
    """A row's question and reply, while their indexes are turned into letters."""

    stated: StatedQuestion
    question: ProjectQuestion | None
    reply: str
    is_graded: bool
    """Whether the file gives its own verdict, or says that there is no reply to grade."""
    chosen_letter: str | None = None
    """For a reply that is an index, its letter, or the empty string if it is out of range."""

    @property
    def options(self) -> Options:
        """The row's own options, or else the project's."""
        return self.stated.options or (self.question.content.options if self.question else ())


def as_joined_text(cell: object) -> str:
    """Read a reference or a reply, which some harnesses wrap in a list."""
    return "; ".join(map(as_text, cell)) if isinstance(cell, list) else as_text(cell)


def whole_number(text: str) -> int | None:
    """Return the integer that is all of a text. pandas may have written it as "2.0"."""
    match = _WHOLE_NUMBER.fullmatch(text)
    return int(match[1]) if match else None


def reject_several_right_options(columns: Columns, rows: Sequence[StatedRow]) -> None:
    """Reject the ungraded rows whose reference names several options."""
    uses_letters = any(row.stated.reference in LETTERS for row in rows)

    def names_several(row: StatedRow) -> bool:
        reference = row.stated.reference
        if reference in row.options or (row.question and not row.options):
            return False
        if _ADJOINING_LETTERS.fullmatch(reference):
            return uses_letters or bool(row.options)
        parts = reference.split("; ")
        are_options = all(part in row.options or part.isdecimal() for part in parts)
        is_list_of_options = bool(row.options) and len(parts) > 1 and are_options
        return is_list_of_options or bool(_SEVERAL_LETTERS.fullmatch(reference))

    cause = (
        "the reference names several right options, and cfgtui grades only a single choice. "
        "Give the benchmark's own verdict with --map correct=COLUMN"
    )
    columns.reject_rows(
        {index: cause for index, row in enumerate(rows) if not row.is_graded and names_several(row)}
    )


def convert_indexes(columns: Columns, rows: Sequence[StatedRow], warnings: list[str]) -> None:
    """Turn the references and replies that count options into letters, in place."""
    closed = [row for row in rows if row.options]
    if not closed and _are_letters_against_numbers(rows):
        closed = list(rows)
    reference_base = _stated_base(columns, "reference")
    if reference_base is None:
        reference_base = _infer_reference_base(columns, closed, warnings)
    else:
        closed = closed or list(rows)
    if reference_base is not None:
        for row in closed:
            if letter := _letter_at(row.stated.reference, reference_base):
                row.stated = replace(row.stated, reference=_option_or_letter(row, letter))

    reply_base = _stated_base(columns, "reply")
    if reply_base is None:
        reply_base = reference_base
    if reply_base is None:
        closed = closed or [row for row in rows if row.stated.reference in LETTERS]
        reply_base = _infer_reply_base(columns, closed, warnings)
    if reply_base is not None:
        for row in closed or rows:
            if whole_number(row.reply) is not None:
                row.chosen_letter = _letter_at(row.reply, reply_base)


def find_numeric_rows(columns: Columns, rows: Sequence[StatedRow], warnings: list[str]) -> set[int]:
    """Return the indexes of the rows to grade by comparing two whole numbers.

    Those are the rows that nothing else could grade, if all of them have such a reference.
    """
    references = {
        index: unicodedata.normalize("NFKC", row.stated.reference)
        for index, row in enumerate(rows)
        if row.reply and row.stated.reference and row.stated.reference not in LETTERS
        if not (row.is_graded or row.question or row.options)
    }
    if not references or not all(map(_NUMBER.fullmatch, references.values())):
        return set()
    if None in map(whole_number, references.values()):
        cause = (
            "the references are measurements, which each benchmark scores with a tolerance of its "
            "own. Give its verdict with --map correct=COLUMN, or its score with "
            "--map score_out_of_1=COLUMN"
        )
        columns.reject_rows(dict.fromkeys(references, cause))
    warnings.append(
        f"Rows whose reference is a whole number, with no options or verdict: {len(references):,}. "
        "Each is right only if its reply gives exactly that number."
    )
    return set(references)


def gives_number(reply: str, reference: str) -> bool | None:
    """Say whether a reply gives the reference's whole number, or None if it settles on none."""
    expected = whole_number(reference)
    text = unicodedata.normalize("NFKC", reply)
    if (number := whole_number(text)) is not None:
        return number == expected
    text = _NUMBER_WORD.sub(lambda word: str(_NUMBER_WORDS.index(word[1].casefold())), text)
    numbers = list(dict.fromkeys(_NUMBER.findall(text)))
    choice = read_choice(text, numbers, lettered=False) if numbers else None
    return None if choice is None else whole_number(choice) == expected


def _stated_base(columns: Columns, field: str) -> int | None:
    return next((base for base in (0, 1) if f"{field}_from_{base}" in columns), None)


def _letter_at(index_text: str, base: int) -> str:
    index = whole_number(index_text)
    return LETTERS[index - base] if index is not None and 0 <= index - base < len(LETTERS) else ""


def _option_or_letter(row: StatedRow, letter: str) -> str:
    return dict(zip(LETTERS, row.stated.options, strict=False)).get(letter, letter)


def _are_letters_against_numbers(rows: Sequence[StatedRow]) -> bool:
    """Say whether the references are small numbers, while most of the replies pick a letter."""
    if not all(_letter_at(row.stated.reference, 0) and not row.question for row in rows):
        return False
    replies = [row.reply for row in rows if row.reply and not row.is_graded]
    lettered = sum(read_choice(reply, LETTERS) is not None for reply in replies)
    return lettered > len(replies) / 2


def _infer_reference_base(
    columns: Columns, closed: Sequence[StatedRow], warnings: list[str]
) -> int | None:
    """Return the number of the first option, or None if the references are not indexes."""
    rows = [row for row in closed if row.stated.reference]
    if not rows or any(whole_number(row.stated.reference) is None for row in rows):
        return None
    as_text_fits = sum(map(_fits_as_text, rows))
    from_0, from_1 = (sum(_fits_as_index(row, base) for row in rows) for base in (0, 1))
    if as_text_fits and as_text_fits >= max(from_0, from_1):
        if as_text_fits == max(from_0, from_1):
            warnings.append(
                "The references were read as the options' texts. If they are indexes, say so with "
                "--map reference_from_0=COLUMN or --map reference_from_1=COLUMN."
            )
        return None
    needs_base = any(
        row.reply and not row.is_graded and whole_number(row.reply) is None for row in rows
    )
    if from_0 == from_1 and needs_base:
        raise _unknown_base_error(columns, "reference", "references")
    base = int(from_1 > from_0)
    warnings.append(f"The references were read as indexes of options, counted from {base}.")
    return base


def _fits_as_text(row: StatedRow) -> bool:
    if row.question:
        return row.stated.reference == row.question.content.answer
    return row.stated.reference in row.options


def _fits_as_index(row: StatedRow, base: int) -> bool:
    letter = _letter_at(row.stated.reference, base)
    if not letter:
        return False
    position = LETTERS.index(letter)
    if not row.question:
        return position < len(row.options or LETTERS)
    orders = [row.stated.options] if row.stated.options else row.question.orders
    return any(order[position : position + 1] == (row.question.content.answer,) for order in orders)


def _infer_reply_base(
    columns: Columns, closed: Sequence[StatedRow], warnings: list[str]
) -> int | None:
    """Return the number of the first option, or None if the replies are not indexes."""
    rows = [row for row in closed if row.reply]
    numbered = [(row, index) for row in rows if (index := whole_number(row.reply)) is not None]
    has_numeric_options = sum(any(map(_NUMBER.match, row.options)) for row, _ in numbered)
    if len(numbered) - has_numeric_options <= len(rows) / 2:
        return None
    counts_from_0 = any(index == 0 for _, index in numbered)
    counts_from_1 = any(row.options and index == len(row.options) for row, index in numbered)
    if counts_from_0 == counts_from_1:
        if all(row.is_graded for row in rows):
            return None
        raise _unknown_base_error(columns, "reply", "replies")
    base = int(counts_from_1)
    warnings.append(f"The replies were read as indexes of options, counted from {base}.")
    return base


def _unknown_base_error(columns: Columns, field: str, noun: str) -> UserError:
    column = columns.describe_sources().get(field, "COLUMN")
    return UserError(
        f"{columns.table.path}: the {noun} look like indexes, which could count from 0 or from 1. "
        f"Say which, with --map {field}_from_0={column} or --map {field}_from_1={column}."
    )
