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
    """The batches of questions that are left, and the tools that exist already."""

    synthesizer: Synthesizer
    batches: dict[int, list[str]]
    """The texts of each batch's questions, by the batch's number."""
    accepted_tools: list[ToolCandidate]

    def __len__(self) -> int:
        return len(self.batches)


def gather(project: Project, job_spec: JobSpec) -> SynthesisInputs:
    """Collect the questions of the job's unfinished batches."""
    db = project.db
    settings = SynthesisSettings.model_validate_json(job_spec.settings)
    question_keys = tools.questions_read(db, [settings.synthesis_id])
    questions = [items.find_question(db, key) for key in question_keys]
    texts = [item.content.text for item in questions if item]
    unfinished = set(map(int, job_spec.keys)) - tools.finished_batches(db, settings.synthesis_id)
    batches = {}
    for number in sorted(unfinished):
        start = number * QUESTIONS_PER_BATCH
        batches[number] = texts[start : start + QUESTIONS_PER_BATCH]
    synthesizer = Synthesizer(
        propose_template=prompts.load_template(project, "tools_propose"),
        implement_template=prompts.load_template(project, "tools_implement"),
        base_prompt=Prompt("", settings.max_tokens, settings.temperature, settings.seed),
        web=project.settings.agent.web,
    )
    # Disabled tools are included, so that none comes back under another name.
    accepted: list[ToolCandidate] = [
        tool for tool in tools.list_all(db) if tool.status is ToolStatus.ACCEPTED
    ]
    return SynthesisInputs(synthesizer, batches, accepted)


def perform(inputs: SynthesisInputs, model: Model) -> Iterator[tuple[int, SynthesisBatch]]:
    """Yield each batch's number and candidate tools. Later batches see the accepted ones."""
    accepted = list(inputs.accepted_tools)
    for number, questions in inputs.batches.items():
        batch = inputs.synthesizer.synthesize(questions, accepted, model)
        accepted += [tool for tool in batch.candidates if tool.status is ToolStatus.ACCEPTED]
        yield number, batch


def store(db: Database, job_spec: JobSpec, result: tuple[int, SynthesisBatch]) -> str | None:
    """Register a batch's candidates, and return its failure if it has one."""
    number, batch = result
    settings = SynthesisSettings.model_validate_json(job_spec.settings)
    for candidate in batch.candidates:
        registry.register(db, candidate, Author(Source.MODEL, settings.model.label))
    tools.end_batch(db, settings.synthesis_id, number, batch.usage, finished=not batch.failure)
    return batch.failure


HANDLER = JobHandler(gather, perform, store)
