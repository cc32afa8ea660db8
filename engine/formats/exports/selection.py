"""The items that an export holds, and their splits."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Self

from cfgtui.store.dataset import events, item_filters, items, videos
from cfgtui.store.dataset.content import Caption, Question
from cfgtui.store.dataset.events import Span
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.videos import Video, VideoDetails
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random

WHOLE = ""
"""The name of the one split of an export that is not split."""


@dataclass(frozen=True)
class ExportOptions:
    everything: bool = False
    item_filter: ItemFilter = field(default_factory=ItemFilter)
    splits: Mapping[str, float] = field(default_factory=dict)
    """Each one's weight."""
    seed: int = 0
    runs: Sequence[str] = ()


@dataclass(frozen=True)
class Selection:
    project: Project
    wanted: ExportOptions
    questions: Sequence[Item[Question]]
    captions: Sequence[Item[Caption]]
    videos: Mapping[int, Video]
    facts: Mapping[int, VideoDetails]
    spans: Mapping[int, Span]
    split_of: Mapping[int, str]
    """By video."""
    left_out: dict[str, Counter[str]]
    """By kind and reason. A format adds what it cannot hold."""

    def splits(self) -> Iterator[tuple[str, Self]]:
        for name in self.wanted.splits or [WHOLE]:
            questions = [i for i in self.questions if self.split_of[i.video_id] == name]
            captions = [i for i in self.captions if self.split_of[i.video_id] == name]
            yield name, replace(self, questions=questions, captions=captions)

    def record(self, item: Item[Question]) -> dict[str, Any]:
        """With every field, under the names that `import qa` reads."""
        question, nowhere = item.content, (None, None)
        clip, span = question.clip or nowhere, self.spans.get(item.id, nowhere)
        return {
            "question_key": item.key,
            "video_name": self.videos[item.video_id].name,
            "task_type": question.task,
            "question": question.text,
            "options": list(question.options) or None,
            "correct_answer": question.answer,
            "gated": None if question.closed else question.gated,
            "false_premise": question.false_premise or None,
            "really": question.really or None,
            "clip_start": clip[0],
            "clip_end": clip[1],
            "evidence_start": span[0],
            "evidence_end": span[1],
            "tags": question.tags or None,
            "video_tags": self.facts[item.video_id].tags or None,
        } | ({"state": item.state.value} if self.wanted.everything else {})


def select(project: Project, wanted: ExportOptions) -> Selection:
    """Call it within one reading of the database."""
    db = project.db
    every_question, every_caption = items.questions(db), items.captions(db)
    matching = item_filters.item_ids(db, wanted.item_filter) if wanted.item_filter else None
    left_out = {"questions": Counter[str](), "captions": Counter[str]()}

    def keeps(kind: str, item: Item[Question | Caption], *, matches: bool) -> bool:
        if not (matches or matching is None or item.id in matching):
            left_out[kind]["outside the filter"] += 1
        elif not (wanted.everything or item.state is ItemState.VERIFIED):
            left_out[kind][item.state.value] += 1
        else:
            return True
        return False

    questions = [item for item in every_question if keeps("questions", item, matches=False)]
    asked = {item.video_id for item in questions}
    captions = [c for c in every_caption if keeps("captions", c, matches=c.video_id in asked)]
    known = {video.id: video for video in videos.list_all(db)}
    used = {item.video_id for kind in (every_question, every_caption) for item in kind}
    split_of = split_videos([known[id] for id in used], wanted.splits or {WHOLE: 1}, wanted.seed)
    return Selection(
        project,
        wanted,
        questions,
        captions,
        known,
        videos.details_by_id(db),
        events.all_spans(db),
        split_of,
        left_out,
    )


def split_videos(every: Sequence[Video], weights: Mapping[str, float], seed: int) -> dict[int, str]:
    """Copies of one file stay together."""
    files = {video.id: video.fingerprint or video.name for video in every}
    order = sorted(set(files.values()), key=lambda file: stable_random("split", seed, file))
    if len(order) < len(weights) > 1:
        raise UserError(f"{len(weights)} splits need as many videos, and there are {len(order)}.")
    names: dict[str, str] = {}
    for number, (name, upto) in enumerate(
        zip(weights, accumulate(weights.values()), strict=True), 1
    ):
        end = round(len(order) * upto / sum(weights.values()))
        end = min(max(end, len(names) + 1), len(order) - (len(weights) - number))  # none is empty
        names |= dict.fromkeys(order[len(names) : end], name)
    return {video_id: names[file] for video_id, file in files.items()}


def parse_splits(text: str) -> dict[str, float]:
    """Such as `train=80,test=20`."""
    found = {}
    for part in filter(None, text.replace(" ", "").split(",")):
        name, _, weight = part.partition("=")
        number = weight.removesuffix("%").replace(".", "", 1)
        if not (
            name.isascii()
            and name.isidentifier()
            and name not in found
            and number.isdecimal()
            and int(number)
        ):
            raise UserError(
                f"{text!r} is not a split. Give names and shares, as in train=80,test=20."
            )
        found[name] = float(weight.removesuffix("%"))
    return found
