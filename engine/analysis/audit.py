"""The paired audit: accuracy, the six groups and costs, with intervals over whole videos."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from cfgtui.engine.analysis import caveats, inference, people, slices, summary
from cfgtui.engine.analysis.estimates import Estimate, Ratio, Rows, Sample, estimate
from cfgtui.engine.analysis.inference import Floats
from cfgtui.engine.analysis.pairs import SCALES, CostChange, Pairing, PairOutcome, known_costs
from cfgtui.engine.analysis.report import (
    Accuracy,
    Audit,
    Cost,
    Difference,
    Group,
    McNemar,
    Noise,
    Outcomes,
    Repeat,
    Slice,
)
from cfgtui.engine.analysis.scores import unscaled
from cfgtui.store.answers import Usage
from cfgtui.store.preferences import Preference

_ALL = "all"
_OF_OPEN_ANSWERS = (*SCALES, "gate_passed", "reply_words")
_POWER = (1.960 + 0.842) / 1.960  # from a 95% half-width to the difference found 4 times in 5
_LEAST_MOVED = 6  # with fewer, no exact test reaches 5%
_MEAN_FOR_THAT = 7.9  # the expected number at which that many move, 4 times in 5


def audit_pairs(
    pairing: Pairing,
    *,
    cluster: str | None = None,
    by: Sequence[str] = (),
    seed: int = 0,
    resample: bool = True,
    provisional: bool = False,
    preferences: Iterable[Preference] = (),
    one_off: Sequence[Usage | None] = (),
) -> Audit:
    """Without `resample` there are counts and no intervals, quickly."""
    pairs, drawing = pairing.pairs, seed if resample else None
    figures = _Figures(pairing, cluster, by, drawing)
    clusters = pairs.select(pairing.cluster(cluster).n_unique()).item()
    accuracy = figures.accuracy(_ALL)
    report = Audit(
        summary=[],
        n=pairing.count(pairs.height),
        videos=pairs.select(pairing.shared("video_name").drop_nulls().n_unique()).item(),
        clusters=clusters,
        seed=seed,
        left_out=pairing.left_out,
        unverified=pairing.count(
            pairs.select((pairing.shared("question_state") != "verified").sum()).item()
        ),
        accuracy=accuracy,
        mcnemar=figures.mcnemar(_ALL),
        detectable=_detectable(accuracy, pairing.count(pairs.height), clusters),
        outcomes=figures.outcomes(_ALL),
        over_tasks=figures.differences("over tasks", ("closed", "open")),
        scores=figures.differences(_ALL, _OF_OPEN_ANSWERS),
        errors_as_wrong=_errors_as_wrong(pairing, cluster, drawing)
        or figures.difference(_ALL, "correct"),
        judge_only=figures.difference(_ALL, "judged_correct"),
        overrides={side: people.overrides(pairs, side) for side in "ab"},
        repeats={side: _noise(pairing, side) for side in "ab"},
        preferences=people.preferred(pairing, preferences, cluster, drawing),
        cost_axis=pairing.cost_axis,
        tolerance=pairing.tolerance,
        groups=figures.groups(),
        costs=figures.costs(_ALL),
        one_off={side: cost for side, cost in zip("ab", one_off, strict=False) if cost},
        slices=figures.slices(),
        provisional=provisional,
        warnings=caveats.warnings(pairs),
        notes=[],
    )
    notes = [*report.warnings, *caveats.notes(report, cluster)]
    return replace(report, summary=summary.sentences(report), notes=notes)


class _Figures:
    """Every measure in every subset of the pairs, estimated together."""

    def __init__(
        self, pairing: Pairing, cluster: str | None, by: Sequence[str], seed: int | None
    ) -> None:
        pairs, axis = pairing.pairs, pairing.cost_axis
        self._pairing, self._seed = pairing, seed
        self._sample = _sample(pairing, pairs, cluster)
        self._sides = cache(self._read_sides)
        self._questions = pairs["question_key"].rle_id().to_numpy()
        self._costs = list(dict.fromkeys(filter(None, [*known_costs(pairs), axis])))
        self._groups = _groups(pairs, axis)
        self._slices = {
            column: slices.slices(pairing, column) for column in dict.fromkeys([*slices.USUAL, *by])
        }
        sliced = {
            (c, value): rows for c, its in self._slices.items() for value, rows in its.items()
        }
        self._rows: dict[object, Rows] = {_ALL: self._sample.every}
        self._rows |= {
            subset: rows for each in (self._groups, sliced) for subset, rows in each.items()
        }

        wanted: list[tuple[object, str]] = [(subset, "correct") for subset in (_ALL, *sliced)]
        tested = set(wanted)
        wanted += [(_ALL, column) for column in ("judged_correct", *_OF_OPEN_ANSWERS)]
        wanted += [(subset, cost) for subset in (_ALL, *self._groups) for cost in self._costs]
        wanted += [(subset, axis) for subset in sliced if axis]
        measures = {key: self._ratio(self._rows[key[0]], key[1]) for key in wanted}
        closed, tasks = pairs["a.closed"].to_numpy(), self._slices["task_type"].values()
        measures["over tasks", "closed"] = [
            ratio for rows in tasks for ratio in self._ratio(rows[closed[rows]], "correct")
        ]
        measures["over tasks", "open"] = [r for rows in tasks for r in self._ratio(rows, "score")]
        self._found = estimate(measures, seed, tested)

    def difference(self, subset: object, column: str) -> Difference:
        return _difference(self._pairing, self._found[subset, column])

    def differences(self, subset: object, columns: Sequence[str]) -> dict[str, Difference]:
        return {c: self.difference(subset, c) for c in columns if self._found[subset, c].rows}

    def accuracy(self, subset: object) -> Accuracy:
        found, rows, unclustered = self._found[subset, "correct"], self._rows[subset], None
        if self._seed is not None:
            (a, b), questions = self._sides("correct"), self._questions[rows]
            moved, pairings = (
                np.bincount(questions, v).astype(float) for v in (b[rows] - a[rows], None)
            )
            asked = pairings > 0
            unclustered = inference.question_interval(moved[asked], pairings[asked], self._seed)
        return Accuracy(found.a, found.b, found.change, found.ci, unclustered)

    def outcomes(self, subset: object) -> Outcomes:
        a, b = (side[self._rows[subset]] for side in self._sides("correct"))
        both_wrong, fixed, broken, both_right = np.bincount((2 * a + b).astype(int), minlength=4)
        counts = (both_right, fixed, broken, both_wrong)
        return Outcomes(*(self._pairing.count(int(count)) for count in counts))

    def mcnemar(self, subset: object) -> McNemar:
        counts = self.outcomes(subset)
        p = inference.mcnemar_p(round(counts.fixed), round(counts.broken))
        return McNemar(p, self._found[subset, "correct"].p)

    def costs(self, subset: object) -> dict[str, Cost]:
        return {cost: self._cost(subset, cost) for cost in self._costs}

    def groups(self) -> list[Group]:
        found = []
        for group, rows in self._groups.items():
            n, split = self._pairing.count(len(rows)), self.outcomes(group)
            found.append(
                Group(*group, n, split.fixed, split.broken, split.both_wrong, self.costs(group))
            )
        return found

    def slices(self) -> dict[str, dict[str, Slice]]:
        found: dict[str, dict[str, Slice]] = {column: {} for column in self._slices}
        for column, its in self._slices.items():
            tests = {value: self.mcnemar((column, value)) for value in its}
            known = {
                v: test.p_clustered for v, test in tests.items() if test.p_clustered is not None
            }
            corrected = dict(zip(known, inference.holm(list(known.values())), strict=True))
            for value, rows in its.items():
                subset, axis = (column, value), self._pairing.cost_axis
                found[column][value] = Slice(
                    self._pairing.count(len(rows)),
                    self.accuracy(subset),
                    tests[value],
                    corrected.get(value),
                    self._cost(subset, axis) if axis else None,
                )
        return found

    def _cost(self, subset: object, cost: str) -> Cost:
        found = self._found[subset, cost]
        return Cost(self._pairing.count(found.rows), found.a, found.b, found.change, found.ci)

    def _ratio(self, rows: Rows, column: str) -> list[Ratio]:
        return self._sample.ratio(*self._sides(column), rows, relative=column in self._costs)

    def _read_sides(self, column: str) -> tuple[Floats, Floats]:
        """What is unknown is NaN."""
        values = {side: pl.col(f"{side}.{column}").cast(pl.Float64) for side in "ab"}
        if column in SCALES:
            values = {s: pl.when(~unscaled(f"{s}.")).then(value) for s, value in values.items()}
        a, b = self._pairing.pairs.select(**values)
        return a.to_numpy(), b.to_numpy()


def _sample(pairing: Pairing, rows: pl.DataFrame, cluster: str | None) -> Sample:
    return Sample(*rows.select(pairing.cluster(cluster), "a.run", "b.run"))


def _groups(pairs: pl.DataFrame, axis: str | None) -> dict[tuple[bool, CostChange], Rows]:
    """The six groups, and two more if some pairs' cost is unknown."""
    changes = [CostChange.FEWER, CostChange.SAME, CostChange.MORE] if axis else []
    if not axis or CostChange.UNKNOWN.value in pairs["cost_change"]:
        changes.append(CostChange.UNKNOWN)
    right = (pairs["pair_outcome"] == PairOutcome.BOTH_RIGHT.value).to_numpy()
    costing = {change: (pairs["cost_change"] == change.value).to_numpy() for change in changes}
    return {
        (both_right, change): np.flatnonzero((right == both_right) & costing[change])
        for both_right in (True, False)
        for change in changes
    }


