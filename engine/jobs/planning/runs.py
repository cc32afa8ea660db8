"""Queue the jobs that answer a run's questions, and those that judge its answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import nullcontext

from cfgtui.engine import prompts
from cfgtui.engine.annotation import editing
from cfgtui.engine.jobs.planning import run_settings
from cfgtui.engine.jobs.planning.frame_limits import capped_rate_notes, longest_first
from cfgtui.engine.jobs.planning.plan import Plan, count_notes, group_by_video, queue_jobs
from cfgtui.engine.jobs.planning.run_settings import AnswerOverrides
from cfgtui.engine.jobs.settings import SEED_LIMIT, AnswerSettings, JudgeSettings
from cfgtui.engine.models import lineage
from cfgtui.engine.models.video_input import ONE_VIEW_ONLY
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, sources, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import answers, results, runs, tools
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind

_MENTIONS_OPTIONS = re.compile(r"(?i)\bof (?:the following|these)\b|\boptions?\b")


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
    retry_filtered: bool = False,
) -> Plan:
    """Start or resume a run, and queue the questions whose answers are missing, failed or stale.

    `options` holds fields of `AnswerSettings`. A resumed run keeps its own values for the others.
    """
    db = project.db
    questions, notes = _answerable_questions(db, verified=verified, video_ids=video_ids)
    with db.write():
        run, settings, settings_notes = run_settings.create_or_update_run(
            project, name, model, options, system
        )
        notes += settings_notes + _protocol_notes(project, settings)
        questions, view_notes = _questions_with_views(db, questions, settings)
        notes += view_notes
        if settings.without_options:
            questions = _closed_questions(questions)
            unfair = sum(1 for item in questions if _MENTIONS_OPTIONS.search(item.content.text))
            notes += count_notes(
                {"Questions that point at their options, and will be unfair": unfair}
            )

        _hold_out_seen_questions(project, run, settings)
        held_out = runs.held_out_questions(db, run.id)
        for reason, count in Counter(held_out.values()).items():
            notes.append(f"Questions skipped, as {reason}: {count:,}.")

        if retry_filtered:
            runs.make_answers_stale(db, run.id, Outcome.CONTENT_FILTERED)
        keys_to_skip = answers.finished_keys(db, run.id) | held_out.keys()
        pending = [item for item in questions[:limit] if item.key not in keys_to_skip]
        keys_by_video: dict[int, list[str]] = defaultdict(list)
        for item in pending:
            keys_by_video[item.video_id].append(item.key)
        seconds_by_video = _longest_clip_seconds(db, pending)
        notes += capped_rate_notes(settings, seconds_by_video)
        work = longest_first(keys_by_video, seconds_by_video)
        queued = queue_jobs(db, JobKind.ANSWER, run.id, settings, work)
    return Plan(name, JobKind.ANSWER, queued, notes)


def plan_repeats(
    project: Project,
    name: str,
    model: ModelSpec,
    overrides: AnswerOverrides,
    repeats: int,
    *,
    system: str | None = None,
    limit: int | None = None,
    verified: bool = False,
    retry_filtered: bool = False,
) -> list[Plan]:
    """Plan the run NAME and its repeats NAME-2, NAME-3 and so on, each with the next seed."""

    def plan(run: str, options: Mapping[str, object], system: str | None) -> Plan:
        return plan_run(
            project,
            run,
            model,
            options,
            system=system,
            limit=limit,
            verified=verified,
            retry_filtered=retry_filtered,
        )

    # If one repeat is refused, none may be queued. A single run takes the lock later, by itself.
    with project.db.write() if repeats > 1 else nullcontext():
        plans = [plan(name, vars(overrides), system)]
        first = runs.get(project.db, name)
        for repeat in range(1, repeats):
            seed = (first.settings["seed"] + repeat) % SEED_LIMIT
            options = {**first.settings, "seed": seed, "protocol": first.protocol}
            plans.append(plan(f"{name}-{repeat + 1}", options, first.system))
    return plans


def plan_judging(
    project: Project, name: str, settings: JudgeSettings, *, record: bool = False, repeats: int = 1
) -> Plan:
    """Queue a run's open answers that this judge has not judged, and those still to come.

    With `record`, this becomes the run's judge of record, whose judgments are the ones scored.
    """
    db = project.db
    judge = settings.model.label
    run = runs.get(db, name)
    # The queue is read first, so an answer that arrives between the two reads is in one of them.
    pending_keys = jobs.keys_to_be_answered(db, run.id)
    unjudged_by_repeat = [
        results.unjudged(db, run.id, judge, repeat=repeat) for repeat in range(repeats)
    ]
    pending = _open_question_videos(db, run, pending_keys)

    queued = 0
    with db.write():
        if record:
            runs.set_judge_of_record(db, run.id, judge)
        for repeat, unjudged in enumerate(unjudged_by_repeat):
            video_by_key = {result.question_key: result.video_id for result in unjudged} | pending
            keys_by_video = group_by_video(video_by_key)
            repeat_settings = settings.model_copy(update={"repeat": repeat})
            queued += queue_jobs(db, JobKind.JUDGE, run.id, repeat_settings, keys_by_video)

    notes = prompts.unused_override_notes(project, "judge_scores", settings.protocol)
    unjudged = unjudged_by_repeat[0]
    judges = {run.judge, *(result.judged_by for result in unjudged)}
    other_judges = sorted(other for other in judges if other and other != judge)
    if other_judges and not record:
        notes.append(
            f"In {name}, judgments by {', '.join(other_judges)} still count. See --record."
        )
    video_ids = {result.video_id for result in unjudged if result.video_id} | set(pending.values())
    uncorrected = _count_uncorrected_captions(db, video_ids)
    notes += count_notes(
        {"Captions that the judge goes by, and are uncorrected drafts": uncorrected}
    )
    return Plan(name, JobKind.JUDGE, queued, notes)


def _answerable_questions(
    db: Database, *, verified: bool, video_ids: Collection[int] | None
) -> tuple[list[Item[Question]], list[str]]:
    """Return the questions to ask, and a note on any that were skipped for lack of a video file."""
    if verified:
        questions = [item for item in items.questions(db) if item.state is ItemState.VERIFIED]
    else:
        questions = [item for item in items.questions(db) if item.state.live]
    if video_ids is not None:
        questions = [item for item in questions if item.video_id in video_ids]
    if not questions:
        noun = "verified questions" if verified else "questions"
        raise UserError(f"The project has no {noun} to answer.")

    with_file = videos.with_file(db)
    answerable = [item for item in questions if item.video_id in with_file]
    if not answerable:
        raise UserError("No question's video is imported yet. Run `cfgtui import videos`.")
    skipped = len(questions) - len(answerable)
    return answerable, count_notes({"Questions skipped, as their video has no file": skipped})


def _questions_with_views(
    db: Database, questions: list[Item[Question]], settings: AnswerSettings
) -> tuple[list[Item[Question]], list[str]]:
    """Return the questions whose video has the run's views, and a note on the others."""
    names_by_video = sources.view_names(db)
    wanted = set(settings.views)
    kept = [item for item in questions if wanted.issubset(names_by_video.get(item.video_id, ()))]
    if not kept:
        known = dict.fromkeys(name for names in names_by_video.values() for name in names)
        remedy = f"The views are: {', '.join(known)}." if known else "No video has named views."
        raise UserError(
            f"No question's video has the view {' and '.join(settings.views)}. {remedy}"
        )
    most = len(wanted) or max(len(names_by_video.get(item.video_id, ())) for item in kept)
    if most > 1 and (settings.agent or settings.model.frames_as == "video"):
        raise UserError(ONE_VIEW_ONLY)
    label = f"Questions skipped, as their video lacks the view {' or '.join(settings.views)}"
    return kept, count_notes({label: len(questions) - len(kept)})


