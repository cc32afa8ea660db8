"""Turn a frame number or a time that a person gives into a frame of the video."""

import re

from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.errors import UserError

# [[hours:]minutes:]seconds, with a decimal point or comma, and an optional "s" at the end.
_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,4}):)?(\d{0,9}[.,]?\d+) *s?")
_MAX_FRAME_DIGITS = 9


def frame_by_number(index: FrameIndex, number: int) -> int:
    """Return the number if the video has such a frame, and raise UserError otherwise."""
    if not 0 <= number < len(index):
        raise UserError(f"There is no frame {number}. They run from 0 to {len(index) - 1}.")
    return number


def frame_by_time(index: FrameIndex, seconds: float) -> int:
    """Return the frame that shows at that time, or raise UserError if it is outside the video."""
    if not 0 <= seconds <= index.seconds:
        raise UserError(
            f"There is no frame at {seconds:g} s. The video lasts {index.seconds:.2f} s."
        )
    return index.frame_at(seconds)


def parse_position(index: FrameIndex, text: str) -> int:
    """Return the frame that the text means. An integer is a frame; 4.5, 4s and 1:04 are times."""
    text = text.strip()
    if text.isdecimal() and len(text) <= _MAX_FRAME_DIGITS:
        return frame_by_number(index, int(text))
    seconds = parse_seconds(text)
    if seconds is None:
        raise UserError(f"{text!r} is neither a frame, such as 131, nor a time: 4.5, 4s or 1:04.")
    return frame_by_time(index, seconds)


def parse_seconds(text: str) -> float | None:
    """Return the seconds of a time such as 4, 4.5, 4s or 1:04, or None if the text is no time."""
    match = _TIME.fullmatch(text.strip())
    if match is None:
        return None
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
