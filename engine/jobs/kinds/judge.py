"""The judging job: one video's open answers, graded by a model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Generic, TypeVar

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.kinds.rubric import Rubric
from cfgtui.engine.jobs.settings import JudgeSettings
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.retrying import MAX_ATTEMPTS_PER_PROMPT, retry_until_valid
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import judgments, results
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.results import Result
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue.jobs import JobSpec

S = TypeVar("S")
"""What is judged: a run's result, or one of the filter's probes."""


@dataclass(frozen=True)
class JudgeCase(Generic[S]):
    """One reply to judge, with its rubric and the judge's prompt."""

    subject: S
    rubric: Rubric
    prompt: Prompt


@dataclass(frozen=True)
class JudgeInputs(Generic[S]):
    """The judge, and the replies on one video that it is to grade."""

    model: ModelSpec
    cases: list[JudgeCase[S]]

    def __len__(self) -> int:
        return len(self.cases)


@dataclass(frozen=True)
class JudgedCase(Generic[S]):
    """What the judge made of one reply."""

    subject: S
    judge: str
    attempts: list[Judgment]
    """One for each reply of the judge. The last is the outcome."""


def gather(project: Project, job_spec: JobSpec) -> JudgeInputs[Result]:
    """Build a case for each of the job's answers that this judge has yet to grade."""
    assert job_spec.run_id is not None
    settings = JudgeSettings.model_validate_json(job_spec.settings)
    db = project.db
    judge = settings.model.label
    unjudged = results.unjudged(db, job_spec.run_id, judge, job_spec.keys, settings.repeat)
    replies = ((result, _question_of(db, result), result.reply or "") for result in unjudged)
    return make_inputs(project, job_spec, replies)


def perform(inputs: JudgeInputs[S], model: Model) -> Iterator[JudgedCase[S]]:
    """Ask the judge about each case, and again if its reply is unusable."""
    cases = inputs.cases

    def parse(position: int, reply: Reply) -> Judgment:
        return cases[position].rubric.read(reply)

    case_prompts = [case.prompt for case in cases]
    for position, attempts in retry_until_valid(model, case_prompts, None, parse):
        yield JudgedCase(cases[position].subject, inputs.model.label, attempts)


def store(db: Database, job_spec: JobSpec, judged: JudgedCase[Result]) -> str | None:
    """Save every attempt, and return the failure if the last one is unusable too."""
    judge = Author(Source.MODEL, judged.judge)
    result = judged.subject
    repeat = JudgeSettings.model_validate_json(job_spec.settings).repeat
    for judgment in judged.attempts:
        judgments.add(db, result.answer_id, judgment, judge, result.judging_basis, repeat)
    return judged.attempts[-1].failure


def make_inputs(
    project: Project, job_spec: JobSpec, replies: Iterable[tuple[S, Question, str]]
) -> JudgeInputs[S]:
    """Build the judge's prompts for some replies on the job's video."""
    settings = JudgeSettings.model_validate_json(job_spec.settings)
    if settings.protocol is not project.settings.protocol:
        raise UserError("The protocol changed after this was queued. Give the command again.")
    caption = None
    if job_spec.video_id is not None:
        caption = items.caption_text(project.db, job_spec.video_id)
    load_template = cache(partial(prompts.load_template, project, protocol=settings.protocol))
    seed = settings.repeat * MAX_ATTEMPTS_PER_PROMPT  # as each attempt takes the next seed
    cases = []
    for subject, question, reply in replies:
        task = project.settings.tasks.get(question.task)
        # A closed question that was asked without its options is still only right or wrong.
        rubric = Rubric(None if question.closed else caption, question.gated)
        text = load_template(rubric.template).render(
            caption=caption,
            task=task.name if task else question.task,
            task_code=question.task,
            asks=task.asks if task else "",
            question=question.text,
            reference=question.answer,
            candidate=reply,
            gated=question.gated,
            gate=project.settings.gate_rule,
            false_premise=question.false_premise if question.gated else "",
            really=question.really if question.gated else "",
        )
        prompt = Prompt(text, settings.max_tokens, settings.temperature, seed, rubric.schema)
        cases.append(JudgeCase(subject, rubric, prompt))
    return JudgeInputs(settings.model, cases)


def _question_of(db: Database, result: Result) -> Question:
    """The project's own question, or else the one that came with an imported result."""
    if item := items.find_question(db, result.question_key):
        return item.content
    return Question(
        result.task_type or "", result.question or "", result.reference or "", gated=result.gated
    )


HANDLER = JobHandler(gather, perform, store)
