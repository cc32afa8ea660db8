"""What a reader must know before trusting an audit."""

import polars as pl

from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS
from cfgtui.store.evaluation.answers import Outcome

_NOTABLE_SHARE = 0.05


def warnings(pairs: pl.DataFrame) -> list[str]:
    """The ways in which the two sides were not treated alike."""
    found = []
    a, b = (_judges(pairs, side, closed=False) for side in "ab")
    if a and b and (a != b or ", " in a):
        found.append(f"The runs had different judges: {a} for A, and {b} for B.")
    bare = [pairs[f"{side}.without_options"].any() for side in "ab"]
    a, b = (_judges(pairs, side, closed=True) for side in "ab")
    if bare[0] != bare[1]:
        side, judge = ("A", a) if bare[0] else ("B", b)
        found.append(
            f"This is a format analysis: {side} had no options to choose from, so it could not be "
            f"right by luck, and its replies were judged{f' by {judge}' * bool(judge)}."
        )
    elif a != b:
        a, b = (judge or "cfgtui's reading of the reply" for judge in (a, b))
        found.append(f"Closed answers were judged differently: {a} for A, and {b} for B.")
    cut = [
        int((pairs[f"{side}.outcome"] == Outcome.CUT_OFF.value).sum()) / max(1, pairs.height)
        for side in "ab"
    ]
    if abs(cut[0] - cut[1]) > _NOTABLE_SHARE:
        found.append(
            f"The token limit cut off {cut[0]:.0%} of A's answers and {cut[1]:.0%} of B's, "
            "and those count as wrong."
        )
    marks = [pairs[f"{side}.marked_by"].count() for side in "ab"]
    if marks[0] != marks[1]:
        found.append(
            "People overrode more judgments on one side, which can tilt the result. "
            "See the figure for the judge alone."
        )
    return found


def notes(report: Audit, cluster: str | None) -> list[str]:
    if not report.n:
        return []
    found = []
    if report.provisional:
        found.append("The engine is still working: intervals and p-values are provisional.")
    if not (cluster or report.videos):
        found.append("The results name no videos, so each question is resampled on its own.")
    if report.clusters < FEW_CLUSTERS:
        unit = f"values of {cluster}" if cluster else "videos" if report.videos else "questions"
        found.append(
            f"Intervals are unreliable with under {FEW_CLUSTERS} {unit}; "
            f"this has {report.clusters}."
        )
    if "tokens" in report.costs:
        found.append("Tokens of different models are not the same unit.")
    if report.preferences.n:
        found.append("Reviewers chose the pairs that they stated preferences on.")
    single = [side.upper() for side, noise in report.repeats.items() if len(noise.runs) < 2]
    if len(single) == 2:
        found.append(
            "With one run a side, how far a system differs from itself was not measured. "
            "Greedy local runs show almost none."
        )
    else:
        found.append(
            "The intervals and the clustered test include the noise between repeats, and the "
            "unclustered ones do not. Counts are shares of the pairings of runs."
        )
        found += [f"{side} has one run, so its own noise was not measured." for side in single]
    return found


def _judges(pairs: pl.DataFrame, side: str, *, closed: bool) -> str:
    judges = pairs[f"{side}.judged_by"].filter(pairs["a.closed"] == closed)
    return ", ".join(judges.drop_nulls().unique().sort())
