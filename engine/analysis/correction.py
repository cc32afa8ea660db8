"""Correct a judge's figures with people's blind marks, by prediction-powered inference.

The judge has rated every answer, and people a random few. The estimate is λ times the judge's
mean, plus the mean over the marked answers of the person's rating less λ times the judge's. It is
unbiased whatever the judge's taste, and λ only makes it as precise as the judge allows.
See Angelopoulos and others, "PPI++", arXiv 2311.01453.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
import numpy.typing as npt
import polars as pl

from cfgtui.engine.analysis.audit_records import Corrected
from cfgtui.engine.analysis.estimates import ClusteredSample
from cfgtui.engine.analysis.measures import clustered_sample
from cfgtui.engine.analysis.pairs import HUMAN_COLUMNS, SIDES, Pairing
from cfgtui.engine.analysis.proportions import p_of_as_many
from cfgtui.engine.analysis.resampling import Z_POWER, Z_SIGNIFICANCE, Floats
from cfgtui.engine.analysis.score_records import CorrectedFigure
from cfgtui.engine.analysis.variance_components import VarianceComponents
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.judgments import TOP_SCORE

MIN_MARKS = 20
"""A run needs this many marked answers, or nothing is claimed from them."""
MIN_MARKED_CLUSTERS = 5

# Marks that all agree with the judge do not prove it perfect. Their squared residuals are taken to
# add up to at least that of this many full disagreements.
_LEAST_DISAGREEMENTS = 2
_NO_RANDOM_SAMPLE_P = 1e-4

Flags = npt.NDArray[np.bool_]


@dataclass(frozen=True)
class _Estimate:
    """One run's corrected mean, with what each row adds to its error."""

    value: float
    influence: Floats
    marks_influence: Floats
    """The part of the influence that more marks would shrink."""
    missing_variance: float
    """What `_LEAST_DISAGREEMENTS` adds."""
    marked: Flags
    judged: Flags


def is_judged(rows: pl.DataFrame, prefix: str = "") -> pl.Expr:
    """Tell the answers whose grade is a judge's opinion. A closed one's is, once any is marked."""
    marks = [name for name in rows.columns if name.endswith(HUMAN_COLUMNS)]
    is_closed = pl.col(f"{prefix}closed").fill_null(False)
    has_mark = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in marks))
    return (
        pl.col(f"{prefix}judged_by").is_not_null()
        & pl.col(f"{prefix}outcome")
        .cast(pl.String)
        .fill_null(Outcome.ANSWERED)
        .eq(Outcome.ANSWERED)
        & (~is_closed | (is_closed & has_mark).any())
    )


def list_judges(rows: pl.DataFrame, prefix: str = "") -> list[str]:
    """Name the judges whose opinions are among these grades."""
    return sorted(rows.filter(is_judged(rows, prefix))[f"{prefix}judged_by"].unique())


def count_marks(pairing: Pairing) -> dict[str, int]:
    """Count each side's compared answers that have a blind mark."""
    pairs = pairing.pairs
    if "a.human_correct" not in pairs:
        return dict.fromkeys(SIDES, 0)
    return {
        side: pairs.filter(
            is_judged(pairs, f"{side}."), pl.col(f"{side}.human_correct").is_not_null()
        )
        .select("question_key", f"{side}.run")
        .n_unique()
        for side in SIDES
    }


