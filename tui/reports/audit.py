"""The paired audit in brief: its headline and its groups."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult

from cfgtui.engine.analysis.audit_records import Accuracy, Corrected, Difference, Overview
from cfgtui.engine.analysis.correction import MIN_MARKS
from cfgtui.engine.analysis.pairs import CostChange, PairOutcome
from cfgtui.engine.review.comparison import ComparisonRequest
from cfgtui.tui.formatting import (
    format_bounds,
    format_count,
    format_counts,
    format_interval,
    format_p_value,
    format_percent,
    format_signed,
    plain_text,
)
from cfgtui.tui.reports.blocks import Grid
from cfgtui.tui.reports.tables import make_table

GROUP_ROWS: dict[str, tuple[PairOutcome, ...]] = {
    "both right": (PairOutcome.BOTH_RIGHT,),
    "not both": (PairOutcome.FIXED, PairOutcome.BROKEN, PairOutcome.BOTH_WRONG),
    "  fixed": (PairOutcome.FIXED,),
    "  broken": (PairOutcome.BROKEN,),
    "  both wrong": (PairOutcome.BOTH_WRONG,),
}
"""Each row of the table of groups, and the outcomes that it counts."""

_GAP = "   "
_LEFT_OUT_LABELS = {
    "only_a": "only in A",
    "only_b": "only in B",
    "excluded": "rejected or filtered",
}


def comparison_title(request: ComparisonRequest) -> str:
    """Name a comparison's two sides, and its slice if it has one."""
    title = " → ".join(request.runs)
    if request.within:
        column, value = request.within
        title += f" · {column}: {value}"
    if request.search:
        title += f" · “{request.search}”"
    return title


def group_columns(audit: Overview) -> list[CostChange]:
    """List the changes in cost that have a column in the table of groups."""
    return list(dict.fromkeys(group.cost for group in audit.groups))


def group_count(audit: Overview, outcomes: tuple[PairOutcome, ...], cost: CostChange) -> float:
    """Count the questions that have this change in cost and any of these outcomes."""
    counts = {}
    for group in audit.groups:
        if group.cost is not cost:
            continue
        if group.both_right:
            counts[PairOutcome.BOTH_RIGHT] = group.n
        else:
            counts[PairOutcome.FIXED] = group.fixed
            counts[PairOutcome.BROKEN] = group.broken
            counts[PairOutcome.BOTH_WRONG] = group.both_wrong
    return sum(counts[outcome] for outcome in outcomes)


def axis_name(audit: Overview) -> str:
    """Name the cost that the pairs are grouped by, as in "tool calls"."""
    return (audit.cost_axis or "cost").replace("_", " ")


def groups_grid(audit: Overview) -> Grid:
    """Make the table of groups, with outcomes as rows and changes in cost as columns."""
    columns = group_columns(audit)
    rows = []
    for label, outcomes in GROUP_ROWS.items():
        counts = [format_count(group_count(audit, outcomes, cost)) for cost in columns]
        rows.append([label, *counts])
    title = f"Groups, by B's {axis_name(audit)}"
    if audit.tolerance:
        title += f" (within {audit.tolerance * 100:g}% counts as the same)"
    return Grid(title, [axis_name(audit), *columns], rows)


def groups_table(audit: Overview) -> RenderableType:
    """Draw the table of groups without its title."""
    grid = groups_grid(audit)
    return make_table(grid.headings, grid.rows)


def headline_text(audit: Overview) -> str:
    """Put the size, the accuracies, the test, the cost and the preferences on one line."""
    return _GAP.join(_headline_parts(audit))


def headline(audit: Overview) -> RenderableType:
    """Draw the headline, which breaks into lines only between its parts."""
    return _Wrapped(_headline_parts(audit))


@dataclass(frozen=True)
class _Wrapped:
    parts: Sequence[str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = list(self.parts[:1])
        for part in self.parts[1:]:
            if len(lines[-1] + _GAP + part) > options.max_width:
                lines.append(part)
            else:
                lines[-1] += _GAP + part
        yield plain_text("\n".join(lines), "bold")


def _headline_parts(audit: Overview) -> list[str]:
    if not audit.n:
        return ["n 0", "no question is scored on both sides"]
    a, b, delta, interval = percent_cells(audit.accuracy)
    parts = [
        f"n {format_count(audit.n)}",
        f"{a} → {b}",
        f"{delta} {interval}".rstrip(),
        f"clustered p {format_p_value(audit.mcnemar.p_clustered)}",
    ]
    if corrected := audit.corrected:
        interval = format_interval(corrected.ci)
        parts.append(
            f"corrected {format_signed(corrected.delta)} {interval} by {corrected.marks:,} marks"
        )
        if corrected.unsampled:
            parts.append(marks_needed_text(audit))
    elif any(audit.blind_marks.values()):
        parts.append(marks_needed_text(audit))
    if audit.cost_axis:
        change = audit.costs[audit.cost_axis].change
        parts.append(f"{axis_name(audit)} {format_signed(change, '%')}")
    preferences = audit.preferences
    if preferences.n:
        share = f"{preferences.share_b:.0%} {format_bounds(preferences.ci, '.0%')}".rstrip()
        parts.append(f"B preferred {share} of {preferences.n:,}")
    if audit.provisional:
        parts.append("provisional")
    return parts


def marks_needed_text(audit: Overview) -> str:
    """Say how much more of the blind sample a comparison needs."""
    if audit.corrected is None:
        missing = sum(max(0, MIN_MARKS - count) for count in audit.blind_marks.values())
        return (
            f"{missing} more marks to correct the judge"
            if missing
            else "the marks are on too few videos"
        )
    if audit.corrected.unsampled:
        return f"too few marks are on {audit.corrected.unsampled[0]}"
    if audit.corrected.more_marks is None:
        return "so far too close for more marks to settle"
    return (
        f"about {audit.corrected.more_marks:,} more marks to settle it"
        if audit.corrected.more_marks
        else "settled"
    )


def left_out_text(audit: Overview) -> str:
    """Say how many questions were left out, and why."""
    counts = {
        _LEFT_OUT_LABELS.get(reason, reason): count
        for reason, count in vars(audit.left_out).items()
    }
    return f"Left out: {format_counts(counts) or 'none'}"


def percent_cells(difference: Accuracy | Corrected | Difference) -> list[str]:
    """Format a difference of fractions as four cells, in percent: A, B, B − A and its interval."""
    return [
        format_percent(difference.a),
        format_percent(difference.b),
        format_signed(difference.delta),
        format_interval(difference.ci),
    ]


def score_cells(difference: Corrected | Difference) -> list[str]:
    """Format a difference of scores as four cells: A, B, B − A and its interval."""
    return [
        f"{difference.a:.2f}",
        f"{difference.b:.2f}",
        f"{difference.delta:+.2f}",
        format_bounds(difference.ci, "+.2f"),
    ]
