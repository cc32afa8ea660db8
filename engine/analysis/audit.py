"""The paired audit of two systems: accuracy, the six groups and costs, with their intervals."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cfgtui.engine.analysis import caveats, correction, human_marks, summary
from cfgtui.engine.analysis.audit_context import EMPTY_CONTEXT, AuditContext
from cfgtui.engine.analysis.audit_records import Accuracy, Audit, Difference, RunMeans, RunVariation
from cfgtui.engine.analysis.estimates import estimate
from cfgtui.engine.analysis.measures import (
    ALL_PAIRS,
    MEAN_OVER_TASKS,
    OPEN_ANSWER_COLUMNS,
    AuditMeasures,
    as_difference,
    clustered_sample,
)
from cfgtui.engine.analysis.pairs import SIDES, Pairing
from cfgtui.engine.analysis.resampling import Z_POWER, Z_SIGNIFICANCE
from cfgtui.engine.analysis.run_records import differing_settings
from cfgtui.engine.analysis.scores import is_inconclusive

# An exact test needs six discordant pairs, all in one direction, to reach p < 0.05.
_MIN_DISCORDANT = 6
# A Poisson count with this mean is at least six 80% of the time.
_MIN_EXPECTED_DISCORDANT = 7.9


def audit_pairs(
    pairing: Pairing,
    context: AuditContext = EMPTY_CONTEXT,
    *,
    cluster: str | None = None,
    by: Sequence[str] = (),
    seed: int = 0,
) -> Audit:
    """Compare B with A on the questions that are scored on both sides.

    `cluster` is the column to resample by in place of the video. `by` names the columns to slice
    by, besides the task and the tier.
    """
    pairs = pairing.pairs
    measures = AuditMeasures(pairing, seed, cluster, by)
    accuracy = measures.accuracy(ALL_PAIRS)
    question_count = pairing.to_questions(pairs.height)
    cluster_count = pairs.select(pairing.cluster(cluster).n_unique()).item()
    unverified_pairs = pairs.select(
        (pairing.question_column("question_state") != "verified").sum()
    ).item()
    errors_as_wrong = _accuracy_with_errors_as_wrong(pairing, cluster, seed)
    preferences = human_marks.find_preferences(pairing, context.preferences, cluster)
    descriptions = {
        side: description.judged_by(correction.list_judges(pairs, f"{side}."))
        for side, description in zip(SIDES, context.descriptions, strict=True)
    }
    single = [side for side, runs in zip(SIDES, pairing.runs, strict=True) if len(runs) == 1]
    is_judged = pl.any_horizontal(correction.is_judged(pairs, f"{side}.") for side in SIDES)
    slices = measures.slices()
    task_sizes = {task: figures.n for task, figures in slices.get("task_type", {}).items()}
    audit = Audit(
        summary=[],
        runs=descriptions,
        differences=differing_settings(*descriptions.values()),
        blind_marks=correction.count_marks(pairing),
        corrected=correction.correct_difference(pairing, "accuracy", cluster),
        corrected_open=correction.correct_difference(pairing, "open", cluster),
        judged=pairs.select(is_judged.mean()).item() or 0,
        inconclusive={
            side: pairs.select(is_inconclusive(f"{side}.").mean()).item() or 0 for side in SIDES
        },
        lacking={"a": _count_lacking(pairing, "b"), "b": _count_lacking(pairing, "a")},
        unrepeated=[side for side in single if descriptions[side].is_sampled is not False],
        sampled_once=[side for side in single if descriptions[side].is_sampled],
        n=question_count,
        videos=pairs.select(pairing.question_column("video_name").drop_nulls().n_unique()).item(),
        clusters=cluster_count,
        seed=seed,
        left_out=pairing.left_out,
        unverified=pairing.to_questions(unverified_pairs),
        accuracy=accuracy,
        mcnemar=measures.mcnemar(ALL_PAIRS),
        detectable=_minimum_detectable_effect(accuracy, question_count, cluster_count),
        outcomes=measures.outcomes(ALL_PAIRS),
        over_tasks=measures.differences(MEAN_OVER_TASKS, ("closed", "open")),
        scores=measures.differences(ALL_PAIRS, OPEN_ANSWER_COLUMNS),
        errors_as_wrong=errors_as_wrong or measures.difference(ALL_PAIRS, "correct"),
        judge_only=measures.difference(ALL_PAIRS, "judged_correct"),
        overrides={side: human_marks.count_overrides(pairs, side) for side in SIDES},
        repeats={
            side: _run_variation(pairing, side, has_repeats=len(runs) > 1)
            for side, runs in zip(SIDES, pairing.runs, strict=True)
        },
        preferences=human_marks.summarize_preferences(preferences, seed),
        cost_axis=pairing.cost_axis,
        tolerance=pairing.tolerance,
        groups=measures.groups(),
        costs=measures.costs(ALL_PAIRS),
        one_off={side: usage for side, usage in zip(SIDES, context.one_off, strict=False) if usage},
        slices=slices,
        provisional=context.provisional,
        protocol=context.protocol,
        model_warnings=list(context.model_warnings),
        warnings=[
            *caveats.mismatch_warnings(pairing, context),
            *caveats.fairness_warnings(pairs, accuracy, context),
            *caveats.small_task_warnings(task_sizes),
        ],
        notes=[],
    )
    notes = [*audit.warnings, *caveats.reading_notes(audit, cluster)]
    return replace(audit, summary=summary.summarize_audit(audit), notes=notes)


def _count_lacking(pairing: Pairing, other_side: str) -> float:
    """Count the other side's right answers whose counterparts are missing, unscored or stale."""
    is_lacking = pl.col("why").is_in([f"only_{other_side}", "unscored", "stale"])
    return pairing.to_questions(
        pairing.left_out_pairs.filter(is_lacking, f"{other_side}.correct").height
    )


