"""The frames that a model gets of a video, in every job that shows it one."""

from dataclasses import dataclass

from cfgtui.engine.models.settings import DEFAULT_FPS, FrameSettings
from cfgtui.engine.video import sampling
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

ONE_VIEW_ONLY = "An agent, or a model with frames_as video, sees one view. Choose it with --view."


@dataclass(frozen=True)
class VideoInput:
    """A video, with the settings for sampling its frames. It can be sent to another process."""

    video: VideoFile | str
    """The file, or why it cannot be used, which fails this video and no other."""
    settings: FrameSettings

    def frames(self, clip: tuple[float, float] | None) -> sampling.Frames:
        """Sample the frames of a clip, or of the whole video. Raise UserError if it is unusable."""
        video, settings = self.video, self.settings
        if isinstance(video, str):
            raise UserError(video)
        count = frames_of_each_view(video, clip, settings)
        return sampling.sample_frames(video, clip, count, settings.max_pixels)


def frames_of_each_view(
    video: VideoFile, clip: tuple[float, float] | None, settings: FrameSettings
) -> int:
    """How many frames to sample from each view. A limit on frames holds for all views together."""
    views, model = len(video.views), settings.model
    if settings.frames and model.max_frames and settings.frames * views > model.max_frames:
        raise UserError(
            f"{settings.frames} frames of each of {views} views are more than the "
            f"{model.max_frames} that {model.label} takes. Give fewer --frames, or a --view."
        )
    limit = max(1, (model.max_frames or sampling.MAX_FRAMES_BY_RATE) // views)
    return frame_count(video.index, clip, settings.frames, settings.fps, limit)


def frame_count(
    index: FrameIndex,
    clip: tuple[float, float] | None,
    frames: int | None,
    fps: float | None,
    max_frames: int | None = None,
) -> int:
    """How many frames to sample: `frames` if it is set, and else as many as the rate gives.

    The rate gives at most `max_frames`, which is the model's own limit if it has one.
    """
    limit = max_frames or sampling.MAX_FRAMES_BY_RATE
    return frames or sampling.count_at_rate(index, clip, fps or DEFAULT_FPS, limit)


def open_video_input(project: Project, video_id: int, settings: FrameSettings) -> VideoInput:
    """Open a video for a job. An error in opening it is raised only when frames are sampled."""
    try:
        video = open_file(project, video_id).choose_views(settings.views)
        if video.tiles and (
            settings.model.frames_as == "video" or getattr(settings, "agent", None)
        ):
            raise UserError(ONE_VIEW_ONLY)
        return VideoInput(video, settings)
    except UserError as error:
        return VideoInput(str(error), settings)
