"""Each judge against people, against itself and against the answers' length."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType

from cfgtui.engine.analysis.calibration import Calibration, JudgeAgreement, JudgeCalibration
from cfgtui.engine.analysis.rater_statistics import StatisticEstimate
from cfgtui.tui.formatting import UNKNOWN, format_bounds, plain_text
from cfgtui.tui.reports.tables import make_table

_LEGEND = (
    "Kappa and rank correlations are 1 at best and 0 by chance. Mean error is the judge's score "
    "minus the score that it is compared with. A bias toward a system is the share of the judged "
    "answers by which the judge overrates it more than the other. The effect of length is what "
    "twice the words add to the judge's score, or to its chance of saying right, among answers "
    "that people rate alike."
)


def calibration_report(report: Calibration) -> RenderableType:
    """Lay out each judge's tables, with a legend if there is any figure to explain."""
    parts: list[RenderableType] = []
    for name, judge in report.judges.items():
        parts += _judge_section(name, judge)
    if any(judge.people.n or judge.repeats.n for judge in report.judges.values()):
        parts.append(plain_text(_LEGEND, "dim"))
    return Group(*parts)


def _judge_section(name: str, judge: JudgeCalibration) -> Iterator[RenderableType]:
    length_bias = {
        "with the judge's score": judge.length.judge,
        "with people's score": judge.length.people,
    }
    yield plain_text(name, "bold")
    yield from _table("against people", _label_statistics(judge.people))
    yield from _table("against itself", _label_statistics(judge.repeats))
    yield from _table("rank correlation of length", length_bias)
    biases = {f"toward {bias.b}, against {bias.a}": bias.toward_b for bias in judge.systems}
    yield from _table(
        "bias", biases | {"effect of length, given people's": judge.length.given_people}
    )
    for note in judge.notes:
        yield plain_text(note)
    yield ""


def _label_statistics(agreement: JudgeAgreement) -> dict[str, StatisticEstimate]:
    statistics = {}
    for name, binary in (("gate", agreement.gate), ("right or wrong", agreement.right)):
        statistics[f"{name}: share agreed"] = binary.agreed
        statistics[f"{name}: kappa"] = binary.kappa
    scores = {"correctness": agreement.correctness, "detailedness": agreement.detailedness}
    if not agreement.correctness.mean_error.n:
        scores["score"] = agreement.score
    for name, score in scores.items():
        statistics[f"{name}: rank correlation"] = score.spearman
        statistics[f"{name}: mean error"] = score.mean_error
        statistics[f"{name}: mean absolute error"] = score.mean_absolute_error
    return statistics


def _table(title: str, statistics: Mapping[str, StatisticEstimate]) -> Iterator[RenderableType]:
    """Yield a table of the statistics that have data, unless none has."""
    rows = []
    for label, result in statistics.items():
        if result.n:
            value = UNKNOWN if result.value is None else f"{result.value:.2f}"
            rows.append([f"  {label}", f"{result.n:,}", value, format_bounds(result.ci, ".2f")])
    if rows:
        yield make_table([title, "n", "", "95%"], rows)
