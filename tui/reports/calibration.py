"""Each judge against people, against itself and against the answers' length."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from cfgtui.engine.analysis.calibration import Calibration, JudgeAgreement, JudgeCalibration
from cfgtui.engine.analysis.rater_statistics import StatisticEstimate
from cfgtui.tui.formatting import UNKNOWN, plain_text
from cfgtui.tui.reports.tables import make_table

_LEGEND = (
    "Kappa and rank correlations are 1 at best and 0 by chance. Mean error is the judge less the "
    "other side. A gap above 0 means that the judge likes long answers more than people do."
)


def calibration_report(report: Calibration) -> RenderableType:
    parts = [part for name, judge in report.judges.items() for part in _sections(name, judge)]
    measured = any(judge.people.n or judge.repeats.n for judge in report.judges.values())
    return Group(*parts, *[plain_text(_LEGEND, "dim")] * measured)


def _sections(name: str, judge: JudgeCalibration) -> Iterator[RenderableType]:
    yield plain_text(name, "bold")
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
            yield make_table([title, "n", "", "95%"], rows)
    yield from map(plain_text, judge.notes)
    yield ""


def _figures(concord: JudgeAgreement) -> dict[str, StatisticEstimate]:
    figures: dict[str, StatisticEstimate] = {}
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


def _cells(figure: StatisticEstimate) -> list[str]:
    value = UNKNOWN if figure.value is None else f"{figure.value:.2f}"
    return [f"{figure.n:,}", value, "[{:.2f}, {:.2f}]".format(*figure.ci) if figure.ci else ""]
