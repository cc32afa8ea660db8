"""Turn a request to run or to judge into jobs, one for each video with work left."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from functools import partial

from cfgtui.engine import prompts
from cfgtui.engine.annotation import editing
from cfgtui.engine.jobs.planning.plan import Plan, queue_jobs
from cfgtui.engine.jobs.settings import AgentSettings, AnswerSettings, JudgeSettings
from cfgtui.engine.models import lineage
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import answers, results, runs, tools
from cfgtui.store.evaluation.runs import Run, RunOrigin
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind

_POINTS_AT_OPTIONS = re.compile(r"(?i)\bof (?:the following|these)\b|\boptions?\b")


def model_of_run(project: Project, name: str) -> ModelSpec:
    """The model of a run that can be resumed."""
    run = _resumable(project, name)
    if run is None:
        raise UserError(f"There is no run named {name!r} to resume. Give a model to start it.")
    return AnswerSettings.model_validate(run.settings).model


def agent_settings_for(
    project: Project, name: str, *, dynamic: bool | None, **limits: int | None
) -> AgentSettings:
    """On resuming, what is not given stays as it was, and so do the pinned tools."""
    db, run, chosen = project.db, _resumable(project, name), project.settings.agent
    before = AnswerSettings.model_validate(run.settings).agent if run else None
    fields = before.model_dump() if before else {"whisper": chosen.whisper, "web": chosen.web}
    if dynamic is not None and dynamic != fields.get("dynamic", False):
        enabled = [tool.id for tool in tools.list_all(db) if tool.enabled]
        if dynamic and not enabled:
            raise UserError("No tool is enabled. Use `cfgtui tools synthesize` or `tools add`.")
        pins = {"tools": enabled, "syntheses": tools.synthesis_ids(db)}
        fields |= {"dynamic": dynamic} | {key: ids if dynamic else () for key, ids in pins.items()}
    fields |= {name: limit for name, limit in limits.items() if limit is not None}
    found = AgentSettings.model_validate(fields | {"prompt_hash": prompts.agent_hash(project)})
    if found.min_calls > found.max_turns:
        raise UserError("--min-calls above --max-turns would leave no turn to answer in.")
    return found


def plan_run(
    project: Project,
    name: str,
    model: ModelSpec,
    options: Mapping[str, object],
    *,
    system: str | None = None,
    limit: int | None = None,
    verified: bool = False,
    video_ids: Collection[int] | None = None,
) -> Plan:
    """Start a run or resume it. On resuming, what is not given stays as it was."""
    db = project.db
    questions = [
        item
        for item in items.questions(db)
        if (item.state is ItemState.VERIFIED if verified else item.state.live)
        and (video_ids is None or item.video_id in video_ids)
    ]
    if not questions:
        which = "verified " if verified else ""
        raise UserError(f"The project has no {which}questions to answer.")
    with_file = videos.with_file(db)
    answerable = [item for item in questions if item.video_id in with_file]
    if not answerable:
        raise UserError("No question's video is imported yet. Run `cfgtui import videos`.")
    skipped = len(questions) - len(answerable)
    notes = [f"Questions skipped, as their video has no file: {skipped:,}."] * bool(skipped)
    with db.write():
        notes += _kept_from_a_false_start(project, name, options)
        run, settings = _settle_run(project, name, model, options, system)
        if settings.without_options:
            answerable = _closed(answerable, notes)
        if settings.agent:
            read = tools.questions_read(db, settings.agent.syntheses)
            runs.hold_out(db, run.id, "tool synthesis read them", keys=read)
        if tuned := lineage.of_model(project, model):
            prints = set(tuned.fingerprints)
            trained = [video.id for video in videos.list_all(db) if video.fingerprint in prints]
            runs.hold_out(db, run.id, "the model was trained on their videos", video_ids=trained)
        held_out = runs.held_out_questions(db, run.id)
        notes += [
            f"Questions skipped, as {why}: {n:,}." for why, n in Counter(held_out.values()).items()
        ]
        finished = answers.finished_keys(db, run.id) | held_out.keys()
        keys: dict[int | None, list[str]] = defaultdict(list)
        for item in answerable[:limit]:
            if item.key not in finished:
                keys[item.video_id].append(item.key)
        queued = queue_jobs(db, JobKind.ANSWER, run.id, settings, keys)
    return Plan(name, JobKind.ANSWER, queued, notes)


def plan_repeats(
    project: Project,
    name: str,
    model: ModelSpec,
    options: Mapping[str, object],
    repeats: int,
    *,
    system: str | None = None,
    limit: int | None = None,
    verified: bool = False,
) -> list[Plan]:
    """The run, and then NAME-2, NAME-3 and so on: the same system, each with the next seed."""
    plan = partial(plan_run, project, limit=limit, verified=verified)
    with project.db.write() if repeats > 1 else nullcontext():
        plans = [plan(name, model, options, system=system)]
        first = runs.get(project.db, name)
        same = {k: v for k, v in first.settings.items() if k not in ("model", "prompt_hash")}
        for more in range(1, repeats):
            seeded = same | {"seed": (same["seed"] + more) % 2**31}
            plans.append(plan(f"{name}-{more + 1}", model, seeded, system=first.system))
    return plans


def plan_judging(
    project: Project, name: str, settings: JudgeSettings, *, record: bool = False, repeats: int = 1
) -> Plan:
    """Judge a run's open answers, those that are still to come included."""
    db, judge = project.db, settings.model.label
    run = runs.get(db, name)
    # In this order, an answer that arrives between the two reads is in one of them.
    coming = jobs.keys_to_be_answered(db, run.id)
    unjudged = [results.unjudged(db, run.id, judge, repeat=n) for n in range(repeats)]
    later = {
        item.key: item.video_id
        for item in (items.questions(db) if coming else ())
        if item.key in coming and (not item.content.closed or run.settings.get("without_options"))
    }
    queued = 0
    with db.write():
        if record:
            runs.set_judge_of_record(db, run.id, judge)
        for repeat, found in enumerate(unjudged):
            keys: dict[int | None, list[str]] = defaultdict(list)
            for key, video_id in ({r.question_key: r.video_id for r in found} | later).items():
                keys[video_id].append(key)
            its = settings.model_copy(update={"repeat": repeat})
            queued += queue_jobs(db, JobKind.JUDGE, run.id, its, keys)
    others = {run.judge, *(result.judged_by for result in unjudged[0])} - {judge}
    outranking = "" if record else ", ".join(sorted(filter(None, others)))
    notes = [f"In {name}, judgments by {outranking} still count. See --record."] * bool(outranking)
    concerned = {result.video_id for result in unjudged[0]} | set(later.values())
    captions = (items.caption_of(db, video_id) for video_id in concerned if video_id)
    if unread := sum(editing.is_untouched_draft(db, each) for each in captions if each):
        notes.append(f"Captions that the judge goes by, and are uncorrected drafts: {unread:,}.")
    return Plan(name, JobKind.JUDGE, queued, notes)


