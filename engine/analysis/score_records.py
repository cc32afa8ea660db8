"""The records of a run's score."""

from dataclasses import dataclass, field

from cfgtui.engine.analysis.resampling import Interval
from cfgtui.engine.analysis.run_records import RunDescription
from cfgtui.store.evaluation.results import ResultStatus
from cfgtui.store.job_queue.model_warnings import ModelWarning


@dataclass(frozen=True)
class TaskScore:
    """One run's figures on one task. Shares are fractions, and scores run from 0 to 10."""

    n: int
    accuracy: float | None
    score: float | None
    correctness: float | None
    detailedness: float | None
    gate_pass_rate: float | None
    closed_accuracy: float | None
    """Accuracy on the task's closed questions alone, which is what the closed mean averages."""


@dataclass(frozen=True)
class Means:
    """The macro averages over tasks: accuracy on closed questions, and score on open ones."""

    closed: float | None
    open: float | None


@dataclass(frozen=True)
class Figures(Means):
    """A run's three figures on the leaderboard."""

    accuracy: float | None


@dataclass(frozen=True)
class ScoreCaveat:
    """Says that a run's cut-off and no-choice answers could change a result."""

    could_pass: list[str]
    """The runs that it could catch up with on some figure, if those answers were right."""
    beyond_interval: bool
    """Whether one of its figures could then rise above its 95% interval."""
    can_rerun: bool
    """Whether the engine made the run, and so can ask its questions again."""


@dataclass(frozen=True)
class CorrectedFigure:
    """A figure as people would grade it, estimated from the judge and their blind marks."""

    value: float
    ci: Interval
    marks: int
    unsampled: list[str]
    """The kinds of answer that have far fewer marks than a random sample would give them."""


@dataclass(frozen=True)
class RunScore:
    """Everything that `score` reports of one run."""

    tasks: dict[str, TaskScore]
    closed: float | None
    open: float | None
    accuracy: float | None
    """The micro average: the share of all scored questions, closed and open, that are right."""
    ci: dict[str, Interval | None]
    """The 95% intervals of `closed`, `open` and `accuracy`, from a bootstrap over videos."""
    costs: dict[str, float]
    """Means over the scored questions."""
    videos: int
    n: int
    cut_off: int
    """How many of the scored answers reached the token limit, and so count as wrong."""
    no_choice: int
    """How many of the scored answers named no single option, or were empty, and so are wrong."""
    best_case: Figures
    """The figures if all the cut-off and no-choice answers were right, with the top score."""
    failed: int
    content_filtered: int
    unscored: int
    stale: int
    excluded: int
    held_out: int
    unverified: int
    """How many of the scored questions are in the project and not verified."""
    missing_as_zero: Means
    """The means with failed, content-filtered and unscored questions counted as 0."""
    left_out_keys: dict[str, list[str]]
    unanswered: int = 0
    """How many of the project's questions have no result in the run, and so are in no figure."""
    caveat: ScoreCaveat | None = None
    protocol: str | None = None
    """The protocol by which its questions were asked, or None if the engine did not ask them."""
    model_warnings: list[ModelWarning] = field(default_factory=list)
    """What may have changed its answers or judgments, such as a parameter that was refused."""
    description: RunDescription = field(default_factory=RunDescription)
    judges: list[str] = field(default_factory=list)
    """Whose opinions its grades are."""
    corrected: dict[str, CorrectedFigure] = field(default_factory=dict)
    """`accuracy` and `open`, where people have marked enough of its answers."""
    gate_pass_rate: float | None = None
    denial_rate: float | None = None
    """How often it denies a premise that is true, where a judge has marked that."""
    rank: tuple[int, int] | None = None
    """Its best and worst rank among the runs that were scored with it, unless it is set apart."""
    beats: list[str] = field(default_factory=list)
    shared_questions: int = 0
    mismatched: int = 0
    """How many of its keys hold another question in another run, and are left out of the ranks."""
    shared_accuracy: float | None = None
    """Its accuracy on the questions that all the ranked runs are scored on."""


@dataclass(frozen=True)
class RunSummary:
    """The part of a run's score that is kept live on screen. `RunScore` describes the fields."""

    closed: float | None
    open: float | None
    accuracy: float | None
    n: int
    cut_off: int
    no_choice: int
    best_case: Figures
    counts: dict[ResultStatus, int]
    caveat: ScoreCaveat | None = None
