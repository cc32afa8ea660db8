"""The control arm's training data, which matches the real data in all but what it teaches.

Each real example has one control example with the same video, clip, form and length, and with the
same correct letter if it is a closed question. Its words come from a generic description of the
video. A gain that the control shares is thus due to the format or the videos, not the annotations.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from statistics import fmean

from cfgtui.engine.prompts import Template
from cfgtui.engine.prompts.questions import render_question
from cfgtui.engine.training.design import Example
from cfgtui.store.dataset.content import OPTION_LETTERS, Question
from cfgtui.store.errors import UserError
from cfgtui.store.hashing import stable_random

ASPECTS = ("the scene", "the objects", "the colours and the light", "the background")
"""What a model is asked to describe in each video, to make the generic descriptions."""

_QUESTIONS = {
    "open": "What can be seen in this video?",
    "closed": "Which of these describes this video?",
}
_CAPTION_PROMPT = "Describe what can be seen in this video, in one paragraph."


@dataclass(frozen=True)
class DataProfile:
    """A summary of one arm's examples, by which a reader can check that the arms match."""

    examples: int
    forms: dict[str, int]
    """The number of examples of each form."""
    prompt_words: float
    """The mean number of words in a prompt."""
    reply_words: float
    """The mean number of words in a reply."""
    distinct_replies: float
    """The number of different open answers and captions, as a share of them all."""


def control_examples(
    real: Sequence[Example], descriptions: Mapping[int, str], answer_template: Template
) -> list[Example]:
    """Return a control example for each real one, from generic descriptions keyed by video id."""
    undescribed = {example.video_id for example in real} - descriptions.keys()
    if undescribed:
        raise UserError(
            f"{len(undescribed)} videos are not described yet. Give `cfgtui finetune` again."
        )
    if len(descriptions) < 2:
        raise UserError("A control needs two training videos or more. Lower --test-share.")
    # Other videos are drawn by position, so their order must be the same every time.
    descriptions = dict(sorted(descriptions.items()))
    controls = []
    for index, example in enumerate(real):
        options = _control_options(example, index, descriptions)
        if example.form == "caption":
            prompt = _CAPTION_PROMPT
        else:
            question = Question("", _QUESTIONS[example.form], "", options)
            prompt = render_question(answer_template, question)
        if options:
            reply = example.reply
        else:
            reply = _excerpt(descriptions[example.video_id], len(example.reply.split()), index)
        controls.append(example.model_copy(update={"prompt": prompt, "reply": reply}))
    return controls


def profile_examples(examples: Sequence[Example]) -> DataProfile:
    """Summarise the number, forms, lengths and variety of the examples."""
    free_text_replies = [example.reply for example in examples if example.form != "closed"]
    return DataProfile(
        examples=len(examples),
        forms=dict(Counter[str](example.form for example in examples)),
        prompt_words=fmean(len(example.prompt.split()) for example in examples),
        reply_words=fmean(len(example.reply.split()) for example in examples),
        distinct_replies=len(set(free_text_replies)) / max(1, len(free_text_replies)),
    )


def _control_options(
    example: Example, example_index: int, descriptions: Mapping[int, str]
) -> tuple[str, ...]:
    """Return options as long as the example's own, or none if it is not a closed question.

    The correct option describes the example's video, and each wrong one a random other video.
    """
    if not example.option_words:
        return ()
    other_videos = [video_id for video_id in descriptions if video_id != example.video_id]
    options = []
    for position, word_count in enumerate(example.option_words):
        if OPTION_LETTERS[position] == example.reply:
            video_id = example.video_id
        else:
            video_id = other_videos[int(stable_random(example_index, position) * len(other_videos))]
        options.append(_excerpt(descriptions[video_id], word_count, example_index + position))
    return tuple(options)


def _excerpt(description: str, word_count: int, first_sentence: int) -> str:
    """Return `word_count` words from the start of a sentence, wrapping around at the text's end."""
    sentences = re.split(r"(?<=[.!?])\s+", description)
    start = first_sentence % len(sentences)
    words = " ".join(sentences[start:] + sentences[:start]).split()
    return " ".join(islice(cycle(words), word_count)).rstrip(",;:.") + "."