def _protocol_notes(project: Project, settings: AnswerSettings) -> list[str]:
    notes = prompts.unused_override_notes(project, "answer", settings.protocol)
    if settings.protocol is not project.settings.protocol:
        reason = "an agent always does" if settings.agent else "it began so"
        notes.append(
            f"This run asks by the {settings.protocol} protocol, as {reason}. "
            f"Its answers are judged by the project's, which is {project.settings.protocol}."
        )
    return notes


def _longest_clip_seconds(db: Database, questions: list[Item[Question]]) -> dict[int, float]:
    """Return the most seconds of each video that one of these questions shows to a model."""
    details = videos.details_by_id(db)
    longest: dict[int, float] = defaultdict(float)
    for item in questions:
        video_seconds = details[item.video_id].seconds or 0
        start, end = item.content.clip or (0, video_seconds)
        longest[item.video_id] = max(longest[item.video_id], min(end, video_seconds) - start)
    return longest


def _closed_questions(questions: list[Item[Question]]) -> list[Item[Question]]:
    closed = [item for item in questions if item.content.closed]
    if not closed:
        raise UserError("--without-options asks the closed questions, and there are none.")
    return closed


def _hold_out_seen_questions(project: Project, run: Run, settings: AnswerSettings) -> None:
    """Keep a run from being scored on what its tools were made from or its model trained on."""
    db = project.db
    if settings.agent:
        keys = tools.questions_read(db, settings.agent.syntheses)
        runs.hold_out(db, run.id, "tool synthesis read them", keys=keys)
    if model_lineage := lineage.of_model(project, settings.model):
        fingerprints = set(model_lineage.fingerprints)
        video_ids = [one for one, key in videos.recording_keys(db).items() if key in fingerprints]
        runs.hold_out(db, run.id, "the model was trained on their videos", video_ids=video_ids)


def _open_question_videos(db: Database, run: Run, keys: Collection[str]) -> dict[str, int]:
    """Map each of the questions that the run answers in free text to the id of its video."""
    if not keys:
        return {}
    without_options = run.settings.get("without_options")
    return {
        item.key: item.video_id
        for item in items.questions(db)
        if item.key in keys and (without_options or not item.content.closed)
    }


def _count_uncorrected_captions(db: Database, video_ids: Collection[int]) -> int:
    captions = [items.caption_of(db, video_id) for video_id in video_ids]
    return sum(1 for caption in captions if caption and editing.is_untouched_draft(db, caption))
