"""Queue the jobs that draft captions, draft questions, and filter out easy questions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from math import ceil

from cfgtui.engine.annotation import easy_questions, editing
from cfgtui.engine.jobs.kinds import draft_captions, draft_qa, judge_probes, mend_options
from cfgtui.engine.jobs.planning.frame_limits import capped_rate_notes, longest_first
from cfgtui.engine.jobs.planning.plan import Plan, count_notes, queue_jobs
from cfgtui.engine.jobs.settings import (
    DEFAULT_QUESTIONS_PER_VIDEO,
    FilterSettings,
    QuestionDraftSettings,
)
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.store.dataset import changes, events, items, probes, videos
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.items import ItemKind, ItemState
from cfgtui.store.dataset.probes import Ablation
from cfgtui.store.errors import UserError
from cfgtui.store.folder import guidelines
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind
from cfgtui.store.permissions import unix_account

VideoScope = Collection[int] | None
"""The ids of the videos to work on, or None for all videos."""


def plan_captions(
    project: Project, settings: FrameSettings, scope: VideoScope = None, *, redo: bool = False
) -> Plan:
    """Queue a caption where there is none or a rejected one. `redo` also replaces drafts."""
    db = project.db
    # A recording that has been cut gets a caption only if it is named.
    video_ids = set(videos.all_ids(db)) - videos.ids_with_clips(db) if scope is None else scope
    in_scope = [video for video in videos.list_all(db) if video.id in video_ids]
    with_file = [video for video in in_scope if video.path is not None]
    if not with_file:
        raise UserError("There is no video file to caption. Run `cfgtui import videos`.")

    keys_by_video = {}
    for video in with_file:
        key = draft_captions.job_key(db, video.id)
        if key and (redo or items.caption_text(db, video.id) is None):
            keys_by_video[video.id] = [key]
    details = videos.details_by_id(db)
    seconds_by_video = {video_id: details[video_id].seconds or 0 for video_id in keys_by_video}
    work = longest_first(keys_by_video, seconds_by_video)
    queued = _queue_drafts(project, JobKind.DRAFT_CAPTIONS, settings, work)
    notes = count_notes({"Videos skipped, as they have no file": len(in_scope) - len(with_file)})
    notes += capped_rate_notes(settings, seconds_by_video)
    return Plan(None, JobKind.DRAFT_CAPTIONS, queued, notes)


def plan_questions(
    project: Project,
    settings: QuestionDraftSettings,
    scope: VideoScope = None,
    *,
    per_video: int = DEFAULT_QUESTIONS_PER_VIDEO,
    redo: bool = False,
    verified: bool = False,
) -> Plan:
    """Queue enough drafts to give each captioned video `per_video` live questions.

    Untouched drafts are replaced if their caption has changed, and with `redo` in any case.
    """
    db = project.db
    task_mix = project.settings.task_mix
    video_ids = set(videos.all_ids(db) if scope is None else scope)
    captions = [caption for caption in items.captions(db) if caption.video_id in video_ids]
    if verified:
        captions = [caption for caption in captions if caption.state is ItemState.VERIFIED]
    else:
        captions = [caption for caption in captions if caption.state.live]
    noun = "verified caption" if verified else "caption"
    if not captions:
        raise UserError(
            f"There is no {noun} to draft questions from. "
            "Run `cfgtui draft captions`, and correct them in `cfgtui annotate`."
        )

    project_counts = Counter[str]()
    for task, count_by_state in items.count_by_task(db).items():
        project_counts[task] = sum(count for state, count in count_by_state.items() if state.live)

    keys_by_video: dict[int, list[str]] = {}
    uncorrected_captions = 0
    for caption in captions:
        questions = [item for item in items.questions_of(db, caption.video_id) if item.state.live]
        keys = [
            draft_qa.key_to_replace(item)
            for item in questions
            if (redo or item.flagged)
            and item.content.task in task_mix
            and editing.is_untouched_draft(db, item)
        ]
        video_counts = Counter(item.content.task for item in questions)
        while video_counts.total() < per_video:
            task = _choose_task(task_mix, per_video, video_counts, project_counts)
            video_counts[task] += 1
            project_counts[task] += 1
            keys.append(draft_qa.key_to_add(task, video_counts[task]))
        keys_by_video[caption.video_id] = keys
        if keys and editing.is_untouched_draft(db, caption):
            uncorrected_captions += 1

    queued = _queue_drafts(project, JobKind.DRAFT_QA, settings, keys_by_video)
    notes = count_notes(
        {
            f"Videos skipped, as they have no {noun}": len(video_ids) - len(keys_by_video),
            "Captions that are still a model's uncorrected drafts": uncorrected_captions,
        }
    )
    return Plan(None, JobKind.DRAFT_QA, queued, notes)


def plan_mending(project: Project, settings: QuestionDraftSettings, scope: VideoScope) -> Plan:
    """Queue new wrong options for the closed questions that a filter has set aside."""
    db = project.db
    keys_by_video = defaultdict(list)
    without_caption = 0
    for item in items.questions(db):
        if (scope is None or item.video_id in scope) and mend_options.can_mend(db, item):
            if items.caption_text(db, item.video_id):
                keys_by_video[item.video_id].append(item.key)
            else:
                without_caption += 1
    queued = _queue_drafts(project, JobKind.MEND_OPTIONS, settings, keys_by_video)
    notes = count_notes({"Questions skipped, as their video has no caption": without_caption})
    if queued:
        notes.append("Mended questions are drafts again. Try them with `cfgtui filter`.")
    elif not notes:
        notes.append("No closed question is filtered and untouched, and only those are mended.")
    return Plan(None, JobKind.MEND_OPTIONS, queued, notes)


def plan_filtering(
    project: Project,
    voters: Sequence[FilterSettings],
    scope: VideoScope = None,
    ablations: Sequence[Ablation] = tuple(Ablation),
) -> list[Plan]:
    """Queue the draft questions that each model has not tried, and the replies left to judge.

    A question that someone has restored after an earlier filtering is not tried again.
    """
    db = project.db
    restored_ids = events.restored_item_ids(db)
    drafts = [
        item
        for item in items.questions(db)
        if item.state is ItemState.DRAFT
        and item.id not in restored_ids
        and (scope is None or item.video_id in scope)
    ]
    with_file = videos.with_file(db)
    trials = [
        (item, ablation)
        for item in drafts
        for ablation in ablations
        if ablation is Ablation.BLIND or item.video_id in with_file
    ]
    without_file = len(drafts) * len(ablations) - len(trials)
    judge = voters[0].judge
    keys_to_try: list[dict[int, list[str]]] = [defaultdict(list) for _ in voters]
    keys_to_judge: dict[int, list[str]] = defaultdict(list)
    for (item, ablation), (settings, keys) in product(
        trials, zip(voters, keys_to_try, strict=True)
    ):
        probe = probes.find(db, item.revision_id, ablation, settings.model.label)
        if probe is None:
            keys[item.video_id].append(easy_questions.probe_key(item, ablation))
        elif probe.easy is None:
            keys_to_judge[item.video_id].append(judge_probes.job_key(item, probe))
        elif probe.easy:  # It was outvoted, and fewer votes may now be enough.
            easy_questions.record_probe(db, item, probe, judge.panel)

    with db.write():
        queued_tries = sum(
            queue_jobs(db, JobKind.FILTER, None, settings, keys)
            for settings, keys in zip(voters, keys_to_try, strict=True)
        )
        queued_judgments = queue_jobs(db, JobKind.JUDGE_PROBES, None, judge, keys_to_judge)
    notes = count_notes(
        {"Questions not tried on a frame, as their video has no file": without_file}
    )
    if queued_tries:
        notes += easy_questions.describe_chance(trials, voters[0].orders, judge.panel)
    if not (drafts or items.count_by_state(db, ItemKind.QUESTION)[ItemState.DRAFT]):
        notes.append("No question is a draft, and only drafts are filtered.")
    return [
        Plan(None, JobKind.FILTER, queued_tries, notes),
        Plan(None, JobKind.JUDGE_PROBES, queued_judgments),
    ]


def _queue_drafts(
    project: Project,
    kind: JobKind,
    settings: FrameSettings | QuestionDraftSettings,
    keys_by_video: Mapping[int, list[str]],
) -> int:
    """Queue drafting jobs as one change, to which all their drafts will belong."""
    db = project.db
    guidelines.read(project)  # Unreadable guidelines are refused now, and not in every job.
    description = f"{kind.replace('_', ' ')} with {settings.model.label}"
    with changes.recording(db, ChangeKind.DRAFT, description, project.person):
        queued = queue_jobs(db, kind, None, settings, keys_by_video)
        video_ids = (video_id for video_id, keys in keys_by_video.items() if keys)
        jobs.join_change(db, unix_account(), kind, video_ids)
    return queued


def _choose_task(
    task_mix: Mapping[str, float],
    per_video: int,
    video_counts: Counter[str],
    project_counts: Counter[str],
) -> str:
    """Of the tasks that this video has room for, return the one that the project lacks most."""
    candidates = [
        task for task, share in task_mix.items() if video_counts[task] < ceil(share * per_video)
    ]
    if not candidates:
        raise UserError("No task in cfgtui.toml has a share above 0, so none can be drafted.")
    next_total = sum(project_counts[task] for task in task_mix) + 1
    return max(candidates, key=lambda task: task_mix[task] * next_total - project_counts[task])
