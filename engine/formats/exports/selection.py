"""Select the items that an export holds, and divide their videos into splits."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from cfgtui.engine.formats.exports.video_files import VideoFiles
from cfgtui.store.dataset import events, item_filters, items, videos
from cfgtui.store.dataset.content import Caption, Question
from cfgtui.store.dataset.events import Span
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.videos import Video, VideoDetails
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import answers, results, runs
from cfgtui.store.evaluation.results import Result, ResultStatus
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random

UNSPLIT = ""
"""The name of the only split of an export that is not split."""
NO_SUCH_QUESTION = "without a question in the project"
"""The reason for which an imported answer is left out if its key names no question."""

_EXPORTED_STATUSES = (
    ResultStatus.SCORED,
    ResultStatus.FAILED,
    ResultStatus.CONTENT_FILTERED,
    ResultStatus.UNSCORED,
)


@dataclass(frozen=True)
class ExportOptions:
    """Which items and results to export, and how to split them."""

    all_states: bool = False
    """Export items in every state, and not only the verified ones."""
    item_filter: ItemFilter = field(default_factory=ItemFilter)
    splits: Mapping[str, float] = field(default_factory=dict)
    """The weight of each split, by name."""
    seed: int = 0
    runs: Sequence[str] = ()
    """The names of the runs whose results to export."""
    with_videos: bool = False
    """Write each video's views as files too."""


@dataclass(frozen=True)
class Selection:
    """The items of an export or of one of its splits, with what a format needs to write them."""

    project: Project
    options: ExportOptions
    questions: Sequence[Item[Question]]
    captions: Sequence[Item[Caption]]
    videos: Mapping[int, Video]
    video_details: Mapping[int, VideoDetails]
    evidence_spans: Mapping[int, Span]
    """By item id."""
    split_by_video: Mapping[int, str]
    video_files: VideoFiles
    left_out: dict[str, Counter[str]]
    """Counts by kind and reason, shared by all splits. A format adds what it cannot hold."""

    def splits(self) -> Iterator[tuple[str, Self]]:
        """Yield the name of each split, and a selection of its items."""
        split_by_video = self.split_by_video
        for name in self.options.splits or [UNSPLIT]:
            questions = [item for item in self.questions if split_by_video[item.video_id] == name]
            captions = [item for item in self.captions if split_by_video[item.video_id] == name]
            yield name, replace(self, questions=questions, captions=captions)

    def leave_out_captions(self) -> None:
        """Count every caption as left out, for a format that has no place for captions."""
        if self.captions:
            self.left_out["captions"]["not used here"] += len(self.captions)

    @cached_property
    def video_schema(self) -> dict[str, type]:
        """The columns of `video_record`. An export of plain videos, without copies, has none."""
        used = {self.videos[video_id] for video_id in self.split_by_video}
        schema: dict[str, type] = {}
        if any(video.recording_id for video in used):
            schema |= {"recording_name": str, "recording_start": float, "recording_end": float}
        if any(video.has_views for video in used):
            schema["video_views"] = dict
        if self.options.with_videos:
            schema["video_files"] = list
        return schema

    def video_record(self, video_id: int) -> dict[str, Any]:
        """Return a clip's place in its recording, a video's views, and the files written."""
        record: dict[str, Any] = dict.fromkeys(self.video_schema)
        video = self.videos[video_id]
        if video.recording_id is not None:
            end = video.recording_start + (self.video_details[video_id].seconds or 0)
            record["recording_name"] = self.videos[video.recording_id].name
            record["recording_start"] = round(video.recording_start, 6)
            record["recording_end"] = round(end, 6)
        if video.has_views:
            record["video_views"] = self.video_files.describe_views(video)
        if self.options.with_videos:
            record["video_files"] = list(self.video_files.of(video).values()) or None
        return record

    def question_record(self, item: Item[Question]) -> dict[str, Any]:
        """Return all fields of a question, under the names that `import qa` reads."""
        question = item.content
        clip_start, clip_end = question.clip or (None, None)
        evidence_start, evidence_end = self.evidence_spans.get(item.id, (None, None))
        record = {
            "question_key": item.key,
            "video_name": self.videos[item.video_id].name,
            "task_type": question.task,
            "question": question.text,
            "options": list(question.options) or None,
            "correct_answer": question.answer,
            "gated": None if question.closed else question.gated,
            "false_premise": question.false_premise or None,
            "really": question.really or None,
            "clip_start": clip_start,
            "clip_end": clip_end,
            "evidence_start": evidence_start,
            "evidence_end": evidence_end,
            "tags": question.tags or None,
            "video_tags": self.video_details[item.video_id].tags or None,
            **self.video_record(item.video_id),
        }
        if self.options.all_states:
            record["state"] = item.state.value
        return record

    def run_results(self, run_name: str) -> Iterator[tuple[Item[Question], Result]]:
        """Yield each selected question that a run answered, with its result.

        Results that are stale, excluded or held out are counted as left out instead.
        """
        db = self.project.db
        run = runs.get(db, run_name)
        results_by_key = {result.question_key: result for result in results.of_run(db, run.id)}
        for item in self.questions:
            result = results_by_key.get(item.key)
            if result is None:
                continue
            if result.status in _EXPORTED_STATUSES:
                yield item, result
            else:
                self.left_out.setdefault("answers", Counter())[result.status.value] += 1


