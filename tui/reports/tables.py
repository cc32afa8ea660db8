"""Terminal tables, in the one style that they all share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from cfgtui.tui.formatting import plain_text


def make_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, label_columns: int = 1
) -> Table:
    """Make a borderless table. The `label_columns` align left, and the others right."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for position, heading in enumerate(headings):
        table.add_column(
            plain_text(heading),
            justify="left" if position < label_columns else "right",
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(plain_text(cell) for cell in row))
    return table


def labelled_rows(rows: Sequence[tuple[Text | str, Text]]) -> RenderableType:
    """Lay out texts that wrap beside their labels. A label that is a plain string is dimmed."""
    styled_rows = [
        (plain_text(label, "dim") if isinstance(label, str) else label, text)
        for label, text in rows
    ]
    return _LabelledRows(styled_rows)


@dataclass(frozen=True)
class _LabelledRows:
    """Looks like a Rich grid but draws several times faster, which matters at every key press."""

    rows: Sequence[tuple[Text, Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        indent = 1 + max((label.cell_len for label, _ in self.rows), default=0)
        if indent > options.max_width / 4:  # A column of labels would take too much of the width.
            for label, text in self.rows:
                yield Text.assemble(label, " ", text)
            return
        text_width = max(1, options.max_width - indent)
        for label, text in self.rows:
            for number, line in enumerate(text.wrap(console, text_width)):
                prefix = label if number == 0 else Text()
                padding = " " * (indent - prefix.cell_len)
                yield from Text.assemble(prefix, padding, line).render(console)
                yield Segment.line()
