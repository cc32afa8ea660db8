"""A question as another program should put it to a model: its prompt, and its video's file."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeVar

from cfgtui.engine import prompts
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.prompts.questions import render_question
from cfgtui.engine.video.library import locate_file
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.items import Item

C = TypeVar("C", bound=Content)


def questions_with_prompts(part: Selection) -> Iterator[tuple[Item[Question], str, str]]:
    """That program is given the whole video, so a clip range is put in words."""
    template = prompts.load_template(part.project, "answer")
    for item, path in with_files(part, "questions", part.questions):
        clip = item.content.clip
        within = "Look only at {:g} s to {:g} s.\n".format(*clip) if clip else ""
        yield item, within + render_question(template, item.content), path


def with_files(
    part: Selection, kind: str, some: Sequence[Item[C]]
) -> Iterator[tuple[Item[C], str]]:
    find = cache(lambda video_id: locate_file(part.project, part.videos[video_id]))
    for item in some:
        if path := find(item.video_id):
            yield item, str(path)
        else:
            part.left_out[kind]["with no video file"] += 1
