"""A report as plain blocks, which the terminal, HTML, Markdown and LaTeX each draw their way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: str = ""
    """`title`, `warning` or `aside`."""


@dataclass(frozen=True)
class Grid:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell is a label, and the others are figures."""


@dataclass(frozen=True)
class BarChart:
    title: str
    rows: Mapping[str, Mapping[str, float]]
    """Each bar's parts. All have the same, in the same order."""


@dataclass(frozen=True)
class PlotPoint:
    label: str
    value: float
    bounds: tuple[float, float] | None = None
    cost: float = 0

    @property
    def reach(self) -> tuple[float, float]:
        return self.bounds or (self.value, self.value)


@dataclass(frozen=True)
class IntervalPlot:
    title: str
    marks: Sequence[PlotPoint]

    @property
    def axis(self) -> "Axis":
        return Axis.over([0, *(end for mark in self.marks for end in mark.reach)])


@dataclass(frozen=True)
class ScatterPlot:
    title: str
    marks: Sequence[PlotPoint]

    @property
    def axes(self) -> tuple["Axis", "Axis"]:
        values = [end for mark in self.marks for end in mark.reach]
        return Axis.over([0, *(mark.cost for mark in self.marks)]), Axis.over(values)


Block = Paragraph | Grid | BarChart | IntervalPlot | ScatterPlot


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]

    @classmethod
    def over(cls, values: Sequence[float]) -> "Axis":
        """From one round number to another, with all the values between."""
        low, high = min(values), max(values)
        span = high - low or 1
        unit = 10 ** floor(log10(span / 4))
        step = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times >= span / 4)
        first = floor(low / step)
        return cls([n * step for n in range(first, max(first + 1, ceil(high / step)) + 1)])

    def share(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
