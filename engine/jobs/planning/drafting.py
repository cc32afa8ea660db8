"""Turn a request to draft or to filter into jobs, one for each video with work left."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import ceil

from cfgtui.engine.annotation import easy_questions, editing
from cfgtui.engine.jobs.kinds import draft_captions, draft_qa, judge_probes
from cfgtui.engine.jobs.planning.plan import Plan, queue_jobs
from cfgtui.engine.jobs.settings import (
    DEFAULT_QUESTIONS_PER_VIDEO,
    FilterSettings,
    QuestionDraftSettings,
)
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.store.dataset import events, items, probes, videos
from cfgtui.store.dataset.items import ItemKind, ItemState
from cfgtui.store.dataset.probes import Ablation
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobKind

VideoScope = Collection[int] | None
"""The ids of some videos, or None for all."""


def plan_captions(
    project: Project, settings: FrameSettings, scope: VideoScope = None, *, redo: bool = False
) -> Plan:
    """For videos with no caption and, with `redo`, for drafts that nobody has touched."""
    db = project.db
    chosen = [video for video in videos.list_all(db) if scope is None or video.id in scope]
    with_file = [video.id for video in chosen if video.path is not None]
    if not with_file:
        raise UserError("There is no video file to caption. Run `cfgtui import videos`.")
    keys = {
        video_id: [key]
        for video_id in with_file
        if (key := draft_captions.key_for(db, video_id)) and (redo or key == draft_captions.MISSING)
    }
    queued = queue_jobs(db, JobKind.DRAFT_CAPTIONS, None, settings, keys)
    notes = _counted({"Videos skipped, as they have no file": len(chosen) - len(with_file)})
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
    """Top each video up to `per_video` live questions, and renew its flagged, untouched drafts."""
    db, mix = project.db, project.settings.task_mix
    chosen = set(videos.all_ids(db) if scope is None else scope)
    captions = [
        caption
        for caption in items.captions(db)
        if caption.video_id in chosen
        and (caption.state is ItemState.VERIFIED if verified else caption.state.live)
    ]
    if not captions:
        raise UserError(
            f"There is no {'verified ' * verified}caption to draft questions from. "
            "Run `cfgtui draft captions`, and correct them in `cfgtui annotate`."
        )
    overall = Counter(
        {
            task: sum(count for state, count in by_state.items() if state.live)
            for task, by_state in items.count_by_task(db).items()
        }
    )
    keys: dict[int, list[str]] = {}
    for caption in captions:
        live = [item for item in items.questions_of(db, caption.video_id) if item.state.live]
        renewed = [
            draft_qa.key_to_replace(item)
            for item in live
            if (redo or item.flagged)
            and item.content.task in mix
            and editing.is_untouched_draft(db, item)
        ]
        here = Counter(item.content.task for item in live)
        keys[caption.video_id] = [*renewed, *_top_up(mix, per_video, here, overall)]
    unread = sum(editing.is_untouched_draft(db, c) for c in captions if keys[c.video_id])
    notes = {
        f"Videos skipped, as they have no {'verified ' * verified}caption": len(chosen) - len(keys),
        "Captions that are still a model's uncorrected drafts": unread,
    }
    queued = queue_jobs(db, JobKind.DRAFT_QA, None, settings, keys)
    return Plan(None, JobKind.DRAFT_QA, queued, _counted(notes))


def plan_filtering(
    project: Project,
    settings: FilterSettings,
    scope: VideoScope = None,
    ablations: Sequence[Ablation] = tuple(Ablation),
) -> list[Plan]:
    """Try the drafts that this model has not tried, except those that a person restored."""
    db = project.db
    restored = events.restored_item_ids(db)
    with_file = videos.with_file(db)
    to_try: dict[int, list[str]] = defaultdict(list)
    to_judge: dict[int, list[str]] = defaultdict(list)
    unseen = 0
    for item in items.questions(db):
        in_scope = scope is None or item.video_id in scope
        if not in_scope or item.state is not ItemState.DRAFT or item.id in restored:
            continue
        for ablation in ablations:
            probe = probes.find(db, item.revision_id, ablation, settings.model.label)
            if ablation is Ablation.SINGLE_FRAME and item.video_id not in with_file:
                unseen += 1
            elif probe is None:
                to_try[item.video_id].append(easy_questions.probe_key(item, ablation))
            elif probe.easy is None:
                to_judge[item.video_id].append(judge_probes.key_of(item, probe))
    with db.write():
        tried = queue_jobs(db, JobKind.FILTER, None, settings, to_try)
        judged = queue_jobs(db, JobKind.JUDGE_PROBES, None, settings.judge, to_judge)
    notes = _counted({"Questions not tried on a frame, as their video has no file": unseen})
    if not items.count_by_state(db, ItemKind.QUESTION)[ItemState.DRAFT]:
        notes.append("No question is a draft, and only drafts are filtered.")
    return [Plan(None, JobKind.FILTER, tried, notes), Plan(None, JobKind.JUDGE_PROBES, judged)]


def _top_up(
    mix: Mapping[str, float], per_video: int, here: Counter[str], overall: Counter[str]
) -> Iterator[str]:
    """Add the task that the project lacks most, of those for which this video still has room."""
    while here.total() < per_video:
        roomy = [task for task, share in mix.items() if here[task] < ceil(share * per_video)]
        if not roomy:
            raise UserError("No task in cfgtui.toml has a share above 0, so none can be drafted.")
        total = sum(overall[task] for task in mix) + 1
        task = max(roomy, key=lambda task: mix[task] * total - overall[task])
        here[task] += 1
        overall[task] += 1
        yield draft_qa.key_to_add(task, here[task])


def _counted(counts: Mapping[str, int]) -> list[str]:
    return [f"{what}: {count:,}." for what, count in counts.items() if count]
