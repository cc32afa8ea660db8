"""Pair two sides' results by question, and classify each pair by outcome and by cost.

A side is one run or several. Every run of A is paired with every run of B, and each of those pairs
counts as an equal fraction of its question.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import TypeVar

import polars as pl
import polars.selectors as cs

from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import COST_FIELDS
from cfgtui.store.evaluation.results import ResultStatus

Label = TypeVar("Label", bound=str)

SIDES = ("a", "b")
DEFAULT_COST_AXES = ("tool_calls", "tokens", "cost_usd", "seconds")
"""Pairs are grouped by the first of these costs that the runs have."""
SCORE_COLUMNS = ("score", "correctness", "detailedness")
HUMAN_COLUMNS = ("human_correct", "human_score")
"""The means of people's blind marks. A table has them only if one of its answers is marked."""
DENIAL_COLUMN = "denied_true_premise"
"""The gate's control. A table has it only if a judge has marked denials."""
CONTINUOUS_TOLERANCE = 0.05
_CONTINUOUS_COSTS = (
    "tokens",
    "input_tokens",
    "output_tokens",
    "cost_usd",
    "seconds",
    "peak_memory_mb",
)

RECORDING_COLUMN = "recording_name"
"""It names the recording of a clip. Clips of one recording are not independent."""


class PairOutcome(StrEnum):
    """Which sides answered a question correctly. B *fixed* it if only B did."""

    BOTH_RIGHT = "both_right"
    FIXED = "fixed"
    BROKEN = "broken"
    BOTH_WRONG = "both_wrong"


class CostChange(StrEnum):
    """How B's cost on a question compares with A's."""

    FEWER = "fewer"
    SAME = "same"
    MORE = "more"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class LeftOut:
    """How many questions could not be compared, for each reason."""

    only_a: float
    only_b: float
    failed: float
    content_filtered: float
    unscored: float
    stale: float
    excluded: float
    held_out: float
    mismatched: float = 0
    """The same key holds different questions on the two sides."""


@dataclass(frozen=True)
class Pairing:
    """Two sides' results in one table, whose columns are named `a.NAME` and `b.NAME`."""

    pairs: pl.DataFrame
    """The pairs that are scored on both sides, sorted by `question_key`, with their `pair_outcome`
    and `cost_change`."""
    left_out_pairs: pl.DataFrame
    """The pairs that are left out, with the reason in the column `why`."""
    runs: tuple[Sequence[str], Sequence[str]]
    cost_axis: str | None
    """The cost that `cost_change` compares."""
    tolerance: float

    def to_questions(self, rows: int) -> float:
        """Convert a number of pairs to questions. It stays an integer if each side is one run."""
        pairs_per_question = len(self.runs[0]) * len(self.runs[1])
        return rows / pairs_per_question if pairs_per_question > 1 else rows

    @property
    def left_out(self) -> LeftOut:
        """The number of questions that are left out for each reason."""
        counts = dict(self.left_out_pairs["why"].value_counts().iter_rows())
        reasons = [field.name for field in fields(LeftOut)]
        return LeftOut(**{reason: self.to_questions(counts.get(reason, 0)) for reason in reasons})

    def question_column(self, column: str, option: str = "") -> pl.Expr:
        """Select a column that describes the question, as text, from whichever side has it.

        `option` is the command-line option that an error names.
        """
        if f"a.{column}" not in self.pairs.columns:
            raise UserError(f"{option} {column}: neither side has that column.")
        return pl.coalesce(self._as_text(f"{side}.{column}") for side in SIDES)

    def cluster(self, column: str | None = None) -> pl.Expr:
        """Label each pair with the cluster that it is resampled in: its recording, or `column`."""
        if column is None and f"a.{RECORDING_COLUMN}" in self.pairs.columns:
            names = (self.question_column(name) for name in (RECORDING_COLUMN, "video_name"))
            return cluster_label(pl.coalesce(names))
        return cluster_label(self.question_column(column or "video_name", "--cluster"))

    def _as_text(self, column: str) -> pl.Expr:
        text = pl.col(column).cast(pl.String)
        if self.pairs.schema[column].is_numeric():
            return text.str.replace(r"^(-?\d+)\.0$", "$1")  # "3.0" becomes "3".
        return text


