"""Draw a document's plots with matplotlib, as SVG to embed in a page or as files for a paper."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from math import ceil

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cfgtui.tui.formatting import format_count, format_number, one_line, plain_text
from cfgtui.tui.reports.blocks import BarChart, CountChart, IntervalPlot, Plot, ScatterPlot

# These are from Okabe and Ito's palette for colour-blind readers. All show on white and on black.
_BLUE = "#0072b2"
_GREEN = "#009e73"
_RED = "#d55e00"
_GREY = "#888888"
_SEGMENT_COLOURS = (_BLUE, _GREEN, _RED, _GREY)
_POINT_COLOURS = (_BLUE, _RED, _GREEN, "#cc79a7", "#e69f00", "#56b4e9")
_POINT_MARKERS = "os^DvPX"  # With seven shapes and six colours, 42 runs all look different.

_WIDTH_INCHES = 8
_PANEL_INCHES = (3.4, 2.4)  # This is the width of a column of a two-column paper.
_PANELS_IN_A_ROW = 3
_MAX_LEVEL_LABEL_CHARACTERS = 36
_ROW_INCHES = 0.25
_MIN_SCATTER_ROWS = 10
_MAX_LABEL_WIDTH = 28

_STYLE = {
    # Text stays text, which the browser draws with its own fonts, in any script.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3 fonts.
    "text.parse_math": False,
    "font.size": 9,
    "axes.edgecolor": _GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": _GREY,
    "grid.alpha": 0.25,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def to_svg(plot: Plot, number: int) -> str:
    """Draw a plot as an `<svg>` element, with the same bytes every time.

    `number` must differ between the plots of a page, because it keeps their ids apart.
    """
    with _own_style(str(number)):
        file = io.StringIO()
        _draw(plot).savefig(file, format="svg", transparent=True, metadata=_NO_METADATA)
    document = file.getvalue()
    element = document[document.index("<svg") :]
    # Every plot names its groups alike, and ids must be unique within a page.
    return element.replace('<g id="', '<g class="')


def to_figure_file(plots: Sequence[CountChart] | Plot, file_format: str) -> bytes:
    """Draw a plot, or charts side by side, as a "pdf" or "svg" file that is the same every time."""
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}[file_format]
    file = io.BytesIO()
    with _own_style(file_format):
        figure = _draw_panels(plots) if isinstance(plots, Sequence) else _draw(plots)
        figure.savefig(file, format=file_format, metadata=undated)
    return file.getvalue()


@contextmanager
def _own_style(id_salt: str) -> Iterator[None]:
    # Starting from the default style shuts out the user's own matplotlib settings.
    style = _STYLE | {"svg.hashsalt": id_salt}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # In SVG, matplotlib's font only measures the text, so a glyph that it lacks does no harm.
        if id_salt != "pdf":
            warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
            warnings.filterwarnings("ignore", "Matplotlib currently does not support .* natively")
        yield


def _draw(plot: Plot) -> Figure:
    match plot:
        case BarChart():
            return _draw_bars(plot)
        case CountChart():
            return _draw_panels([plot])
        case IntervalPlot():
            return _draw_intervals(plot)
        case ScatterPlot():
            return _draw_scatter(plot)


def _draw_bars(chart: BarChart) -> Figure:
    figure, axes = _new_figure(rows=len(chart.bars) + 1)
    rows = range(len(chart.bars))
    totals = [0.0 for _ in rows]
    for name, colour in zip(chart.segment_names, _SEGMENT_COLOURS, strict=True):
        counts = [segments[name] for segments in chart.bars.values()]
        bars = axes.barh(rows, counts, left=totals, color=colour, label=name, gid="segment")
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
    axes.bar_label(bars, [format_count(total) for total in totals], padding=4)
    axes.set_xlim(0, 1.1 * max(*totals, 1))  # This leaves room for the longest bar's total.
    axes.set_xlabel("questions")
    axes.locator_params(axis="x", integer=True)
    _label_rows(axes, list(chart.bars))
    figure.legend(loc="outside upper center", ncols=len(chart.segment_names))
    return figure


def _draw_panels(charts: Sequence[CountChart]) -> Figure:
    """Draw each chart in a panel. One that stands alone has no title, as a paper captions it."""
    columns = min(len(charts), _PANELS_IN_A_ROW)
    rows = ceil(len(charts) / columns)
    most_bars = max(len(chart.counts) for chart in charts)
    width, height = _PANEL_INCHES
    height = max(height, 0.7 * _ROW_INCHES * most_bars)
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    for number, chart in enumerate(charts, 1):
        axes = figure.add_subplot(rows, columns, number)
        if len(charts) > 1:
            axes.set_title(chart.title)
        _draw_counts(axes, chart)
    return figure


def _draw_counts(axes: Axes, chart: CountChart) -> None:
    labels, counts = list(chart.counts), list(chart.counts.values())
    places = range(len(labels))
    if not chart.axis_label:
        bars = axes.barh(places, counts, color=_BLUE)
        axes.bar_label(bars, [format_count(count) for count in counts], padding=3)
        axes.set_xlim(0, 1.2 * max(*counts, 1))
        axes.set_xlabel(chart.counted)
        axes.locator_params(axis="x", integer=True, nbins=4)
        _label_rows(axes, labels)
        return
    axes.bar(places, counts, color=_BLUE)
    if len(" ".join(labels)) > _MAX_LEVEL_LABEL_CHARACTERS:
        axes.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(places, labels)
    axes.set(xlabel=chart.axis_label, ylabel=chart.counted)
    axes.locator_params(axis="y", integer=True)
    axes.grid(axis="y")


def _draw_intervals(plot: IntervalPlot) -> Figure:
    figure, axes = _new_figure(rows=len(plot.points))
    axes.axvline(0, color=_GREY, linewidth=1)
    for row, point in enumerate(plot.points):
        axes.plot(point.interval, (row, row), color=_BLUE, linewidth=2, gid="interval")
        axes.plot(point.value, row, color=_BLUE, marker="o", gid="point")
    axes.set_xlabel("B − A (percentage points)")
    _label_rows(axes, [point.label for point in plot.points])
    return figure


def _draw_scatter(plot: ScatterPlot) -> Figure:
    figure, axes = _new_figure(rows=max(_MIN_SCATTER_ROWS, len(plot.points)))
    lines = [
        (f"{_shorten(point.label)}: {point.value:.1f}% at {format_number(point.cost)}", [point])
        for point in plot.points
    ]
    if plot.series:
        named = list(zip(plot.series, plot.points, strict=True))
        lines = [
            (
                one_line(name).rpartition("/")[2],
                [point for series, point in named if series == name],
            )
            for name in dict.fromkeys(plot.series)
        ]
    handles, labels = [], []
    for (label, points), colour, marker in zip(lines, cycle(_POINT_COLOURS), cycle(_POINT_MARKERS)):
        for point in points:
            axes.plot((point.cost, point.cost), point.interval, color=colour, gid="interval")
        costs, values = zip(*sorted((point.cost, point.value) for point in points), strict=True)
        style = f"{marker}-" if plot.series else marker
        handles += axes.plot(costs, values, style, color=colour, gid="point")
        labels.append(label)
    axes.update_datalim([(0, plot.points[0].value)])  # The cost axis includes zero.
    axes.set_xlabel(_shorten(plot.cost_label))
    axes.set_ylabel("accuracy (%)")
    axes.grid()
    # Labels beside the points would overlap, because repeats of a system lie close together.
    figure.legend(handles, labels, loc="outside right upper")
    return figure


def _new_figure(rows: int) -> tuple[Figure, Axes]:
    """Make a figure that is tall enough for so many lines of text, and for its x axis."""
    figure = Figure(figsize=(_WIDTH_INCHES, _ROW_INCHES * (rows + 2)), layout="constrained")
    return figure, figure.add_subplot()


def _label_rows(axes: Axes, labels: list[str]) -> None:
    """Name the rows from top to bottom, and add vertical grid lines."""
    axes.set_yticks(range(len(labels)), [_shorten(label) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="x")


def _shorten(label: str) -> str:
    text = plain_text(one_line(label))
    text.truncate(_MAX_LABEL_WIDTH, overflow="ellipsis")
    return text.plain
