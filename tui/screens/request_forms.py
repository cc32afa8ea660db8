"""The forms that start work, or end it: draft, filter, run, judge, export and cancel."""

from collections.abc import Callable, Sequence
from pathlib import Path

from cfgtui.engine import models, open_project
from cfgtui.engine.annotation.forms import Fields, parse_whole_number
from cfgtui.engine.annotation.search import validate_filter
from cfgtui.engine.formats.exports import FORMATS, export
from cfgtui.engine.formats.exports.selection import ExportOptions, parse_splits
from cfgtui.engine.jobs.planning.drafting import plan_captions, plan_filtering, plan_questions
from cfgtui.engine.jobs.planning.plan import Plan
from cfgtui.engine.jobs.planning.runs import (
    agent_settings_for,
    model_of_run,
    plan_judging,
    plan_run,
)
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.settings import (
    DEFAULT_QUESTIONS_PER_VIDEO,
    FilterSettings,
    JudgeSettings,
    QuestionDraftSettings,
)
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.tui.formatting import pluralize
from cfgtui.tui.reports.export import export_summary
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen

_NO_YES = {"": "no", "1": "yes"}
_STEPS = {
    "captions": "caption, from the frames",
    "questions": "questions, from the caption",
    "filter": "filter the easy questions",
}
_TOKENS = Field("max_tokens", "Most tokens in a reply (empty: the usual)")
_URL = Field("base_url", "Base URL, for openai:MODEL")


async def open_run_form(screen: BaseScreen) -> None:
    def plan(project: Project, values: Fields) -> Sequence[Plan]:
        frames, limit = (
            parse_whole_number(values[n], n.capitalize(), 1) for n in ("frames", "limit")
        )
        name = values["name"].strip()
        model = _model(
            project, values, None if values["model"].strip() else model_of_run(project, name)
        )
        dynamic = values["agent"] == "dynamic"
        agent = agent_settings_for(project, name, dynamic=dynamic) if values["agent"] else None
        options = {"frames": frames, "agent": agent, **_token_limit(values)}
        return [plan_run(project, name, model, options, limit=limit)]

    fields = [
        Field("name", "Run: a new name, or one to resume"),
        _model_field(screen),
        _URL,
        Field("frames", "Frames a video (empty: 4 a second)"),
        Field("limit", "Only the first N questions (empty: all)"),
        Field(
            "agent", "As an agent", {"": "no", "static": "static tools", "dynamic": "dynamic tools"}
        ),
        _TOKENS,
    ]
    await _ask_for_work(screen, "Run a model", fields, {}, plan)


async def open_judge_form(screen: BaseScreen) -> None:
    app_context = screen.app_context
    names = [
        run.name for run in await app_context.run_action(runs.list_all, app_context.project.db)
    ]
    if not names:
        raise UserError("There is no run to judge yet.")

    def plan(project: Project, values: Fields) -> Sequence[Plan]:
        settings = JudgeSettings.from_options(
            {"model": _model(project, values), **_token_limit(values)}
        )
        return [plan_judging(project, values["run"], settings, record=bool(values["record"]))]

    fields = [
        Field("run", "Run", {name: name for name in names}),
        _model_field(screen),
        _URL,
        Field("record", "Replace the run's judge of record", _NO_YES),
        _TOKENS,
    ]
    await _ask_for_work(screen, "Judge", fields, {"run": names[-1]}, plan)


async def open_cancel_form(screen: BaseScreen) -> None:
    app_context = screen.app_context
    left = [
        p
        for p in await app_context.run_action(control.my_progress, app_context.project)
        if p.open_jobs or p.paused or p.failed
    ]
    if not left:
        raise UserError("No job of yours is left to cancel.")

    async def cancel(values: Fields) -> str:
        count = await app_context.run_action(
            control.cancel, app_context.project, values["run"] or None
        )
        return f"Cancelled {pluralize(count, 'job')}. Finished results stay."

    choices = {"": "all of mine"} | {each.run: f"those of {each.run}" for each in left if each.run}
    await FormScreen(screen, "Cancel jobs", [Field("run", "Jobs", choices)], {}, cancel).open()


