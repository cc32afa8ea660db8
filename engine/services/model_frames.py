"""Find which frames a model saw when it gave an answer."""

from cfgtui.engine.jobs.settings import AnswerSettings
from cfgtui.engine.models.video_input import frames_of_each_view
from cfgtui.engine.video import sampling
from cfgtui.engine.video.locating import open_file
from cfgtui.store.dataset import items
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.results import Result
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.folder.project import Project


def frames_seen(project: Project, result: Result, shown_view: str = "") -> list[int]:
    """Return the numbers of the frames that the model saw for an answer.

    They are those of `shown_view`, or of the first view, at the moments that the model saw.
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
    if settings.frames == 0:
        raise UserError(f"{run.name} saw no frames.")
    clip = item.content.clip
    video = open_file(project, item.video_id)
    seen = video.choose_views(settings.views)
    chosen = sampling.choose_frames_of_views(seen, clip, frames_of_each_view(seen, clip, settings))
    shown = video.choose_views([shown_view]) if shown_view else video.views[0]
    for view, numbers in zip(seen.views, chosen, strict=True):
        if view.name == shown.name:
            return numbers
    return sorted({shown.index.frame_at(seen.index.time_of(number)) for number in chosen[0]})
