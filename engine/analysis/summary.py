"""An audit's finding in plain sentences: who is better, at what cost, and where B regressed."""

from collections.abc import Sequence

from cfgtui.engine.analysis.audit_records import Audit, Cost
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS, Interval

_LEVEL = 0.05
_COSTS = {
    "tool_calls": ("tool calls", "fewer"),
    "primitive_ops": ("primitive operations", "fewer"),
    "tokens": ("tokens", "fewer"),
    "cost_usd": ("money", "less"),
    "seconds": ("time", "less"),
}


def sentences(audit: Audit) -> list[str]:
    if not audit.n:
        return ["No question is scored on both sides."]
    return [_verdict(audit), _price(audit), _regressions(audit)]


def _verdict(audit: Audit) -> str:
    found, p = audit.accuracy, audit.mcnemar.p_clustered
    assert found.a is not None and found.b is not None and found.delta is not None
    scores = f"{found.b:.1%} right against {found.a:.1%}"
    if not (audit.outcomes.fixed or audit.outcomes.broken):
        return f"A and B are right on exactly the same questions, {found.a:.1%} of them."
    if found.ci is None or p is None:
        return f"B has {scores}, and this sample cannot say how sure that is."
    low, high = (100 * bound for bound in found.ci)
    rough = ", unreliable on so small a sample" * (audit.clusters < FEW_CLUSTERS)
    gap = f"{100 * found.delta:+.1f} points (95% interval {low:+.1f} to {high:+.1f}{rough})"
    if p < _LEVEL and _is_clear(found.ci):
        better = "better" if found.delta > 0 else "worse"
        return f"B is {better} than A, by more than chance explains: {scores}, or {gap}."
    reach = ""
    if audit.detectable:
        reach = f"; it could reliably show {100 * audit.detectable:.1f} points or more"
    return f"This sample does not show that B is better or worse: {scores}, or {gap}{reach}."


def _price(audit: Audit) -> str:
    names = dict(_COSTS)
    if audit.cost_axis:
        names.setdefault(audit.cost_axis, (audit.cost_axis.replace("_", " "), "less"))
    lower, higher, alike = [], [], []
    for name, (noun, less) in names.items():
        cost = audit.costs.get(name)
        if cost is None or not (cost.a or cost.b):
            continue
        if cost.change is None:
            higher.append(f"{noun} where A uses none")
        elif not _has_moved(cost):
            alike.append(noun)
        elif cost.change < 0:
            lower.append(f"{_share(-cost.change)} {less} {noun}")
        else:
            higher.append(f"{_share(cost.change)} more {noun}")
    moved = ", but ".join(filter(None, map(_listed, (lower, higher))))
    unchanged = f"no clear change in {_listed(alike, 'or')}"
    if moved:
        return f"B uses {moved}, with {unchanged}." if alike else f"B uses {moved}."
    return f"There is {unchanged}." if alike else "No cost is known."


def _regressions(audit: Audit) -> str:
    fixed, broken = (
        f"{n:,.1f}".removesuffix(".0") for n in (audit.outcomes.fixed, audit.outcomes.broken)
    )
    counts = f"Of the questions, B fixes {fixed} and breaks {broken}"
    drops = sorted(
        (
            delta,
            f"{value} ({100 * delta:+.1f} points)"
            if column in ("task_type", "tier")
            else f"{column} {value} ({100 * delta:+.1f} points)",
            (each.p_holm or 1) < _LEVEL,
        )
        for column, slices in audit.slices.items()
        for value, each in slices.items()
        if len(slices) > 1 and (delta := each.accuracy.delta or 0) < 0
    )
    if clear := [where for _, where, sure in drops if sure]:
        rest = [f"{len(clear) - 3} more slices"] * (len(clear) > 4)
        return f"{counts}, and it is clearly worse on {_listed(clear[: 3 if rest else 4] + rest)}."
    if drops:
        return f"{counts}; its largest drop, on {drops[0][1]}, could be chance."
    sliced = any(len(slices) > 1 for slices in audit.slices.values())
    return f"{counts}{', and it drops on no slice' * sliced}."


def _has_moved(cost: Cost) -> bool:
    return bool(cost.change) and (cost.ci is None or _is_clear(cost.ci))


def _is_clear(interval: Interval) -> bool:
    return interval[0] > 0 or interval[1] < 0


def _share(share: float) -> str:
    return f"{share:,.0%}" if share >= 0.02 else f"{100 * share:.2g}%"


def _listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
