"""Share the annotate screen between the video and the panels, by what their texts need."""

from collections.abc import Callable
from dataclasses import dataclass

_COLUMN_SHARES = (0.36, 0.5, 0.62, 0.72, 0.8)
_MIN_COLUMN_WIDTH = 36
_MIN_ANSWERS_HEIGHT = 4
_MIN_CAPTION_HEIGHT = 3
_CAPTION_SHARE = 0.4
_SELECTED_CAPTION_SHARE = 0.62

HeightAt = Callable[[int], int]
"""The rows that a panel needs at a width, with its border."""


@dataclass(frozen=True)
class ItemLayout:
    """The video stands above the caption, and beside them the question above the answers.

    The video and the question take what is left. A panel with a height of 0 is folded away.
    """

    column_width: int
    caption_height: int
    answers_height: int


def arrange(
    width: int,
    height: int,
    *,
    question: HeightAt,
    caption: HeightAt | None,
    has_answers: bool,
    selected: str,
    least_column_width: int = 0,
) -> ItemLayout:
    """Choose the narrowest column in which the question can be read whole.

    Sizes go in steps, so that the video and the panels seldom move from one question to the next.
    """
    widths = [
        max(_MIN_COLUMN_WIDTH, least_column_width, round(width * share)) for share in _COLUMN_SHARES
    ]
    if selected == "caption":
        widths = widths[:1]
    rooms = (height - _MIN_ANSWERS_HEIGHT * has_answers, height)
    fitting = (one for room in rooms for one in widths if question(one) <= room)
    column_width = next(fitting, widths[-1])
    answers_height = 0
    if has_answers:
        spare = height - question(column_width)
        answers_height = height * 2 // 3 if selected == "answers" else min(height // 2, spare)
        if answers_height < _MIN_ANSWERS_HEIGHT:
            answers_height = 0
    return ItemLayout(
        column_width,
        caption_height(width - column_width, height, caption, selected),
        answers_height,
    )


def caption_height(width: int, height: int, caption: HeightAt | None, selected: str) -> int:
    """Give the caption the rows that it needs, up to a share that grows while it is selected."""
    if caption is None:
        return 0
    share = _SELECTED_CAPTION_SHARE if selected == "caption" else _CAPTION_SHARE
    return max(_MIN_CAPTION_HEIGHT, min(caption(width), round(height * share)))
