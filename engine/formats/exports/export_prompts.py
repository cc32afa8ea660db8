"""Prepare questions for another program to put to a model: a prompt, and a video file's path."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeVar

from cfgtui.engine import prompts
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.prompts.questions import render_question
from cfgtui.engine.video.library import locate_file
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.items import Item

ContentT = TypeVar("ContentT", bound=Content)


def questions_with_prompts(selection: Selection) -> Iterator[tuple[Item[Question], str, str]]:
    """Yield each question whose video has a file, with its prompt and that file's path."""
    template = prompts.load_template(selection.project, "answer")
    for item, video_path in items_with_video_paths(selection, "questions", selection.questions):
        prompt = render_question(template, item.content)
        if item.content.clip:
            # The other program is given the entire video, so the clip range is put in words.
            start, end = item.content.clip
            prompt = f"Look only at {start:g} s to {end:g} s.\n{prompt}"
        yield item, prompt, video_path


def items_with_video_paths(
    selection: Selection, kind: str, items: Sequence[Item[ContentT]]
) -> Iterator[tuple[Item[ContentT], str]]:
    """Yield each item with its video's path. Those with no file are left out, under `kind`."""
    find_file = cache(lambda video_id: locate_file(selection.project, selection.videos[video_id]))
    for item in items:
        if path := find_file(item.video_id):
            yield item, str(path)
        else:
            selection.left_out[kind]["with no video file"] += 1
