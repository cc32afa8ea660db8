"""The paired audit, from its one-line headline to the whole report."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from cfgtui.engine.analysis.pairs import CostChange, PairOutcome
from cfgtui.engine.analysis.report import Accuracy, Audit
from cfgtui.tui.reports.tables import table
from cfgtui.tui.wording import counted, figure, interval, p_value, percent, plain, signed, tally

GROUP_ROWS: dict[str, tuple[PairOutcome, ...]] = {
    "both right": (PairOutcome.BOTH_RIGHT,),
    "not both": (PairOutcome.FIXED, PairOutcome.BROKEN, PairOutcome.BOTH_WRONG),
    "  fixed": (PairOutcome.FIXED,),
    "  broken": (PairOutcome.BROKEN,),
    "  both wrong": (PairOutcome.BOTH_WRONG,),
}


def group_columns(audit: Audit) -> list[CostChange]:
    return list(dict.fromkeys(group.cost for group in audit.groups))


def group_count(audit: Audit, outcomes: tuple[PairOutcome, ...], cost: CostChange) -> int:
    counts = {}
    for group in (group for group in audit.groups if group.cost is cost):
        if group.both_right:
            counts[PairOutcome.BOTH_RIGHT] = group.n
        else:
            counts[PairOutcome.FIXED] = group.fixed
            counts[PairOutcome.BROKEN] = group.broken
            counts[PairOutcome.BOTH_WRONG] = group.both_wrong
    return sum(counts[outcome] for outcome in outcomes)


def axis_name(audit: Audit) -> str:
    return (audit.cost_axis or "cost").replace("_", " ")


def groups_table(audit: Audit) -> RenderableType:
    columns = group_columns(audit)
    rows = (
        [label, *(f"{group_count(audit, outcomes, cost):,}" for cost in columns)]
        for label, outcomes in GROUP_ROWS.items()
    )
    return table([axis_name(audit), *columns], rows)


def headline(audit: Audit) -> str:
    if not audit.n:
        return "n 0   no question is scored on both sides"
    parts = [f"n {audit.n:,}", _change(audit.accuracy), f"McNemar p {p_value(audit.mcnemar.p)}"]
    if cost := audit.costs.get(audit.cost_axis or ""):
        parts.append(f"{axis_name(audit)} {signed(cost.change, '%')}")
    return "   ".join(parts + ["provisional"] * audit.provisional)


def left_out(audit: Audit) -> str:
    names = {"only_a": "only in A", "only_b": "only in B", "excluded": "rejected or filtered"}
    counts = {names.get(reason, reason): n for reason, n in vars(audit.left_out).items()}
    return f"Left out: {tally(counts) or 'none'}"


def audit_report(audit: Audit, a: str, b: str) -> RenderableType:
    return Group(*_sections(audit, a, b))


def _sections(audit: Audit, a: str, b: str) -> Iterator[RenderableType]:
    yield plain(f"A {a} → B {b}", "bold")
    videos = f" on {counted(audit.videos, 'video')}" if audit.videos else ""
    unverified = f", {audit.unverified:,} of them unverified" if audit.unverified else ""
    yield plain(f"{counted(audit.n, 'pair')}{videos}{unverified}. {left_out(audit)}.")
    if audit.n:
        yield ""
        yield plain(f"Accuracy  {_change(audit.accuracy)}  (points; 95%, clustered)")
        if audit.accuracy.ci_unclustered:
            yield plain(f"          unclustered {interval(audit.accuracy.ci_unclustered)}")
        yield plain(
            f"McNemar   p = {p_value(audit.mcnemar.p)} for {audit.outcomes.fixed:,} fixed and "
            f"{audit.outcomes.broken:,} broken; clustered p = {p_value(audit.mcnemar.p_clustered)}"
        )
        yield ""
        yield groups_table(audit)
        if audit.tolerance:
            yield plain(f"Costs within {audit.tolerance * 100:g}% count as the same.", "dim")
    if audit.costs:
        yield ""
        yield table(
            ["mean cost", "n", "A", "B", "change", "95%"],
            (
                [
                    name,
                    f"{c.n:,}",
                    figure(c.a),
                    figure(c.b),
                    signed(c.change, "%"),
                    interval(c.ci, "%"),
                ]
                for name, c in audit.costs.items()
            ),
        )
    for column, slices in audit.slices.items():
        if len(slices) > 1:
            yield ""
            yield table(
                [column, "n", "A", "B", "B − A", "95%"],
                ([value, f"{s.n:,}", *_figures(s.accuracy)] for value, s in slices.items()),
            )
    yield ""
    yield from (plain(note) for note in audit.notes)


def _figures(accuracy: Accuracy) -> list[str]:
    return [percent(accuracy.a), percent(accuracy.b), signed(accuracy.delta), interval(accuracy.ci)]


def _change(accuracy: Accuracy) -> str:
    return "{} → {}   {} {}".format(*_figures(accuracy)).rstrip()
