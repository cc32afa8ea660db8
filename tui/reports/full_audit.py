"""The full audit as a document."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cfgtui.engine.analysis.audit_records import Audit, Cost, Group, Overview, Slice
from cfgtui.engine.analysis.pairs import DENIAL_COLUMN
from cfgtui.engine.analysis.resampling import FEW_QUESTIONS
from cfgtui.store.evaluation.answers import Usage
from cfgtui.tui.formatting import (
    format_bounds,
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
    percent_cells,
    score_cells,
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
from cfgtui.tui.reports.jobs import warning_line
from cfgtui.tui.reports.run_settings import settings_blocks

_DIFFERENCE_HEADINGS = ("n", "A", "B", "B − A", "95%")
_COST_HEADINGS = ("n", "A", "B", "change", "95%")


def audit_document(
    audit: Audit,
    a: str,
    b: str,
    within: tuple[str, str] | None = None,
    examples: Sequence[Block] = (),
) -> list[Block]:
    """Lay out the audit of the sides named `a` and `b`: its finding, its figures and its notes."""
    blocks: list[Block] = [_title(a, f"{b}, on {' '.join(within)}" if within else b)]
    blocks += [Paragraph(sentence) for sentence in audit.summary]
    blocks += [Paragraph(warning, "warning") for warning in audit.warnings]
    blocks += [Paragraph(warning_line(warning), "warning") for warning in audit.model_warnings]
    blocks.append(_sample_size(audit))
    if audit.differences:
        changes = (
            f"{name} ({getattr(audit.runs['a'], name)} → {getattr(audit.runs['b'], name)})"
            for name in audit.differences
        )
        blocks.append(Paragraph(f"The sides differ in {', '.join(changes)}."))
    if audit.n:
        blocks += _sections(audit, examples)
    blocks += settings_blocks({f"A {a}": audit.runs["a"], f"B {b}": audit.runs["b"]})
    blocks += [Paragraph(note, "aside") for note in audit.notes if note not in audit.warnings]
    return blocks


def audit_preview(counts: Overview | None, a: str, b: str) -> list[Block]:
    """Lay out what the live counts already show, to read while the full audit is computed."""
    blocks: list[Block] = [_title(a, b)]
    if counts:
        blocks.append(Paragraph(headline_text(counts)))
        blocks.append(Paragraph(f"{left_out_text(counts)}.", "aside"))
        if counts.n:
            blocks.append(groups_grid(counts))
    blocks.append(Paragraph("Resampling for the whole audit…", "aside"))
    return blocks


def _title(a: str, b: str) -> Paragraph:
    return Paragraph(f"A {a} → B {b}", "title")


def _sample_size(audit: Audit) -> Paragraph:
    text = pluralize(audit.n, "pair")
    if audit.videos:
        text += f" on {pluralize(audit.videos, 'video')}"
    if audit.unverified:
        text += f", {format_count(audit.unverified)} of them unverified"
    text += f". {left_out_text(audit)}."
    if audit.protocol:
        text += f" The project's protocol is {audit.protocol}."
    return Paragraph(text, "aside")


def _sections(audit: Audit, examples: Sequence[Block]) -> Iterator[Block]:
    yield _accuracy_table(audit)
    yield from _significance(audit)
    for column, slices in audit.slices.items():
        if len(slices) > 1:
            yield _slice_table(audit, column, slices)
            yield _slice_plot(audit, column, slices)
    yield from _open_answers(audit)
    yield from examples
    yield groups_grid(audit)
    yield BarChart("The groups", {_group_name(group): _segments(group) for group in audit.groups})
    yield from _cost_table(audit)
    for side, usage in audit.one_off.items():
        yield _one_off_cost(side, usage)
    yield from _accuracy_against_cost(audit)
    yield from _repeats(audit)
    yield from _overrides(audit)
    yield from _preferences(audit)


def _accuracy_table(audit: Audit) -> Grid:
    rows = [["over questions", format_count(audit.n), *percent_cells(audit.accuracy)]]
    if audit.corrected:
        label = f"corrected by {audit.corrected.marks:,} marks"
        rows.insert(0, [label, format_count(audit.n), *percent_cells(audit.corrected)])
        rows[1][0] = "as judged"
    unclustered = audit.accuracy.ci_unclustered
    if unclustered:
        rows.append(["  unclustered", "", "", "", "", format_interval(unclustered)])
    has_overrides = any(counts.blind or counts.not_blind for counts in audit.overrides.values())
    has_errors = audit.left_out.failed or audit.left_out.content_filtered
    errors = "errors and filtered" if audit.left_out.content_filtered else "errors"
    optional_rows = {
        f"  {errors} counted as wrong": audit.errors_as_wrong if has_errors else None,
        "  by the judge alone": audit.judge_only if has_overrides else None,
        "closed, mean over tasks": audit.over_tasks.get("closed"),
        "gates passed": audit.scores.get("gate_passed"),
        "true premises denied": audit.scores.get(DENIAL_COLUMN),
    }
    for label, difference in optional_rows.items():
        if difference:
            shown = difference if difference.n >= FEW_QUESTIONS else replace(difference, ci=None)
            rows.append([label, format_count(difference.n), *percent_cells(shown)])

    title = "Accuracy in percent"
    if audit.clusters < audit.n:
        unit = "videos" if audit.videos == audit.clusters else "clusters"
        title += f", with intervals over whole {unit}"
    return Grid(title, ["", *_DIFFERENCE_HEADINGS], rows)


def _significance(audit: Audit) -> Iterator[Paragraph]:
    fixed = format_count(audit.outcomes.fixed)
    broken = format_count(audit.outcomes.broken)
    yield Paragraph(
        f"McNemar p = {format_p_value(audit.mcnemar.p)} for {fixed} fixed and {broken} broken; "
        f"clustered p = {format_p_value(audit.mcnemar.p_clustered)}."
    )
    if audit.detectable:
        difference = "difference by the judge's grades" if audit.judged else "difference"
        yield Paragraph(
            f"If the true {difference} were {format_percent(audit.detectable)} points, a sample "
            "like this one would detect it 80% of the time."
        )
    elif audit.accuracy.ci_unclustered:
        yield Paragraph("This sample is too small to detect any difference reliably.")


def _open_answers(audit: Audit) -> Iterator[Grid]:
    rows = []
    if "open" in audit.over_tasks:
        mean = audit.over_tasks["open"]
        rows.append(["open, mean over tasks", format_count(mean.n), *score_cells(mean)])
        if audit.corrected_open:
            rows.append(["  corrected by people's marks", "", *score_cells(audit.corrected_open)])
    for name, difference in audit.scores.items():
        if name not in ("gate_passed", DENIAL_COLUMN):
            rows.append(
                [
                    f"{name.replace('_', ' ')}, over questions",
                    format_count(difference.n),
                    *score_cells(difference),
                ]
            )
    if rows:
        title = "The open answers: scores from 0 to 10, and length"
        yield Grid(title, ["", *_DIFFERENCE_HEADINGS], rows)


def _group_name(group: Group) -> str:
    outcome = "both right" if group.both_right else "not both"
    return f"{outcome}, {group.cost}"


def _segments(group: Group) -> dict[str, float]:
    return {
        "both right": group.n if group.both_right else 0,
        "fixed": group.fixed,
        "broken": group.broken,
        "both wrong": group.both_wrong,
    }


def _cost_table(audit: Audit) -> Iterator[Grid]:
    rows = []
    for name, cost in audit.costs.items():
        rows.append([name, *_cost_cells(cost)])
        if not (cost.a or cost.b):
            continue
        for group in audit.groups:
            if group.costs[name].n:
                rows.append([f"  {_group_name(group)}", *_cost_cells(group.costs[name])])
    if rows:
        yield Grid("Mean costs, overall and within each group", ["", *_COST_HEADINGS], rows)


def _cost_cells(cost: Cost) -> list[str]:
    return [
        format_count(cost.n),
        format_number(cost.a),
        format_number(cost.b),
        format_signed(cost.change, "%"),
        format_interval(cost.ci, "%"),
    ]


def _one_off_cost(side: str, usage: Usage) -> Paragraph:
    amounts = []
    if usage.tokens:
        amounts.append(f"{format_number(usage.tokens)} tokens")
    if usage.cost_usd:
        amounts.append(format_money(usage.cost_usd))
    if usage.seconds:
        amounts.append(format_duration(usage.seconds))
    spent = ", ".join(amounts) or "an unknown amount"
    return Paragraph(
        f"The synthesis of {side.upper()}'s tools took {spent}. "
        "That was spent once, and the mean costs do not include it."
    )


def _accuracy_against_cost(audit: Audit) -> Iterator[ScatterPlot]:
    run_points = []
    for side, repeats in audit.repeats.items():
        for run, means in repeats.runs.items():
            if means.accuracy is not None and means.cost is not None:
                label = f"{side.upper()} {run}"
                run_points.append(PlotPoint.from_fraction(label, means.accuracy, None, means.cost))
    if run_points:
        cost_label = f"mean {axis_name(audit)}"
        yield ScatterPlot(f"Accuracy in percent against {cost_label}", run_points, cost_label)


def _slice_table(audit: Audit, column: str, slices: Mapping[str, Slice]) -> Grid:
    headings = [column, *_DIFFERENCE_HEADINGS, "Holm p"]
    if audit.cost_axis:
        headings.append(axis_name(audit))
    rows = []
    for value, figures in slices.items():
        row = [value, format_count(figures.n), *percent_cells(figures.accuracy)]
        row.append(format_p_value(figures.p_holm))
        if figures.cost:
            row.append(format_signed(figures.cost.change, "%"))
        rows.append(row)
    return Grid(f"Accuracy by {column}", headings, rows)


def _slice_plot(audit: Audit, column: str, slices: Mapping[str, Slice]) -> IntervalPlot:
    accuracies = [(value, figures.accuracy) for value, figures in slices.items()]
    accuracies.append(("all", audit.accuracy))
    differences = [
        PlotPoint.from_fraction(label, accuracy.delta or 0, accuracy.ci)
        for label, accuracy in accuracies
        if accuracy.ci or label == "all"
    ]
    return IntervalPlot(f"B − A in points by {column}, with 95% intervals", differences)


def _repeats(audit: Audit) -> Iterator[Block]:
    rows = []
    disagreements = []
    for side, repeats in audit.repeats.items():
        if len(repeats.runs) < 2:
            continue
        for run, means in repeats.runs.items():
            label = f"{side.upper()} {run}"
            rows.append([label, format_percent(means.accuracy), format_number(means.cost)])
        share = format_percent(repeats.flipped)
        disagreements.append(f"Two runs of {side.upper()} disagree on {share}% of the questions.")
    if rows:
        yield Grid("Each system against itself", ["run", "accuracy", axis_name(audit)], rows)
    for sentence in disagreements:
        yield Paragraph(sentence)


def _overrides(audit: Audit) -> Iterator[Grid]:
    if any(counts.blind or counts.not_blind for counts in audit.overrides.values()):
        rows = [
            [side.upper(), format_count(counts.blind), format_count(counts.not_blind)]
            for side, counts in audit.overrides.items()
        ]
        yield Grid("Judgments that people overrode", ["side", "blind", "not blind"], rows)


def _preferences(audit: Audit) -> Iterator[Grid]:
    preferences = audit.preferences
    if not preferences.n:
        return
    cells = {
        "stated": format_count(preferences.n),
        "blind": format_count(preferences.blind),
        "for A": format_count(preferences.a),
        "ties": format_count(preferences.ties),
        "for B": format_count(preferences.b),
        "B's share": format_percent(preferences.share_b),
        "95%": format_bounds(preferences.ci, ".1f", scale=100),
    }
    title = "Reviewers' preferences, where a tie counts as half for each side"
    yield Grid(title, list(cells), [list(cells.values())])