def correct_difference(
    pairing: Pairing, figure: str, cluster: str | None = None
) -> Corrected | None:
    """Estimate B − A in "accuracy" or in the "open" mean. Return None with too few marks."""
    marks = count_marks(pairing)
    if min(marks.values()) < MIN_MARKS:
        return None
    rows = pairing.pairs
    if figure == "open":
        rows = rows.filter(pl.col("a.score").is_not_null(), pl.col("b.score").is_not_null())
    a, b = (_estimate(rows, f"{side}.", figure) for side in SIDES)
    if a is None or b is None:
        return None
    sample = clustered_sample(pairing, rows, cluster)
    missing_variance = a.missing_variance + b.missing_variance
    half_width = _half_width(
        sample, b.influence - a.influence, a.marked | b.marked, missing_variance
    )
    if half_width is None:
        return None
    delta, mark_count = b.value - a.value, sum(marks.values())
    more_marks: int | None = 0
    if abs(delta) <= half_width:
        variance = _variance(sample, b.influence - a.influence) + missing_variance
        of_marks = _variance(sample, b.marks_influence - a.marks_influence) + missing_variance
        allowed = (delta / (Z_SIGNIFICANCE + Z_POWER)) ** 2 - max(0, variance - of_marks)
        factor = of_marks / allowed if allowed > 0 else np.inf
        is_possible = factor * (a.marked.sum() + b.marked.sum()) <= a.judged.sum() + b.judged.sum()
        more_marks = max(1, ceil(mark_count * (factor - 1))) if is_possible else None
    interval = (delta - half_width, delta + half_width)
    unsampled = sorted({kind for side in SIDES for kind in _unsampled(rows, f"{side}.", figure)})
    return Corrected(a.value, b.value, delta, interval, mark_count, more_marks, unsampled)


def correct_figure(
    scored: pl.DataFrame, sample: ClusteredSample, figure: str
) -> CorrectedFigure | None:
    """Estimate one run's "accuracy" or "open" mean. Return None with too few marks."""
    estimate = _estimate(scored, "", figure)
    if estimate is None:
        return None
    half_width = _half_width(sample, estimate.influence, estimate.marked, estimate.missing_variance)
    if half_width is None:
        return None
    top = TOP_SCORE if figure == "open" else 1
    low, value, high = np.clip(
        estimate.value + np.array([-half_width, 0, half_width]), 0, top
    ).tolist()
    marks = int(estimate.marked.sum())
    return CorrectedFigure(value, (low, high), marks, _unsampled(scored, "", figure))


def describe_unsampled(kinds: Sequence[str]) -> str:
    """Say, as a clause, why the marks cannot be a random sample."""
    return f"the marks are no random sample, as too few are on {' and on '.join(kinds)}"


def _unsampled(rows: pl.DataFrame, prefix: str, figure: str) -> list[str]:
    """Name the tasks and verdicts that have under half their share of marks, beyond any chance.

    That happens when a task is added after the marking, or people mark only what looks wrong.
    """
    rating, mark = ("score", "human_score") if figure == "open" else ("correct", "human_correct")
    verdict = pl.when(f"{prefix}judged_correct").then(pl.lit("right")).otherwise(pl.lit("wrong"))
    judged = (
        rows.lazy()
        .filter(is_judged(rows, prefix), pl.col(prefix + rating).is_not_null())
        .select(
            "question_key",
            task=pl.format("the task {}", pl.col(f"{prefix}task_type").cast(pl.String)),
            verdict=pl.format("answers that the judge calls {}", verdict),
            is_marked=pl.col(prefix + mark).is_not_null(),
        )
        .collect()
    )
    # With repeats, one mark stands in several pairs.
    marked = judged.filter("is_marked").unique("question_key", keep="first")
    kinds = []
    for column in ("task", "verdict"):
        for kind, share in judged[column].drop_nulls().value_counts(normalize=True).iter_rows():
            elsewhere = marked.height - int(marked[column].eq(kind).sum())
            is_short = marked.height - elsewhere < marked.height * share / 2
            if is_short and p_of_as_many(elsewhere, marked.height, 1 - share) < _NO_RANDOM_SAMPLE_P:
                kinds.append(kind)
    return sorted(kinds)


