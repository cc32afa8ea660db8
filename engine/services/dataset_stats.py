"""The figures with which a paper describes its dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from cfgtui.engine.annotation.checks import words
from cfgtui.store.authors import Source
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.folder.project import Project

_MAX_BINS = 12
_BIN_WIDTHS = (1, 2, 5)


@dataclass(frozen=True)
class Distribution:
    """A summary of some lengths."""

    n: int
    total: float
    mean: float
    median: float
    minimum: float
    maximum: float
    bin_width: float
    first_bin: float
    """Where the first bin starts. A bin includes its start and not its end."""
    histogram: list[int]


@dataclass(frozen=True)
class TaskStats:
    """One task's questions."""

    questions: int
    videos: int
    closed: int
    gated: int
    question_words: float
    answer_words: float


@dataclass(frozen=True)
class DatasetStats:
    """A dataset in figures. A distribution is None if there is nothing to measure."""

    all_states: bool
    """Whether all live items are counted, and not only the verified ones."""
    videos: int
    """The videos that have a counted question."""
    videos_without_file: int
    """Those of them whose length is unknown."""
    questions: int
    closed: int
    gated: int
    captions: int
    vocabulary: int
    """The distinct words of the questions, their options and their answers, in lower case."""
    video_seconds: Distribution | None
    questions_per_video: Distribution | None
    question_words: Distribution | None
    answer_words: Distribution | None
    caption_words: Distribution | None
    tasks: dict[str, TaskStats]
    positions: dict[int, list[int]]
    """By number of options, how many questions have their answer at each position."""
    funnel: dict[str, int]
    """How many of all the questions came through each stage."""
    origins: dict[str, int]
    """How many counted questions were first written by a model, a person or an import."""
    edited: int
    """How many of those from a model or an import now have a person's revision."""


def dataset_stats(project: Project, *, all_states: bool = False) -> DatasetStats:
    """Describe the verified questions, as an export has them, or all that are live."""
    db = project.db
    with db.read():
        all_questions, all_captions = items.questions(db), items.captions(db)
        details = videos.details_by_id(db)
        first_authors = items.first_authors(db)

    def counts(state: ItemState) -> bool:
        return state.live if all_states else state is ItemState.VERIFIED

    counted = [item for item in all_questions if counts(item.state)]
    questions = [item.content for item in counted]
    per_video = Counter(item.video_id for item in counted)
    captions = [item for item in all_captions if counts(item.state) and item.video_id in per_video]
    lengths = [details[video_id].seconds for video_id in per_video]
    by_task = defaultdict(list)
    for item in counted:
        by_task[item.content.task].append(item)
    texts = (text for one in questions for text in (one.text, one.answer, *one.options))
    sources = [(first_authors[item.id].source, item.author.source) for item in counted]
    return DatasetStats(
        all_states=all_states,
        videos=len(per_video),
        videos_without_file=lengths.count(None),
        questions=len(questions),
        closed=sum(question.closed for question in questions),
        gated=sum(question.gated for question in questions),
        captions=len(captions),
        vocabulary=len({word for text in texts for word in words(text)}),
        video_seconds=_describe(seconds for seconds in lengths if seconds is not None),
        questions_per_video=_describe(per_video.values()),
        question_words=_describe(len(words(question.text)) for question in questions),
        answer_words=_describe(len(words(question.answer)) for question in questions),
        caption_words=_describe(len(words(item.content.text)) for item in captions),
        tasks={task: _task_stats(by_task[task]) for task in project.settings.sort_tasks(by_task)},
        positions=_count_positions(questions),
        funnel=_funnel(Counter(item.state for item in all_questions)),
        origins={one.value: sum(first is one for first, _ in sources) for one in Source},
        edited=sum(first is not Source.PERSON and now is Source.PERSON for first, now in sources),
    )


def _describe(lengths: Iterable[float]) -> Distribution | None:
    values = sorted(lengths)
    if not values:
        return None
    widths = (width * 10**power for power in range(12) for width in _BIN_WIDTHS)
    width = next(width for width in widths if values[-1] // width - values[0] // width < _MAX_BINS)
    bins = (np.array(values) // width).astype(int)
    return Distribution(
        n=len(values),
        total=sum(values),
        mean=fmean(values),
        median=median(values),
        minimum=values[0],
        maximum=values[-1],
        bin_width=width,
        first_bin=int(bins[0]) * width,
        histogram=np.bincount(bins - bins[0]).tolist(),
    )


def _task_stats(task_items: Sequence[Item[Question]]) -> TaskStats:
    questions = [item.content for item in task_items]
    return TaskStats(
        questions=len(questions),
        videos=len({item.video_id for item in task_items}),
        closed=sum(question.closed for question in questions),
        gated=sum(question.gated for question in questions),
        question_words=fmean(len(words(question.text)) for question in questions),
        answer_words=fmean(len(words(question.answer)) for question in questions),
    )


def _count_positions(questions: Sequence[Question]) -> dict[int, list[int]]:
    counts: dict[int, list[int]] = {}
    for question in questions:
        if question.position is not None:
            option_count = len(question.options)
            counts.setdefault(option_count, [0] * option_count)[question.position] += 1
    return dict(sorted(counts.items()))


def _funnel(by_state: Counter[ItemState]) -> dict[str, int]:
    unfiltered = by_state.total() - by_state[ItemState.FILTERED]
    reviewed = unfiltered - by_state[ItemState.DRAFT]
    return {
        "drafted": by_state.total(),
        "not_filtered": unfiltered,
        "reviewed": reviewed,
        "not_rejected": reviewed - by_state[ItemState.REJECTED],
        "verified": by_state[ItemState.VERIFIED],
    }
