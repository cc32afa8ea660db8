"""An audit's first sentence, which must survive every line below it."""

from collections.abc import Iterator

from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.analysis.correction import MIN_MARKED_CLUSTERS, MIN_MARKS, describe_unsampled
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS, SIGNIFICANCE_LEVEL, Interval

_NOTABLE_SHARE = 0.02
_NOTABLE_LEFT_OUT_SHARE = 0.1


def direction_of(interval: Interval | None) -> int:
    """Return 1 or -1 for an interval that lies above or below zero, and else 0."""
    return 0 if interval is None else (interval[0] > 0) - (interval[1] < 0)


def describe_finding(audit: Audit) -> str:
    """Say who is better, and only if nothing else in the audit puts that in doubt."""
    accuracy = audit.corrected or audit.accuracy
    assert accuracy.a is not None and accuracy.b is not None and accuracy.delta is not None
    scores = f"{accuracy.b:.1%} right against {accuracy.a:.1%}"
    direction = direction_of(accuracy.ci)
    p = audit.mcnemar.p_clustered
    if not audit.corrected and (p is None or p >= SIGNIFICANCE_LEVEL):
        direction = 0
    doubts = list(_doubts(audit, accuracy.ci, direction))
    remarks = "".join(
        f"; {remark}" for remark in (*doubts, *_remarks(audit, accuracy.delta, doubts))
    )

    if not (audit.corrected or audit.outcomes.fixed or audit.outcomes.broken):
        return (
            f"A and B are right on exactly the same questions, {accuracy.a:.1%} of them{remarks}."
        )
    if accuracy.ci is None or (p is None and not audit.corrected):
        return f"B has {scores}, and this sample cannot say how sure that is{remarks}."
    interval = f"95% interval {_points(accuracy.ci[0])} to {_points(accuracy.ci[1])}"
    if audit.clusters < FEW_CLUSTERS:
        interval += ", unreliable on so small a sample"
    figures = f"{scores}, or {_points(accuracy.delta)} points ({interval})"
    if audit.corrected:
        figures += f", once {audit.corrected.marks:,} blind marks by people correct the judge"

    if not direction:
        sentence = f"This sample does not show that B is better or worse: {figures}{remarks}."
        return sentence + _what_would_settle_it(audit)
    if doubts:
        side = "ahead of" if direction > 0 else "behind"
        return f"B is {side} A here, with {figures}, but that does not settle it: {remarks[2:]}."
    verdict = f"B is {'better' if direction > 0 else 'worse'} than A"
    if audit.unrepeated:
        verdict += " on these runs, by more than the choice of questions explains"
    else:
        verdict += ", by more than chance explains"
    return f"{verdict}: {figures}{remarks}."


def _doubts(audit: Audit, interval: Interval | None, direction: int) -> Iterator[str]:
    """Yield the reasons for which the difference in accuracy may not be the systems' own."""
    margin = max(interval[0], -interval[1]) if interval else 0
    errors = audit.errors_as_wrong
    failed = errors.n - audit.n
    if (
        failed
        and errors.delta is not None
        and direction_of(errors.ci) != direction_of(audit.accuracy.ci)
    ):
        yield (
            f"{failed:,.0f} questions are left out because an answer failed or was withheld, and "
            f"with those counted as wrong the difference is {_points(errors.delta)}"
        )
    if direction:
        behind, ahead = ("a", "b") if direction > 0 else ("b", "a")
        if audit.inconclusive[behind] - audit.inconclusive[ahead] >= margin:
            yield f"{_describe_inconclusive(audit, behind)}, which could explain it"
        if audit.lacking[ahead] - audit.lacking[behind] >= margin * audit.n:
            yield (
                f"{ahead.upper()} has no scored answer to {audit.lacking[ahead]:,.0f} questions "
                f"that {behind.upper()} has right, which could explain it"
            )
    score = audit.corrected_open or audit.scores.get("score")
    if score and direction_of(score.ci) not in (0, direction):
        verb = "rises" if direction_of(score.ci) > 0 else "falls"
        source = "" if audit.corrected_open else " by the judge's uncorrected scores"
        yield f"B's open score {verb} from {score.a:.1f} to {score.b:.1f}{source}"
    if direction and audit.sampled_once:
        sides = " and ".join(side.upper() for side in audit.sampled_once)
        yield f"{sides} had one sampled run, and another run could differ (see --repeats)"
    if audit.corrected and audit.corrected.unsampled:
        yield describe_unsampled(audit.corrected.unsampled)
    if audit.judged and not audit.corrected:
        marks = sum(audit.blind_marks.values())
        unchecked = "no blind marks by people check the judge"
        if marks:
            unchecked = (
                f"{marks:,} blind marks are too few to check the judge, as each side needs "
                f"{MIN_MARKS} on {MIN_MARKED_CLUSTERS} videos (A has {audit.blind_marks['a']:,}, "
                f"and B {audit.blind_marks['b']:,})"
            )
        yield f"this finding is the judge's, and {unchecked}"


def _remarks(audit: Audit, delta: float, doubts: list[str]) -> Iterator[str]:
    """Yield what a reader must know although it does not overturn the finding."""
    behind, ahead = ("a", "b") if delta > 0 else ("b", "a")
    inconclusive = _describe_inconclusive(audit, behind)
    is_said = any(inconclusive in doubt for doubt in doubts)
    if audit.inconclusive[behind] - audit.inconclusive[ahead] >= _NOTABLE_SHARE and not is_said:
        yield inconclusive
    left_out = audit.left_out
    missing = left_out.only_a + left_out.only_b + left_out.unscored + left_out.stale
    if missing >= _NOTABLE_LEFT_OUT_SHARE * (audit.n + missing):
        yield f"that is on only {audit.n:,.0f} of {audit.n + missing:,.0f} questions"


def _describe_inconclusive(audit: Audit, side: str) -> str:
    answers = f"{audit.inconclusive[side]:.1%} of {side.upper()}'s answers"
    return f"{answers} were cut off or named no choice, and count as wrong"


def _what_would_settle_it(audit: Audit) -> str:
    if corrected := audit.corrected:
        if corrected.more_marks is None:
            return " More marks are likely to settle it only if the true difference is larger."
        return f" About {corrected.more_marks:,} more marks would probably settle it."
    if audit.detectable and not audit.judged:
        points = f"{100 * audit.detectable:.1f} points"
        return f" It would reliably detect a true difference of {points} or more."
    return ""


def _points(share: float) -> str:
    return f"{100 * share:+.1f}"
