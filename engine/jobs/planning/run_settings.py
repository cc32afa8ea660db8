"""Decide a run's settings. A resumed run keeps those that it has, unless they are given anew."""

from collections.abc import Mapping
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.jobs.planning.plan import count_notes
from cfgtui.engine.jobs.settings import AGENT_VERSION, AgentSettings, AnswerSettings
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs, tools
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.runs import Run, RunOrigin
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import EvaluationProtocol, ModelSpec
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind


@dataclass(frozen=True, kw_only=True)
class AnswerOverrides:
    """The `AnswerSettings` that a request sets. None keeps the run's own value, or the default."""

    frames: int | None = None
    fps: float | None = None
    frame_order: str | None = None
    max_pixels: int | None = None
    views: tuple[str, ...] | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    seed: int | None = None
    without_options: bool | None = None
    agent: AgentSettings | None = None


def model_of_run(project: Project, name: str) -> ModelSpec:
    """Return the model of the run to resume."""
    run = _find_resumable_run(project, name)
    if run is None:
        raise UserError(f"There is no run named {name!r} to resume. Give a model to start it.")
    return AnswerSettings.model_validate(run.settings).model


def agent_settings_for(
    project: Project,
    name: str,
    *,
    dynamic: bool | None,
    max_turns: int | None = None,
    min_calls: int | None = None,
) -> AgentSettings:
    """Return the agent settings for a new or a resumed run.

    A resumed run keeps its value for each argument that is None, and the tools that it began with.
    """
    run = _find_resumable_run(project, name)
    previous = AnswerSettings.model_validate(run.settings).agent if run else None
    if previous:
        fields = previous.model_dump()
    else:
        tool_settings = project.settings.agent
        fields = {
            "whisper": tool_settings.whisper,
            "web": tool_settings.web,
            "version": AGENT_VERSION,
        }

    if dynamic is not None and dynamic != fields.get("dynamic", False):
        fields["dynamic"] = dynamic
        fields["tools"] = _enabled_tool_ids(project.db) if dynamic else ()
        fields["syntheses"] = tools.synthesis_ids(project.db) if dynamic else ()
    if max_turns is not None:
        fields["max_turns"] = max_turns
    if min_calls is not None:
        fields["min_calls"] = min_calls
    fields["prompt_hash"] = prompts.agent_hash(project)

    settings = AgentSettings.model_validate(fields)
    if settings.min_calls > settings.max_turns:
        raise UserError("--min-calls above --max-turns would leave no turn to answer in.")
    return settings


def create_or_update_run(
    project: Project,
    name: str,
    model: ModelSpec,
    overrides: Mapping[str, object],
    system: str | None,
) -> tuple[Run, AnswerSettings, list[str]]:
    """Create the run, or apply the overrides to it. Return it, its settings and any warnings."""
    db = project.db
    run = _find_resumable_run(project, name)
    if run and system not in (None, run.system):
        raise UserError(f"The run {name!r} belongs to the system {run.system!r}. Use a new name.")
    new_values = {option: value for option, value in overrides.items() if value is not None}
    if run is None:
        settings = _make_settings(project, model, new_values)
        return runs.add(db, name, system, RunOrigin.ENGINE, settings.model_dump()), settings, []

    previous = AnswerSettings.model_validate(run.settings)
    # A run that has no answers yet may be corrected, as after a misspelt model.
    has_begun = runs.has_answers(db, run.id) or jobs.is_running(db, run.id, JobKind.ANSWER)
    kept = _kept_settings(project, previous, model, has_begun=has_begun)
    if "frames" in new_values or "fps" in new_values:
        # A run samples frames by count or by rate, so a new value for one clears the other.
        kept |= {"frames": None, "fps": None}
    settings = _make_settings(project, model, kept | new_values)
    notes = [] if has_begun else _inherited_settings_notes(name, settings, new_values)
    if settings == previous:
        return run, settings, notes

    if has_begun and (changes := _describe_changes(previous, settings)):
        raise UserError(
            f"The run {name!r} was made with {'; '.join(changes)}. "
            "Use a new name for other settings."
        )
    if settings.allows_longer_replies_than(previous):
        cut_off = runs.make_answers_stale(db, run.id, Outcome.CUT_OFF)
        notes += count_notes({"Cut-off answers to ask for again, with the higher limit": cut_off})
    jobs.delete_queued_and_paused(db, run.id, JobKind.ANSWER)
    runs.clear_held_out(db, run.id)
    runs.replace_settings(db, run.id, settings.model_dump())
    return run, settings, notes


