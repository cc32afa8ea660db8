"""The whole audit as a document."""

from collections.abc import Iterator, Mapping

from cfgtui.engine.analysis.audit_records import Audit, Cost, Group, Overview, Slice
from cfgtui.tui.formatting import (
    format_count,
    format_duration,
    format_interval,
    format_money,
    format_number,
    format_p_value,
    format_percent,
    format_signed,
    pluralize,
)
from cfgtui.tui.reports.audit import (
    axis_name,
    groups_grid,
    headline_text,
    left_out_text,
    points,
    shares,
)
from cfgtui.tui.reports.blocks import (
    BarChart,
    Block,
    Grid,
    IntervalPlot,
    Paragraph,
    PlotPoint,
    ScatterPlot,
)

_PAIRED = ("n", "A", "B", "B − A", "95%")
_COSTED = ("n", "A", "B", "change", "95%")


def audit_document(audit: Audit, a: str, b: str) -> list[Block]:
    videos = f" on {pluralize(audit.videos, 'video')}" if audit.videos else ""
    unverified = (
        f", {format_count(audit.unverified)} of them unverified" if audit.unverified else ""
    )
    return [
        _title(a, b),
        *map(Paragraph, audit.summary),
        *(Paragraph(warning, "warning") for warning in audit.warnings),
        Paragraph(
            f"{pluralize(audit.n, 'pair')}{videos}{unverified}. {left_out_text(audit)}.", "aside"
        ),
        *(_findings(audit) if audit.n else ()),
        *(Paragraph(note, "aside") for note in audit.notes if note not in audit.warnings),
    ]


def audit_preview(counts: Overview | None, a: str, b: str) -> list[Block]:
    """What the live counts already tell, to read while the rest is worked out."""
    known: list[Block] = []
    if counts:
        known = [Paragraph(headline_text(counts)), Paragraph(f"{left_out_text(counts)}.", "aside")]
        known += [groups_grid(counts)] if counts.n else []
    return [_title(a, b), *known, Paragraph("Resampling for the whole audit…", "aside")]


def _title(a: str, b: str) -> Paragraph:
    return Paragraph(f"A {a} → B {b}", "title")


def _findings(audit: Audit) -> Iterator[Block]:
    yield from _accuracy(audit)
    yield groups_grid(audit)
    yield BarChart("The groups", {_name(group): _parts(group) for group in audit.groups})
    yield from _costs(audit)
    for column, slices in audit.slices.items():
        if len(slices) > 1:
            yield from _slices(audit, column, slices)
    yield from _repeats(audit)
    yield from _people(audit)


def _accuracy(audit: Audit) -> Iterator[Block]:
    rows = [["over questions", format_count(audit.n), *shares(audit.accuracy)]]
    if audit.accuracy.ci_unclustered:
        rows.append(
            ["  unclustered", "", "", "", "", format_interval(audit.accuracy.ci_unclustered)]
        )
    marked = any(each.blind or each.not_blind for each in audit.overrides.values())
    others = {
        "  errors counted as wrong": audit.errors_as_wrong if audit.left_out.failed else None,
        "  by the judge alone": audit.judge_only if marked else None,
        "closed, mean over tasks": audit.over_tasks.get("closed"),
        "gates passed": audit.scores.get("gate_passed"),
    }
    rows += [[name, format_count(each.n), *shares(each)] for name, each in others.items() if each]
    unit = "videos" if audit.videos == audit.clusters else "clusters"
    over = f", with intervals over whole {unit}" if audit.clusters < audit.n else ""
    yield Grid(f"Accuracy in percent{over}", ["", *_PAIRED], rows)
    tests = audit.mcnemar
    yield Paragraph(
        f"McNemar p = {format_p_value(tests.p)} for {format_count(audit.outcomes.fixed)} fixed and "
        f"{format_count(audit.outcomes.broken)} broken; clustered p = {format_p_value(tests.p_clustered)}."
    )
    if audit.detectable:
        least = format_percent(audit.detectable)
        yield Paragraph(
            f"Such a sample detects a true difference of {least} points four times in five."
        )
    elif audit.accuracy.ci_unclustered:
        yield Paragraph("This sample is too small to detect any difference reliably.")
    scores = {"open, mean over tasks": audit.over_tasks.get("open")} | {
        f"{name.replace('_', ' ')}, over questions": each
        for name, each in audit.scores.items()
        if name != "gate_passed"
    }
    if rows := [[name, *points(each)] for name, each in scores.items() if each]:
        yield Grid("The open answers: scores from 0 to 10, and length", ["", *_PAIRED], rows)


