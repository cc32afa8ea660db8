"""The one look that every table has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from cfgtui.tui.formatting import plain_text


def make_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, labels: int = 1
) -> Table:
    """The first `labels` columns are aligned left, and the figures after them right."""
    drawn = Table(box=None, pad_edge=False, header_style="bold")
    for position, heading in enumerate(headings):
        drawn.add_column(
            plain_text(heading), justify="left" if position < labels else "right", overflow="fold"
        )
    for row in rows:
        drawn.add_row(*(plain_text(cell) for cell in row))
    return drawn


def labelled_rows(rows: Sequence[tuple[Text | str, Text]]) -> RenderableType:
    """Texts that wrap beside their labels."""
    return _Labelled([(plain_text(a, "dim") if isinstance(a, str) else a, b) for a, b in rows])


@dataclass(frozen=True)
class _Labelled:
    """Looks like a grid, and draws several times faster, which shows at every key."""

    rows: Sequence[tuple[Text, Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        indent = 1 + max((label.cell_len for label, _ in self.rows), default=0)
        if indent > options.max_width / 4:  # a column of labels would take too much of the room
            yield from (Text.assemble(label, " ", text) for label, text in self.rows)
            return
        for label, text in self.rows:
            for number, line in enumerate(text.wrap(console, max(1, options.max_width - indent))):
                before = Text() if number else label
                whole = Text.assemble(before, " " * (indent - before.cell_len), line)
                yield from whole.render(console)
                yield Segment.line()