def _estimate(rows: pl.DataFrame, prefix: str, figure: str) -> _Estimate | None:
    """Correct one side. The open mean weighs tasks equally, and so has a group for each."""
    judged_expression = is_judged(rows, prefix)
    if figure == "open":
        rating, mark, top = pl.col(f"{prefix}score"), pl.col(f"{prefix}human_score"), TOP_SCORE
        group = pl.col(f"{prefix}task_type").cast(pl.String).rank("dense")
    else:
        # Overrides are no random sample, so the judge's own verdict counts.
        rating = (
            pl.when(judged_expression).then(f"{prefix}judged_correct").otherwise(f"{prefix}correct")
        )
        mark, top, group = pl.col(f"{prefix}human_correct"), 1, pl.repeat(0, pl.len())
    table = rows.select(
        rating=rating.cast(pl.Float64),
        mark=mark.cast(pl.Float64),
        judged=judged_expression,
        group=group,
    )
    ratings, marks = table["rating"].to_numpy(), table["mark"].to_numpy()
    counted = ~np.isnan(ratings)
    judged = table["judged"].to_numpy() & counted
    marked = judged & ~np.isnan(marks)
    if marked.sum() < MIN_MARKS:
        return None
    groups = table["group"].to_numpy().astype(np.intp)
    sizes = np.bincount(groups, counted)
    weights = counted / (np.count_nonzero(sizes) * np.maximum(1, sizes[groups]))
    ratings = np.where(counted, ratings, 0)

    trust = _trust_in_judge(ratings[marked], marks[marked])
    residuals = marks[marked] - trust * ratings[marked]
    mean_residual = np.average(residuals, weights=weights[marked])
    values = np.where(judged, trust * ratings + mean_residual, ratings)
    group_means = np.bincount(groups, values * counted) / np.maximum(1, sizes)

    mark_weights = weights[marked] * weights[judged].sum() / weights[marked].sum()
    marks_influence = np.zeros(len(values))
    marks_influence[marked] = mark_weights * (residuals - mean_residual)
    least_variance = _LEAST_DISAGREEMENTS * (top * mark_weights.mean()) ** 2
    return _Estimate(
        value=float(weights @ values),
        influence=weights * (values - group_means[groups]) + marks_influence,
        marks_influence=marks_influence,
        missing_variance=max(0, least_variance - (marks_influence**2).sum()),
        marked=marked,
        judged=judged,
    )


def _trust_in_judge(ratings: Floats, marks: Floats) -> float:
    """Return λ: the slope of people's marks on the judge's ratings, from 0 to 1."""
    variance = ratings.var()
    covariance = np.mean((ratings - ratings.mean()) * (marks - marks.mean()))
    return float(np.clip(covariance / variance, 0, 1)) if variance else 0.0


def _variance(sample: ClusteredSample, influence: Floats) -> float:
    by_cluster = sample.sum_by_cell(sample.all_rows, influence).sum(axis=(0, 1))
    return float(by_cluster @ by_cluster)


def _half_width(
    sample: ClusteredSample, influence: Floats, marked: Flags, missing_variance: float
) -> float | None:
    """Return half of the 95% interval, with a degree of freedom for each cluster that has marks."""
    from scipy.special import stdtrit  # Student's t. SciPy is slow to import.

    marks_by_cluster = sample.sum_by_cell(sample.all_rows, marked.astype(float)).sum(axis=(0, 1))
    clusters = int(np.count_nonzero(marks_by_cluster))
    if clusters < MIN_MARKED_CLUSTERS:
        return None
    variance = _variance(sample, influence) * clusters / (clusters - 1) + missing_variance
    half_width = float(-stdtrit(clusters - 1, 0.025)) * sqrt(variance)
    cells = sample.sum_by_cell(sample.all_rows, influence)
    if cells.shape[:2] == (1, 1):
        return half_width
    sizes = sample.sum_by_cell(sample.all_rows, np.ones(len(influence))).sum(axis=(0, 1))
    runs = VarianceComponents.from_influence(cells, sizes / sizes.sum())
    of_runs = float(-stdtrit(runs.run_degrees_of_freedom, 0.025)) * runs.run_standard_error
    return sqrt(half_width**2 + of_runs**2)
