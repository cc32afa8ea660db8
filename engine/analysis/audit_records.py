"""The records of a paired audit. Their fields are the keys of `audit --json`.

Counts are whole numbers, unless a side has repeats.
"""

from dataclasses import dataclass

from cfgtui.engine.analysis.pairs import CostChange, LeftOut
from cfgtui.engine.analysis.resampling import Interval
from cfgtui.store.evaluation.answers import Usage


@dataclass(frozen=True)
class Accuracy:
    """Fractions over questions; `delta` is B − A."""

    a: float | None
    b: float | None
    delta: float | None
    ci: Interval | None
    ci_unclustered: Interval | None


@dataclass(frozen=True)
class Difference:
    n: float
    a: float | None
    b: float | None
    delta: float | None
    ci: Interval | None


@dataclass(frozen=True)
class Cost:
    """Means over the pairs where both sides know it; `change` is relative to A."""

    n: float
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
    both_right: float
    fixed: float
    broken: float
    both_wrong: float


@dataclass(frozen=True)
class Group:
    both_right: bool
    cost: CostChange
    n: float
    fixed: float
    broken: float
    both_wrong: float
    costs: dict[str, Cost]


@dataclass(frozen=True)
class Slice:
    n: float
    accuracy: Accuracy
    mcnemar: McNemar
    p_holm: float | None
    """The clustered p-value, corrected for the other slices of its column."""
    cost: Cost | None
    """On the groups' axis."""


@dataclass(frozen=True)
class Repeat:
    accuracy: float | None
    cost: float | None


@dataclass(frozen=True)
class Noise:
    """How far one system differs from itself."""

    runs: dict[str, Repeat]
    flipped: float | None
    """The share of the questions on which two of its runs disagree."""


@dataclass(frozen=True)
class Overrides:
    blind: int
    not_blind: int


@dataclass(frozen=True)
class Preferences:
    n: int
    a: int
    b: int
    ties: int
    blind: int
    share_b: float | None
    """With a tie as a half."""
    ci: Interval | None


@dataclass(frozen=True)
class Overview:
    """The part of an audit that is kept live on screen."""

    n: float
    left_out: LeftOut
    accuracy: Accuracy
    mcnemar: McNemar
    preferences: Preferences
    cost_axis: str | None
    tolerance: float
    groups: list[Group]
    costs: dict[str, Cost]
    provisional: bool
    """Whether the engine is still adding to one of the runs."""


@dataclass(frozen=True)
class Audit(Overview):
    summary: list[str]
    """The finding, in plain sentences."""
    videos: int
    clusters: int
    seed: int
    unverified: float
    detectable: float | None
    """The least difference in accuracy that such a sample would find four times in five."""
    outcomes: Outcomes
    over_tasks: dict[str, Difference]
    """The benchmark's closed and open averages."""
    scores: dict[str, Difference]
    """Of the open answers, over questions."""
    errors_as_wrong: Difference
    judge_only: Difference
    """Accuracy without people's marks."""
    overrides: dict[str, Overrides]
    repeats: dict[str, Noise]
    """These two are by side."""
    one_off: dict[str, Usage]
    """By side, what the synthesis of its tools cost. It is in no other figure."""
    slices: dict[str, dict[str, Slice]]
    warnings: list[str]
    """What could make the comparison unfair. The notes begin with these."""
    notes: list[str]
