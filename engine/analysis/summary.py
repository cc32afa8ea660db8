"""An audit's finding in plain sentences: who is better, at what cost, and where B regressed."""

from collections.abc import Sequence
from typing import NamedTuple

from cfgtui.engine.analysis.audit_records import Audit, Cost
from cfgtui.engine.analysis.finding import describe_finding, direction_of
from cfgtui.engine.analysis.pairs import LeftOut
from cfgtui.engine.analysis.resampling import SIGNIFICANCE_LEVEL
from cfgtui.engine.analysis.slices import DEFAULT_SLICE_COLUMNS

_MAX_SLICES_NAMED = 4
# Each cost's noun, and the word for a smaller amount of it.
_COST_WORDS = {
    "tool_calls": ("tool calls", "fewer"),
    "primitive_ops": ("primitive operations", "fewer"),
    "tokens": ("tokens", "fewer"),
    "cost_usd": ("money", "less"),
    "seconds": ("time", "less"),
}


class _Drop(NamedTuple):
    """A slice on which B is less accurate than A."""

    delta: float
    description: str
    is_significant: bool


def summarize_audit(audit: Audit) -> list[str]:
    """Describe the change in accuracy, the change in cost, and the regressions."""
    if not audit.n:
        return ["No question is scored on both sides.", *_reasons_for_no_pairs(audit.left_out)]
    return [describe_finding(audit), _describe_costs(audit), _describe_regressions(audit)]


def _reasons_for_no_pairs(left_out: LeftOut) -> list[str]:
    reasons = []
    if left_out.only_a and left_out.only_b:
        reasons.append(
            "Each side has keys that the other lacks. For a file, name the column that identifies "
            "a question with --map question_key=COLUMN."
        )
    if left_out.unscored:
        reasons.append(
            "Open answers are unscored until they are judged, and imported ones if their file has "
            "neither a `correct` column nor a `reference` column."
        )
    return reasons


def _describe_costs(audit: Audit) -> str:
    words = dict(_COST_WORDS)
    if audit.cost_axis:
        words.setdefault(audit.cost_axis, (audit.cost_axis.replace("_", " "), "less"))
    lower, higher, unchanged = [], [], []
    for name, (noun, less) in words.items():
        cost = audit.costs.get(name)
        if cost is None or not (cost.a or cost.b):
            continue
        if cost.change is None:
            higher.append(f"{noun} where A uses none")
        elif not _has_clearly_changed(cost):
            unchanged.append(noun)
        elif cost.change < 0:
            lower.append(f"{_format_share(-cost.change)} {less} {noun}")
        else:
            higher.append(f"{_format_share(cost.change)} more {noun}")

    changes = ", but ".join(_join_phrases(phrases) for phrases in (lower, higher) if phrases)
    if not unchanged:
        return f"B uses {changes}." if changes else "No cost is known."
    no_change = f"no clear change in {_join_phrases(unchanged, 'or')}"
    return f"B uses {changes}, with {no_change}." if changes else f"There is {no_change}."


def _describe_regressions(audit: Audit) -> str:
    fixed = _format_count(audit.outcomes.fixed)
    broken = _format_count(audit.outcomes.broken)
    counts = f"Of the questions, B fixes {fixed} and breaks {broken}"
    if audit.judged:
        counts = f"By the judge, B fixes {fixed} of the questions and breaks {broken}"
    score = audit.scores.get("score")
    if score and direction_of(score.ci) < 0:
        counts += " at the pass mark, while its open answers score lower"
    drops = _find_drops(audit)
    significant = [drop.description for drop in drops if drop.is_significant]
    if len(significant) > _MAX_SLICES_NAMED:
        named = significant[: _MAX_SLICES_NAMED - 1]
        significant = [*named, f"{len(significant) - len(named)} more slices"]
    if significant:
        return f"{counts}, and it is clearly worse on {_join_phrases(significant)}."
    if drops:
        return f"{counts}; its largest drop, on {drops[0].description}, could be chance."
    if any(len(slices) > 1 for slices in audit.slices.values()):
        return f"{counts}, and it drops on no slice."
    return f"{counts}."


def _find_drops(audit: Audit) -> list[_Drop]:
    """List the slices on which B is less accurate than A, with the largest drop first."""
    drops = []
    for column, slices in audit.slices.items():
        if len(slices) < 2:
            continue
        for value, figures in slices.items():
            delta = figures.accuracy.delta
            if delta is None or delta >= 0:
                continue
            name = value if column in DEFAULT_SLICE_COLUMNS else f"{column} {value}"
            is_significant = figures.p_holm is not None and figures.p_holm < SIGNIFICANCE_LEVEL
            drops.append(_Drop(delta, f"{name} ({100 * delta:+.1f} points)", is_significant))
    return sorted(drops)


def _has_clearly_changed(cost: Cost) -> bool:
    return bool(cost.change) and (cost.ci is None or bool(direction_of(cost.ci)))


def _format_count(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def _format_share(share: float) -> str:
    """Write a whole percentage, or two significant digits of a very small one."""
    return f"{share:,.0%}" if share >= 0.02 else f"{100 * share:.2g}%"


def _join_phrases(phrases: Sequence[str], conjunction: str = "and") -> str:
    """Join one or more phrases, as in "a, b and c"."""
    if len(phrases) == 1:
        return phrases[0]
    return f"{', '.join(phrases[:-1])} {conjunction} {phrases[-1]}"
