"""The forms that start work, or end it: draft, filter, run, judge, export and cancel."""

from collections.abc import Callable, Sequence
from pathlib import Path

from cfgtui.engine import models, open_project
from cfgtui.engine.formats.exports import FORMATS, export
from cfgtui.engine.formats.exports.selection import Wanted, splits_from
from cfgtui.engine.jobs import control
from cfgtui.engine.jobs.plan import Plan
from cfgtui.engine.jobs.plan_drafts import plan_captions, plan_filtering, plan_questions
from cfgtui.engine.jobs.plan_runs import agent_for, model_of, plan_judging, plan_run
from cfgtui.engine.jobs.settings import (
    USUAL_QUESTIONS,
    FilterSettings,
    JudgeSettings,
    QuestionDrafting,
    Watching,
)
from cfgtui.engine.workflow.forms import Fields, whole_number
from cfgtui.engine.workflow.searching import checked
from cfgtui.store import runs
from cfgtui.store.errors import UserError
from cfgtui.store.narrowing import Narrowing
from cfgtui.store.project import Project
from cfgtui.store.settings import ModelSpec
from cfgtui.store.videos import Video
from cfgtui.tui.reports.export import export_summary
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.wording import counted

_NO_YES = {"": "no", "1": "yes"}
_STEPS = {
    "captions": "caption, from the frames",
    "questions": "questions, from the caption",
    "filter": "filter the easy questions",
}
_TOKENS = Field("max_tokens", "Most tokens in a reply (empty: the usual)")
_URL = Field("base_url", "Base URL, for openai:MODEL")


async def ask_to_run(screen: BaseScreen) -> None:
    def plan(project: Project, values: Fields) -> Sequence[Plan]:
        frames, limit = (whole_number(values[n], n.capitalize(), 1) for n in ("frames", "limit"))
        name = values["name"].strip()
        model = _model(
            project, values, None if values["model"].strip() else model_of(project, name)
        )
        dynamic = values["agent"] == "dynamic"
        agent = agent_for(project, name, dynamic=dynamic) if values["agent"] else None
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


async def ask_to_judge(screen: BaseScreen) -> None:
    seat = screen.seat
    names = [run.name for run in await seat.do(runs.every, seat.project.db)]
    if not names:
        raise UserError("There is no run to judge yet.")

    def plan(project: Project, values: Fields) -> Sequence[Plan]:
        settings = JudgeSettings.given({"model": _model(project, values), **_token_limit(values)})
        return [plan_judging(project, values["run"], settings, record=bool(values["record"]))]

    fields = [
        Field("run", "Run", {name: name for name in names}),
        _model_field(screen),
        _URL,
        Field("record", "Replace the run's judge of record", _NO_YES),
        _TOKENS,
    ]
    await _ask_for_work(screen, "Judge", fields, {"run": names[-1]}, plan)


async def ask_to_cancel(screen: BaseScreen) -> None:
    seat = screen.seat
    left = [
        p
        for p in await seat.do(control.my_progress, seat.project)
        if p.open_jobs or p.paused or p.failed
    ]
    if not left:
        raise UserError("No job of yours is left to cancel.")

    async def cancel(values: Fields) -> str:
        count = await seat.do(control.cancel, seat.project, values["run"] or None)
        return f"Cancelled {counted(count, 'job')}. Finished results stay."

    choices = {"": "all of mine"} | {each.run: f"those of {each.run}" for each in left if each.run}
    await FormScreen(screen, "Cancel jobs", [Field("run", "Jobs", choices)], {}, cancel).open()


async def ask_to_export(screen: BaseScreen) -> None:
    seat = screen.seat

    def write(values: Fields) -> str:
        if not (out := values["out"].strip()):
            raise UserError("Name a folder to export into.")
        narrowing = checked(
            seat.project, Narrowing(values["task"].strip(), tag=values["tag"].strip())
        )
        wanted = Wanted(bool(values["all"]), narrowing, splits_from(values["split"]))
        return export_summary(
            export(seat.project, values["format"], Path(out).expanduser(), wanted)
        )

    fields = [
        Field("format", "Format", {name: name for name in FORMATS}),
        Field("out", "Folder"),
        Field("all", "Items", {"": "verified only", "1": "all, with their states"}),
        Field("task", "Only this task (empty: all)"),
        Field("tag", "Only this tag, as NAME or NAME=VALUE"),
        Field("split", "Split by video, as in train=80,test=20"),
    ]
    values = {"format": "cfg-bench", "out": str(seat.project.folder / "export")}
    await FormScreen(screen, "Export", fields, values, lambda v: seat.compute(write, v)).open()


async def ask_to_draft(screen: BaseScreen, video: Video | None) -> None:
    """For one video, or for the whole project."""
    scope = None if video is None else [video.id]

    def plan(project: Project, values: Fields) -> Sequence[Plan]:
        model, redo = _model(project, values), bool(values["redo"])
        number = whole_number(values["number"], "The number", 1)
        screen.seat.drafter = {name: values[name] for name in ("model", "base_url")}
        given = {"model": model, **_token_limit(values)}
        if values["step"] == "captions":
            watching = Watching.given(given | {"frames": number})
            return [plan_captions(project, watching, scope, redo=redo)]
        if values["step"] == "questions":
            drafting, count = QuestionDrafting.given(given), number or USUAL_QUESTIONS
            return [plan_questions(project, drafting, scope, per_video=count, redo=redo)]
        settings = FilterSettings.given(given | {"judge": JudgeSettings(model=model)})
        return plan_filtering(project, settings, scope)

    fields = [
        Field("step", "Step", _STEPS),
        _model_field(screen),
        _URL,
        Field(
            "number", f"Frames for a caption (4 a second), or questions a video ({USUAL_QUESTIONS})"
        ),
        Field("redo", "Redo the drafts that nobody has touched", _NO_YES),
        _TOKENS,
    ]
    title = f"Draft for {video.name if video else 'every video'}"
    await _ask_for_work(screen, title, fields, {"step": "captions", **screen.seat.drafter}, plan)


async def _ask_for_work(
    screen: BaseScreen,
    title: str,
    fields: Sequence[Field],
    values: Fields,
    plan: Callable[[Project, Fields], Sequence[Plan]],
) -> None:
    seat = screen.seat

    def start(typed: Fields) -> str:
        with open_project(seat.project.folder) as project:  # anew, for models named meanwhile
            plans = plan(project, typed)
            control.start(project)
        queued = sum(each.queued for each in plans)
        said = f"Queued {counted(queued, 'request')}." if queued else "Nothing to do."
        return " ".join([said, *(note for each in plans for note in each.notes)])

    await FormScreen(screen, title, fields, values, lambda typed: seat.do(start, typed)).open()


def _token_limit(values: Fields) -> dict[str, object]:
    return {"max_tokens": whole_number(values["max_tokens"], "The most tokens", 1)}


def _model_field(screen: BaseScreen) -> Field:
    named = "".join(f"{name}, " for name in screen.seat.project.settings.models)
    return Field("model", f"Model: {named}hf:ID_OR_FOLDER or openai:MODEL")


def _model(project: Project, values: Fields, otherwise: ModelSpec | None = None) -> ModelSpec:
    base_url = values["base_url"].strip() or None
    if not (otherwise or values["model"].strip()):
        raise UserError("Name a model.")
    return models.resolve(project, otherwise or values["model"].strip(), base_url=base_url)