async def open_export_form(screen: BaseScreen) -> None:
    app_context = screen.app_context

    def write(values: Fields) -> str:
        if not (out := values["out"].strip()):
            raise UserError("Name a folder to export into.")
        item_filter = validate_filter(
            app_context.project, ItemFilter(values["task"].strip(), tag=values["tag"].strip())
        )
        wanted = ExportOptions(bool(values["all"]), item_filter, parse_splits(values["split"]))
        return export_summary(
            export(app_context.project, values["format"], Path(out).expanduser(), wanted)
        )

    fields = [
        Field("format", "Format", {name: name for name in FORMATS}),
        Field("out", "Folder"),
        Field("all", "Items", {"": "verified only", "1": "all, with their states"}),
        Field("task", "Only this task (empty: all)"),
        Field("tag", "Only this tag, as NAME or NAME=VALUE"),
        Field("split", "Split by video, as in train=80,test=20"),
    ]
    values = {"format": "cfg-bench", "out": str(app_context.project.folder / "export")}
    await FormScreen(
        screen, "Export", fields, values, lambda v: app_context.run_report(write, v)
    ).open()


async def open_draft_form(screen: BaseScreen, video: Video | None) -> None:
    """For one video, or for the whole project."""
    scope = None if video is None else [video.id]

    def plan(project: Project, values: Fields) -> Sequence[Plan]:
        model, redo = _model(project, values), bool(values["redo"])
        number = parse_whole_number(values["number"], "The number", 1)
        screen.app_context.last_draft_model = {name: values[name] for name in ("model", "base_url")}
        given = {"model": model, **_token_limit(values)}
        if values["step"] == "captions":
            watching = FrameSettings.from_options(given | {"frames": number})
            return [plan_captions(project, watching, scope, redo=redo)]
        if values["step"] == "questions":
            drafting, count = (
                QuestionDraftSettings.from_options(given),
                number or DEFAULT_QUESTIONS_PER_VIDEO,
            )
            return [plan_questions(project, drafting, scope, per_video=count, redo=redo)]
        settings = FilterSettings.from_options(given | {"judge": JudgeSettings(model=model)})
        return plan_filtering(project, settings, scope)

    fields = [
        Field("step", "Step", _STEPS),
        _model_field(screen),
        _URL,
        Field(
            "number",
            f"Frames for a caption (4 a second), or questions a video ({DEFAULT_QUESTIONS_PER_VIDEO})",
        ),
        Field("redo", "Redo the drafts that nobody has touched", _NO_YES),
        _TOKENS,
    ]
    title = f"Draft for {video.name if video else 'every video'}"
    await _ask_for_work(
        screen, title, fields, {"step": "captions", **screen.app_context.last_draft_model}, plan
    )


async def _ask_for_work(
    screen: BaseScreen,
    title: str,
    fields: Sequence[Field],
    values: Fields,
    plan: Callable[[Project, Fields], Sequence[Plan]],
) -> None:
    app_context = screen.app_context

    def start(typed: Fields) -> str:
        with open_project(
            app_context.project.folder
        ) as project:  # anew, for models named meanwhile
            plans = plan(project, typed)
            control.start(project)
        queued = sum(each.queued for each in plans)
        said = f"Queued {pluralize(queued, 'request')}." if queued else "Nothing to do."
        return " ".join([said, *(note for each in plans for note in each.notes)])

    await FormScreen(
        screen, title, fields, values, lambda typed: app_context.run_action(start, typed)
    ).open()


def _token_limit(values: Fields) -> dict[str, object]:
    return {"max_tokens": parse_whole_number(values["max_tokens"], "The most tokens", 1)}


def _model_field(screen: BaseScreen) -> Field:
    named = "".join(f"{name}, " for name in screen.app_context.project.settings.models)
    return Field("model", f"Model: {named}hf:ID_OR_FOLDER or openai:MODEL")


def _model(project: Project, values: Fields, otherwise: ModelSpec | None = None) -> ModelSpec:
    base_url = values["base_url"].strip() or None
    if not (otherwise or values["model"].strip()):
        raise UserError("Name a model.")
    return models.resolve_model(project, otherwise or values["model"].strip(), base_url=base_url)
