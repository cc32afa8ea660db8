"""What each run was: its model, what it saw, how it was asked, and who judged it."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from cfgtui.engine.analysis.run_records import RunDescription
from cfgtui.engine.models.settings import DEFAULT_FPS
from cfgtui.store.evaluation.runs import Run, RunOrigin
from cfgtui.store.folder.settings import ModelSpec

_HASH_CHARACTERS = 8


def describe_run(run: Run) -> RunDescription:
    """Describe a run from its stored settings."""
    settings = run.settings
    if run.origin is RunOrigin.PEOPLE:
        return RunDescription(judge=run.judge, source="people")
    if run.origin is RunOrigin.IMPORT or "model" not in settings:
        return RunDescription(judge=run.judge, source=settings.get("file", "an import"))
    temperature = settings.get("temperature")
    decoding = f"temperature {temperature:g}" if temperature else "greedy"
    if limit := settings.get("max_tokens"):
        decoding += f", at most {limit:,} tokens"
    prompt = settings["prompt_hash"][:_HASH_CHARACTERS]
    agent = settings.get("agent")
    return RunDescription(
        model=ModelSpec.model_validate(settings["model"]).label,
        frames=_describe_frames(settings),
        pixels=f"{settings['max_pixels']:,}",
        views=", ".join(settings.get("views", ())) or "all",
        prompt=f"{prompt}, without options" if settings.get("without_options") else prompt,
        protocol=run.protocol,
        decoding=decoding,
        agent=_describe_agent(agent) if agent else "no",
        judge=run.judge,
    )


def describe_repeats(runs: Sequence[Run]) -> RunDescription:
    """Describe the runs of one system together. A setting in which they differ lists each value."""
    descriptions = [describe_run(run) for run in runs]
    merged = {}
    for field in fields(RunDescription):
        values = dict.fromkeys(getattr(description, field.name) for description in descriptions)
        merged[field.name] = " / ".join(value for value in values if value) or None
    return RunDescription(**merged)


def _describe_frames(settings: Mapping[str, Any]) -> str:
    count = settings.get("frames")
    if count is not None:
        text = str(count)
    else:
        text = f"{settings.get('fps') or DEFAULT_FPS:g} a second"
        if limit := settings["model"].get("max_frames"):
            text += f", at most {limit}"
    if order := settings.get("frame_order"):
        text += f", {order}"
    return f"{text}, as one video" if settings["model"].get("frames_as") == "video" else text


def _describe_agent(agent: Mapping[str, Any]) -> str:
    tools = "dynamic" if agent["dynamic"] else "static"
    return f"{tools} tools, at most {agent['max_turns']} turns"
