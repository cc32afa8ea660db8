"""Find out early whether a model can take the frames of the longest video."""

from collections.abc import Mapping

from cfgtui.engine.jobs.planning.plan import count_notes
from cfgtui.engine.models.settings import DEFAULT_FPS, FrameSettings
from cfgtui.engine.video.sampling import MAX_FRAMES_BY_RATE


def longest_first(
    keys_by_video: Mapping[int, list[str]], seconds_by_video: Mapping[int, float]
) -> dict[int, list[str]]:
    """Move the video with the most seconds to show to the front of the work.

    The engine refuses the whole request if the frames of its first job are too many for the
    model. So that happens before any result is stored, while the settings can still be changed.
    """
    if not keys_by_video:
        return {}
    longest = max(keys_by_video, key=seconds_by_video.__getitem__)
    return {longest: keys_by_video[longest], **keys_by_video}


def capped_rate_notes(settings: FrameSettings, seconds_by_video: Mapping[int, float]) -> list[str]:
    """Return a note on the videos that are too long to be sampled at the full rate, if any."""
    if settings.frames is not None:
        return []
    fps = settings.fps or DEFAULT_FPS
    limit = settings.model.max_frames or MAX_FRAMES_BY_RATE
    capped = sum(1 for seconds in seconds_by_video.values() if round(seconds * fps) > limit)
    label = f"Videos sampled at less than {fps:g} frames a second, to keep within {limit} frames"
    return count_notes({label: capped})