def _accuracy_with_errors_as_wrong(
    pairing: Pairing, cluster: str | None, seed: int
) -> Difference | None:
    """Add the pairs in which an answer failed or was content-filtered, counting it as wrong.

    Return None if there are no such pairs.
    """
    statuses = ["scored", "failed", "content_filtered"]
    scored_or_failed = pl.col("a.status", "b.status").is_in(statuses)
    failed = pairing.left_out_pairs.filter(
        pl.all_horizontal(scored_or_failed), pl.col("why") != "mismatched"
    )
    if failed.is_empty():
        return None
    rows = pl.concat([pairing.pairs.select(failed.columns), failed])
    a, b = (rows[f"{side}.correct"].fill_null(False).to_numpy().astype(float) for side in SIDES)
    sample = clustered_sample(pairing, rows, cluster)
    estimates = estimate({ALL_PAIRS: sample.difference(a, b, sample.all_rows)}, seed)
    return as_difference(pairing, estimates[ALL_PAIRS])


def _minimum_detectable_effect(
    accuracy: Accuracy, question_count: float, cluster_count: int
) -> float | None:
    """Return the smallest true difference in accuracy that is detected with 80% power."""
    if accuracy.ci is None or cluster_count < _MIN_DISCORDANT:
        return None
    low, high = accuracy.ci
    standard_error = (high - low) / 2 / Z_SIGNIFICANCE
    # Sides that nearly always agree give a very narrow interval, so the effect has a floor.
    floor = _MIN_EXPECTED_DISCORDANT / question_count
    effect = max((Z_SIGNIFICANCE + Z_POWER) * standard_error, floor)
    return effect if effect <= 1 else None


def _run_variation(pairing: Pairing, side: str, *, has_repeats: bool) -> RunVariation:
    axis = pairing.cost_axis
    answers = pairing.pairs.select(
        "question_key",
        run=f"{side}.run",
        correct=f"{side}.correct",
        cost=pl.col(f"{side}.{axis}") if axis else pl.lit(None, pl.Float64),
    )
    flipped = None
    if has_repeats:
        # An answer is in one pair for each run of the other side.
        answers = answers.unique(["question_key", "run"], maintain_order=True)
        flipped = _disagreement_rate(answers)
    means = answers.group_by("run").agg(pl.col("correct", "cost").mean()).sort("run")
    runs = {run: RunMeans(accuracy, cost) for run, accuracy, cost in means.rows()}
    return RunVariation(runs, flipped)


def _disagreement_rate(answers: pl.DataFrame) -> float | None:
    """Return the chance that, of two runs on the same question, exactly one is right."""
    runs = pl.len().cast(pl.Int64)
    right = pl.col("correct").sum()
    chance = 2 * right * (runs - right) / (runs * (runs - 1))
    by_question = answers.group_by("question_key", maintain_order=True).agg(chance=chance)
    rate: float | None = by_question.select(pl.col("chance").fill_nan(None).mean()).item()
    return rate
