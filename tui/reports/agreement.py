"""Agreement between people, overall, by task and by person, with each person's pace."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType

from cfgtui.engine.analysis.agreement import Agreement, AgreementMeasures, Alpha
from cfgtui.tui.formatting import UNKNOWN, format_bounds, format_number, format_percent, plain_text
from cfgtui.tui.reports.tables import make_table


def agreement_report(report: Agreement) -> RenderableType:
    """Lay out the tables of Krippendorff's alpha and of pace, followed by the notes."""
    return Group(*_sections(report))


def _sections(report: Agreement) -> Iterator[RenderableType]:
    subsets: dict[str, AgreementMeasures] = {"all": report}
    subsets |= {f"  {task}": measures for task, measures in report.tasks.items()}
    subsets |= {f"  with {name}": measures for name, measures in report.people.items()}
    choices = {label: measures.choices for label, measures in subsets.items()}
    verdicts = {label: measures.verdicts for label, measures in subsets.items()}
    yield from _alpha_table("closed choices", choices)
    yield from _alpha_table("verdicts", verdicts)
    if report.people:
        rows = [
            [name, f"{person.verdicts_given:,}", format_number(person.median_seconds)]
            for name, person in report.people.items()
        ]
        yield make_table(["pace", "verdicts", "median seconds"], rows)
        yield ""
    for note in report.notes:
        yield plain_text(note)


def _alpha_table(title: str, results: Mapping[str, Alpha]) -> Iterator[RenderableType]:
    rows = [[label, *_alpha_cells(result)] for label, result in results.items() if result.items]
    if rows:
        yield make_table([title, "items", "agreed %", "alpha", "95%"], rows)
        yield ""


def _alpha_cells(result: Alpha) -> list[str]:
    return [
        f"{result.items:,}",
        format_percent(result.agreed),
        UNKNOWN if result.alpha is None else f"{result.alpha:.3f}",
        format_bounds(result.ci, ".3f"),
    ]
