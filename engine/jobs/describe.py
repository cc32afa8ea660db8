"""The job that describes one video in general terms, for a fine-tuning's control."""

from collections.abc import Iterator
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kind import Kind
from cfgtui.engine.jobs.settings import Watching
from cfgtui.engine.jobs.watching import Footage, footage
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.replies import without_reasoning
from cfgtui.engine.training.control import ASPECTS
from cfgtui.store import tunings
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.jobs import Work
from cfgtui.store.project import Project


class DescribeSettings(Watching):
    tuning: str


@dataclass(frozen=True)
class DescribeInputs:
    footage: Footage
    prompts: list[Prompt]

    def __len__(self) -> int:
        return min(1, len(self.prompts))


def gather(project: Project, work: Work) -> DescribeInputs:
    assert work.video_id is not None
    settings, template = (
        DescribeSettings.model_validate_json(work.settings),
        prompts.template(project, "describe"),
    )
    wanted = () if work.video_id in tunings.descriptions(project.db, settings.tuning) else ASPECTS
    asked = [Prompt(template.render(aspect=aspect), settings.max_tokens) for aspect in wanted]
    return DescribeInputs(footage(project, work.video_id, settings), asked)


def perform(inputs: DescribeInputs, model: Model) -> Iterator[Reply]:
    try:
        frames = inputs.footage.frames(None)
    except UserError as error:
        yield Reply(error=str(error))
        return
    replies = [reply for _, reply in sorted(model.ask(inputs.prompts, frames), key=lambda r: r[0])]
    text = " ".join(word for each in replies for word in without_reasoning(each.text).split())
    failure = next((each.error for each in replies if each.error), None)
    yield Reply(text, error=failure or (None if text else "The model gave no description."))


def store(db: Database, work: Work, described: Reply) -> str | None:
    assert work.video_id is not None
    if not described.error:
        name = DescribeSettings.model_validate_json(work.settings).tuning
        tunings.describe(db, name, work.video_id, described.text)
    return described.error


KIND = Kind(gather, perform, store)
