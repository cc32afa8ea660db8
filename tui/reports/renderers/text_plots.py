"""Draw plots as lines of text. They need no colour, so they can be read from a log too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil, floor, log10
from string import ascii_lowercase

from rich.text import Text

from cfgtui.tui.formatting import format_count, format_number, one_line, plain_text
from cfgtui.tui.reports.blocks import BarChart, CountChart, IntervalPlot, PlotPoint, ScatterPlot

# The character and the colour of each segment of a bar.
_SEGMENT_FILLS = (("▒", "blue"), ("█", "green"), ("╳", "red"), ("░", "none"))  # noqa: RUF001
_MAX_TICK_STEPS = 4
_MAX_SCATTER_WIDTH = 60
_SCATTER_HEIGHT = 9
# The cells that are kept free at the right of each kind of plot, so that its numbers fit.
_BAR_MARGIN = 6
_INTERVAL_MARGIN = 4
_SCATTER_MARGIN = 8


@dataclass(frozen=True)
class _Axis:
    """An axis that runs from its first tick to its last, over `length` character cells."""

    ticks: Sequence[float]
    length: int

    def cell_of(self, value: float) -> int:
        """Return the cell that is nearest to a value."""
        fraction = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return min(self.length - 1, max(0, round(fraction * (self.length - 1))))

    def cells_of(self, interval: tuple[float, float]) -> range:
        """Return the cells that an interval covers."""
        low, high = interval
        return range(self.cell_of(low), self.cell_of(high) + 1)


def draw_bars(chart: BarChart, width: int) -> Iterator[Text]:
    """Draw a line for each bar, followed by the legend."""
    labels = _aligned_labels(list(chart.bars), width)
    longest = max(sum(segments.values()) for segments in chart.bars.values()) or 1
    bar_width = max(1, width - labels[0].cell_len - len(format_count(longest)) - _BAR_MARGIN)
    for line, segments in zip(labels, chart.bars.values(), strict=True):
        for count, (character, colour) in zip(segments.values(), _SEGMENT_FILLS, strict=True):
            if count > 0:
                line.append(character * max(1, round(bar_width * count / longest)), colour)
        line.append(f" {format_count(sum(segments.values()))}")
        yield line
    legend = zip(chart.segment_names, _SEGMENT_FILLS, strict=True)
    yield Text("  ").join(Text.assemble(fill, f" {name}") for name, fill in legend)


def draw_counts(chart: CountChart, width: int) -> Iterator[Text]:
    """Draw a line for each count."""
    if chart.axis_label:
        yield Text(f"{chart.counted}, by {chart.axis_label}", "dim")
    labels = _aligned_labels(list(chart.counts), width)
    largest = max(chart.counts.values()) or 1
    bar_width = max(1, width - labels[0].cell_len - len(format_count(largest)) - _BAR_MARGIN)
    for line, count in zip(labels, chart.counts.values(), strict=True):
        line.append("█" * ceil(bar_width * count / largest), "blue")
        line.append(f" {count:,}")
        yield line


def draw_intervals(plot: IntervalPlot, width: int) -> Iterator[Text]:
    """Draw a line for each estimate and its interval, followed by the axis."""
    labels = _aligned_labels([point.label for point in plot.points], width)
    indent = labels[0].cell_len
    axis = _Axis(
        _round_ticks([0, *_bounds(plot.points)]), max(2, width - indent - _INTERVAL_MARGIN)
    )
    zero = axis.cell_of(0)
    for label, point in zip(labels, plot.points, strict=True):
        covered = axis.cells_of(point.interval)
        cells = ["─" if cell in covered else " " for cell in range(axis.length)]
        cells[zero] = "┼" if zero in covered else "│"
        cells[axis.cell_of(point.value)] = "●"
        yield label + Text("".join(cells).rstrip())
    yield _tick_labels(axis, indent)


def draw_scatter(plot: ScatterPlot, width: int) -> Iterator[Text]:
    """Draw each point as a letter on its interval, followed by the axis and the legend."""
    y_ticks = _round_ticks(_bounds(plot.points))
    steps = len(y_ticks) - 1
    # Every step takes a whole number of rows, so that each tick falls exactly on a row.
    y_axis = _Axis(y_ticks, steps * max(1, _SCATTER_HEIGHT // steps) + 1)
    indent = max(len(format_number(tick)) for tick in y_ticks) + 1
    x_ticks = _round_ticks([0, *(point.cost for point in plot.points)])
    x_axis = _Axis(x_ticks, max(2, min(_MAX_SCATTER_WIDTH, width - indent - _SCATTER_MARGIN)))

    canvas = [[" "] * x_axis.length for _ in range(y_axis.length)]
    for point in plot.points:
        for row in y_axis.cells_of(point.interval):
            canvas[row][x_axis.cell_of(point.cost)] = "╎"
    legend = []
    for point, letter in zip(plot.points, cycle(ascii_lowercase)):
        row = y_axis.cell_of(point.value)
        column = x_axis.cell_of(point.cost)
        canvas[row][column] = letter if canvas[row][column] in " ╎" else "*"
        legend.append(f"{letter} {point.label}: {point.value:.1f}% at {format_number(point.cost)}")
    if any("*" in cells for cells in canvas):
        legend.append("* several")

    y_labels = {y_axis.cell_of(tick): f"{format_number(tick)}┤" for tick in y_ticks}
    for row in reversed(range(y_axis.length)):
        yield Text(y_labels.get(row, "│").rjust(indent) + "".join(canvas[row]).rstrip())
    yield _tick_labels(x_axis, indent)
    yield plain_text("; ".join(legend))


def _bounds(points: Sequence[PlotPoint]) -> list[float]:
    return [bound for point in points for bound in point.interval]


def _round_ticks(values: Sequence[float]) -> list[float]:
    """Choose a few evenly spaced round numbers that enclose all the values."""
    low, high = min(values), max(values)
    min_step = (high - low or 1) / _MAX_TICK_STEPS
    power_of_ten = 10 ** floor(log10(min_step))
    round_steps = [power_of_ten * multiple for multiple in (1, 2, 5, 10, 20)]
    step = next(step for step in round_steps if step >= min_step)
    first = floor(low / step)
    last = max(first + 1, ceil(high / step))
    return [index * step for index in range(first, last + 1)]


def _aligned_labels(names: Sequence[str], width: int) -> list[Text]:
    """Pad or shorten the names to one length, which is at most a third of the width."""
    labels = [plain_text(one_line(name)) for name in names]
    label_width = min(width // 3, max(label.cell_len for label in labels))
    for label in labels:
        label.truncate(label_width, overflow="ellipsis", pad=True)
        label.append(" ")
    return labels


def _tick_labels(axis: _Axis, indent: int) -> Text:
    """Centre each tick's number under its cell, and skip one that would touch the one before."""
    line = ""
    for tick in axis.ticks:
        number = format_number(tick)
        start = indent + axis.cell_of(tick) - len(number) // 2
        if start > len(line) or not line:
            line = line.ljust(start) + number
    return Text(line, "dim")