def _costs(audit: Audit) -> Iterator[Block]:
    rows = []
    for name, cost in audit.costs.items():
        rows.append([name, *_cost_cells(cost)])
        if cost.a or cost.b:
            rows += [
                [f"  {_name(group)}", *_cost_cells(group.costs[name])]
                for group in audit.groups
                if group.costs[name].n
            ]
    if rows:
        yield Grid("Mean costs, in all and within each group", ["", *_COSTED], rows)
    for side, usage in audit.one_off.items():
        known = [
            usage.tokens and f"{format_number(usage.tokens)} tokens",
            usage.cost_usd and format_money(usage.cost_usd),
            usage.seconds and format_duration(usage.seconds),
        ]
        spent = ", ".join(each for each in known if each) or "an unknown amount"
        yield Paragraph(
            f"Once, and in no mean: the synthesis of {side.upper()}'s tools took {spent}."
        )
    marks = [
        PlotPoint(f"{side.upper()} {run}", 100 * each.accuracy, cost=each.cost)
        for side, noise in audit.repeats.items()
        for run, each in noise.runs.items()
        if each.accuracy is not None and each.cost is not None
    ]
    if marks:
        yield ScatterPlot(f"Accuracy in percent against mean {axis_name(audit)}", marks)


def _slices(audit: Audit, column: str, slices: Mapping[str, Slice]) -> Iterator[Block]:
    rows = [
        [value, format_count(each.n), *shares(each.accuracy), format_p_value(each.p_holm)]
        + ([format_signed(each.cost.change, "%")] if each.cost else [])
        for value, each in slices.items()
    ]
    headings = [column, *_PAIRED, "Holm p", *[axis_name(audit)] * bool(audit.cost_axis)]
    yield Grid(f"Accuracy by {column}", headings, rows)
    marks = [
        PlotPoint(
            value, 100 * (found.delta or 0), found.ci and (100 * found.ci[0], 100 * found.ci[1])
        )
        for value, found in [*((v, s.accuracy) for v, s in slices.items()), ("all", audit.accuracy)]
    ]
    yield IntervalPlot(f"B − A in points by {column}, with 95% intervals", marks)


def _repeats(audit: Audit) -> Iterator[Block]:
    repeated = {side.upper(): each for side, each in audit.repeats.items() if len(each.runs) > 1}
    rows = [
        [f"{side} {run}", format_percent(each.accuracy), format_number(each.cost)]
        for side, noise in repeated.items()
        for run, each in noise.runs.items()
    ]
    if rows:
        yield Grid("Each system against itself", ["run", "accuracy", axis_name(audit)], rows)
    for side, noise in repeated.items():
        yield Paragraph(
            f"Two runs of {side} disagree on {format_percent(noise.flipped)}% of the questions."
        )


def _people(audit: Audit) -> Iterator[Block]:
    counts = {side.upper(): (each.blind, each.not_blind) for side, each in audit.overrides.items()}
    if any(map(any, counts.values())):
        rows = [[side, *map(format_count, its)] for side, its in counts.items()]
        yield Grid("Judgments that people overrode", ["side", "blind", "not blind"], rows)
    if (found := audit.preferences).n:
        cells = map(format_count, (found.n, found.blind, found.a, found.ties, found.b))
        bounds = "[{}, {}]".format(*map(format_percent, found.ci)) if found.ci else ""
        headings = ["stated", "blind", "for A", "ties", "for B", "B's share", "95%"]
        title = "Reviewers' preferences, with a tie as a half"
        yield Grid(title, headings, [[*cells, format_percent(found.share_b), bounds]])


def _name(group: Group) -> str:
    return f"{'both right' if group.both_right else 'not both'}, {group.cost}"


def _parts(group: Group) -> dict[str, float]:
    return {
        "both right": group.n * group.both_right,
        "fixed": group.fixed,
        "broken": group.broken,
        "both wrong": group.both_wrong,
    }


def _cost_cells(cost: Cost) -> list[str]:
    change = (format_signed(cost.change, "%"), format_interval(cost.ci, "%"))
    return [format_count(cost.n), format_number(cost.a), format_number(cost.b), *change]
