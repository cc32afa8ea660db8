"""The forms that run, judge, draft, filter, export and cancel. Each turns into one request."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from cfgtui.engine import open_project
from cfgtui.engine.annotation.forms import Fields, parse_whole_number
from cfgtui.engine.jobs.settings import DEFAULT_QUESTIONS_PER_VIDEO
from cfgtui.engine.models.settings import DEFAULT_FPS
from cfgtui.engine.services import engine_control
from cfgtui.engine.services.exports import FORMAT_NAMES, ExportRequest, export
from cfgtui.engine.services.requests import (
    DraftCaptionsRequest,
    DraftQuestionsRequest,
    FilterRequest,
    JudgeRequest,
    Request,
    RunRequest,
    ToolSet,
)
from cfgtui.engine.services.submission import runs_to_judge, submit
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.tui.formatting import pluralize
from cfgtui.tui.reports.export import export_summary
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import NO_OR_YES, Field, FormScreen

_AGENT_CHOICES = {"": "no", "static": "static tools", "dynamic": "dynamic tools"}
_DRAFT_STEPS = {
    "captions": "caption, from the frames",
    "questions": "questions, from the caption",
    "filter": "filter the easy questions",
}
_BASE_URL_FIELD = Field("base_url", "Base URL, for openai:MODEL")
_MAX_TOKENS_FIELD = Field("max_tokens", "Most tokens in a reply (empty: the default)")


async def open_run_form(screen: BaseScreen) -> None:
    """Open the form that starts or resumes a run."""
    fields = [
        Field("name", "Run: a new name, or one to resume"),
        _model_field(screen),
        _BASE_URL_FIELD,
        Field("frames", f"Frames a video (empty: {DEFAULT_FPS:g} a second)"),
        Field("limit", "Only the first N questions (empty: all)"),
        Field("agent", "As an agent", _AGENT_CHOICES),
        _MAX_TOKENS_FIELD,
    ]
    await _open_request_form(screen, "Run a model", fields, {}, _run_request)


async def open_judge_form(screen: BaseScreen, run: str | None = None) -> None:
    """Open the form that judges a run, with this run selected, or else the newest."""
    app_context = screen.app_context
    names = await app_context.run_action(runs_to_judge, app_context.project)
    fields = [
        Field("run", "Run", {name: name for name in names}),
        _model_field(screen),
        _BASE_URL_FIELD,
        Field("record", "Replace the run's judge of record", NO_OR_YES),
        _MAX_TOKENS_FIELD,
    ]
    await _open_request_form(screen, "Judge", fields, {"run": run or names[-1]}, _judge_request)


async def open_draft_form(screen: BaseScreen, video: Video | None) -> None:
    """Open the form that drafts or filters, for one video or, with None, for every video."""
    app_context = screen.app_context

    def make_request(values: Fields) -> Request:
        app_context.last_draft_model = {"model": values["model"], "base_url": values["base_url"]}
        return _draft_request(values, video)

    number_label = (
        f"Frames for a caption ({DEFAULT_FPS:g} a second), "
        f"or questions a video ({DEFAULT_QUESTIONS_PER_VIDEO})"
    )
    fields = [
        Field("step", "Step", _DRAFT_STEPS),
        _model_field(screen),
        _BASE_URL_FIELD,
        Field("number", number_label),
        Field("redo", "Redo the drafts that nobody has touched", NO_OR_YES),
        _MAX_TOKENS_FIELD,
    ]
    title = f"Draft for {video.name if video else 'every video'}"
    initial_values = {"step": "captions", **app_context.last_draft_model}
    await _open_request_form(screen, title, fields, initial_values, make_request)


async def open_export_form(screen: BaseScreen, item_filter: ItemFilter | None = None) -> None:
    """Open the form that exports the project's items, or those of a filter."""
    app_context = screen.app_context

    async def on_submit(values: Fields) -> str:
        request = _export_request(values, item_filter)
        report = await app_context.run_report(export, app_context.project, request)
        return "\n".join([export_summary(report), *report.warnings])

    fields = [
        Field("format", "Format", {name: name for name in FORMAT_NAMES}),
        Field("out", "Folder"),
        Field("all", "Items", {"": "verified only", "1": "all, with their states"}),
        Field("task", "Only this task (empty: all)"),
        Field("tag", "Only this tag, as NAME or NAME=VALUE"),
        Field("split", "Split by video, as in train=80,test=20"),
    ]
    if item_filter:
        fields = [field for field in fields if field.name not in ("task", "tag")]
    title = f"Export {item_filter}" if item_filter else "Export"
    initial_values = {"format": "cfg-bench", "out": str(app_context.project.folder / "export")}
    await FormScreen(screen, title, fields, initial_values, on_submit).open()


