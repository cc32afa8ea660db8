"""The part of the answering job that is particular to an agent."""

from collections.abc import Iterator, Sequence

from cfgtui.engine import prompts
from cfgtui.engine.agent.episode import AgentConfig, Episode, EpisodeResult
from cfgtui.engine.agent.primitives import Primitives, PrimitivesConfig
from cfgtui.engine.jobs.settings import AgentSettings
from cfgtui.engine.models.interface import Model, Prompt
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

    The episodes take each turn together, to share a batch.
    """
    signatures = config.signatures()
    active = {}
    for position, (prompt, options) in enumerate(questions):
        primitives = Primitives(config.primitives_config, video_input, frames, model, prompt)
        active[position] = Episode(config, signatures, prompt, options, frames, primitives)
    turn_frames: Frames | None = frames
    while active:
        positions = list(active)
        turn_prompts = [episode.next_prompt() for episode in active.values()]
        for index, reply in model.ask(turn_prompts, turn_frames):
            position = positions[index]
            if ending := active[position].process_reply(reply):
                del active[position]
                yield position, ending
        turn_frames = None  # only the first turn shows the video
