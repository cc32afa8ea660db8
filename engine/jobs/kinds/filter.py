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
    item: Item[Question]
    ablation: Ablation
    forms: list[Question]
    """The question as it is asked each time."""
    replies: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FilterInputs:
    settings: FilterSettings
    template: Template
    video_input: VideoInput
    trials: list[Trial]

    def __len__(self) -> int:
        return len(self.trials)


@dataclass(frozen=True)
class Tried:
    item: Item[Question]
    outcome: Probe | str
    """The probe, or an error."""


def orders_of(question: Question, count: int) -> list[Question]:
    """Rotations, so that the right option never stands in the same place twice."""
    options = question.options
    turns = sorted(range(len(options)), key=lambda turn: stable_random(question.text, turn))[:count]
    return [replace(question, options=options[n:] + options[:n]) for n in turns] or [question]


def gather(project: Project, job_spec: JobSpec) -> FilterInputs:
    assert job_spec.video_id is not None
    db, settings = project.db, FilterSettings.model_validate_json(job_spec.settings)
    trials = [
        Trial(item, ablation, orders_of(item.content, settings.orders))
        for item in items.questions_of(db, job_spec.video_id)
        for ablation in Ablation
        if easy_questions.probe_key(item, ablation) in job_spec.keys
        and item.state is ItemState.DRAFT
        and probes.find(db, item.revision_id, ablation, settings.model.label) is None
    ]
    video = open_video_input(project, job_spec.video_id, settings)
    return FilterInputs(settings, prompts.load_template(project, "answer"), video, trials)


def perform(inputs: FilterInputs, model: Model) -> Iterator[Tried]:
    by_sight: dict[tuple[Ablation, tuple[float, float] | None], list[Trial]] = defaultdict(list)
    for trial in inputs.trials:
        by_sight[trial.ablation, trial.item.content.clip].append(trial)
    for (ablation, clip), trials in by_sight.items():
        try:
            frames = None if ablation is Ablation.BLIND else inputs.video_input.frames(clip)
        except UserError as error:
            yield from (Tried(trial.item, str(error)) for trial in trials)
        else:
            yield from _try(inputs, trials, frames, model)


def store(db: Database, job_spec: JobSpec, tried: Tried) -> str | None:
    if isinstance(probe := tried.outcome, str):
        return probe
    easy_questions.record_probe(db, tried.item, probe)
    if probe.easy is None:
        settings = FilterSettings.model_validate_json(job_spec.settings).judge.model_dump_json()
        keys = [judge_probes.key_of(tried.item, probe)]
        judging = replace(job_spec, kind=JobKind.JUDGE_PROBES, settings=settings, keys=keys)
        jobs.add_follow_up(db, unix_account(), judging)
    return None


def _try(
    inputs: FilterInputs, trials: Sequence[Trial], frames: Frames | None, model: Model
) -> Iterator[Tried]:
    """Order by order. The first wrong choice ends a question's trial."""
    while trials:
        texts = [
            render_question(inputs.template, trial.forms[len(trial.replies)]) for trial in trials
        ]
        going_on = []
        for at, reply in model.ask([Prompt(t, inputs.settings.max_tokens) for t in texts], frames):
            if outcome := _outcome(trials[at], reply, inputs.settings.model.label):
                yield Tried(trials[at].item, outcome)
            else:
                going_on.append(trials[at])
        trials = going_on


def _outcome(trial: Trial, reply: Reply, model: str) -> Probe | str | None:
    """None while the trial goes on."""
    if reply.error:
        return reply.error
    asked = trial.forms[len(trial.replies)]
    outcome, text, choice = read_reply(reply.text, asked.options, cut_off=reply.cut_off)
    trial.replies.append(choice or text)
    probe = Probe(trial.item.revision_id, trial.ablation, model, tuple(trial.replies))
    if outcome is not Outcome.ANSWERED:
        return replace(probe, easy=False, finding=outcome.replace("_", " "))
    if not asked.closed:
        return probe
    if choice != asked.answer:
        return replace(probe, easy=False, finding=f"wrong in order {len(trial.replies)}")
    if len(trial.replies) == len(trial.forms):
        return replace(probe, easy=True, finding=f"right in all {len(trial.forms)} orders")
    return None


HANDLER = JobHandler(gather, perform, store)