def _closed(questions: list[Item[Question]], notes: list[str]) -> list[Item[Question]]:
    closed = [item for item in questions if item.content.closed]
    if not closed:
        raise UserError("--without-options asks the closed questions, and there are none.")
    if leaning := sum(bool(_POINTS_AT_OPTIONS.search(item.content.text)) for item in closed):
        notes.append(f"Questions that point at their options, and will be unfair: {leaning:,}.")
    return closed


def _kept_from_a_false_start(
    project: Project, name: str, options: Mapping[str, object]
) -> list[str]:
    """A person who starts again after a failure may not expect the run to go on."""
    run = _resumable(project, name)
    if run is None or runs.has_answers(project.db, run.id):
        return []
    kept = [
        f"{option.replace('_', ' ')} {run.settings[option]}"
        for option in ("max_tokens", "max_pixels", "temperature")
        if options.get(option) is None
        and run.settings[option] != AnswerSettings.model_fields[option].default
    ]
    return [f"The run {name!r} was begun before, and keeps {', '.join(kept)}."] * bool(kept)


def _resumable(project: Project, name: str) -> Run | None:
    run = runs.find(project.db, name)
    if run and run.origin is not RunOrigin.ENGINE:
        made = "imported" if run.origin is RunOrigin.IMPORT else "answered by people"
        raise UserError(f"The run {name!r} was {made}, so it cannot go on here. Use a new name.")
    return run


def _settle_run(
    project: Project,
    name: str,
    model: ModelSpec,
    options: Mapping[str, object],
    system: str | None,
) -> tuple[Run, AnswerSettings]:
    db = project.db
    run = _resumable(project, name)
    if run and system not in (None, run.system):
        raise UserError(f"The run {name!r} belongs to the system {run.system!r}. Use a new name.")
    fields = dict(run.settings) if run else {}
    given = {option: value for option, value in options.items() if value is not None}
    if given.keys() & {"frames", "fps"}:
        fields |= {"frames": None, "fps": None}
    fields |= given | {"prompt_hash": prompts.answering_hash(project)}
    settings = AnswerSettings.from_options(fields | {"model": model})
    if run is None:
        return runs.add(db, name, system, RunOrigin.ENGINE, settings.model_dump()), settings

    before = AnswerSettings.model_validate(run.settings)
    if settings != before:
        was, now = before.decisive_settings(), settings.decisive_settings()
        changes = [
            "another prompt" if key == "prompt_hash" else f"{key} {was[key]}, not {now[key]}"
            for key in was
            if was[key] != now.get(key, was[key])
        ]
        # A run that holds nothing yet may be corrected, as after a misspelt model.
        if changes and (
            runs.has_answers(db, run.id) or jobs.is_running(db, run.id, JobKind.ANSWER)
        ):
            raise UserError(
                f"The run {name!r} was made with {'; '.join(changes)}. "
                "Use a new name for other settings."
            )
        jobs.delete_waiting(db, run.id, JobKind.ANSWER)
        runs.clear_held_out(db, run.id)
        runs.replace_settings(db, run.id, settings.model_dump())
    return run, settings
