"""Pair two runs' results by question, and put each pair in its group."""

from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from cfgtui.store.answers import COSTS
from cfgtui.store.errors import UserError
from cfgtui.store.results import Status

CONTINUOUS_TOLERANCE = 0.05
_CONTINUOUS = ("tokens", "input_tokens", "output_tokens", "cost_usd", "seconds", "peak_memory_mb")


class PairOutcome(StrEnum):
    BOTH_RIGHT = "both_right"
    FIXED = "fixed"
    BROKEN = "broken"
    BOTH_WRONG = "both_wrong"


class CostChange(StrEnum):
    FEWER = "fewer"
    SAME = "same"
    MORE = "more"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class LeftOut:
    only_a: int
    only_b: int
    failed: int
    unscored: int
    stale: int
    excluded: int


@dataclass(frozen=True)
class Pairing:
    pairs: pl.DataFrame
    """Sorted by question_key, with pair_outcome, cost_change, and each side's columns as
    `a.NAME` and `b.NAME`."""
    left_out: LeftOut
    cost_axis: str | None
    tolerance: float

    def shared(self, column: str, option: str) -> pl.Expr:
        """A column that describes the question, from whichever side has it."""
        if f"a.{column}" not in self.pairs.columns:
            raise UserError(f"{option} {column}: neither side has that column.")
        return pl.coalesce(
            pl.col(f"{side}.{column}").cast(pl.String).str.replace(r"^(-?\d+)\.0$", "$1")
            for side in "ab"
        )


def pair_up(
    a: pl.DataFrame, b: pl.DataFrame, cost: str | None = None, tolerance: float | None = None
) -> Pairing:
    """`tolerance` is the share of the larger cost within which two count as the same."""
    joined = _prefixed(a, b, "a").join(
        _prefixed(b, a, "b"), on="question_key", how="full", coalesce=True
    )
    why = _reason_to_leave_out()
    counts = dict(joined.group_by(why.alias("why")).len().iter_rows())
    pairs = joined.filter(why.is_null()).sort("question_key")

    axis = _checked_axis(pairs, cost) if cost else _default_axis(pairs)
    if tolerance is None:
        tolerance = CONTINUOUS_TOLERANCE if axis and _is_continuous(pairs, axis) else 0.0
    right_a, right_b = pl.col("a.correct"), pl.col("b.correct")
    outcome = (
        pl.when(right_a & right_b)
        .then(pl.lit(PairOutcome.BOTH_RIGHT.value))
        .when(right_b)
        .then(pl.lit(PairOutcome.FIXED.value))
        .when(right_a)
        .then(pl.lit(PairOutcome.BROKEN.value))
        .otherwise(pl.lit(PairOutcome.BOTH_WRONG.value))
    )
    return Pairing(
        pairs.with_columns(pair_outcome=outcome, cost_change=_cost_change(axis, tolerance)),
        LeftOut(**{name: counts.get(name, 0) for name in LeftOut.__annotations__}),
        axis,
        tolerance,
    )


def known_costs(pairs: pl.DataFrame) -> list[str]:
    """The standard costs that some pair has on both sides."""
    return [cost for cost in COSTS if pairs.select(both_know(cost).any()).item()]


def both_know(column: str) -> pl.Expr:
    return pl.col(f"a.{column}").is_not_null() & pl.col(f"b.{column}").is_not_null()


def _prefixed(side: pl.DataFrame, other: pl.DataFrame, prefix: str) -> pl.DataFrame:
    lacking = [
        pl.Series(name, [None] * side.height, kind)
        for name, kind in other.schema.items()
        if name not in side.columns
    ]
    names = {
        name: f"{prefix}.{name}" for name in {*side.columns, *other.columns} - {"question_key"}
    }
    return side.with_columns(lacking).rename(names)


def _reason_to_leave_out() -> pl.Expr:
    def either(status: Status) -> pl.Expr:
        return (pl.col("a.status") == status.value) | (pl.col("b.status") == status.value)

    reasons = {
        "excluded": either(Status.EXCLUDED),
        "only_a": pl.col("b.status").is_null(),
        "only_b": pl.col("a.status").is_null(),
        "failed": either(Status.FAILED),
        "stale": either(Status.STALE),
        "unscored": either(Status.UNSCORED),
    }
    return pl.coalesce(pl.when(applies).then(pl.lit(name)) for name, applies in reasons.items())


def _default_axis(pairs: pl.DataFrame) -> str | None:
    known = known_costs(pairs)
    calls = pairs.select((pl.col("a.tool_calls") + pl.col("b.tool_calls")).sum()).item()
    if calls:
        return "tool_calls"
    return next((cost for cost in ("tokens", "cost_usd", "seconds") if cost in known), None)


def _checked_axis(pairs: pl.DataFrame, cost: str) -> str:
    def numeric(name: str) -> bool:
        return all(pairs.schema.get(f"{side}.{name}") == pl.Float64 for side in "ab")

    if not numeric(cost):
        raise UserError(
            f"--cost {cost}: that is not a numeric column of these results. "
            f"Their standard costs are: {', '.join(known_costs(pairs)) or 'none'}."
        )
    return cost


def _is_continuous(pairs: pl.DataFrame, axis: str) -> bool:
    values = pl.concat([pairs[f"a.{axis}"], pairs[f"b.{axis}"]])
    return axis in _CONTINUOUS or bool((values != values.round()).any())


def _cost_change(axis: str | None, tolerance: float) -> pl.Expr:
    if axis is None:
        return pl.lit(CostChange.UNKNOWN.value)
    a, b = pl.col(f"a.{axis}"), pl.col(f"b.{axis}")
    # Of the larger cost, so that swapping A and B mirrors the groups.
    margin = pl.max_horizontal(a.abs(), b.abs()) * tolerance
    return (
        pl.when(~both_know(axis))
        .then(pl.lit(CostChange.UNKNOWN.value))
        .when((b - a).abs() <= margin)
        .then(pl.lit(CostChange.SAME.value))
        .when(b < a)
        .then(pl.lit(CostChange.FEWER.value))
        .otherwise(pl.lit(CostChange.MORE.value))
    )
