"""The records of a paired audit.

Counts are in questions. They are whole numbers, unless a side has several runs.
"""

from dataclasses import dataclass

from cfgtui.engine.analysis.pairs import CostChange, LeftOut
from cfgtui.engine.analysis.resampling import Interval
from cfgtui.engine.analysis.run_records import RunDescription
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.job_queue.model_warnings import ModelWarning


@dataclass(frozen=True)
class Accuracy:
    """The fraction of the questions that each side got right, and the difference B − A."""

    a: float | None
    b: float | None
    delta: float | None
    ci: Interval | None
    ci_unclustered: Interval | None
    """The interval that resamples single questions, where `ci` resamples whole videos."""


@dataclass(frozen=True)
class Difference:
    """Each side's mean of some figure over `n` questions, and the difference B − A."""

    n: float
    a: float | None
    b: float | None
    delta: float | None
    ci: Interval | None


@dataclass(frozen=True)
class Corrected:
    """Each side's figure as people would grade it, estimated from the judge and their marks."""

    a: float
    b: float
    delta: float
    ci: Interval
    marks: int
    """How many answers of both sides people have marked blind."""
    more_marks: int | None
    """How many more would probably settle it: 0 if it is settled, and None if no number would."""
    unsampled: list[str]
    """The kinds of answer that have far fewer marks than a random sample would give them."""


@dataclass(frozen=True)
class Cost:
    """Each side's mean cost where both know it, and the change as a fraction of A's mean."""

    n: float
    a: float | None
    b: float | None
    change: float | None
    ci: Interval | None


@dataclass(frozen=True)
class McNemar:
    """The p-values of the difference in accuracy."""

    p: float
    """From McNemar's exact test, which takes the questions to be independent."""
    p_clustered: float | None
    """From a sign-flip test over videos or, with repeated runs, from the variance components."""


@dataclass(frozen=True)
class Outcomes:
    """The 2×2 contingency table of which side was right."""

    both_right: float
    fixed: float
    """Only B was right."""
    broken: float
    """Only A was right."""
    both_wrong: float


@dataclass(frozen=True)
class Group:
    """The pairs that share a change in cost, and whether both sides were right."""

    both_right: bool
    cost: CostChange
    n: float
    fixed: float
    broken: float
    both_wrong: float
    costs: dict[str, Cost]


@dataclass(frozen=True)
class Slice:
    """The figures of the pairs that have one value in some column, such as one task."""

    n: float
    accuracy: Accuracy
    mcnemar: McNemar
    p_holm: float | None
    """The clustered p-value, with Holm's correction over the slices of its column."""
    cost: Cost | None
    """The cost that the pairs are grouped by."""


@dataclass(frozen=True)
class RunMeans:
    """One run's accuracy, and its mean of the cost that the pairs are grouped by."""

    accuracy: float | None
    cost: float | None


@dataclass(frozen=True)
class RunVariation:
    """How much the runs of one system differ from each other."""

    runs: dict[str, RunMeans]
    flipped: float | None
    """The share of the questions on which two of its runs disagree."""


@dataclass(frozen=True)
class Overrides:
    """How many judgments people replaced with a mark of their own, made blind or not."""

    blind: int
    not_blind: int


@dataclass(frozen=True)
class Preferences:
    """How often reviewers preferred A's answer, preferred B's, or called it a tie."""

    n: int
    a: int
    b: int
    ties: int
    blind: int
    share_b: float | None
    """The fraction of the preferences that are for B, with a tie counted as half."""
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
    """The cost that the pairs are grouped by, such as "tokens"."""
    tolerance: float
    """Two costs count as equal within this share of the larger one."""
    groups: list[Group]
    costs: dict[str, Cost]
    provisional: bool
    """Whether the engine is still adding to one of the runs."""
    blind_marks: dict[str, int]
    corrected: Corrected | None
    """The accuracy corrected by people's blind marks, if there are enough of them."""


@dataclass(frozen=True)
class Audit(Overview):
    """The full comparison of B with the baseline A. Figures of one side have the key "a" or "b"."""

    summary: list[str]
    """The finding, in plain sentences."""
    runs: dict[str, RunDescription]
    """What each side was."""
    differences: list[str]
    """The settings that are known to differ between the sides."""
    corrected_open: Corrected | None
    """The mean over the open tasks, corrected in the same way."""
    judged: float
    """The share of the pairs in which a grade is a judge's opinion."""
    inconclusive: dict[str, float]
    """The share of each side's answers that were cut off or named no choice."""
    lacking: dict[str, float]
    """For each side, how many questions the other has right while it has no scored answer."""
    unrepeated: list[str]
    """The sides with one run, of which it is not known that another would be the same."""
    sampled_once: list[str]
    """Those of them whose replies are known to be sampled."""
    videos: int
    clusters: int
    seed: int
    unverified: float
    detectable: float | None
    """The minimum detectable difference in accuracy, at 5% significance and 80% power."""
    outcomes: Outcomes
    over_tasks: dict[str, Difference]
    """The benchmark's closed and open averages."""
    scores: dict[str, Difference]
    """The open answers' scores, gate pass rate and length, as means over questions."""
    errors_as_wrong: Difference
    """Accuracy with failed and content-filtered answers counted as wrong, and not left out."""
    judge_only: Difference
    """Accuracy without people's marks."""
    overrides: dict[str, Overrides]
    repeats: dict[str, RunVariation]
    one_off: dict[str, Usage]
    """What it cost to synthesize each side's tools. No other figure includes it."""
    slices: dict[str, dict[str, Slice]]
    protocol: str | None
    """The project's way of asking and judging, or None if both sides are files."""
    model_warnings: list[ModelWarning]
    """What may have changed either side's results, such as a parameter that was refused."""
    warnings: list[str]
    """What could make the comparison unfair. The notes begin with these."""
    notes: list[str]