def cluster_label(video: pl.Expr) -> pl.Expr:
    """Label each row with its video, or with its own key if it names no video.

    The prefixes keep the two kinds of label apart. They also fix the order of the clusters, on
    which the resamples of a seed depend.
    """
    own_key = pl.when(video.is_null()).then("question_key").cast(pl.String)
    return pl.coalesce(pl.lit("in ") + video.cast(pl.String), pl.lit("is ") + own_key)


def clusters_of(results: pl.DataFrame) -> pl.Series:
    """Label each of one run's results with the recording or the video that it is resampled in."""
    names = [name for name in (RECORDING_COLUMN, "video_name") if name in results]
    recording = pl.coalesce(pl.col(name).cast(pl.String) for name in names)
    return results.select(cluster=cluster_label(recording)).to_series()


def pair_results(
    a: pl.DataFrame,
    b: pl.DataFrame,
    cost: str | None = None,
    tolerance: float | None = None,
    *,
    mismatched_keys: Collection[str] = (),
) -> Pairing:
    """Join two sides' results by question, and set aside the pairs that are not scored on both.

    `cost` is the column to group the pairs by. Two costs count as the same if they differ by at
    most `tolerance` times the larger one. `mismatched_keys` hold another question on each side.
    """
    rows = _join_sides(a, b).with_columns(why=_reason_to_leave_out(mismatched_keys))
    pairs = rows.filter(pl.col("why").is_null())
    left_out = rows.filter(pl.col("why").is_not_null())

    if cost:
        _require_numeric(pairs, cost)
    axis = cost or _default_axis(pairs)
    if tolerance is None:
        tolerance = CONTINUOUS_TOLERANCE if axis and _is_continuous(pairs, axis) else 0.0
    pairs = pairs.with_columns(pair_outcome=_outcome(), cost_change=_cost_change(axis, tolerance))
    return Pairing(pairs, left_out, (_run_names(a), _run_names(b)), axis, tolerance)


def known_costs(pairs: pl.DataFrame) -> list[str]:
    """List the standard costs that at least one pair has on both sides."""
    return [
        cost
        for cost in COST_FIELDS
        if f"a.{cost}" in pairs and pairs.select(_is_known_on_both_sides(cost).any()).item()
    ]


def numeric_tags(pairs: pl.DataFrame) -> list[str]:
    """List the tags whose values are numbers. Any of them can serve as a cost."""
    names = {column.removeprefix("a.") for column in pairs.columns if column.startswith("a.")}
    others = names - {*COST_FIELDS, *SCORE_COLUMNS, *HUMAN_COLUMNS}
    return sorted(name for name in others if _is_numeric(pairs, name))


def _run_names(results: pl.DataFrame) -> list[str]:
    """Return the names of a side's runs, sorted.

    A side with no results counts as one nameless run, so that the other side's rows remain.
    """
    return sorted(results["run"].unique()) or [""]


def _join_sides(a: pl.DataFrame, b: pl.DataFrame) -> pl.DataFrame:
    """Make a row for each question, run of A and run of B, where either run has a result."""
    # An Enum neither sorts alphabetically nor joins with a different Enum.
    a, b = (results.cast({cs.enum(): pl.Categorical}) for results in (a, b))
    rows = pl.concat([a["question_key"], b["question_key"]]).unique().sort().to_frame()
    for side, results, other in (("a", a, b), ("b", b, a)):
        run_column = f"{side}.run"
        runs = pl.Series(run_column, _run_names(results), results.schema["run"])
        rows = rows.join(runs.to_frame(), how="cross", maintain_order="left_right")
        rows = rows.join(
            _prefix_columns(_add_missing_columns(results, other), side),
            on=["question_key", run_column],
            how="left",
            maintain_order="left",
        )
    return rows.filter(pl.col("a.status").is_not_null() | pl.col("b.status").is_not_null())


