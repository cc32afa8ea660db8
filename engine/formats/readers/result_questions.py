"""Read what each row of a result file says of its question, and its reply."""

from collections.abc import Sequence

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.options import (
    Options,
    find_by_letter,
    read_options,
    split_inline_options,
)
from cfgtui.engine.formats.readers.result_matching import LETTERS, OptionOrder, ProjectQuestion
from cfgtui.engine.formats.readers.result_references import StatedRow, as_joined_text
from cfgtui.store.evaluation.stated_questions import StatedQuestion, are_only_letters
from cfgtui.store.folder.settings import QuestionForm

# Without options to go by, a later letter such as "x" is more likely an answer in itself.
_USUAL_LETTERS = LETTERS[:10]


def read_own_options(columns: Columns) -> list[Options]:
    """Read each row's options. A list of bare letters counts as none."""
    return [() if are_only_letters(options) else options for options in read_options(columns)]


def read_stated_rows(
    columns: Columns,
    questions: Sequence[ProjectQuestion | None],
    option_lists: Sequence[Options],
    forms: Sequence[QuestionForm | None],
    order: OptionOrder | None,
) -> list[StatedRow]:
    """Read the rows. If the user has named an `order`, their own options are passed over."""
    video_names = columns.texts("video_name")
    texts = columns.texts("question")
    references = _read_texts(columns, "reference")
    replies = _read_texts(columns, "reply")
    rows = []
    for index, question in enumerate(questions):
        text, options, reference = texts[index], option_lists[index], references[index]
        if question:
            may_be_closed = question.content.closed and text != question.content.text
        else:
            may_be_closed = forms[index] in (None, QuestionForm.CLOSED)
        if may_be_closed and not options and "\n" in text:
            # The project's question is known to be closed, whatever the row's reference is.
            text, options = split_inline_options(text, "A" if question else reference)
        if order:
            options = ()
        if may_be_closed and not (options or question):
            position = find_by_letter(_USUAL_LETTERS, reference)
            reference = reference if position is None else LETTERS[position]
        stated = StatedQuestion(video_names[index], text, options, reference)
        rows.append(StatedRow(stated, question, replies[index], is_graded=False))
    return rows


def _read_texts(columns: Columns, field: str) -> list[str]:
    """Read a field, or the column that a map names as its indexes."""
    index_fields = (f"{field}_from_0", f"{field}_from_1")
    source = next((name for name in index_fields if name in columns), field)
    return columns.map_rows(as_joined_text, columns.cells(source), label=source)
