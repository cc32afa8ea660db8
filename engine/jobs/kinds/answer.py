"""The answering job: one video's pending questions, put to a model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cfgtui.engine import prompts
from cfgtui.engine.agent.episode import AgentConfig, Episode
from cfgtui.engine.agent.primitives import Primitives, PrimitivesConfig
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.settings import AgentSettings, AnswerSettings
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
from cfgtui.store.evaluation import answers, tools
from cfgtui.store.evaluation.answers import Answer, Outcome
from cfgtui.store.folder.project import CACHE_FOLDER, Project
from cfgtui.store.job_queue.jobs import JobSpec


@dataclass(frozen=True)
class Asked:
    key: str
    question: Question
    prompt: Prompt
    basis: str


@dataclass(frozen=True)
class AnswerInputs:
    video_input: VideoInput
    asked: list[Asked]
    kit: AgentConfig | None
    """For an agent."""

    def __len__(self) -> int:
        return len(self.asked)


def gather(project: Project, job_spec: JobSpec) -> AnswerInputs:
    assert job_spec.run_id is not None and job_spec.video_id is not None
    settings = AnswerSettings.model_validate_json(job_spec.settings)
    agent = settings.agent
    changed = agent is not None and agent.prompt_hash != prompts.agent_hash(project)
    if changed or settings.prompt_hash != prompts.answering_hash(project):
        raise UserError("The answering prompt changed during this run. Restore it, or start anew.")
    wanted = set(job_spec.keys) - answers.finished_keys(
        project.db, job_spec.run_id, job_spec.video_id
    )
    fingerprint = videos.get(project.db, job_spec.video_id).fingerprint
    template = prompts.load_template(project, "answer")
    asked = []
    for item in items.questions_of(project.db, job_spec.video_id):
        if item.key in wanted and item.state.live:
            posed = replace(item.content, options=()) if settings.without_options else item.content
            prompt = _prompt(template, settings, item.key, posed)
            asked.append(
                Asked(item.key, posed, prompt, answers.answer_basis(item.content, fingerprint))
            )
    return AnswerInputs(
        open_video_input(project, job_spec.video_id, settings),
        asked,
        _kit(project, agent) if agent else None,
    )


def perform(inputs: AnswerInputs, model: Model) -> Iterator[Answer]:
    by_clip: dict[tuple[float, float] | None, list[Asked]] = defaultdict(list)
    for asked in inputs.asked:
        by_clip[asked.question.clip].append(asked)
    for clip, group in by_clip.items():
        try:
            frames = inputs.video_input.frames(clip)
        except UserError as error:
            yield from (_answer(asked, Reply(error=str(error))) for asked in group)
            continue
        if inputs.kit:
            yield from _as_agents(inputs.kit, inputs.video_input, frames, group, model)
            continue
        replies = model.ask([asked.prompt for asked in group], frames)
        del frames  # a served model keeps only their JPEGs, and has many videos in hand
        for position, reply in replies:
            yield _answer(group[position], reply)


def store(db: Database, job_spec: JobSpec, answer: Answer) -> str | None:
    assert job_spec.run_id is not None
    # Another account's engine may be on the same run; the first answer stands.
    if answer.question_key not in answers.finished_keys(db, job_spec.run_id, job_spec.video_id):
        answers.save(db, job_spec.run_id, answer)
    return answer.error


def _kit(project: Project, agent: AgentSettings) -> AgentConfig:
    now = project.settings.agent
    if agent.web and not now.web:
        raise UserError("This run uses the web tools, and the project has turned them off.")
    workshop = PrimitivesConfig(
        now.model_copy(update={"whisper": agent.whisper, "web": agent.web}),
        project.folder / CACHE_FOLDER,
        *(prompts.load_template(project, f"agent_{name}") for name in ("look", "locate")),
    )
    pinned = {tool.name: tool.code for tool in tools.list_all(project.db) if tool.id in agent.tools}
    return AgentConfig(
        workshop,
        prompts.load_template(project, "agent_turn"),
        pinned,
        agent.max_turns,
        agent.min_calls,
    )


def _as_agents(
    kit: AgentConfig, video_input: VideoInput, frames: Frames, group: list[Asked], model: Model
) -> Iterator[Answer]:
    """The questions take each turn together, so that they share a batch and its prefix."""
    offered, going = kit.signatures(), []
    for asked in group:
        primitives = Primitives(kit.workshop, video_input, frames, model, asked.prompt)
        going.append(
            (asked, Episode(kit, offered, asked.prompt, asked.question.options, frames, primitives))
        )
    shown: Frames | None = frames
    while going:
        ended = set()
        for at, reply in model.ask([episode.prompt() for _, episode in going], shown):
            asked, episode = going[at]
            if ending := episode.take(reply):
                ended.add(at)
                answer = _answer(asked, ending.reply)
                yield replace(answer, outcome=ending.outcome or answer.outcome, trace=ending.trace)
        going, shown = [each for at, each in enumerate(going) if at not in ended], None


def _prompt(template: Template, settings: AnswerSettings, key: str, question: Question) -> Prompt:
    # A seed for each question, so that a resumed run samples as an unbroken one would.
    seed = seed_for(settings.seed, key)
    return Prompt(
        render_question(template, question), settings.max_tokens, settings.temperature, seed
    )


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


HANDLER = JobHandler(gather, perform, store)
