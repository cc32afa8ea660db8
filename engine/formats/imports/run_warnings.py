"""Say which rows of a result file are not scored or may be misread, and what would settle it."""

from collections.abc import Iterator, Mapping, Sequence

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.result_matching import ProjectQuestion
from cfgtui.engine.formats.readers.result_rows import ResultFile
from cfgtui.engine.formats.readers.rows import normalize_name
from cfgtui.engine.results.mismatches import Mismatch, describe_mismatches
from cfgtui.store.evaluation.answers import Answer, Outcome

_MAX_COLUMNS_LISTED = 20
_NO_REFERENCE = "with neither a verdict nor a reference"


def describe_row_mismatches(mismatches: Sequence[Mismatch]) -> str:
    """Say how some imported rows differ from the project's questions."""
    return describe_mismatches(mismatches, "the project", "the results")


def result_warnings(
    columns: Columns, file: ResultFile, questions: Mapping[str, ProjectQuestion]
) -> Iterator[str]:
    """Yield a warning for each kind of row that is not scored as the user may expect."""
    if file.mismatches:
        yield (
            "Rows that do not match the project's question of the same key, which count as stale "
            f"and are not scored: {len(file.mismatches):,}. "
            f"{describe_row_mismatches(file.mismatches)}"
        )
    ungraded = [row.answer for row in file.rows if row.judgment is None]
    keys_by_cause: dict[str, list[str]] = {}
    for answer in ungraded:
        if cause := _why_unscored(answer, answer.question_key in questions):
            keys_by_cause.setdefault(cause, []).append(answer.question_key)
    for cause, keys in keys_by_cause.items():
        warning = f"Rows {cause}, which stay unscored: {len(keys):,}, the first being {keys[0]!r}."
        if cause == _NO_REFERENCE:
            warning += (
                " Import their questions, or name the missing column with --map correct=COLUMN "
                "or --map reference=COLUMN."
            )
            if columns.unmatched:
                unused = ", ".join(columns.unmatched[:_MAX_COLUMNS_LISTED])
                warning += f" The unused columns are {unused}."
        yield warning

    if no_choice := sum(answer.outcome is Outcome.NO_CHOICE for answer in ungraded):
        yield f"Replies that name no choice, which count as wrong: {no_choice:,}."
    if len(ungraded) == len(file.rows):
        yield from _column_doubts(columns)


def _why_unscored(answer: Answer, has_question: bool) -> str | None:
    """Say what a row without a grade lacks, or return None if it is scored, failed or stale."""
    if answer.outcome is not Outcome.ANSWERED or answer.choice is not None:
        return None
    if answer.reply is None:
        return "with neither a reply nor a grade"
    if not (has_question or answer.subject.reference):
        return _NO_REFERENCE
    if answer.subject.closed:
        return "whose reference is not among their options, or that list none"
    return "with an open answer and no verdict, for `cfgtui judge` or --map correct=COLUMN"


def _column_doubts(columns: Columns) -> Iterator[str]:
    """Point out the columns of an ungraded file that may mean something else than was assumed."""
    sources = columns.describe_sources()
    is_guessed = "reply" not in columns.mapping and "reference" not in sources
    if is_guessed and normalize_name(sources.get("reply", "")) == "answer":
        yield (
            f"The column {sources['reply']} was read as the model's reply. If it is the right "
            "answer, name the reply with --map reply=COLUMN."
        )
    for column in columns.unmatched:
        if {str(cell).casefold() for cell in columns.column_cells(column)} == {"true", "false"}:
            yield (
                f"The column {column} holds only true and false, and was kept as a tag. If it is "
                f"the file's own verdict, use --map correct={column}."
            )
