"""Draw a document in a terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult

from cfgtui.tui.formatting import plain_text
from cfgtui.tui.reports.blocks import (
    BarChart,
    Block,
    CountChart,
    Grid,
    IntervalPlot,
    Paragraph,
    ScatterPlot,
)
from cfgtui.tui.reports.renderers import text_plots
from cfgtui.tui.reports.tables import make_table

_STYLE_BY_TONE = {"": "", "title": "bold", "warning": "yellow", "aside": "dim"}
_MAX_PLOT_WIDTH = 90


@dataclass(frozen=True)
class TerminalDocument:
    """A document as a Rich renderable, whose plots fit the width that it is given."""

    blocks: Sequence[Block]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = min(options.max_width, _MAX_PLOT_WIDTH)
        previous = None
        for block in self.blocks:
            continues_text = isinstance(previous, Paragraph) and isinstance(block, Paragraph)
            if previous and not continues_text:
                yield ""
            yield from _draw_block(block, width)
            previous = block


def _draw_block(block: Block, width: int) -> RenderResult:
    if isinstance(block, Paragraph):
        text = f"! {block.text}" if block.tone == "warning" else block.text
        yield plain_text(text, _STYLE_BY_TONE[block.tone])
        return
    yield plain_text(block.title, "bold")
    match block:
        case Grid():
            yield make_table(block.headings, block.rows, label_columns=block.label_columns)
        case BarChart():
            yield from text_plots.draw_bars(block, width)
        case CountChart():
            yield from text_plots.draw_counts(block, width)
        case IntervalPlot():
            yield from text_plots.draw_intervals(block, width)
        case ScatterPlot():
            yield from text_plots.draw_scatter(block, width)
