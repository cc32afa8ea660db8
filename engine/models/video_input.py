"""The frames that a model gets of a video, in every job that shows it one."""

from dataclasses import dataclass

from cfgtui.engine.models.settings import DEFAULT_FPS, FrameSettings
from cfgtui.engine.video import sampling
from cfgtui.engine.video.library import open_file
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.dataset.videos import FrameIndex
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project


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
        count = frame_count(
            video.index, clip, settings.frames, settings.fps, settings.model.max_frames
        )
        return sampling.sample_frames(video, clip, count, settings.max_pixels)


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
        return VideoInput(open_file(project, video_id), settings)
    except UserError as error:
        return VideoInput(str(error), settings)
