"""Pair two sides' results by question, and put each pair in its group.

A side is one run or several. Every run of A meets every run of B, and each such pairing counts for
its share of the question.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from cfgtui.store.answers import COSTS
from cfgtui.store.errors import UserError
from cfgtui.store.results import Status

SCALES = ("score", "correctness", "detailedness")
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
    only_a: float
    only_b: float
    failed: float
    unscored: float
    stale: float
    excluded: float
    held_out: float


@dataclass(frozen=True)
class Pairing:
    pairs: pl.DataFrame
    """Sorted by question_key, with pair_outcome, cost_change, and each side's columns as
    `a.NAME` and `b.NAME`."""
    rest: pl.DataFrame
    """Those that are left out, and `why`."""
    runs: tuple[Sequence[str], Sequence[str]]
    cost_axis: str | None
    tolerance: float

    def count(self, rows: int) -> float:
        """In questions, which is a whole number where each side is one run."""
        pairings = len(self.runs[0]) * len(self.runs[1])
        return rows / pairings if pairings > 1 else rows

    @property
    def left_out(self) -> LeftOut:
        counts = dict(self.rest["why"].value_counts().iter_rows())
        return LeftOut(*(self.count(counts.get(why, 0)) for why in LeftOut.__annotations__))

    def shared(self, column: str, option: str = "") -> pl.Expr:
        """A column that describes the question, from whichever side has it."""
        if f"a.{column}" not in self.pairs.columns:
            raise UserError(f"{option} {column}: neither side has that column.")
        return pl.coalesce(
            pl.col(f"{side}.{column}").cast(pl.String).str.replace(r"^(-?\d+)\.0$", "$1")
            if self.pairs.schema[f"{side}.{column}"] != pl.String
            else pl.col(f"{side}.{column}")
            for side in "ab"
        )

    def cluster(self, column: str | None = None) -> pl.Expr:
        """A question that names no video stands alone."""
        label = self.shared(column or "video_name", "--cluster")
        return pl.coalesce(pl.lit("in ") + label, pl.lit("is ") + pl.col("question_key"))


def pair_up(
    a: pl.DataFrame, b: pl.DataFrame, cost: str | None = None, tolerance: float | None = None
) -> Pairing:
    """`tolerance` is the share of the larger cost within which two count as the same."""
    runs_a, runs_b = (side["run"].unique().sort().to_list() or [""] for side in (a, b))
    joined = (
        pl.concat([a["question_key"], b["question_key"]])
        .unique()
        .sort()
        .to_frame()
        .join(pl.DataFrame({"a.run": runs_a}), how="cross", maintain_order="left_right")
        .join(pl.DataFrame({"b.run": runs_b}), how="cross", maintain_order="left_right")
    )
    for prefix, side, other in (("a", a, b), ("b", b, a)):
        on = ["question_key", f"{prefix}.run"]
        joined = joined.join(_prefixed(side, other, prefix), on, "left", maintain_order="left")
    joined = joined.filter(pl.any_horizontal(pl.col("a.status", "b.status").is_not_null()))
    joined = joined.with_columns(why=_reason_to_leave_out())
    pairs, rest = (joined.filter(pl.col("why").is_null() == paired) for paired in (True, False))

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
        rest,
        (runs_a, runs_b),
        axis,
        tolerance,
    )


def known_costs(pairs: pl.DataFrame) -> list[str]:
    """The standard costs that some pair has on both sides."""
    return [cost for cost in COSTS if pairs.select(both_know(cost).any()).item()]


def possible_costs(pairs: pl.DataFrame) -> list[str]:
    """The standard costs, and then the numeric tags."""
    numeric = (name[2:] for name, kind in pairs.schema.items() if kind == pl.Float64)
    others = sorted(set(numeric) - {*COSTS, *SCALES})
    return known_costs(pairs) + [name for name in others if _is_numeric(pairs, name)]


def both_know(column: str) -> pl.Expr:
    return pl.col(f"a.{column}").is_not_null() & pl.col(f"b.{column}").is_not_null()


def _prefixed(side: pl.DataFrame, other: pl.DataFrame, prefix: str) -> pl.DataFrame:
    lacking = [
        pl.repeat(None, side.height, dtype=kind, eager=True).alias(name)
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
        "held_out": either(Status.HELD_OUT),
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
    if not _is_numeric(pairs, cost):
        raise UserError(
            f"--cost {cost}: that is not a numeric column of these results. "
            f"Their standard costs are: {', '.join(known_costs(pairs)) or 'none'}."
        )
    return cost


def _is_numeric(pairs: pl.DataFrame, name: str) -> bool:
    return all(pairs.schema.get(f"{side}.{name}") == pl.Float64 for side in "ab")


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
