"""The job that describes one video in general terms, for a fine-tuning's control arm."""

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
    """The settings of a describing job."""

    tuning: str
    """The name of the fine-tuning experiment."""


@dataclass(frozen=True)
class DescribeInputs:
    """One video, and a prompt for each aspect of it. The replies make one description."""

    video_input: VideoInput
    prompts: list[Prompt]

    def __len__(self) -> int:
        """Count the results that are left: one description, unless the video has it already."""
        return 1 if self.prompts else 0


def gather(project: Project, job_spec: JobSpec) -> DescribeInputs:
    """Build the prompts, unless the video is described already."""
    assert job_spec.video_id is not None
    settings = DescribeSettings.model_validate_json(job_spec.settings)
    template = prompts.load_template(project, "describe")
    video_input = open_video_input(project, job_spec.video_id, settings)
    if job_spec.video_id in experiments.descriptions(project.db, settings.tuning):
        return DescribeInputs(video_input, [])
    texts = [template.render(aspect=aspect) for aspect in ASPECTS]
    return DescribeInputs(video_input, [Prompt(text, settings.max_tokens) for text in texts])


def perform(inputs: DescribeInputs, model: Model) -> Iterator[Reply]:
    """Yield the model's replies joined into one, in the order of the prompts."""
    try:
        frames = inputs.video_input.frames(clip=None)
    except UserError as error:
        yield Reply(error=str(error))
        return
    by_position = dict(model.ask(inputs.prompts, frames))
    replies = [by_position[position] for position in sorted(by_position)]
    words = [word for reply in replies for word in without_reasoning(reply.text).split()]
    text = " ".join(words)
    failure = next((reply.error for reply in replies if reply.error), None)
    if not failure and not text:
        failure = "The model gave no description."
    yield Reply(text, error=failure)


def store(db: Database, job_spec: JobSpec, description: Reply) -> str | None:
    """Save the description, or return why there is none."""
    assert job_spec.video_id is not None
    if not description.error:
        name = DescribeSettings.model_validate_json(job_spec.settings).tuning
        experiments.save_description(db, name, job_spec.video_id, description.text)
    return description.error


HANDLER = JobHandler(gather, perform, store)
