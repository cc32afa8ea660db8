"""Prepare questions for another program to put to a model: a prompt, and a video file's path."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from cfgtui.engine import prompts
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.prompts.questions import render_question
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.items import Item

ContentT = TypeVar("ContentT", bound=Content)
Views = Mapping[str, str]
"""The path of each view's file, by the view's name."""


def questions_with_prompts(selection: Selection) -> Iterator[tuple[Item[Question], str, Views]]:
    """Yield each question whose video has a file, with its prompt and the paths of its views."""
    template = prompts.load_template(selection.project, "answer")
    for item, views in items_with_video_paths(selection, "questions", selection.questions):
        prompt = render_question(template, item.content)
        if item.content.clip and not selection.video_files.copying:
            # The other program is given the entire video, so the clip range is put in words.
            start, end = item.content.clip
            prompt = f"Look only at {start:g} s to {end:g} s.\n{prompt}"
        yield item, name_views(prompt, views), views


def items_with_video_paths(
    selection: Selection, kind: str, items: Sequence[Item[ContentT]]
) -> Iterator[tuple[Item[ContentT], Views]]:
    """Yield each item with its views' paths. Those with no file are left out, under `kind`."""
    for item in items:
        clip = item.content.clip if isinstance(item.content, Question) else None
        if views := selection.video_files.of(selection.videos[item.video_id], clip):
            yield item, views
        else:
            selection.left_out[kind]["with no video file"] += 1


def name_views(prompt: str, views: Views) -> str:
    """Begin a prompt with the cameras that its videos are from, if they have names."""
    if "" in views:
        return prompt
    names = ", ".join(f'"{name}"' for name in views)
    return f"The videos are the views from these cameras, in order: {names}.\n{prompt}"