def _difference(pairing: Pairing, found: Estimate) -> Difference:
    return Difference(pairing.count(found.rows), found.a, found.b, found.change, found.ci)


def _errors_as_wrong(pairing: Pairing, cluster: str | None, seed: int | None) -> Difference | None:
    settled = pl.all_horizontal(pl.col("a.status", "b.status").is_in(["scored", "failed"]))
    failed = pairing.rest.filter(settled)
    if failed.is_empty():
        return None
    rows = pl.concat([pairing.pairs.select(failed.columns), failed])
    a, b = (rows[f"{side}.correct"].fill_null(False).to_numpy().astype(float) for side in "ab")
    sample = _sample(pairing, rows, cluster)
    return _difference(pairing, estimate({_ALL: sample.ratio(a, b, sample.every)}, seed)[_ALL])


def _detectable(accuracy: Accuracy, n: float, clusters: int) -> float | None:
    if accuracy.ci is None or clusters < _LEAST_MOVED:
        return None
    least = max(_POWER * (accuracy.ci[1] - accuracy.ci[0]) / 2, _MEAN_FOR_THAT / n)
    return least if least <= 1 else None


def _noise(pairing: Pairing, side: str) -> Noise:
    axis = pairing.cost_axis
    answers = pairing.pairs.select(
        "question_key",
        run=f"{side}.run",
        correct=f"{side}.correct",
        cost=pl.col(f"{side}.{axis}") if axis else pl.lit(None, pl.Float64),
    )
    flipped = None
    if len(pairing.runs[side == "b"]) > 1:
        answers = answers.unique(["question_key", "run"], maintain_order=True)
        runs, right = pl.len().cast(pl.Int64), pl.col("correct").sum()
        disagree = (2 * right * (runs - right) / (runs * (runs - 1))).fill_nan(None).alias("share")
        by_question = answers.group_by("question_key", maintain_order=True).agg(disagree)
        flipped = by_question.select(pl.col("share").mean()).item()
    means = answers.group_by("run").agg(pl.col("correct", "cost").mean()).sort("run")
    return Noise({run: Repeat(accuracy, cost) for run, accuracy, cost in means.rows()}, flipped)
