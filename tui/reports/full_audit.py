"""The whole audit as a document."""

from collections.abc import Iterator, Mapping

from cfgtui.engine.analysis.report import Audit, Cost, Group, Overview, Slice
from cfgtui.tui.documents import Bars, Block, Grid, Intervals, Mark, Scatter, Words
from cfgtui.tui.reports.audit import axis_name, groups_grid, headline, left_out, points, shares
from cfgtui.tui.wording import (
    amount,
    counted,
    duration,
    figure,
    interval,
    money,
    p_value,
    percent,
    signed,
)

_PAIRED = ("n", "A", "B", "B − A", "95%")
_COSTED = ("n", "A", "B", "change", "95%")


def audit_document(audit: Audit, a: str, b: str) -> list[Block]:
    videos = f" on {counted(audit.videos, 'video')}" if audit.videos else ""
    unverified = f", {amount(audit.unverified)} of them unverified" if audit.unverified else ""
    return [
        _title(a, b),
        *map(Words, audit.summary),
        *(Words(warning, "warning") for warning in audit.warnings),
        Words(f"{counted(audit.n, 'pair')}{videos}{unverified}. {left_out(audit)}.", "aside"),
        *(_findings(audit) if audit.n else ()),
        *(Words(note, "aside") for note in audit.notes if note not in audit.warnings),
    ]


def audit_preview(counts: Overview | None, a: str, b: str) -> list[Block]:
    """What the live counts already tell, to read while the rest is worked out."""
    known: list[Block] = []
    if counts:
        known = [Words(headline(counts)), Words(f"{left_out(counts)}.", "aside")]
        known += [groups_grid(counts)] if counts.n else []
    return [_title(a, b), *known, Words("Resampling for the whole audit…", "aside")]


def _title(a: str, b: str) -> Words:
    return Words(f"A {a} → B {b}", "title")


def _findings(audit: Audit) -> Iterator[Block]:
    yield from _accuracy(audit)
    yield groups_grid(audit)
    yield Bars("The groups", {_name(group): _parts(group) for group in audit.groups})
    yield from _costs(audit)
    for column, slices in audit.slices.items():
        if len(slices) > 1:
            yield from _slices(audit, column, slices)
    yield from _repeats(audit)
    yield from _people(audit)


def _accuracy(audit: Audit) -> Iterator[Block]:
    rows = [["over questions", amount(audit.n), *shares(audit.accuracy)]]
    if audit.accuracy.ci_unclustered:
        rows.append(["  unclustered", "", "", "", "", interval(audit.accuracy.ci_unclustered)])
    marked = any(each.blind or each.not_blind for each in audit.overrides.values())
    others = {
        "  errors counted as wrong": audit.errors_as_wrong if audit.left_out.failed else None,
        "  by the judge alone": audit.judge_only if marked else None,
        "closed, mean over tasks": audit.over_tasks.get("closed"),
        "gates passed": audit.scores.get("gate_passed"),
    }
    rows += [[name, amount(each.n), *shares(each)] for name, each in others.items() if each]
    unit = "videos" if audit.videos == audit.clusters else "clusters"
    over = f", with intervals over whole {unit}" if audit.clusters < audit.n else ""
    yield Grid(f"Accuracy in percent{over}", ["", *_PAIRED], rows)
    tests = audit.mcnemar
    yield Words(
        f"McNemar p = {p_value(tests.p)} for {amount(audit.outcomes.fixed)} fixed and "
        f"{amount(audit.outcomes.broken)} broken; clustered p = {p_value(tests.p_clustered)}."
    )
    if audit.detectable:
        least = percent(audit.detectable)
        yield Words(
            f"Such a sample detects a true difference of {least} points four times in five."
        )
    elif audit.accuracy.ci_unclustered:
        yield Words("This sample is too small to detect any difference reliably.")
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
            usage.tokens and f"{figure(usage.tokens)} tokens",
            usage.cost_usd and money(usage.cost_usd),
            usage.seconds and duration(usage.seconds),
        ]
        spent = ", ".join(each for each in known if each) or "an unknown amount"
        yield Words(f"Once, and in no mean: the synthesis of {side.upper()}'s tools took {spent}.")
    marks = [
        Mark(f"{side.upper()} {run}", 100 * each.accuracy, cost=each.cost)
        for side, noise in audit.repeats.items()
        for run, each in noise.runs.items()
        if each.accuracy is not None and each.cost is not None
    ]
    if marks:
        yield Scatter(f"Accuracy in percent against mean {axis_name(audit)}", marks)


def _slices(audit: Audit, column: str, slices: Mapping[str, Slice]) -> Iterator[Block]:
    rows = [
        [value, amount(each.n), *shares(each.accuracy), p_value(each.p_holm)]
        + ([signed(each.cost.change, "%")] if each.cost else [])
        for value, each in slices.items()
    ]
    headings = [column, *_PAIRED, "Holm p", *[axis_name(audit)] * bool(audit.cost_axis)]
    yield Grid(f"Accuracy by {column}", headings, rows)
    marks = [
        Mark(value, 100 * (found.delta or 0), found.ci and (100 * found.ci[0], 100 * found.ci[1]))
        for value, found in [*((v, s.accuracy) for v, s in slices.items()), ("all", audit.accuracy)]
    ]
    yield Intervals(f"B − A in points by {column}, with 95% intervals", marks)


def _repeats(audit: Audit) -> Iterator[Block]:
    repeated = {side.upper(): each for side, each in audit.repeats.items() if len(each.runs) > 1}
    rows = [
        [f"{side} {run}", percent(each.accuracy), figure(each.cost)]
        for side, noise in repeated.items()
        for run, each in noise.runs.items()
    ]
    if rows:
        yield Grid("Each system against itself", ["run", "accuracy", axis_name(audit)], rows)
    for side, noise in repeated.items():
        yield Words(f"Two runs of {side} disagree on {percent(noise.flipped)}% of the questions.")


def _people(audit: Audit) -> Iterator[Block]:
    counts = {side.upper(): (each.blind, each.not_blind) for side, each in audit.overrides.items()}
    if any(map(any, counts.values())):
        rows = [[side, *map(amount, its)] for side, its in counts.items()]
        yield Grid("Judgments that people overrode", ["side", "blind", "not blind"], rows)
    if (found := audit.preferences).n:
        cells = map(amount, (found.n, found.blind, found.a, found.ties, found.b))
        bounds = "[{}, {}]".format(*map(percent, found.ci)) if found.ci else ""
        headings = ["stated", "blind", "for A", "ties", "for B", "B's share", "95%"]
        title = "Reviewers' preferences, with a tie as a half"
        yield Grid(title, headings, [[*cells, percent(found.share_b), bounds]])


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
    change = (signed(cost.change, "%"), interval(cost.ci, "%"))
    return [amount(cost.n), figure(cost.a), figure(cost.b), *change]