def _make_settings(
    project: Project, model: ModelSpec, fields: Mapping[str, object]
) -> AnswerSettings:
    """Complete a run's settings with its model, its protocol and its prompt's hash."""
    protocol = EvaluationProtocol(str(fields.get("protocol", project.settings.protocol)))
    if fields.get("agent"):
        protocol = EvaluationProtocol.DEFAULT  # an agent's turns have a form of their own
    prompt_hash = prompts.answering_hash(project, protocol)
    return AnswerSettings.from_options(
        {**fields, "model": model, "protocol": protocol, "prompt_hash": prompt_hash}
    )


def _kept_settings(
    project: Project, previous: AnswerSettings, model: ModelSpec, *, has_begun: bool
) -> dict[str, object]:
    """Return the settings that a resumed run keeps, unless they are given anew.

    It follows a change of its default token limit, as in the model's entry, wherever it may.
    """
    kept = previous.model_dump()
    protocol = previous.protocol if has_begun else project.settings.protocol
    kept["protocol"] = protocol
    old_defaults = _default_settings(previous.model, previous.protocol)
    new_defaults = _default_settings(model, protocol)
    may_follow = not has_begun or new_defaults.allows_longer_replies_than(previous)
    if may_follow and new_defaults.max_tokens != old_defaults.max_tokens:
        del kept["max_tokens"]
    return kept


def _default_settings(model: ModelSpec, protocol: EvaluationProtocol) -> AnswerSettings:
    return AnswerSettings(model=model, protocol=protocol, prompt_hash="")


def _inherited_settings_notes(
    name: str, settings: AnswerSettings, new_values: Mapping[str, object]
) -> list[str]:
    """Return a warning if a run that has no answers keeps settings from an earlier attempt.

    Someone who starts again after a failure may expect the defaults.
    """
    defaults = _default_settings(settings.model, settings.protocol)
    inherited = [
        f"{option.replace('_', ' ')} {getattr(settings, option)}"
        for option in ("max_tokens", "max_pixels", "temperature")
        if option not in new_values and getattr(settings, option) != getattr(defaults, option)
    ]
    if not inherited:
        return []
    return [f"The run {name!r} was begun before, and keeps {', '.join(inherited)}."]


def _find_resumable_run(project: Project, name: str) -> Run | None:
    """Return the run if it exists. A run that the engine did not make is refused."""
    run = runs.find(project.db, name)
    if run and run.origin is not RunOrigin.ENGINE:
        origin = "imported" if run.origin is RunOrigin.IMPORT else "answered by people"
        raise UserError(f"The run {name!r} was {origin}, so it cannot go on here. Use a new name.")
    return run


def _enabled_tool_ids(db: Database) -> list[int]:
    tool_ids = [tool.id for tool in tools.list_all(db) if tool.enabled]
    if not tool_ids:
        raise UserError("No tool is enabled. Use `cfgtui tools synthesize` or `tools add`.")
    return tool_ids


def _describe_changes(previous: AnswerSettings, current: AnswerSettings) -> list[str]:
    """Describe each difference that could change an answer, as in "frames 2, not 3"."""
    new_values = current.decisive_settings()
    if current.allows_longer_replies_than(previous):
        del new_values["max_tokens"]  # it changes only the answers that were cut off
    changes = []
    for name, old_value in previous.decisive_settings().items():
        if name not in new_values or new_values[name] == old_value:
            continue
        if name == "prompt_hash":
            changes.append("another prompt")
        else:
            old, new = (
                "unset" if value is None else value for value in (old_value, new_values[name])
            )
            changes.append(f"{name} {old}, not {new}")
    return changes