def select_items(project: Project, options: ExportOptions) -> Selection:
    """Select the items to export, and count the others. Call it inside a read transaction."""
    db = project.db
    all_questions = items.questions(db)
    all_captions = items.captions(db)
    matching_ids = item_filters.item_ids(db, options.item_filter) if options.item_filter else None
    left_out = {"questions": Counter[str](), "captions": Counter[str]()}

    def reason_to_leave_out(item: Item[Question | Caption], *, skip_filter: bool) -> str | None:
        if not skip_filter and matching_ids is not None and item.id not in matching_ids:
            return "outside the filter"
        if not options.all_states and item.state is not ItemState.VERIFIED:
            return item.state.value
        return None

    questions = []
    reason_by_key: dict[str | None, str | None] = {}
    for question in all_questions:
        reason = reason_by_key[question.key] = reason_to_leave_out(question, skip_filter=False)
        if reason:
            left_out["questions"][reason] += 1
        else:
            questions.append(question)

    for run_name in options.runs:
        for key in answers.question_keys(db, runs.get(db, run_name).id):
            if reason := reason_by_key.get(key, NO_SUCH_QUESTION):
                left_out.setdefault("answers", Counter())[reason] += 1

    # A selected question brings its video's caption, even if the filter does not match that.
    question_video_ids = {question.video_id for question in questions}
    captions = []
    for caption in all_captions:
        has_question = caption.video_id in question_video_ids
        if reason := reason_to_leave_out(caption, skip_filter=has_question):
            left_out["captions"][reason] += 1
        else:
            captions.append(caption)

    # Every video with an item is split, so that a filter cannot move a video to another split.
    videos_by_id = {video.id: video for video in videos.list_all(db, with_archived=True)}
    used_ids = {item.video_id for item in all_questions} | {item.video_id for item in all_captions}
    recordings = {one: key for one, key in videos.recording_keys(db).items() if one in used_ids}
    return Selection(
        project=project,
        options=options,
        questions=questions,
        captions=captions,
        videos=videos_by_id,
        video_details=videos.details_by_id(db),
        evidence_spans=events.all_spans(db),
        split_by_video=split_videos(recordings, options.splits or {UNSPLIT: 1}, options.seed),
        video_files=VideoFiles(project, copying=options.with_videos),
        left_out=left_out,
    )


def split_videos(
    file_by_video: Mapping[int, str], weights: Mapping[str, float], seed: int
) -> dict[int, str]:
    """Assign the videos to splits at random, and return each video id's split.

    Those with the same key, as `videos.recording_keys` gives it, stay together. No split is left
    empty.
    """
    files = sorted(set(file_by_video.values()), key=lambda file: stable_random("split", seed, file))
    if len(weights) > 1 and len(files) < len(weights):
        raise UserError(
            f"{len(weights)} splits need as many videos, and there are {len(files)}. "
            "The clips of a recording count as one."
        )

    split_by_file: dict[str, str] = {}
    cumulative_weight = 0.0
    start = 0
    for number, (name, weight) in enumerate(weights.items(), 1):
        cumulative_weight += weight
        end = round(len(files) * cumulative_weight / sum(weights.values()))
        # Take at least one file, and leave at least one for each later split.
        later_splits = len(weights) - number
        end = min(max(end, start + 1), len(files) - later_splits)
        split_by_file |= dict.fromkeys(files[start:end], name)
        start = end
    return {video_id: split_by_file[file] for video_id, file in file_by_video.items()}


def parse_splits(text: str) -> dict[str, float]:
    """Parse an option such as `train=80,test=20` into the weight of each split."""
    weights = {}
    for part in text.replace(" ", "").split(","):
        if not part:
            continue
        name, _, weight = part.partition("=")
        weight = weight.removesuffix("%")
        digits = weight.replace(".", "", 1)
        is_new_name = name.isascii() and name.isidentifier() and name not in weights
        is_positive = digits.isdecimal() and int(digits) > 0
        if not (is_new_name and is_positive):
            raise UserError(
                f"{text!r} is not a split. Give names and shares, as in train=80,test=20."
            )
        weights[name] = float(weight)
    return weights
