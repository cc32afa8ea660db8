"""What a model gets of a video and of a question, in every job that shows it either."""

from dataclasses import dataclass

from cfgtui.engine.jobs.settings import BENCHMARK_FPS, AnswerSettings, Watching
from cfgtui.engine.models.replies import LETTERS
from cfgtui.engine.prompts import Template
from cfgtui.engine.video import sampling
from cfgtui.engine.video.library import open_file
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store import items, runs, videos
from cfgtui.store.content import Question
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.project import Project
from cfgtui.store.results import Result
from cfgtui.store.runs import Origin
from cfgtui.store.videos import FrameIndex


@dataclass(frozen=True)
class Footage:
    video: VideoFile | str
    """The file, or why it cannot be used, which fails this video and no other."""
    settings: Watching

    def frames(self, clip: tuple[float, float] | None) -> sampling.Frames:
        video, settings = self.video, self.settings
        if isinstance(video, str):
            raise UserError(video)
        count = frame_count(video.index, clip, settings.frames, settings.fps)
        return sampling.sample(video, clip, count, settings.max_pixels)


def frame_count(
    index: FrameIndex, clip: tuple[float, float] | None, frames: int | None, fps: float | None
) -> int:
    return frames or sampling.count_at_rate(index, clip, fps or BENCHMARK_FPS)


def frames_given(db: Database, result: Result) -> list[int]:
    """The frames that the model saw for an answer, which follow from its run's settings."""
    run, item = runs.named(db, result.run), items.find_question(db, result.question_key)
    if run.origin is not Origin.ENGINE or item is None:
        raise UserError(f"{run.name} was not run by the engine here, so its frames are not known.")
    if result.answer_stale or result.error:
        raise UserError(f"{run.name} has no fresh answer to this question.")
    settings, clip = AnswerSettings.model_validate(run.settings), item.content.clip
    index = videos.frame_index(db, item.video_id)
    return sampling.choose(index, clip, frame_count(index, clip, settings.frames, settings.fps))


def footage(project: Project, video_id: int, settings: Watching) -> Footage:
    try:
        return Footage(open_file(project, video_id), settings)
    except UserError as error:
        return Footage(str(error), settings)


def right_reply(question: Question) -> str:
    """What the answering prompt asks for."""
    return question.answer if question.position is None else LETTERS[question.position]


def wording(template: Template, question: Question) -> str:
    options = list(zip(LETTERS, question.options, strict=False))
    return template.render(question=question.text, options=options)
