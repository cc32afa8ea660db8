"""Find and drop the placeholders with which a table gives all its rows as many options."""

import shlex
from collections import Counter
from collections.abc import Collection, Sequence

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.numbers import MISSING_VALUES
from cfgtui.engine.formats.readers.options import Options

_PLACEHOLDERS = MISSING_VALUES - {"none"}  # "None" is a common answer to "How many?"
_PADDING_BY_FORMAT = {"longvideobench": "N/A"}


def drop_padding(
    columns: Columns, options: Sequence[Options], answers: Sequence[str], unwanted: Collection[str]
) -> list[Options]:
    """Return the options without the `unwanted` ones, and warn of others that look like padding.

    `answers` are texts by now, since letters and indexes count the padding too.
    """
    dropped = {text.strip().casefold() for text in unwanted}
    if columns.format_name in _PADDING_BY_FORMAT:
        dropped.add(_PADDING_BY_FORMAT[columns.format_name].casefold())

    def drop(row_options: Options, answer: str) -> Options:
        kept = tuple(option for option in row_options if option.casefold() not in dropped)
        if row_options and answer not in kept:
            raise ValueError(f"its right option {answer!r} would be dropped")
        if len(kept) == 1:
            raise ValueError("only one of its options would be left")
        return kept

    kept_options = columns.map_rows(drop, options, answers) if dropped else list(options)
    columns.reject_rows(
        {
            index: f"option {row_options.index('') + 1} is empty"
            for index, row_options in enumerate(kept_options)
            if "" in row_options
        },
        "If the empty options are only padding, leave them out with --drop-option ''",
    )
    if count := sum(map(len, options)) - sum(map(len, kept_options)):
        columns.notes.append(f"Options that were dropped as padding: {count:,}.")

    last_options = Counter(row_options[-1] for row_options in kept_options if row_options)
    for option, count in last_options.items():
        if option.casefold() in _PLACEHOLDERS and option not in answers:
            columns.warnings.append(
                f"Questions whose last option is {option!r}, which is never right: {count:,}. "
                f"If it is padding, import again with --drop-option={shlex.quote(option)}"
            )
    return kept_options
