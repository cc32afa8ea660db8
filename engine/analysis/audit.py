"""The paired audit: accuracy, the six groups and costs, with intervals over whole videos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cfgtui.engine.analysis import inference
from cfgtui.engine.analysis.inference import FEW_CLUSTERS, Interval
from cfgtui.engine.analysis.pairs import CostChange, Pairing, PairOutcome, both_know, known_costs
from cfgtui.engine.analysis.report import Accuracy, Audit, Cost, Group, McNemar, Outcomes, Slice
from cfgtui.store.errors import UserError

MOST_SLICES = 200

_ALL = ("all",)
_ACCURACY = "correct"
_Subset = tuple[object, ...]


@dataclass(frozen=True)
class _Measured:
    """One column's paired means, in one subset of the pairs."""

    n: int
    a: float | None
    b: float | None
    ci: Interval | None = None


def audit_pairs(
    pairing: Pairing,
    *,
    cluster: str | None = None,
    by: Sequence[str] = (),
    seed: int = 0,
    resample: bool = True,
    provisional: bool = False,
) -> Audit:
    """Without `resample` there are counts and no intervals, quickly."""
    label = pairing.shared(cluster or "video_name", "--cluster")
    # A question that names no video stands alone.
    cluster_of = pl.coalesce(pl.lit("in ") + label, pl.lit("is ") + pl.col("question_key"))
    pairs = pairing.pairs.with_columns(cluster=cluster_of.rank("dense") - 1)
    clusters = pairs["cluster"].n_unique()

    costs = list(dict.fromkeys(filter(None, [*known_costs(pairs), pairing.cost_axis])))
    groups = _groups(pairs, pairing.cost_axis)
    slices = {name: _slices(pairing, name) for name in dict.fromkeys(["task_type", *by])}
    wanted: dict[tuple[_Subset, str], pl.DataFrame] = {(_ALL, _ACCURACY): pairs}
    for subset, rows in ((_ALL, pairs), *groups.items()):
        wanted |= {(subset, cost): rows for cost in costs}
    sliced = {
        (name, value): pairs.filter(mask)
        for name, masks in slices.items()
        for value, mask in masks.items()
    }
    wanted |= {(subset, _ACCURACY): rows for subset, rows in sliced.items()}
    measured = _measure(wanted, clusters, seed if resample else None)

    def accuracy(subset: _Subset, rows: pl.DataFrame) -> Accuracy:
        found, counts = measured[subset, _ACCURACY], _outcomes(rows)
        delta = (counts.fixed - counts.broken) / found.n if found.n else None
        unclustered = None
        if resample:
            unclustered = inference.question_interval(counts.fixed, counts.broken, found.n, seed)
        return Accuracy(found.a, found.b, delta, found.ci, unclustered)

    def costs_in(subset: _Subset) -> dict[str, Cost]:
        return {cost: _cost(measured[subset, cost]) for cost in costs}

    outcomes = _outcomes(pairs)
    p_clustered = None
    if resample and clusters:
        p_clustered = inference.sign_flip_p(_sums(pairs, _ACCURACY, clusters)[0], seed)
    report = Audit(
        n=pairs.height,
        videos=pairs.select(pairing.shared("video_name", "").drop_nulls().n_unique()).item(),
        clusters=clusters,
        seed=seed,
        left_out=pairing.left_out,
        unverified=pairs.filter(pairing.shared("question_state", "") != "verified").height,
        accuracy=accuracy(_ALL, pairs),
        mcnemar=McNemar(inference.mcnemar_p(outcomes.fixed, outcomes.broken), p_clustered),
        outcomes=outcomes,
        cost_axis=pairing.cost_axis,
        tolerance=pairing.tolerance,
        groups=[_group(*key, rows, costs_in(key)) for key, rows in groups.items()],
        costs=costs_in(_ALL),
        slices={
            name: {
                value: Slice(rows.height, accuracy((name, value), rows))
                for (column, value), rows in sliced.items()
                if column == name
            }
            for name in slices
        },
        provisional=provisional,
        notes=[],
    )
    return replace(report, notes=_notes(report, pairs, cluster))


