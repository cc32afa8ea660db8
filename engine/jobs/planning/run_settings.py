"""Decide a run's settings. A resumed run keeps those that it has, unless they are given anew."""

from collections.abc import Mapping
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.jobs.settings import AGENT_VERSION, AgentSettings, AnswerSettings
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs, tools
from cfgtui.store.evaluation.runs import Run, RunOrigin
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind


@dataclass(frozen=True, kw_only=True)
class AnswerOverrides:
    """The `AnswerSettings` that a request sets. None keeps the run's own value, or the default."""

    frames: int | None = None
    fps: float | None = None
    max_pixels: int | None = None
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
) -> tuple[Run, AnswerSettings]:
    """Create the run, or apply the overrides to it, and return it with its settings."""
    db = project.db
    run = _find_resumable_run(project, name)
    if run and system not in (None, run.system):
        raise UserError(f"The run {name!r} belongs to the system {run.system!r}. Use a new name.")

    fields = dict(run.settings) if run else {}
    new_values = {option: value for option, value in overrides.items() if value is not None}
    if "frames" in new_values or "fps" in new_values:
        # A run samples frames by count or by rate, so a new value for one clears the other.
        fields |= {"frames": None, "fps": None}
    fields |= new_values
    fields |= {"prompt_hash": prompts.answering_hash(project), "model": model}
    settings = AnswerSettings.from_options(fields)
    if run is None:
        return runs.add(db, name, system, RunOrigin.ENGINE, settings.model_dump()), settings

    previous = AnswerSettings.model_validate(run.settings)
    if settings != previous:
        changes = _describe_changes(previous, settings)
        # A run that has no answers yet may be corrected, as after a misspelt model.
        has_begun = runs.has_answers(db, run.id) or jobs.is_running(db, run.id, JobKind.ANSWER)
        if changes and has_begun:
            raise UserError(
                f"The run {name!r} was made with {'; '.join(changes)}. "
                "Use a new name for other settings."
            )
        jobs.delete_queued_and_paused(db, run.id, JobKind.ANSWER)
        runs.clear_held_out(db, run.id)
        runs.replace_settings(db, run.id, settings.model_dump())
    return run, settings


def inherited_settings_note(
    project: Project, name: str, overrides: Mapping[str, object]
) -> str | None:
    """Return a warning if a run that has no answers keeps settings from an earlier attempt.

    Someone who starts again after a failure may expect the defaults.
    """
    run = _find_resumable_run(project, name)
    if run is None or runs.has_answers(project.db, run.id):
        return None
    inherited = []
    for option in ("max_tokens", "max_pixels", "temperature"):
        value = run.settings[option]
        if overrides.get(option) is None and value != AnswerSettings.model_fields[option].default:
            inherited.append(f"{option.replace('_', ' ')} {value}")
    if not inherited:
        return None
    return f"The run {name!r} was begun before, and keeps {', '.join(inherited)}."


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
    changes = []
    for name, old_value in previous.decisive_settings().items():
        if name not in new_values or new_values[name] == old_value:
            continue
        if name == "prompt_hash":
            changes.append("another prompt")
        else:
            changes.append(f"{name} {old_value}, not {new_values[name]}")
    return changes
