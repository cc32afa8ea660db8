"""The paired audit in brief: its headline and its groups."""

from rich.console import RenderableType

from cfgtui.engine.analysis.audit_records import Accuracy, Difference, Overview
from cfgtui.engine.analysis.pairs import CostChange, PairOutcome
from cfgtui.engine.review.comparison import ComparisonRequest
from cfgtui.tui.formatting import (
    format_count,
    format_counts,
    format_interval,
    format_p_value,
    format_percent,
    format_signed,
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


def comparison_title(choice: ComparisonRequest) -> str:
    within = " · {}: {}".format(*choice.within) if choice.within else ""
    return " → ".join(choice.runs) + within


def group_columns(audit: Overview) -> list[CostChange]:
    return list(dict.fromkeys(group.cost for group in audit.groups))


def group_count(audit: Overview, outcomes: tuple[PairOutcome, ...], cost: CostChange) -> float:
    counts = {}
    for group in (group for group in audit.groups if group.cost is cost):
        if group.both_right:
            counts[PairOutcome.BOTH_RIGHT] = group.n
        else:
            counts[PairOutcome.FIXED] = group.fixed
            counts[PairOutcome.BROKEN] = group.broken
            counts[PairOutcome.BOTH_WRONG] = group.both_wrong
    return sum(counts[outcome] for outcome in outcomes)


def axis_name(audit: Overview) -> str:
    return (audit.cost_axis or "cost").replace("_", " ")


def groups_grid(audit: Overview) -> Grid:
    columns = group_columns(audit)
    rows = [
        [label, *(format_count(group_count(audit, outcomes, cost)) for cost in columns)]
        for label, outcomes in GROUP_ROWS.items()
    ]
    margin = f" (the same: within {audit.tolerance * 100:g}%)" if audit.tolerance else ""
    return Grid(f"Groups, by B's {axis_name(audit)}{margin}", [axis_name(audit), *columns], rows)


def groups_table(audit: Overview) -> RenderableType:
    grid = groups_grid(audit)
    return make_table(grid.headings, grid.rows)


def headline_text(audit: Overview) -> str:
    if not audit.n:
        return "n 0   no question is scored on both sides"
    parts = [
        f"n {format_count(audit.n)}",
        _change(audit.accuracy),
        f"McNemar p {format_p_value(audit.mcnemar.p)}",
    ]
    if cost := audit.costs.get(audit.cost_axis or ""):
        parts.append(f"{axis_name(audit)} {format_signed(cost.change, '%')}")
    if audit.preferences.n:
        found = audit.preferences
        bounds = " [{:.0%}, {:.0%}]".format(*found.ci) if found.ci else ""
        parts.append(f"B preferred {found.share_b:.0%}{bounds} of {found.n:,}")
    return "   ".join(parts + ["provisional"] * audit.provisional)


def left_out_text(audit: Overview) -> str:
    names = {"only_a": "only in A", "only_b": "only in B", "excluded": "rejected or filtered"}
    counts = {names.get(reason, reason): n for reason, n in vars(audit.left_out).items()}
    return f"Left out: {format_counts(counts) or 'none'}"


def _change(accuracy: Accuracy) -> str:
    return "{} → {}   {} {}".format(*shares(accuracy)).rstrip()


def shares(found: Accuracy | Difference) -> list[str]:
    return [
        format_percent(found.a),
        format_percent(found.b),
        format_signed(found.delta),
        format_interval(found.ci),
    ]


def points(found: Difference) -> list[str]:
    bounds = "[{:+.2f}, {:+.2f}]".format(*found.ci) if found.ci else ""
    return [
        format_count(found.n),
        f"{found.a:.2f}",
        f"{found.b:.2f}",
        f"{found.delta:+.2f}",
        bounds,
    ]