def _add_missing_columns(results: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return results.with_columns(
        pl.lit(None, dtype).alias(name)
        for name, dtype in other.schema.items()
        if name not in results
    )


def _prefix_columns(results: pl.DataFrame, side: str) -> pl.DataFrame:
    return results.rename(
        {name: f"{side}.{name}" for name in results.columns if name != "question_key"}
    )


def _first_match(conditions: Mapping[Label, pl.Expr]) -> pl.Expr:
    """Label each row with the first condition that holds, or with null if none does."""
    labels = pl.Enum([str(label) for label in conditions])
    return pl.coalesce(
        pl.when(condition).then(pl.lit(str(label), labels))
        for label, condition in conditions.items()
    )


def _reason_to_leave_out(mismatched_keys: Collection[str]) -> pl.Expr:
    def either_is(status: ResultStatus) -> pl.Expr:
        return (pl.col("a.status") == status.value) | (pl.col("b.status") == status.value)

    return _first_match(
        {
            "excluded": either_is(ResultStatus.EXCLUDED),
            "held_out": either_is(ResultStatus.HELD_OUT),
            "only_a": pl.col("b.status").is_null(),
            "only_b": pl.col("a.status").is_null(),
            "mismatched": pl.col("question_key").is_in(list(mismatched_keys)),
            "failed": either_is(ResultStatus.FAILED),
            "content_filtered": either_is(ResultStatus.CONTENT_FILTERED),
            "stale": either_is(ResultStatus.STALE),
            "unscored": either_is(ResultStatus.UNSCORED),
        }
    )


def _outcome() -> pl.Expr:
    return _first_match(
        {
            PairOutcome.BOTH_RIGHT: pl.col("a.correct") & pl.col("b.correct"),
            PairOutcome.FIXED: pl.col("b.correct"),
            PairOutcome.BROKEN: pl.col("a.correct"),
            PairOutcome.BOTH_WRONG: pl.lit(True),
        }
    )


def _cost_change(axis: str | None, tolerance: float) -> pl.Expr:
    if axis:
        a, b = pl.col(f"a.{axis}"), pl.col(f"b.{axis}")
    else:
        a = b = pl.lit(None, pl.Float64)
    # The margin is a share of the larger cost, so that swapping A and B mirrors the groups.
    margin = pl.max_horizontal(a.abs(), b.abs()) * tolerance
    return _first_match(
        {
            CostChange.UNKNOWN: a.is_null() | b.is_null(),
            CostChange.SAME: (b - a).abs() <= margin,
            CostChange.FEWER: b < a,
            CostChange.MORE: pl.lit(True),
        }
    )


def _default_axis(pairs: pl.DataFrame) -> str | None:
    costs = known_costs(pairs)
    if "tool_calls" in costs and (pairs["a.tool_calls"] + pairs["b.tool_calls"]).sum() == 0:
        costs.remove("tool_calls")
    return next((cost for cost in DEFAULT_COST_AXES if cost in costs), None)


def _require_numeric(pairs: pl.DataFrame, cost: str) -> None:
    if not _is_numeric(pairs, cost):
        raise UserError(
            f"--cost {cost}: that is not a numeric column of these results. "
            f"Their standard costs are: {', '.join(known_costs(pairs)) or 'none'}."
        )


def _is_known_on_both_sides(column: str) -> pl.Expr:
    return pl.col(f"a.{column}").is_not_null() & pl.col(f"b.{column}").is_not_null()


def _is_numeric(pairs: pl.DataFrame, column: str) -> bool:
    return all(pairs.schema.get(f"{side}.{column}") == pl.Float64 for side in SIDES)


def _is_continuous(pairs: pl.DataFrame, cost: str) -> bool:
    """Tell a measured cost, such as seconds, from a small count, such as tool calls."""
    if cost in _CONTINUOUS_COSTS:
        return True
    values = pl.concat([pairs[f"a.{cost}"], pairs[f"b.{cost}"]])
    return bool((values != values.round()).any())
