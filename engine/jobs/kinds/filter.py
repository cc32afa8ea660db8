"""The filtering job: put one video's drafts to a model that sees no video, or one frame.

A closed question is decided here. An open one's reply goes on to a job for the judge, so that
only one model is in memory at a time.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from cfgtui.engine import prompts
from cfgtui.engine.annotation import easy_questions
from cfgtui.engine.jobs.kinds import judge_probes
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.settings import FilterSettings
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.replies import read_reply
from cfgtui.engine.models.video_input import VideoInput, open_video_input
from cfgtui.engine.prompts import Template
from cfgtui.engine.prompts.questions import render_question
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, probes
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.probes import Ablation, Probe
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind, JobSpec
from cfgtui.store.permissions import unix_account


@dataclass
class Trial:
    """One question under one ablation, with the model's replies so far."""

    item: Item[Question]
    ablation: Ablation
    variants: list[Question]
    """The question in each order of its options. An open question has only one."""
    replies: list[str] = field(default_factory=list)

    @property
    def next_variant(self) -> Question:
        """The first variant that has no reply yet."""
        return self.variants[len(self.replies)]


@dataclass(frozen=True)
class FilterInputs:
    """One video and the trials to run on its drafts."""

    settings: FilterSettings
    template: Template
    video_input: VideoInput
    trials: list[Trial]

    def __len__(self) -> int:
        return len(self.trials)


@dataclass(frozen=True)
class TrialResult:
    """How one trial ended."""

    item: Item[Question]
    outcome: Probe | str
    """The probe, or an error message."""


def rotate_options(question: Question, count: int) -> list[Question]:
    """Up to `count` variants of a question, each with the right option in a different place."""
    options = question.options
    if not options:
        return [question]
    shifts = sorted(range(len(options)), key=lambda shift: stable_random(question.text, shift))
    return [
        replace(question, options=options[shift:] + options[:shift]) for shift in shifts[:count]
    ]


def gather(project: Project, job_spec: JobSpec) -> FilterInputs:
    """Make a trial for each of the job's drafts and ablations that this model has not tried."""
    assert job_spec.video_id is not None
    db = project.db
    settings = FilterSettings.model_validate_json(job_spec.settings)
    trials = [
        Trial(item, ablation, rotate_options(item.content, settings.orders))
        for item in items.questions_of(db, job_spec.video_id)
        for ablation in Ablation
        if easy_questions.probe_key(item, ablation) in job_spec.keys
        and item.state is ItemState.DRAFT
        and probes.find(db, item.revision_id, ablation, settings.model.label) is None
    ]
    video_input = open_video_input(project, job_spec.video_id, settings)
    return FilterInputs(settings, prompts.load_template(project, "answer"), video_input, trials)


def perform(inputs: FilterInputs, model: Model) -> Iterator[TrialResult]:
    """Run the trials. Those that show the model the same frame, or none, share their batches."""
    groups: dict[tuple[Ablation, tuple[float, float] | None], list[Trial]] = defaultdict(list)
    for trial in inputs.trials:
        groups[trial.ablation, trial.item.content.clip].append(trial)
    for (ablation, clip), trials in groups.items():
        try:
            frames = None if ablation is Ablation.BLIND else inputs.video_input.frames(clip)
        except UserError as error:
            yield from (TrialResult(trial.item, str(error)) for trial in trials)
        else:
            yield from _run_trials(inputs, trials, frames, model)


def store(db: Database, job_spec: JobSpec, result: TrialResult) -> str | None:
    """Save a probe and queue its judging if it is undecided, or return the trial's error."""
    if isinstance(result.outcome, str):
        return result.outcome
    probe = result.outcome
    judge = FilterSettings.model_validate_json(job_spec.settings).judge
    easy_questions.record_probe(db, result.item, probe, judge.panel)
    if probe.easy is None:
        settings = judge.model_dump_json()
        keys = [judge_probes.job_key(result.item, probe)]
        judging = replace(job_spec, kind=JobKind.JUDGE_PROBES, settings=settings, keys=keys)
        jobs.add_follow_up(db, unix_account(), judging)
    return None


def _run_trials(
    inputs: FilterInputs, trials: Sequence[Trial], frames: Frames | None, model: Model
) -> Iterator[TrialResult]:
    """Ask one variant of every question at a time. The first wrong choice ends a trial."""
    settings = inputs.settings
    while trials:
        batch = [
            Prompt(render_question(inputs.template, trial.next_variant), settings.max_tokens)
            for trial in trials
        ]
        unfinished = []
        for position, reply in model.ask(batch, frames):
            trial = trials[position]
            outcome = _record_reply(trial, reply, settings.model.label)
            if outcome:
                yield TrialResult(trial.item, outcome)
            else:
                unfinished.append(trial)
        trials = unfinished


def _record_reply(trial: Trial, reply: Reply, model_label: str) -> Probe | str | None:
    """Add a reply to a trial. Return the trial's probe or error, or None if it goes on."""
    if reply.error:
        return reply.error
    question = trial.next_variant
    outcome, text, choice = read_reply(reply.text, question.options, cut_off=reply.cut_off)
    trial.replies.append(choice or text)
    probe = Probe(trial.item.revision_id, trial.ablation, model_label, tuple(trial.replies))
    if outcome is not Outcome.ANSWERED:
        return replace(probe, easy=False, finding=outcome.replace("_", " "))
    if not question.closed:
        return probe
    if choice != question.answer:
        return replace(probe, easy=False, finding=f"wrong in order {len(trial.replies)}")
    if len(trial.replies) == len(trial.variants):
        return replace(probe, easy=True, finding=f"right in all {len(trial.variants)} orders")
    return None


HANDLER = JobHandler(gather, perform, store)
