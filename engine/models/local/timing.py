"""Tell a video processor when its frames were taken."""

from collections.abc import Sequence
from math import isclose

from transformers.video_utils import VideoMetadata

from cfgtui.engine.video.sampling import Frames

_ROUNDING = 0.05
"""A span this near the clip's is the clip's, as sampled times are rounded to whole frames."""


def video_metadata(frames: Frames) -> VideoMetadata:
    """Describe the frames, so that a processor derives their true times and their true rate."""
    # Processors compute times as index / fps, so at 1000 fps an index is a time in milliseconds,
    # which is right for a variable frame rate too. Qwen2.5-VL takes only a rate, which it
    # computes from the number of frames and `total_num_frames`.
    return VideoMetadata(
        total_num_frames=max(1, round(_span(frames) * 1000)),
        fps=1000,
        duration=frames.seconds,
        frames_indices=[round(seconds * 1000) for seconds in frames.times],
    )


def covers_clip_evenly(frames: Frames) -> bool:
    """Whether the frames' rate alone tells their times, each to within one step."""
    step = frames.seconds / len(frames.times)
    return all(
        abs(seconds - (part + 0.5) * step) <= step
        for part, seconds in enumerate(sorted(frames.times))
    )


def _span(frames: Frames) -> float:
    """The seconds that the frames stand for: their number times the step between them."""
    span = len(frames.times) * _mean_step(sorted(frames.times))
    return frames.seconds if not span or isclose(span, frames.seconds, rel_tol=_ROUNDING) else span


def _mean_step(times: Sequence[float]) -> float:
    if len(times) <= 2:
        return times[-1] - times[0]
    # Qwen gives one position to each pair of frames, so this measures from pair to pair.
    return (sum(times[-2:]) - sum(times[:2])) / 2 / (len(times) - 2)
