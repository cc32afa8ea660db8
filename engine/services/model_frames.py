"""Find which frames a model saw when it gave an answer."""

from cfgtui.engine.jobs.settings import AnswerSettings
from cfgtui.engine.models.video_input import frame_count
from cfgtui.engine.video import sampling
from cfgtui.store.dataset import items, videos
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.results import Result
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.folder.project import Project


def frames_seen(project: Project, result: Result) -> list[int]:
    """Return the numbers of the frames that the model saw for an answer.

    They are not stored, but sampled again from the run's settings. So they are known only for an
    answer that the engine produced and that is still fresh.
    """
    run = runs.get(project.db, result.run)
    item = items.find_question(project.db, result.question_key)
    if run.origin is not RunOrigin.ENGINE or item is None:
        raise UserError(f"{run.name} was not run by the engine here, so its frames are not known.")
    if result.answer_stale or result.error:
        raise UserError(f"{run.name} has no fresh answer to this question.")
    settings = AnswerSettings.model_validate(run.settings)
    clip = item.content.clip
    index = videos.frame_index(project.db, item.video_id)
    count = frame_count(index, clip, settings.frames, settings.fps, settings.model.max_frames)
    return sampling.choose_frames(index, clip, count)
