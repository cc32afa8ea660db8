"""A place in a video, as a person gives it: a frame's number or a time."""

import re

from cfgtui.store.dataset.videos import FrameIndex
from cfgtui.store.errors import UserError

_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,4}):)?(\d{0,9}[.,]?\d+) *s?")


def frame_by_number(index: FrameIndex, number: int) -> int:
    if not 0 <= number < len(index):
        raise UserError(f"There is no frame {number}. They run from 0 to {len(index) - 1}.")
    return number


def frame_by_time(index: FrameIndex, seconds: float) -> int:
    if not 0 <= seconds <= index.seconds:
        raise UserError(
            f"There is no frame at {seconds:g} s. The video lasts {index.seconds:.2f} s."
        )
    return index.frame_at(seconds)


def parse_position(index: FrameIndex, text: str) -> int:
    """A whole number is a frame; 4.5, 4s and 1:04 are times."""
    text = text.strip()
    if text.isdecimal() and len(text) < 10:
        return frame_by_number(index, int(text))
    if (match := _TIME.fullmatch(text)) is None:
        raise UserError(f"{text!r} is neither a frame, such as 131, nor a time: 4.5, 4s or 1:04.")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    return frame_by_time(index, 3600 * hours + 60 * minutes + seconds)