def _groups(pairs: pl.DataFrame, axis: str | None) -> dict[tuple[bool, CostChange], pl.DataFrame]:
    """The six groups, and two more if some pairs' cost is unknown."""
    changes = [CostChange.FEWER, CostChange.SAME, CostChange.MORE] if axis else []
    if not axis or CostChange.UNKNOWN.value in pairs["cost_change"]:
        changes.append(CostChange.UNKNOWN)
    right = pl.col("pair_outcome") == PairOutcome.BOTH_RIGHT.value
    return {
        (both_right, change): pairs.filter(right == both_right, cost_change=change.value)
        for both_right in (True, False)
        for change in changes
    }


def _slices(pairing: Pairing, column: str) -> dict[str, pl.Series]:
    values = pairing.pairs.select(pairing.shared(column, "--by")).to_series()
    distinct = values.drop_nulls().unique().sort()
    if len(distinct) > MOST_SLICES:
        if column == "task_type":
            return {}
        raise UserError(
            f"--by {column}: {len(distinct)} different values are more than {MOST_SLICES} slices."
        )
    return {value: values == value for value in distinct}


def _measure(
    wanted: Mapping[tuple[_Subset, str], pl.DataFrame], clusters: int, seed: int | None
) -> dict[tuple[_Subset, str], _Measured]:
    """Every interval comes from the same draws of clusters, made once."""
    intervals: list[Interval | None] = [None] * len(wanted)
    if seed is not None:
        sums = np.array([_sums(rows, column, clusters) for (_, column), rows in wanted.items()])
        intervals = inference.cluster_intervals(sums[:, 0].T, sums[:, 1].T, seed)
    measured = {}
    for ((subset, column), rows), interval in zip(wanted.items(), intervals, strict=True):
        known = rows.select(f"a.{column}", f"b.{column}").drop_nulls()
        a, b = known.mean().row(0)
        measured[subset, column] = _Measured(known.height, a, b, interval)
    return measured


def _sums(
    rows: pl.DataFrame, column: str, clusters: int
) -> tuple[inference.Floats, inference.Floats]:
    """By cluster: B − A, and what it is divided by, which for a cost is A and else the count."""
    known = rows.filter(both_know(column))
    a, b = (known[f"{side}.{column}"].cast(pl.Float64).to_numpy() for side in "ab")
    where = known["cluster"].cast(pl.Int64).to_numpy()
    base = np.ones_like(a) if column == _ACCURACY else a
    difference, divisor = (np.bincount(where, v, clusters).astype(float) for v in (b - a, base))
    return difference, divisor


def _outcomes(pairs: pl.DataFrame) -> Outcomes:
    counts = dict(pairs["pair_outcome"].value_counts().iter_rows())
    return Outcomes(**{outcome.value: counts.get(outcome.value, 0) for outcome in PairOutcome})


def _group(both_right: bool, cost: CostChange, rows: pl.DataFrame, costs: dict[str, Cost]) -> Group:
    split = _outcomes(rows)
    return Group(both_right, cost, rows.height, split.fixed, split.broken, split.both_wrong, costs)


def _cost(found: _Measured) -> Cost:
    change = found.b / found.a - 1 if found.a and found.b is not None else None
    return Cost(found.n, found.a, found.b, change, found.ci)


def _notes(report: Audit, pairs: pl.DataFrame, cluster: str | None) -> list[str]:
    if not report.n:
        return ["No question is scored on both sides."]
    notes = []
    if report.provisional:
        notes.append("The engine is still working: intervals and p-values are provisional.")
    if not (cluster or report.videos):
        notes.append("The results name no videos, so each question is resampled on its own.")
    if report.clusters < FEW_CLUSTERS:
        unit = f"values of {cluster}" if cluster else "videos" if report.videos else "questions"
        notes.append(
            f"Intervals are unreliable with under {FEW_CLUSTERS} {unit}; "
            f"this has {report.clusters}."
        )
    judges = [
        sorted(set(pairs.filter(~pl.col("a.closed"))[f"{s}.judged_by"].drop_nulls())) for s in "ab"
    ]
    if all(judges) and judges[0] != judges[1]:
        a, b = (", ".join(names) for names in judges)
        notes.append(f"The runs had different judges: {a} for A, and {b} for B.")
    marks = [pairs[f"{side}.marked_by"].count() for side in "ab"]
    if any(marks):
        notes.append(f"People's marks override {marks[0]} judgments of A and {marks[1]} of B.")
    if "tokens" in report.costs:
        notes.append("Tokens of different models are not the same unit.")
    notes.append("With one run a side, how far a system differs from itself was not measured.")
    return notes
