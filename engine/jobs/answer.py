"""The answering job: one video's pending questions, put to a model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kind import Kind
from cfgtui.engine.jobs.settings import AnswerSettings
from cfgtui.engine.jobs.watching import Footage, footage, wording
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.replies import read_reply
from cfgtui.engine.prompts import Template
from cfgtui.store import answers, items, videos
from cfgtui.store.answers import Answer, Outcome
from cfgtui.store.content import Question, digest
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.jobs import Work
from cfgtui.store.project import Project


@dataclass(frozen=True)
class Asked:
    key: str
    question: Question
    prompt: Prompt
    basis: str


@dataclass(frozen=True)
class AnswerInputs:
    footage: Footage
    asked: list[Asked]

    def __len__(self) -> int:
        return len(self.asked)


def gather(project: Project, work: Work) -> AnswerInputs:
    assert work.run_id is not None and work.video_id is not None
    settings = AnswerSettings.model_validate_json(work.settings)
    if settings.prompt_hash != prompts.answering_hash(project):
        raise UserError("The answering prompt changed during this run. Restore it, or start anew.")
    wanted = set(work.keys) - answers.finished_keys(project.db, work.run_id, work.video_id)
    fingerprint = videos.get(project.db, work.video_id).fingerprint
    template = prompts.template(project, "answer")
    asked = []
    for item in items.questions_of(project.db, work.video_id):
        if item.key in wanted and item.state.live:
            posed = replace(item.content, options=()) if settings.without_options else item.content
            prompt = _prompt(template, settings, item.key, posed)
            asked.append(
                Asked(item.key, posed, prompt, answers.basis_of(item.content, fingerprint))
            )
    return AnswerInputs(footage(project, work.video_id, settings), asked)


def perform(inputs: AnswerInputs, model: Model) -> Iterator[Answer]:
    by_clip: dict[tuple[float, float] | None, list[Asked]] = defaultdict(list)
    for asked in inputs.asked:
        by_clip[asked.question.clip].append(asked)
    for clip, group in by_clip.items():
        try:
            frames = inputs.footage.frames(clip)
        except UserError as error:
            yield from (_answer(asked, Reply(error=str(error))) for asked in group)
            continue
        replies = model.ask([asked.prompt for asked in group], frames)
        del frames  # a served model keeps only their JPEGs, and has many videos in hand
        for position, reply in replies:
            yield _answer(group[position], reply)


def store(db: Database, work: Work, answer: Answer) -> str | None:
    assert work.run_id is not None
    # Another account's engine may be on the same run; the first answer stands.
    if answer.question_key not in answers.finished_keys(db, work.run_id, work.video_id):
        answers.put(db, work.run_id, answer)
    return answer.error


def _prompt(template: Template, settings: AnswerSettings, key: str, question: Question) -> Prompt:
    # A seed for each question, so that a resumed run samples as an unbroken one would.
    seed = int(digest(settings.seed, key), 16) % 2**31
    return Prompt(wording(template, question), settings.max_tokens, settings.temperature, seed)


def _answer(asked: Asked, reply: Reply) -> Answer:
    if reply.error:
        return Answer(asked.key, Outcome.ERROR, asked.basis, error=reply.error)
    outcome, text, choice = read_reply(reply.text, asked.question.options, cut_off=reply.cut_off)
    return Answer(
        asked.key,
        outcome,
        asked.basis,
        reply.text,
        text,
        choice,
        usage=reply.usage,
        path=reply.path,
    )


KIND = Kind(gather, perform, store)
