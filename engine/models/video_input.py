"""What a model gets of a video and of a question, in every job that shows it either."""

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
    video: VideoFile | str
    """The file, or why it cannot be used, which fails this video and no other."""
    settings: FrameSettings

    def frames(self, clip: tuple[float, float] | None) -> sampling.Frames:
        video, settings = self.video, self.settings
        if isinstance(video, str):
            raise UserError(video)
        count = frame_count(video.index, clip, settings.frames, settings.fps)
        return sampling.sample_frames(video, clip, count, settings.max_pixels)


def frame_count(
    index: FrameIndex, clip: tuple[float, float] | None, frames: int | None, fps: float | None
) -> int:
    return frames or sampling.count_at_rate(index, clip, fps or DEFAULT_FPS)


def open_video_input(project: Project, video_id: int, settings: FrameSettings) -> VideoInput:
    try:
        return VideoInput(open_file(project, video_id), settings)
    except UserError as error:
        return VideoInput(str(error), settings)
