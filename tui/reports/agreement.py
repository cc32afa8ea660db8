"""Agreement between people, overall, by task and by person, with each person's pace."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType

from cfgtui.engine.analysis.agreement import Agreement, AgreementMeasures, Alpha
from cfgtui.tui.formatting import UNKNOWN, format_number, format_percent, plain_text
from cfgtui.tui.reports.tables import make_table


def agreement_report(report: Agreement) -> RenderableType:
    return Group(*_sections(report))


def _sections(report: Agreement) -> Iterator[RenderableType]:
    rows: dict[str, AgreementMeasures] = {"all": report}
    rows |= {f"  {task}": each for task, each in report.tasks.items()}
    rows |= {f"  with {name}": each for name, each in report.people.items()}
    yield from _alphas("closed choices", {name: each.choices for name, each in rows.items()})
    yield from _alphas("verdicts", {name: each.verdicts for name, each in rows.items()})
    if report.people:
        pace = (
            [name, f"{each.verdicts_given:,}", format_number(each.median_seconds)]
            for name, each in report.people.items()
        )
        yield make_table(["pace", "verdicts", "median seconds"], pace)
        yield ""
    yield from (plain_text(note) for note in report.notes)


def _alphas(title: str, rows: Mapping[str, Alpha]) -> Iterator[RenderableType]:
    if measured := {name: each for name, each in rows.items() if each.items}:
        yield make_table(
            [title, "items", "agreed %", "alpha", "95%"],
            (
                [
                    name,
                    f"{each.items:,}",
                    format_percent(each.agreed),
                    UNKNOWN if each.alpha is None else f"{each.alpha:.3f}",
                    "[{:.3f}, {:.3f}]".format(*each.ci) if each.ci else "",
                ]
                for name, each in measured.items()
            ),
        )
        yield ""
