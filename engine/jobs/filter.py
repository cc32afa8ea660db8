"""The filtering job: put one video's drafts to a model that sees no video, or one frame.

A closed question is decided here. An open one's reply goes on to a job for the judge, so that
only one model is in memory at a time.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from cfgtui.engine import prompts
from cfgtui.engine.jobs import judge_probes
from cfgtui.engine.jobs.kind import Kind
from cfgtui.engine.jobs.settings import FilterSettings
from cfgtui.engine.jobs.watching import Footage, footage, wording
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.replies import read_reply
from cfgtui.engine.prompts import Template
from cfgtui.engine.video.sampling import Frames
from cfgtui.engine.workflow import filtering
from cfgtui.store import items, jobs, probes
from cfgtui.store.answers import Outcome
from cfgtui.store.authors import unix_account
from cfgtui.store.content import Question, lot
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.items import Item, State
from cfgtui.store.jobs import JobKind, Work
from cfgtui.store.probes import Handicap, Probe
from cfgtui.store.project import Project


@dataclass
class Trial:
    item: Item[Question]
    handicap: Handicap
    forms: list[Question]
    """The question as it is asked each time."""
    replies: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FilterInputs:
    settings: FilterSettings
    template: Template
    footage: Footage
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
    turns = sorted(range(len(options)), key=lambda turn: lot(question.text, turn))[:count]
    return [replace(question, options=options[n:] + options[:n]) for n in turns] or [question]


def gather(project: Project, work: Work) -> FilterInputs:
    assert work.video_id is not None
    db, settings = project.db, FilterSettings.model_validate_json(work.settings)
    trials = [
        Trial(item, handicap, orders_of(item.content, settings.orders))
        for item in items.questions_of(db, work.video_id)
        for handicap in Handicap
        if filtering.key_of(item, handicap) in work.keys
        and item.state is State.DRAFT
        and probes.find(db, item.revision_id, handicap, settings.model.label) is None
    ]
    video = footage(project, work.video_id, settings)
    return FilterInputs(settings, prompts.template(project, "answer"), video, trials)


def perform(inputs: FilterInputs, model: Model) -> Iterator[Tried]:
    by_sight: dict[tuple[Handicap, tuple[float, float] | None], list[Trial]] = defaultdict(list)
    for trial in inputs.trials:
        by_sight[trial.handicap, trial.item.content.clip].append(trial)
    for (handicap, clip), trials in by_sight.items():
        try:
            frames = None if handicap is Handicap.BLIND else inputs.footage.frames(clip)
        except UserError as error:
            yield from (Tried(trial.item, str(error)) for trial in trials)
        else:
            yield from _try(inputs, trials, frames, model)


def store(db: Database, work: Work, tried: Tried) -> str | None:
    if isinstance(probe := tried.outcome, str):
        return probe
    filtering.conclude(db, tried.item, probe)
    if probe.easy is None:
        settings = FilterSettings.model_validate_json(work.settings).judge.model_dump_json()
        keys = [judge_probes.key_of(tried.item, probe)]
        judging = replace(work, kind=JobKind.JUDGE_PROBES, settings=settings, keys=keys)
        jobs.add(db, unix_account(), judging)
    return None


def _try(
    inputs: FilterInputs, trials: Sequence[Trial], frames: Frames | None, model: Model
) -> Iterator[Tried]:
    """Order by order. The first wrong choice ends a question's trial."""
    while trials:
        texts = [wording(inputs.template, trial.forms[len(trial.replies)]) for trial in trials]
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
    probe = Probe(trial.item.revision_id, trial.handicap, model, tuple(trial.replies))
    if outcome is not Outcome.ANSWERED:
        return replace(probe, easy=False, finding=outcome.replace("_", " "))
    if not asked.closed:
        return probe
    if choice != asked.answer:
        return replace(probe, easy=False, finding=f"wrong in order {len(trial.replies)}")
    if len(trial.replies) == len(trial.forms):
        return replace(probe, easy=True, finding=f"right in all {len(trial.forms)} orders")
    return None


KIND = Kind(gather, perform, store)
