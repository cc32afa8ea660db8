"""Pair two sides' results by question, and put each pair in its group.

A side is one run or several. Every run of A meets every run of B, and each such pairing counts for
its share of the question.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import TypeVar

import polars as pl

from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import COST_FIELDS
from cfgtui.store.evaluation.results import ResultStatus

K = TypeVar("K", bound=str)

DEFAULT_COST_AXES = ("tool_calls", "tokens", "cost_usd", "seconds")
"""The groups' cost is the first of these that the runs have."""
SCORE_COLUMNS = ("score", "correctness", "detailedness")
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
        return pl.coalesce(self._as_text(f"{side}.{column}") for side in "ab")

    def cluster(self, column: str | None = None) -> pl.Expr:
        return cluster_of(self.shared(column or "video_name", "--cluster"))

    def _as_text(self, column: str) -> pl.Expr:
        text = pl.col(column).cast(pl.String)
        is_number = self.pairs.schema[column].is_numeric()
        return text.str.replace(r"^(-?\d+)\.0$", "$1") if is_number else text


def cluster_of(video: pl.Expr) -> pl.Expr:
    """A question that names no video stands alone."""
    alone = pl.when(video.is_null()).then("question_key").cast(pl.String)
    return pl.coalesce(pl.lit("in ") + video.cast(pl.String), pl.lit("is ") + alone)


def pair_results(
    a: pl.DataFrame, b: pl.DataFrame, cost: str | None = None, tolerance: float | None = None
) -> Pairing:
    """`tolerance` is the share of the larger cost within which two count as the same."""
    runs = (_runs_of(a), _runs_of(b))
    grid, columns = _grid(a, b, runs), {"a": a.to_dict(), "b": b.to_dict()}
    del a, b  # so that, unless the caller keeps them, each column is freed once it is copied
    pairs, rest = _side_by_side(grid, columns)

    axis = _checked_axis(pairs, cost) if cost else _default_axis(pairs)
    if tolerance is None:
        tolerance = CONTINUOUS_TOLERANCE if axis and _is_continuous(pairs, axis) else 0.0
    right_a, right_b = pl.col("a.correct"), pl.col("b.correct")
    outcome = _first_of(
        {
            PairOutcome.BOTH_RIGHT: right_a & right_b,
            PairOutcome.FIXED: right_b,
            PairOutcome.BROKEN: right_a,
            PairOutcome.BOTH_WRONG: pl.lit(True),
        }
    )
    return Pairing(
        pairs.with_columns(pair_outcome=outcome, cost_change=_cost_change(axis, tolerance)),
        rest,
        runs,
        axis,
        tolerance,
    )


def known_costs(pairs: pl.DataFrame) -> list[str]:
    """The standard costs that some pair has on both sides."""
    return [
        cost
        for cost in COST_FIELDS
        if f"a.{cost}" in pairs and pairs.select(both_know(cost).any()).item()
    ]


def numeric_tags(pairs: pl.DataFrame) -> list[str]:
    """Each can be a cost too."""
    others = {name[2:] for name in pairs.columns} - {*COST_FIELDS, *SCORE_COLUMNS}
    return sorted(name for name in others if _is_numeric(pairs, name))


def both_know(column: str) -> pl.Expr:
    return pl.col(f"a.{column}").is_not_null() & pl.col(f"b.{column}").is_not_null()


def _runs_of(side: pl.DataFrame) -> list[str]:
    return sorted(side["run"].unique()) or [""]


def _grid(a: pl.DataFrame, b: pl.DataFrame, runs: Sequence[list[str]]) -> pl.DataFrame:
    """Each question in each pairing of runs: its row on either side, and why it is left out."""
    sides = {"a": a, "b": b}
    grid = pl.concat([a["question_key"], b["question_key"]]).unique().sort().to_frame()
    for (prefix, side), names in zip(sides.items(), runs, strict=True):
        column = pl.Series(f"{prefix}.run", names, side.schema["run"])
        grid = grid.join(column.to_frame(), how="cross", maintain_order="left_right")
    for prefix, side in sides.items():
        rows = side.select("question_key", "run").with_row_index(prefix)
        on = ["question_key", f"{prefix}.run"]
        grid = grid.join(rows.rename({"run": on[1]}), on, "left", maintain_order="left")
    grid = grid.filter(pl.any_horizontal(pl.col("a", "b").is_not_null()))
    statuses = {f"{p}.status": side["status"].gather(grid[p]) for p, side in sides.items()}
    return grid.with_columns(pl.DataFrame(statuses).select(why=_reason_to_leave_out()))


def _side_by_side(
    grid: pl.DataFrame, sides: Mapping[str, dict[str, pl.Series]]
) -> list[pl.DataFrame]:
    """The pairs and the rest. It empties `sides`. A column that one side lacks is empty there."""
    kinds = {name: column.dtype for side in sides.values() for name, column in side.items()}
    del kinds["question_key"], kinds["run"]
    parts = [grid.filter(pl.col("why").is_null() == paired) for paired in (True, False)]
    for (prefix, side), (name, kind) in product(sides.items(), kinds.items()):
        column = side.pop(name, pl.Series(dtype=kind)).alias(f"{prefix}.{name}")
        for part in parts:
            part.hstack([_gathered(column, part[prefix])], in_place=True)
    return [part.drop("a", "b") for part in parts]


def _gathered(column: pl.Series, rows: pl.Series) -> pl.Series:
    """A column with no values is made anew, because then it takes no memory."""
    return column.gather(rows) if column.count() else column.clear(len(rows))


def _first_of(cases: Mapping[K, pl.Expr]) -> pl.Expr:
    """The name of the first case that applies, in a byte a row."""
    kind = pl.Enum([str(name) for name in cases])
    return pl.coalesce(
        pl.when(applies).then(pl.lit(str(name), kind)) for name, applies in cases.items()
    )


def _reason_to_leave_out() -> pl.Expr:
    def either(status: ResultStatus) -> pl.Expr:
        return (pl.col("a.status") == status.value) | (pl.col("b.status") == status.value)

    reasons = {
        "excluded": either(ResultStatus.EXCLUDED),
        "held_out": either(ResultStatus.HELD_OUT),
        "only_a": pl.col("b.status").is_null(),
        "only_b": pl.col("a.status").is_null(),
        "failed": either(ResultStatus.FAILED),
        "stale": either(ResultStatus.STALE),
        "unscored": either(ResultStatus.UNSCORED),
    }
    return _first_of(reasons)


def _default_axis(pairs: pl.DataFrame) -> str | None:
    known = known_costs(pairs)
    if "tool_calls" in known and not (pairs["a.tool_calls"] + pairs["b.tool_calls"]).sum():
        known.remove("tool_calls")
    return next((cost for cost in DEFAULT_COST_AXES if cost in known), None)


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
    a, b = (pl.col(f"{side}.{axis}") if axis else pl.lit(None, pl.Float64) for side in "ab")
    # Of the larger cost, so that swapping A and B mirrors the groups.
    margin = pl.max_horizontal(a.abs(), b.abs()) * tolerance
    return _first_of(
        {
            CostChange.UNKNOWN: a.is_null() | b.is_null(),
            CostChange.SAME: (b - a).abs() <= margin,
            CostChange.FEWER: b < a,
            CostChange.MORE: pl.lit(True),
        }
    )
