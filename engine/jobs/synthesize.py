"""The job that makes composite tools from held-out questions, a batch of them at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.agent import registry
from cfgtui.engine.agent.synthesis import Batch, Synthesizer
from cfgtui.engine.jobs.kind import Kind
from cfgtui.engine.jobs.plan import Plan, queue
from cfgtui.engine.jobs.settings import SynthesisSettings
from cfgtui.engine.models.interface import Model, Prompt
from cfgtui.store import items, tools
from cfgtui.store.authors import Author, Source
from cfgtui.store.content import Question, lot
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.items import Item
from cfgtui.store.jobs import JobKind, Work
from cfgtui.store.project import Project
from cfgtui.store.tools import Candidate, Fate

USUALLY_HELD_OUT = 50
BATCH = 10


@dataclass(frozen=True)
class SynthesisInputs:
    synthesizer: Synthesizer
    batches: dict[int, list[str]]
    registered: list[Candidate]

    def __len__(self) -> int:
        return len(self.batches)


def plan_synthesis(project: Project, settings: SynthesisSettings, count: int | None = None) -> Plan:
    db = project.db
    live = [item for item in items.questions(db) if item.state.live]
    count = count or min(USUALLY_HELD_OUT, len(live) // 2)
    if not 0 < count < len(live):
        raise UserError(
            f"Synthesis must leave questions to audit on, and there are {len(live)} in all."
        )
    keys = stratified(live, settings.seed)[:count]
    with db.write():
        found = tools.begin_synthesis(db, f"{settings.model.label} seed {settings.seed}", keys)
        left = sorted(set(range(-(-count // BATCH))) - tools.finished_batches(db, found))
        its = settings.model_copy(update={"synthesis_id": found})
        queued = queue(db, JobKind.SYNTHESIZE, None, its, {None: list(map(str, left))})
    note = f"{count:,} of {len(live):,} questions are held out of runs with --tools dynamic."
    return Plan(None, JobKind.SYNTHESIZE, queued, [note])


def stratified(questions: Sequence[Item[Question]], seed: int) -> list[str]:
    """In an order in which every beginning has each task's share."""
    by_task = defaultdict(list)
    for item in sorted(questions, key=lambda item: lot("synthesis", seed, item.key)):
        by_task[item.content.task].append(item.key)
    places = {key: (n + 0.5) / len(keys) for keys in by_task.values() for n, key in enumerate(keys)}
    return sorted(places, key=places.__getitem__)


def gather(project: Project, work: Work) -> SynthesisInputs:
    db, settings = project.db, SynthesisSettings.model_validate_json(work.settings)
    found = (
        items.find_question(db, key) for key in tools.questions_read(db, [settings.synthesis_id])
    )
    texts = [item.content.text for item in found if item]
    left = sorted(set(map(int, work.keys)) - tools.finished_batches(db, settings.synthesis_id))
    synthesizer = Synthesizer(
        prompts.template(project, "tools_propose"),
        prompts.template(project, "tools_implement"),
        Prompt("", settings.max_tokens, settings.temperature, settings.seed),
        project.settings.agent.web,
    )
    # A tool that someone has disabled is not to come back under another name.
    accepted: list[Candidate] = [each for each in tools.every(db) if each.fate is Fate.ACCEPTED]
    return SynthesisInputs(synthesizer, {n: texts[n * BATCH :][:BATCH] for n in left}, accepted)


def perform(inputs: SynthesisInputs, model: Model) -> Iterator[tuple[int, Batch]]:
    registered = list(inputs.registered)
    for number, questions in inputs.batches.items():
        batch = inputs.synthesizer.work_on(questions, registered, model)
        registered += [each for each in batch.candidates if each.fate is Fate.ACCEPTED]
        yield number, batch


def store(db: Database, work: Work, done: tuple[int, Batch]) -> str | None:
    (number, batch), settings = done, SynthesisSettings.model_validate_json(work.settings)
    for candidate in batch.candidates:
        registry.register(db, candidate, Author(Source.MODEL, settings.model.label))
    tools.end_batch(db, settings.synthesis_id, number, batch.usage, finished=not batch.failure)
    return batch.failure


KIND = Kind(gather, perform, store)
