"""Draw a document in a terminal, with plots made of characters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from cfgtui.tui.formatting import format_count, format_number, one_line, plain_text
from cfgtui.tui.reports.blocks import (
    Axis,
    BarChart,
    Block,
    Grid,
    IntervalPlot,
    Paragraph,
    ScatterPlot,
)
from cfgtui.tui.reports.tables import make_table

_TONES = {"": "", "title": "bold", "warning": "yellow", "aside": "dim"}
_FILLS = (("▒", "blue"), ("█", "green"), ("╳", "red"), ("░", "none"))  # noqa: RUF001
_WIDEST = 90
_SCATTER_ROWS = 9


@dataclass(frozen=True)
class TerminalDocument:
    blocks: Sequence[Block]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width, before = min(options.max_width, _WIDEST), None
        for block in self.blocks:
            if before and not (isinstance(before, Paragraph) and isinstance(block, Paragraph)):
                yield ""
            before = block
            if isinstance(block, Paragraph):
                yield plain_text("! " * (block.tone == "warning") + block.text, _TONES[block.tone])
                continue
            yield plain_text(block.title, "bold")
            match block:
                case Grid():
                    yield make_table(block.headings, block.rows)
                case BarChart():
                    yield from _bars(block, width)
                case IntervalPlot():
                    yield from _intervals(block, width)
                case ScatterPlot():
                    yield from _scatter(block, width)


def _bars(plot: BarChart, width: int) -> Iterator[Text]:
    labels = _labels(list(plot.rows), width)
    most = max(sum(parts.values()) for parts in plot.rows.values()) or 1
    room = max(1, width - labels[0].cell_len - len(format_count(most)) - 6)
    for label, parts in zip(labels, plot.rows.values(), strict=True):
        for count, (fill, colour) in zip(parts.values(), _FILLS, strict=True):
            label.append(fill * max(count > 0, round(room * count / most)), colour)
        yield label + Text(f" {format_count(sum(parts.values()))}")
    legend = zip(next(iter(plot.rows.values())), _FILLS, strict=True)
    yield Text("  ").join(Text.assemble(fill, f" {name}") for name, fill in legend)


def _intervals(plot: IntervalPlot, width: int) -> Iterator[Text]:
    labels, axis = _labels([mark.label for mark in plot.marks], width), plot.axis
    indent = labels[0].cell_len
    room = max(2, width - indent - 4)
    for label, mark in zip(labels, plot.marks, strict=True):
        cells = [" "] * room
        low, high = (_cell(axis, end, room) for end in mark.reach)
        cells[low : high + 1] = "─" * (high + 1 - low)
        zero = _cell(axis, 0, room)
        cells[zero] = "┼" if low <= zero <= high else "│"
        cells[_cell(axis, mark.value, room)] = "●"
        yield label + Text("".join(cells).rstrip())
    yield _ruler(axis, indent, room)


def _scatter(plot: ScatterPlot, width: int) -> Iterator[Text]:
    across, up = plot.axes
    indent = max(len(format_number(tick)) for tick in up.ticks) + 1
    room, steps = max(2, min(60, width - indent - 8)), len(up.ticks) - 1
    height = steps * max(1, _SCATTER_ROWS // steps) + 1
    cells, legend = [[" "] * room for _ in range(height)], []
    for mark in plot.marks:
        low, high = (_cell(up, end, height) for end in mark.reach)
        for line in cells[low : high + 1]:
            line[_cell(across, mark.cost, room)] = "╎"
    for number, mark in enumerate(plot.marks):
        line, column = cells[_cell(up, mark.value, height)], _cell(across, mark.cost, room)
        letter = ascii_lowercase[number % len(ascii_lowercase)]
        line[column] = letter if line[column] in " ╎" else "*"
        legend.append(f"{letter} {mark.label}: {mark.value:.1f}% at {format_number(mark.cost)}")
    ticks = {_cell(up, tick, height): format_number(tick) for tick in up.ticks}
    for row in reversed(range(height)):
        edge = f"{ticks[row]:>{indent - 1}}┤" if row in ticks else f"{'│':>{indent}}"
        yield Text(edge + "".join(cells[row]).rstrip())
    yield _ruler(across, indent, room)
    yield plain_text("; ".join(legend + ["* several"] * any("*" in line for line in cells)))


def _labels(names: Sequence[str], width: int) -> list[Text]:
    labels = [plain_text(one_line(name)) for name in names]
    size = min(width // 3, max(label.cell_len for label in labels))
    for label in labels:
        label.truncate(size, overflow="ellipsis", pad=True)
        label.append(" ")
    return labels


def _cell(axis: Axis, value: float, cells: int) -> int:
    return min(cells - 1, max(0, round(axis.share(value) * (cells - 1))))


def _ruler(axis: Axis, indent: int, room: int) -> Text:
    line = ""
    for tick in axis.ticks:
        start = indent + _cell(axis, tick, room) - len(format_number(tick)) // 2
        if start > len(line) or not line:
            line = line.ljust(start) + format_number(tick)
    return Text(line, "dim")
