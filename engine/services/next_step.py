"""Decide what a project most needs from a person next."""

from collections.abc import Mapping
from enum import Enum, auto

from cfgtui.engine.services.status import ProjectStatus
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.review.assignments import Queue


class Step(Enum):
    """The steps of a project, in their usual order."""

    IMPORT_VIDEOS = auto()
    WRITE_QUESTIONS = auto()
    ANNOTATE = auto()
    VERIFY = auto()
    SETTLE = auto()
    WAIT_FOR_APPROVAL = auto()
    RUN = auto()
    REVIEW = auto()


def next_step(status: ProjectStatus, queue_sizes: Mapping[Queue, int]) -> Step:
    """Return the first step that is not done. `queue_sizes` are those of the person who asks."""
    questions = status.questions
    if not questions["total"] and len(status.runs) > 1:
        return Step.REVIEW
    if status.videos == status.missing_videos:
        return Step.IMPORT_VIDEOS
    if not questions["total"]:
        return Step.WRITE_QUESTIONS
    if queue_sizes[Queue.DISPUTES]:
        return Step.SETTLE
    if queue_sizes[Queue.ANNOTATE] and questions[ItemState.DRAFT]:
        return Step.ANNOTATE
    if queue_sizes[Queue.VERIFY]:
        return Step.VERIFY
    if questions[ItemState.AWAITING]:
        return Step.WAIT_FOR_APPROVAL
    return Step.REVIEW if len(status.runs) > 1 else Step.RUN
