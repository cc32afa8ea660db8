"""Agreement between people, overall, by task and by person, with each person's pace."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType

from cfgtui.engine.analysis.agreement import Agreement, Alpha, Measures
from cfgtui.tui.reports.tables import table
from cfgtui.tui.wording import UNKNOWN, figure, percent, plain


def agreement_report(report: Agreement) -> RenderableType:
    return Group(*_sections(report))


def _sections(report: Agreement) -> Iterator[RenderableType]:
    rows: dict[str, Measures] = {"all": report}
    rows |= {f"  {task}": each for task, each in report.tasks.items()}
    rows |= {f"  with {name}": each for name, each in report.people.items()}
    yield from _alphas("closed choices", {name: each.choices for name, each in rows.items()})
    yield from _alphas("verdicts", {name: each.verdicts for name, each in rows.items()})
    if report.people:
        pace = (
            [name, f"{each.verdicts_given:,}", figure(each.median_seconds)]
            for name, each in report.people.items()
        )
        yield table(["pace", "verdicts", "median seconds"], pace)
        yield ""
    yield from (plain(note) for note in report.notes)


def _alphas(title: str, rows: Mapping[str, Alpha]) -> Iterator[RenderableType]:
    if measured := {name: each for name, each in rows.items() if each.items}:
        yield table(
            [title, "items", "agreed %", "alpha", "95%"],
            (
                [
                    name,
                    f"{each.items:,}",
                    percent(each.agreed),
                    UNKNOWN if each.alpha is None else f"{each.alpha:.3f}",
                    "[{:.3f}, {:.3f}]".format(*each.ci) if each.ci else "",
                ]
                for name, each in measured.items()
            ),
        )
        yield ""
