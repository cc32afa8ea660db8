"""A report as a list of blocks, which each renderer draws in its own format."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self


@dataclass(frozen=True)
class Paragraph:
    """A piece of text. Its tone decides how it is styled."""

    text: str
    tone: Literal["", "title", "warning", "aside"] = ""


@dataclass(frozen=True)
class Grid:
    """A table whose cells are already formatted."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell of a row is a label, and the others are figures."""
    label_columns: int = 1
    groups: Sequence[str] = ()
    """For LaTeX, the heading above each column's own. Equal neighbours share it."""
    bold: Collection[tuple[int, int]] = ()
    """For LaTeX, the row and the column of each cell that is bold."""


@dataclass(frozen=True)
class Example:
    """Some frames above labelled texts. Only a web page shows it."""

    title: str
    jpegs: Sequence[bytes]
    texts: Mapping[str, str]


@dataclass(frozen=True)
class BarChart:
    """Horizontal stacked bars that count questions."""

    title: str
    bars: Mapping[str, Mapping[str, float]]
    """Each bar's segments, by name. Every bar has the same segments, in the same order."""

    @property
    def segment_names(self) -> list[str]:
        """The names for the legend."""
        return list(next(iter(self.bars.values())))


@dataclass(frozen=True)
class CountChart:
    """A bar for each label's count, as in a histogram."""

    title: str
    name: str
    """What its file is called."""
    counts: Mapping[str, int]
    counted: str
    """What is counted, such as "videos"."""
    axis_label: str = ""
    """What the labels measure. With it a figure's bars stand upright, and without it they lie."""


@dataclass(frozen=True)
class PlotPoint:
    """A labelled estimate in percent. Only a scatter plot uses its `cost`."""

    label: str
    value: float
    interval: tuple[float, float]
    """Both bounds are the value itself if the estimate has no interval."""
    cost: float = 0

    @classmethod
    def from_fraction(
        cls, label: str, fraction: float, interval: tuple[float, float] | None, cost: float = 0
    ) -> Self:
        """Make a point from a fraction and its interval, by converting both to percent."""
        low, high = interval or (fraction, fraction)
        return cls(label, 100 * fraction, (100 * low, 100 * high), cost)


@dataclass(frozen=True)
class IntervalPlot:
    """A forest plot: a row for each difference B − A with its interval, and a line at zero."""

    title: str
    points: Sequence[PlotPoint]


@dataclass(frozen=True)
class ScatterPlot:
    """Accuracy against cost, with a point for each run."""

    title: str
    points: Sequence[PlotPoint]
    cost_label: str
    series: Sequence[str] = ()
    """If given, the name of the line that joins each point to others."""


Plot = BarChart | CountChart | IntervalPlot | ScatterPlot
Block = Paragraph | Grid | Example | Plot
