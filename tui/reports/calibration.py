"""Each judge against people, against itself and against the answers' length."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from cfgtui.engine.analysis.association import Figure
from cfgtui.engine.analysis.calibration import Calibration, Concord, Judge
from cfgtui.tui.reports.tables import table
from cfgtui.tui.wording import UNKNOWN, plain

_LEGEND = (
    "Kappa and rank correlations are 1 at best and 0 by chance. Mean error is the judge less the "
    "other side. A gap above 0 means that the judge likes long answers more than people do."
)


def calibration_report(report: Calibration) -> RenderableType:
    parts = [part for name, judge in report.judges.items() for part in _sections(name, judge)]
    measured = any(judge.people.n or judge.repeats.n for judge in report.judges.values())
    return Group(*parts, *[plain(_LEGEND, "dim")] * measured)


def _sections(name: str, judge: Judge) -> Iterator[RenderableType]:
    yield plain(name, "bold")
    length = judge.length
    for title, figures in {
        "against people": _figures(judge.people),
        "against itself": _figures(judge.repeats),
        "rank correlation of length": {
            "with the judge's score": length.judge,
            "with people's score": length.people,
            "with the gap between them": length.gap,
        },
    }.items():
        if rows := [[f"  {label}", *_cells(each)] for label, each in figures.items() if each.n]:
            yield table([title, "n", "", "95%"], rows)
    yield from map(plain, judge.notes)
    yield ""


def _figures(concord: Concord) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    for name, flag in (("gate", concord.gate), ("right or wrong", concord.right)):
        figures |= {f"{name}: share agreed": flag.agreed, f"{name}: kappa": flag.kappa}
    for name, scale in (
        ("correctness", concord.correctness),
        ("detailedness", concord.detailedness),
    ):
        figures |= {
            f"{name}: rank correlation": scale.spearman,
            f"{name}: mean error": scale.mean_error,
            f"{name}: mean absolute error": scale.mean_absolute_error,
        }
    return figures


def _cells(figure: Figure) -> list[str]:
    value = UNKNOWN if figure.value is None else f"{figure.value:.2f}"
    return [f"{figure.n:,}", value, "[{:.2f}, {:.2f}]".format(*figure.ci) if figure.ci else ""]
