"""The job that describes one video in general terms, for a fine-tuning's control."""

from collections.abc import Iterator
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.replies import without_reasoning
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.models.video_input import VideoInput, open_video_input
from cfgtui.engine.training.control_arm import ASPECTS
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import experiments
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec


class DescribeSettings(FrameSettings):
    tuning: str


@dataclass(frozen=True)
class DescribeInputs:
    video_input: VideoInput
    prompts: list[Prompt]

    def __len__(self) -> int:
        return min(1, len(self.prompts))


def gather(project: Project, job_spec: JobSpec) -> DescribeInputs:
    assert job_spec.video_id is not None
    settings, template = (
        DescribeSettings.model_validate_json(job_spec.settings),
        prompts.load_template(project, "describe"),
    )
    wanted = (
        ()
        if job_spec.video_id in experiments.descriptions(project.db, settings.tuning)
        else ASPECTS
    )
    asked = [Prompt(template.render(aspect=aspect), settings.max_tokens) for aspect in wanted]
    return DescribeInputs(open_video_input(project, job_spec.video_id, settings), asked)


def perform(inputs: DescribeInputs, model: Model) -> Iterator[Reply]:
    try:
        frames = inputs.video_input.frames(None)
    except UserError as error:
        yield Reply(error=str(error))
        return
    replies = [reply for _, reply in sorted(model.ask(inputs.prompts, frames), key=lambda r: r[0])]
    text = " ".join(word for each in replies for word in without_reasoning(each.text).split())
    failure = next((each.error for each in replies if each.error), None)
    yield Reply(text, error=failure or (None if text else "The model gave no description."))


def store(db: Database, job_spec: JobSpec, described: Reply) -> str | None:
    assert job_spec.video_id is not None
    if not described.error:
        name = DescribeSettings.model_validate_json(job_spec.settings).tuning
        experiments.save_description(db, name, job_spec.video_id, described.text)
    return described.error


HANDLER = JobHandler(gather, perform, store)