async def open_cancel_form(screen: BaseScreen) -> None:
    """Open the form that cancels all of the user's jobs, or those of one run."""
    app_context = screen.app_context
    jobs = await app_context.run_action(engine_control.my_unfinished_jobs, app_context.project)
    if not jobs:
        raise UserError("No job of yours is left to cancel.")

    async def on_submit(values: Fields) -> str:
        run = values["run"] or None
        count = await app_context.run_action(engine_control.cancel, app_context.project, run)
        return f"Cancelled {pluralize(count, 'job')}. Finished results stay."

    choices = {"": "all of mine"} | {job.run: f"those of {job.run}" for job in jobs if job.run}
    await FormScreen(screen, "Cancel jobs", [Field("run", "Jobs", choices)], {}, on_submit).open()


async def _open_request_form(
    screen: BaseScreen,
    title: str,
    fields: Sequence[Field],
    initial_values: Fields,
    make_request: Callable[[Fields], Request],
) -> None:
    """Open a form whose values become a request for the engine."""
    app_context = screen.app_context

    def submit_request(request: Request) -> str:
        # The project is opened anew, to see models that were added to cfgtui.toml meanwhile.
        with open_project(app_context.project.folder) as project:
            submission = submit(replace(project, user=app_context.project.user), request)
        if submission.queued:
            summary = f"Queued {pluralize(submission.queued, 'request')}."
        else:
            summary = "Nothing to do."
        return " ".join([summary, *submission.notes])

    async def on_submit(values: Fields) -> str:
        return await app_context.run_action(submit_request, make_request(values))

    await FormScreen(screen, title, fields, initial_values, on_submit).open()


def _run_request(values: Fields) -> RunRequest:
    return RunRequest(
        name=values["name"].strip(),
        model=values["model"].strip() or None,
        base_url=_base_url(values),
        frames=parse_whole_number(values["frames"], "Frames", 1),
        limit=parse_whole_number(values["limit"], "Limit", 1),
        tools=cast(ToolSet, values["agent"]) if values["agent"] else None,
        max_tokens=_max_tokens(values),
    )


def _judge_request(values: Fields) -> JudgeRequest:
    return JudgeRequest(
        runs=[values["run"]],
        model=values["model"].strip(),
        base_url=_base_url(values),
        record=bool(values["record"]),
        max_tokens=_max_tokens(values),
    )


def _draft_request(values: Fields, video: Video | None) -> Request:
    model = values["model"].strip()
    base_url = _base_url(values)
    videos = [video.id] if video else None
    number = parse_whole_number(values["number"], "The number", 1)
    redo = bool(values["redo"])
    max_tokens = _max_tokens(values)
    if values["step"] == "captions":
        return DraftCaptionsRequest(
            model=model,
            base_url=base_url,
            videos=videos,
            frames=number,
            redo=redo,
            max_tokens=max_tokens,
        )
    if values["step"] == "questions":
        return DraftQuestionsRequest(
            model=model,
            base_url=base_url,
            videos=videos,
            per_video=number,
            redo=redo,
            max_tokens=max_tokens,
        )
    return FilterRequest(model=model, base_url=base_url, videos=videos, max_tokens=max_tokens)


def _export_request(values: Fields, item_filter: ItemFilter | None) -> ExportRequest:
    out = values["out"].strip()
    return ExportRequest(
        format=values["format"],
        # An empty name goes on as it is, to be refused. As a path it would be the current folder.
        out=Path(out).expanduser() if out else "",
        all_states=bool(values["all"]),
        item_filter=item_filter
        or ItemFilter(task=values["task"].strip(), tag=values["tag"].strip()),
        split=values["split"],
    )


def _model_field(screen: BaseScreen) -> Field:
    named_models = "".join(f"{name}, " for name in screen.app_context.project.settings.models)
    return Field("model", f"Model: {named_models}hf:ID_OR_FOLDER or openai:MODEL")


def _base_url(values: Fields) -> str | None:
    return values["base_url"].strip() or None


def _max_tokens(values: Fields) -> int | None:
    return parse_whole_number(values["max_tokens"], "The most tokens", 1)
