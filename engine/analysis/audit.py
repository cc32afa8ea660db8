"""The paired audit: accuracy, the six groups and costs, with intervals over whole videos."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cfgtui.engine.analysis import caveats, human_marks, summary
from cfgtui.engine.analysis.audit_context import EMPTY_CONTEXT, AuditContext
from cfgtui.engine.analysis.audit_records import Accuracy, Audit, Difference, Noise, Repeat
from cfgtui.engine.analysis.estimates import estimate
from cfgtui.engine.analysis.measures import (
    ALL,
    OF_OPEN_ANSWERS,
    OVER_TASKS,
    AuditMeasures,
    difference_of,
    sample_of,
)
from cfgtui.engine.analysis.pairs import Pairing

_POWER = (1.960 + 0.842) / 1.960  # from a 95% half-width to the difference found 4 times in 5
_LEAST_MOVED = 6  # with fewer, no exact test reaches 5%
_MEAN_FOR_THAT = 7.9  # the expected number at which that many move, 4 times in 5


def audit_pairs(
    pairing: Pairing,
    background: AuditContext = EMPTY_CONTEXT,
    *,
    cluster: str | None = None,
    by: Sequence[str] = (),
    seed: int = 0,
) -> Audit:
    pairs, figures = pairing.pairs, AuditMeasures(pairing, seed, cluster, by)
    clusters = pairs.select(pairing.cluster(cluster).n_unique()).item()
    accuracy = figures.accuracy(ALL)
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
        mcnemar=figures.mcnemar(ALL),
        detectable=_detectable(accuracy, pairing.count(pairs.height), clusters),
        outcomes=figures.outcomes(ALL),
        over_tasks=figures.differences(OVER_TASKS, ("closed", "open")),
        scores=figures.differences(ALL, OF_OPEN_ANSWERS),
        errors_as_wrong=_errors_as_wrong(pairing, cluster, seed)
        or figures.difference(ALL, "correct"),
        judge_only=figures.difference(ALL, "judged_correct"),
        overrides={side: human_marks.overrides(pairs, side) for side in "ab"},
        repeats={side: _noise(pairing, side) for side in "ab"},
        preferences=human_marks.preferred(
            human_marks.stated_on(pairing, background.preferences, cluster), seed
        ),
        cost_axis=pairing.cost_axis,
        tolerance=pairing.tolerance,
        groups=figures.groups(),
        costs=figures.costs(ALL),
        one_off={side: cost for side, cost in zip("ab", background.one_off, strict=False) if cost},
        slices=figures.slices(),
        provisional=background.provisional,
        warnings=caveats.warnings(pairs),
        notes=[],
    )
    notes = [*report.warnings, *caveats.notes(report, cluster)]
    return replace(report, summary=summary.sentences(report), notes=notes)


def _errors_as_wrong(pairing: Pairing, cluster: str | None, seed: int) -> Difference | None:
    settled = pl.all_horizontal(pl.col("a.status", "b.status").is_in(["scored", "failed"]))
    failed = pairing.rest.filter(settled)
    if failed.is_empty():
        return None
    rows = pl.concat([pairing.pairs.select(failed.columns), failed])
    a, b = (rows[f"{side}.correct"].fill_null(False).to_numpy().astype(float) for side in "ab")
    sample = sample_of(pairing, rows, cluster)
    return difference_of(pairing, estimate({ALL: sample.ratio(a, b, sample.every)}, seed)[ALL])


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
