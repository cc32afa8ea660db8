"""The control's examples: one for each real one, alike in all but what it teaches.

Each has the same video, clip, form and length, and a closed one the same right letter. Its words
come from a generic description of the video.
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

_QUESTIONS = {
    "open": "What can be seen in this video?",
    "closed": "Which of these describes this video?",
}


@dataclass(frozen=True)
class DataProfile:
    examples: int
    forms: dict[str, int]
    prompt_words: float
    reply_words: float
    distinct_replies: float
    """Their share of the open answers and captions."""


def control_examples(
    real: Sequence[Example], descriptions: Mapping[int, str], answering: Template
) -> list[Example]:
    if missing := {each.video_id for each in real} - descriptions.keys():
        raise UserError(
            f"{len(missing)} videos are not described yet. Give `cfgtui finetune` again."
        )
    if len(descriptions) < 2:
        raise UserError("A control needs two training videos or more. Lower --test-share.")
    found, ids = [], sorted(descriptions)
    for number, each in enumerate(real):
        own, options = descriptions[each.video_id], []
        others = [id for id in ids if id != each.video_id] if each.option_words else []
        for at, words in enumerate(each.option_words):
            other = descriptions[others[int(stable_random(number, at) * len(others))]]
            options.append(
                _passage(own if OPTION_LETTERS[at] == each.reply else other, words, number + at)
            )
        prompt = "Describe what can be seen in this video, in one paragraph."
        if each.form != "caption":
            prompt = render_question(
                answering, Question("", _QUESTIONS[each.form], "", tuple(options))
            )
        reply = each.reply if options else _passage(own, len(each.reply.split()), number)
        found.append(each.model_copy(update={"prompt": prompt, "reply": reply}))
    return found


def profile_examples(examples: Sequence[Example]) -> DataProfile:
    written = [each.reply for each in examples if each.form != "closed"]
    return DataProfile(
        len(examples),
        dict(Counter[str](each.form for each in examples)),
        fmean(len(each.prompt.split()) for each in examples),
        fmean(len(each.reply.split()) for each in examples),
        len(set(written)) / max(1, len(written)),
    )


def _passage(description: str, words: int, number: int) -> str:
    """That many words, from the start of one of its sentences."""
    sentences = re.split(r"(?<=[.!?])\s+", description)
    first = number % len(sentences)
    turned = " ".join(sentences[first:] + sentences[:first]).split()
    return " ".join(islice(cycle(turned), words)).rstrip(",;:.") + "."
