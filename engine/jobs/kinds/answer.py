"""The answering job: one video's pending questions, put to a model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from PIL import Image

from cfgtui.engine import prompts
from cfgtui.engine.agent.episode import AgentConfig
from cfgtui.engine.jobs.kinds.agent_answers import make_agent_config, run_episodes
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.settings import AnswerSettings
from cfgtui.engine.models.interface import Model, Prompt, Reply, seed_for
from cfgtui.engine.models.replies import read_reply
from cfgtui.engine.models.video_input import VideoInput, open_video_input
from cfgtui.engine.prompts import Template
from cfgtui.engine.prompts.questions import render_question
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import answers, runs
from cfgtui.store.evaluation.answers import Answer, Outcome
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import EvaluationProtocol
from cfgtui.store.job_queue.jobs import JobSpec


@dataclass(frozen=True)
class PendingQuestion:
    """A question that the run has yet to answer."""

    key: str
    question: Question
    """As the model gets it, which may be without its options."""
    prompt: Prompt
    basis: str
    """What the answer depends on. If that changes later, the answer is stale."""
    protocol: EvaluationProtocol


@dataclass(frozen=True)
class AnswerInputs:
    """One video and its pending questions."""

    settings: AnswerSettings
    video_input: VideoInput
    questions: list[PendingQuestion]
    agent_config: AgentConfig | None
    """Set if the model answers as an agent, with tools."""

    def __len__(self) -> int:
        return len(self.questions)


def gather(project: Project, job_spec: JobSpec) -> AnswerInputs:
    """Build a prompt for each of the job's live questions that has no fresh answer."""
    assert job_spec.run_id is not None and job_spec.video_id is not None
    db, video_id = project.db, job_spec.video_id
    settings = AnswerSettings.model_validate_json(job_spec.settings)
    _check_prompts_unchanged(project, settings)
    unanswered = set(job_spec.keys) - answers.finished_keys(db, job_spec.run_id, video_id)
    fingerprint = videos.get(db, video_id).fingerprint
    template = prompts.load_template(project, "answer", settings.protocol)
    questions = []
    for item in items.questions_of(db, video_id):
        if item.key not in unanswered or not item.state.live:
            continue
        question = replace(item.content, options=()) if settings.without_options else item.content
        prompt = _make_prompt(template, settings, item.key, question)
        basis = answers.answer_basis(item.content, fingerprint)
        questions.append(PendingQuestion(item.key, question, prompt, basis, settings.protocol))
    video_input = open_video_input(project, video_id, settings)
    agent_config = make_agent_config(project, settings.agent) if settings.agent else None
    return AnswerInputs(settings, video_input, questions, agent_config)


def perform(inputs: AnswerInputs, model: Model) -> Iterator[Answer]:
    """Ask the questions. Those about the same clip share its frames and one batch."""
    by_clip: dict[tuple[float, float] | None, list[PendingQuestion]] = defaultdict(list)
    for pending in inputs.questions:
        by_clip[pending.question.clip].append(pending)
    for clip, questions in by_clip.items():
        try:
            frames = _frames_to_show(inputs, clip)
        except UserError as error:
            for pending in questions:
                yield _make_answer(pending, Reply(error=str(error)))
            continue
        if inputs.agent_config and frames:
            asked = [(pending.prompt, pending.question.options) for pending in questions]
            endings = run_episodes(inputs.agent_config, inputs.video_input, frames, asked, model)
            for position, ending in endings:
                answer = _make_answer(questions[position], ending.reply)
                yield replace(answer, outcome=ending.outcome or answer.outcome, trace=ending.trace)
            continue
        replies = model.ask([pending.prompt for pending in questions], frames)
        del frames  # a served model keeps only their JPEGs, and works on many videos at once
        for position, reply in replies:
            yield _make_answer(questions[position], reply)


def store(db: Database, job_spec: JobSpec, answer: Answer) -> str | None:
    """Save an answer, and return its error if it is one."""
    assert job_spec.run_id is not None
    if answer.outcome is Outcome.CUT_OFF and _limit_was_raised(db, job_spec):
        answer = replace(answer, basis=runs.OUTDATED_BASIS)  # a later job asks for it again
    # Another account's engine may be on the same run; the first answer stands.
    if answer.question_key not in answers.finished_keys(db, job_spec.run_id, job_spec.video_id):
        answers.save(db, job_spec.run_id, answer)
    return answer.error if answer.outcome is Outcome.ERROR else None


def _frames_to_show(inputs: AnswerInputs, clip: tuple[float, float] | None) -> Frames | None:
    """Sample the frames. Out of order, they keep the rising times, which would give it away."""
    settings = inputs.settings
    if settings.frames == 0:
        return None
    frames = inputs.video_input.frames(clip)
    if settings.frame_order is None:
        return frames
    pictures: list[Image.Image] = []
    for _, view in frames.by_view():
        order = list(range(len(view.pictures)))
        if settings.frame_order == "reversed":
            order.reverse()
        random = Random(seed_for(settings.seed, str(frames.seconds)))
        while len(order) > 1 and order == sorted(order):
            random.shuffle(order)
        pictures += [view.pictures[number] for number in order]
    return replace(frames, pictures=tuple(pictures))


def _limit_was_raised(db: Database, job_spec: JobSpec) -> bool:
    """Whether the run has been given a higher token limit since this job began."""
    (run,) = (run for run in runs.list_all(db) if run.id == job_spec.run_id)
    job_settings = AnswerSettings.model_validate_json(job_spec.settings)
    return AnswerSettings.model_validate(run.settings).allows_longer_replies_than(job_settings)


def _check_prompts_unchanged(project: Project, settings: AnswerSettings) -> None:
    agent = settings.agent
    agent_changed = agent is not None and agent.prompt_hash != prompts.agent_hash(project)
    if agent_changed or settings.prompt_hash != prompts.answering_hash(project, settings.protocol):
        raise UserError("The answering prompt changed during this run. Restore it, or start anew.")


def _make_prompt(
    template: Template, settings: AnswerSettings, key: str, question: Question
) -> Prompt:
    # Each question has its own seed, so that a resumed run samples as an unbroken one would.
    seed = seed_for(settings.seed, key)
    text = render_question(template, question)
    return Prompt(text, settings.max_tokens, settings.temperature, seed)


def _make_answer(pending: PendingQuestion, reply: Reply) -> Answer:
    if reply.error:
        failure = Outcome.CONTENT_FILTERED if reply.content_filtered else Outcome.ERROR
        return Answer(pending.key, failure, pending.basis, error=reply.error)
    outcome, text, choice = read_reply(
        reply.text, pending.question.options, cut_off=reply.cut_off, protocol=pending.protocol
    )
    return Answer(
        pending.key,
        outcome,
        pending.basis,
        raw_reply=reply.text,
        reply=text,
        choice=choice,
        usage=reply.usage,
        path=reply.path,
    )


HANDLER = JobHandler(gather, perform, store)
