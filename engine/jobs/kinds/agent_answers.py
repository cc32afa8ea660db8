"""The part of the answering job that is particular to an agent."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from cfgtui.engine import prompts
from cfgtui.engine.agent.episode import AgentConfig, Episode, EpisodeResult
from cfgtui.engine.agent.primitives import Primitives, PrimitivesConfig
from cfgtui.engine.jobs.settings import AgentSettings
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.video_input import VideoInput
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import tools
from cfgtui.store.folder.project import CACHE_FOLDER, Project


def make_agent_config(project: Project, agent: AgentSettings) -> AgentConfig:
    """Gather the templates, tools and settings that a run's agent works with."""
    tool_settings = project.settings.agent
    if agent.web and not tool_settings.web:
        raise UserError("This run uses the web tools, and the project has turned them off.")
    primitives_config = PrimitivesConfig(
        tool_settings.model_copy(update={"whisper": agent.whisper, "web": agent.web}),
        project.folder / CACHE_FOLDER,
        prompts.load_template(project, "agent_look"),
        prompts.load_template(project, "agent_locate"),
        agent.version,
    )
    pinned_tools = {
        tool.name: tool.code for tool in tools.list_all(project.db) if tool.id in agent.tools
    }
    return AgentConfig(
        primitives_config,
        prompts.load_template(project, "agent_turn"),
        pinned_tools,
        agent.max_turns,
        agent.min_calls,
    )


def run_episodes(
    config: AgentConfig,
    video_input: VideoInput,
    frames: Frames,
    questions: Sequence[tuple[Prompt, Sequence[str]]],
    model: Model,
) -> Iterator[tuple[int, EpisodeResult]]:
    """Run an episode for each prompt and its options, and yield its position with its result.

    The episodes take each turn together.
    """
    signatures = config.signatures()
    active = {}
    for position, (prompt, options) in enumerate(questions):
        primitives = Primitives(config.primitives_config, video_input, frames, model, prompt)
        active[position] = Episode(config, signatures, prompt, options, frames, primitives)
    while active:
        for position, reply in _ask_next_turns(active, model):
            if ending := active[position].process_reply(reply):
                del active[position]
                yield position, ending


def _ask_next_turns(episodes: Mapping[int, Episode], model: Model) -> Iterator[tuple[int, Reply]]:
    """Yield each episode's position and next reply. Those with the same frames share a batch."""
    by_frames: dict[tuple[float, ...], list[int]] = defaultdict(list)
    for position, episode in episodes.items():
        by_frames[episode.frames.times if episode.frames else ()].append(position)
    # Every batch is asked for before any reply is read, so that a server works on all at once.
    batches = []
    for positions in by_frames.values():
        turn_prompts = [episodes[position].next_prompt() for position in positions]
        batches.append((positions, model.ask(turn_prompts, episodes[positions[0]].frames)))
    for positions, replies in batches:
        for index, reply in replies:
            yield positions[index], reply
