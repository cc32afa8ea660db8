"""The judging job: one video's open answers, graded by a model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Generic, TypeVar

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.kinds.rubric import Rubric
from cfgtui.engine.jobs.settings import JudgeSettings
from cfgtui.engine.models.interface import Model, Prompt
from cfgtui.engine.models.retrying import MAX_ATTEMPTS_PER_PROMPT, retry_until_valid
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.evaluation import judgments, results
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.results import Result
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue.jobs import JobSpec

S = TypeVar("S")


@dataclass(frozen=True)
class Case(Generic[S]):
    subject: S
    rubric: Rubric
    prompt: Prompt


@dataclass(frozen=True)
class JudgeInputs(Generic[S]):
    model: ModelSpec
    cases: list[Case[S]]

    def __len__(self) -> int:
        return len(self.cases)


@dataclass(frozen=True)
class Graded(Generic[S]):
    subject: S
    judge: str
    attempts: list[Judgment]
    """Every reply, the last being the outcome."""


def gather(project: Project, job_spec: JobSpec) -> JudgeInputs[Result]:
    assert job_spec.run_id is not None
    settings = JudgeSettings.model_validate_json(job_spec.settings)
    db, judge = project.db, settings.model.label
    waiting = results.unjudged(db, job_spec.run_id, judge, job_spec.keys, settings.repeat)
    replies = ((result, _question_of(db, result), result.reply or "") for result in waiting)
    return to_grade(project, job_spec, replies)


def perform(inputs: JudgeInputs[S], model: Model) -> Iterator[Graded[S]]:
    cases = inputs.cases
    asked = [each.prompt for each in cases]
    for at, attempts in retry_until_valid(model, asked, None, lambda n, r: cases[n].rubric.read(r)):
        yield Graded(cases[at].subject, inputs.model.label, attempts)


def store(db: Database, job_spec: JobSpec, graded: Graded[Result]) -> str | None:
    judge, result = Author(Source.MODEL, graded.judge), graded.subject
    repeat = JudgeSettings.model_validate_json(job_spec.settings).repeat
    for judgment in graded.attempts:
        judgments.add(db, result.answer_id, judgment, judge, result.judging_basis, repeat)
    return graded.attempts[-1].failure


def to_grade(
    project: Project, job_spec: JobSpec, replies: Iterable[tuple[S, Question, str]]
) -> JudgeInputs[S]:
    """What a judge is asked about some replies on one video."""
    settings = JudgeSettings.model_validate_json(job_spec.settings)
    caption = (
        None if job_spec.video_id is None else items.caption_text(project.db, job_spec.video_id)
    )
    template = cache(partial(prompts.load_template, project))
    seed = settings.repeat * MAX_ATTEMPTS_PER_PROMPT  # as each attempt takes the next seed
    cases = []
    for subject, question, reply in replies:
        task = project.settings.tasks.get(question.task)
        # A closed question that was asked without its options is still only right or wrong.
        rubric = Rubric(None if question.closed else caption, question.gated)
        text = template(rubric.template).render(
            caption=caption,
            task=task.name if task else question.task,
            question=question.text,
            reference=question.answer,
            candidate=reply,
            gated=question.gated,
            gate=project.settings.gate,
            false_premise=question.false_premise if question.gated else "",
            really=question.really if question.gated else "",
        )
        prompt = Prompt(text, settings.max_tokens, settings.temperature, seed, rubric.schema)
        cases.append(Case(subject, rubric, prompt))
    return JudgeInputs(settings.model, cases)


def _question_of(db: Database, result: Result) -> Question:
    """The project's own question, else what an imported row said of it."""
    if item := items.find_question(db, result.question_key):
        return item.content
    texts = (result.task_type, result.question, result.reference)
    task, text, reference = (each or "" for each in texts)
    return Question(task, text, reference, gated=result.gated)


HANDLER = JobHandler(gather, perform, store)
