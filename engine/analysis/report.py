"""The records of a paired audit. Their fields are the keys of `audit --json`."""

from dataclasses import dataclass

from cfgtui.engine.analysis.inference import Interval
from cfgtui.engine.analysis.pairs import CostChange, LeftOut


@dataclass(frozen=True)
class Accuracy:
    """Fractions over questions; `delta` is B − A."""

    a: float | None
    b: float | None
    delta: float | None
    ci: Interval | None
    ci_unclustered: Interval | None


@dataclass(frozen=True)
class Cost:
    """Means over the pairs where both sides know it; `change` is relative to A."""

    n: int
    a: float | None
    b: float | None
    change: float | None
    ci: Interval | None


@dataclass(frozen=True)
class McNemar:
    p: float
    p_clustered: float | None


@dataclass(frozen=True)
class Outcomes:
    both_right: int
    fixed: int
    broken: int
    both_wrong: int


@dataclass(frozen=True)
class Group:
    both_right: bool
    cost: CostChange
    n: int
    fixed: int
    broken: int
    both_wrong: int
    costs: dict[str, Cost]


@dataclass(frozen=True)
class Slice:
    n: int
    accuracy: Accuracy


@dataclass(frozen=True)
class Audit:
    n: int
    videos: int
    clusters: int
    seed: int
    left_out: LeftOut
    unverified: int
    accuracy: Accuracy
    mcnemar: McNemar
    outcomes: Outcomes
    cost_axis: str | None
    tolerance: float
    groups: list[Group]
    costs: dict[str, Cost]
    slices: dict[str, dict[str, Slice]]
    provisional: bool
    """Whether the engine is still adding to one of the runs."""
    notes: list[str]
