"""The job that makes composite tools from held-out questions, a batch of them at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.agent import registry
from cfgtui.engine.agent.synthesis import SynthesisBatch, Synthesizer
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.settings import SynthesisSettings
from cfgtui.engine.models.interface import Model, Prompt
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.evaluation import tools
from cfgtui.store.evaluation.tools import ToolCandidate, ToolStatus
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec

QUESTIONS_PER_BATCH = 10


@dataclass(frozen=True)
class SynthesisInputs:
    synthesizer: Synthesizer
    batches: dict[int, list[str]]
    registered: list[ToolCandidate]

    def __len__(self) -> int:
        return len(self.batches)


def gather(project: Project, job_spec: JobSpec) -> SynthesisInputs:
    db, settings = project.db, SynthesisSettings.model_validate_json(job_spec.settings)
    found = (
        items.find_question(db, key) for key in tools.questions_read(db, [settings.synthesis_id])
    )
    texts = [item.content.text for item in found if item]
    left = sorted(set(map(int, job_spec.keys)) - tools.finished_batches(db, settings.synthesis_id))
    synthesizer = Synthesizer(
        prompts.load_template(project, "tools_propose"),
        prompts.load_template(project, "tools_implement"),
        Prompt("", settings.max_tokens, settings.temperature, settings.seed),
        project.settings.agent.web,
    )
    # A tool that someone has disabled is not to come back under another name.
    accepted: list[ToolCandidate] = [
        each for each in tools.list_all(db) if each.fate is ToolStatus.ACCEPTED
    ]
    return SynthesisInputs(
        synthesizer,
        {n: texts[n * QUESTIONS_PER_BATCH :][:QUESTIONS_PER_BATCH] for n in left},
        accepted,
    )


def perform(inputs: SynthesisInputs, model: Model) -> Iterator[tuple[int, SynthesisBatch]]:
    registered = list(inputs.registered)
    for number, questions in inputs.batches.items():
        batch = inputs.synthesizer.work_on(questions, registered, model)
        registered += [each for each in batch.candidates if each.fate is ToolStatus.ACCEPTED]
        yield number, batch


def store(db: Database, job_spec: JobSpec, done: tuple[int, SynthesisBatch]) -> str | None:
    (number, batch), settings = done, SynthesisSettings.model_validate_json(job_spec.settings)
    for candidate in batch.candidates:
        registry.register(db, candidate, Author(Source.MODEL, settings.model.label))
    tools.end_batch(db, settings.synthesis_id, number, batch.usage, finished=not batch.failure)
    return batch.failure


HANDLER = JobHandler(gather, perform, store)
