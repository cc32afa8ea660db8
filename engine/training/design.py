"""An experiment's design: its settings, its split by video, and its training examples."""

from collections.abc import Iterator
from math import ceil
from typing import Literal

from pydantic import Field

from cfgtui.engine import prompts
from cfgtui.engine.formats.exports.selection import split_videos
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.prompts.questions import correct_reply, render_question
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import experiments
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec, StrictModel

MIN_EXAMPLES = 20
MIN_VIDEOS = 3

Arm = Literal["tuned", "control"]


class Recipe(FrameSettings):
    """All that decides the weights, besides the data and an arm's seed."""

    test_share: float = Field(default=0.2, gt=0, lt=1)
    seed: int = Field(default=0, ge=0, lt=2**30)
    epochs: int = Field(default=2, ge=1)
    batch_size: int = Field(default=8, ge=1)
    learning_rate: float = Field(default=1e-4, gt=0)
    rank: int = Field(default=16, ge=1)


class Example(StrictModel):
    video_id: int
    clip: tuple[float, float] | None = None
    form: Literal["caption", "open", "closed"]
    prompt: str
    reply: str
    option_words: tuple[int, ...] = ()


class ExperimentDesign(StrictModel):
    recipe: Recipe
    examples: list[Example]
    test_videos: list[int]
    seeds: int = 1
    control: bool = False
    judge: ModelSpec | None = None
    """Without one, nothing is evaluated."""

    @property
    def train_videos(self) -> list[int]:
        return sorted({each.video_id for each in self.examples})

    @property
    def steps(self) -> int:
        return ceil(len(self.examples) * self.recipe.epochs / self.recipe.batch_size)

    def arms(self) -> Iterator[tuple[Arm, int]]:
        names: list[Arm] = ["tuned", "control"] if self.control else ["tuned"]
        return ((arm, seed) for arm in names for seed in range(1, self.seeds + 1))


def find_design(db: Database, name: str) -> ExperimentDesign | None:
    text = experiments.get_design(db, name)
    return ExperimentDesign.model_validate_json(text) if text else None


def make_design(project: Project, recipe: Recipe) -> ExperimentDesign:
    db = project.db
    files = videos.with_file(db)
    questions = [
        i for i in items.questions(db) if i.state is ItemState.VERIFIED and i.video_id in files
    ]
    asked = sorted({item.video_id for item in questions})
    if len({files[id].fingerprint for id in asked}) < MIN_VIDEOS:
        raise UserError(
            f"Fine-tuning needs verified questions on {MIN_VIDEOS} different videos or more, and "
            f"there are {len(questions)} on {len(asked)}. Verify more with `cfgtui verify`."
        )
    shares = {"train": 1 - recipe.test_share, "test": recipe.test_share}
    tested = [
        id
        for id, part in split_videos([files[id] for id in asked], shares, recipe.seed).items()
        if part == "test"
    ]
    unseen = {files[id].fingerprint for id in tested}
    answering, describe = (
        prompts.load_template(project, "answer"),
        prompts.load_template(project, "draft_caption").render(),
    )
    examples = [
        Example(
            video_id=item.video_id,
            clip=item.content.clip,
            form="closed" if item.content.closed else "open",
            prompt=render_question(answering, item.content),
            reply=correct_reply(item.content),
            option_words=tuple(len(option.split()) for option in item.content.options),
        )
        for item in questions
    ] + [
        Example(video_id=item.video_id, form="caption", prompt=describe, reply=item.content.text)
        for item in items.captions(db)
        if item.state is ItemState.VERIFIED and item.video_id in files
    ]
    examples = [each for each in examples if files[each.video_id].fingerprint not in unseen]
    if len(examples) < MIN_EXAMPLES:
        raise UserError(
            f"Fine-tuning needs {MIN_EXAMPLES} verified questions and captions outside the test "
            f"videos, and there are {len(examples)}. Verify more, or lower --test-share."
        )
    return ExperimentDesign(recipe=recipe, examples=examples, test_videos=sorted(tested))
