"""An experiment's design: its settings, its split by video, and its training examples."""

from collections.abc import Iterator
from math import ceil
from typing import Literal

from pydantic import Field

from cfgtui.engine import prompts
from cfgtui.engine.formats.exports.selection import split_videos
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.prompts import Template
from cfgtui.engine.prompts.questions import correct_reply, render_question
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import experiments
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec, StrictModel

MIN_EXAMPLES = 20
MIN_VIDEOS = 3

Arm = Literal["tuned", "control"]
"""Which data an adapter is trained on: the project's own, or the control's."""


class Recipe(FrameSettings):
    """The hyperparameters: everything that decides the weights, but the data and an arm's seed."""

    test_share: float = Field(default=0.2, gt=0, lt=1)
    seed: int = Field(default=0, ge=0, lt=2**30)
    epochs: int = Field(default=2, ge=1)
    batch_size: int = Field(default=8, ge=1)
    learning_rate: float = Field(default=1e-4, gt=0)
    rank: int = Field(default=16, ge=1)
    """The rank of the LoRA matrices."""


class Example(StrictModel):
    """One training example: a prompt about a video, and the reply to learn."""

    video_id: int
    clip: tuple[float, float] | None = None
    form: Literal["caption", "open", "closed"]
    prompt: str
    reply: str
    option_words: tuple[int, ...] = ()
    """The number of words in each option of a closed question, which the control matches."""


class ExperimentDesign(StrictModel):
    """What an experiment trains and tests on. It is stored, so that later edits do not alter it."""

    recipe: Recipe
    examples: list[Example]
    test_videos: list[int]
    seeds: int = 1
    """How many adapters each arm trains."""
    control: bool = False
    """Whether there is a control arm."""
    judge: ModelSpec | None = None
    """The model that judges the test answers. Without one, nothing is evaluated."""

    @property
    def train_videos(self) -> list[int]:
        """The ids of the videos that have training examples."""
        return sorted({example.video_id for example in self.examples})

    @property
    def steps(self) -> int:
        """The number of optimiser steps that each adapter is trained for."""
        return ceil(len(self.examples) * self.recipe.epochs / self.recipe.batch_size)

    def arms(self) -> Iterator[tuple[Arm, int]]:
        """Yield the arm and the seed of each adapter to train. Seeds count from 1."""
        names: list[Arm] = ["tuned", "control"] if self.control else ["tuned"]
        return ((arm, seed) for arm in names for seed in range(1, self.seeds + 1))


def find_design(db: Database, name: str) -> ExperimentDesign | None:
    """Return the stored design of the experiment with this name, if there is one."""
    text = experiments.get_design(db, name)
    return ExperimentDesign.model_validate_json(text) if text else None


def make_design(project: Project, recipe: Recipe) -> ExperimentDesign:
    """Split the videos into training and test, and make examples of the verified training items.

    Raises UserError if there is too little verified data.
    """
    db = project.db
    files = videos.with_file(db)
    questions = [
        item
        for item in items.questions(db)
        if item.state is ItemState.VERIFIED and item.video_id in files
    ]
    video_ids = sorted({item.video_id for item in questions})
    recordings = videos.recording_keys(db)
    if (count := len({recordings[video_id] for video_id in video_ids})) < MIN_VIDEOS:
        raise UserError(
            f"Fine-tuning needs verified questions on {MIN_VIDEOS} different videos or more, and "
            f"there are {len(questions)} on {count}. The clips of a recording count as one. "
            "Verify more with `cfgtui verify`."
        )

    shares = {"train": 1 - recipe.test_share, "test": recipe.test_share}
    split = split_videos({one: recordings[one] for one in video_ids}, shares, recipe.seed)
    test_videos = sorted(video_id for video_id, part in split.items() if part == "test")

    answer_template = prompts.load_template(project, "answer")
    caption_prompt = prompts.load_template(project, "draft_caption").render()
    examples = [
        _question_example(item.video_id, item.content, answer_template) for item in questions
    ]
    for item in items.captions(db):
        if item.state is ItemState.VERIFIED and item.video_id in files:
            examples.append(
                Example(
                    video_id=item.video_id,
                    form="caption",
                    prompt=caption_prompt,
                    reply=item.content.text,
                )
            )

    # Neither a copy of a test video nor another clip of its recording is trained on.
    tested = {recordings[video_id] for video_id in test_videos}
    examples = [example for example in examples if recordings[example.video_id] not in tested]
    if len(examples) < MIN_EXAMPLES:
        raise UserError(
            f"Fine-tuning needs {MIN_EXAMPLES} verified questions and captions outside the test "
            f"videos, and there are {len(examples)}. Verify more, or lower --test-share."
        )
    return ExperimentDesign(recipe=recipe, examples=examples, test_videos=test_videos)


def _question_example(video_id: int, question: Question, answer_template: Template) -> Example:
    return Example(
        video_id=video_id,
        clip=question.clip,
        form="closed" if question.closed else "open",
        prompt=render_question(answer_template, question),
        reply=correct_reply(question),
        option_words=tuple(len(option.split()) for option in question.options),
    )
