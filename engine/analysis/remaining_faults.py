"""What people's checks say: how well the queue of suspects pays, and how many faults remain."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from cfgtui.engine.analysis.proportions import exact_interval
from cfgtui.engine.analysis.resampling import Interval
from cfgtui.store.review.suspects import Check

MIN_SAMPLE = 10
RECENT = 20


@dataclass(frozen=True)
class FaultCounts:
    """How many of some checked questions were faulty."""

    checked: int
    faulty: int


@dataclass(frozen=True)
class FaultEstimate:
    """The checks so far, and the share of the unchecked questions that are faulty."""

    suspects: FaultCounts
    recent: FaultCounts
    """The latest suspects. Once they are seldom faultier than the sample, the queue is spent."""
    sample: FaultCounts
    """The questions drawn at random that stand for the unchecked ones."""
    unchecked: int
    share: float | None
    ci: Interval | None


def estimate_faults(checks: Sequence[Check], unchecked: int) -> FaultEstimate:
    """Estimate from the questions that were drawn at random.

    One that scored above a suspect that has been checked is left out of the sample. It would have
    come up as a suspect, and so is unlike the questions that remain.
    """
    suspects = [check for check in checks if not check.sampled]
    reached = min((check.score for check in suspects), default=inf)
    sample = _count([check for check in checks if check.sampled and check.score <= reached])
    share = interval = None
    if sample.checked >= MIN_SAMPLE:
        share = sample.faulty / sample.checked
        interval = exact_interval(sample.faulty, sample.checked)
    recent = _count(suspects[-RECENT:])
    return FaultEstimate(_count(suspects), recent, sample, unchecked, share, interval)


def describe_estimate(estimate: FaultEstimate) -> str:
    """Say how many faults remain, or what it takes to know."""
    sample = estimate.sample
    if not estimate.unchecked:
        return "Every question has been checked."
    if estimate.share is None or estimate.ci is None:
        return (
            f"The faults that remain are unknown, as that takes {MIN_SAMPLE} checks of random "
            f"questions, and there are {sample.checked}."
        )
    low, high = estimate.ci
    return (
        f"Of {sample.checked:,} questions drawn at random, {sample.faulty:,} had a fault. So about "
        f"{estimate.share:.1%} of the {estimate.unchecked:,} unchecked questions are faulty (95% "
        f"interval {low:.1%} to {high:.1%})."
    )


def _count(checks: Sequence[Check]) -> FaultCounts:
    return FaultCounts(len(checks), sum(check.faulty for check in checks))
