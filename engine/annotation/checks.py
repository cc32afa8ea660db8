"""Warnings about a question. None of them stops a person from saving it."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from textwrap import shorten

from cfgtui.engine.analysis.words import content_words, split_words
from cfgtui.store.dataset.content import Question

# The right option stands out if it exceeds the longest wrong one by both of these.
_LONG_ANSWER_RATIO = 1.6
_LONG_ANSWER_EXTRA_CHARACTERS = 15

_DUPLICATE_SIMILARITY = 0.85  # The share of two questions' words that match, in order.
_MENTIONS_CAPTION = re.compile(
    r"\b(?:captions?|annotations?|annotators?"
    r"|(?:according to|based on|in|from) the (?:description|text above))\b",
    re.IGNORECASE,
)


def warnings(question: Question, others: Sequence[Question] = ()) -> list[str]:
    """List a question's defects, and then the ways in which it gives its answer away.

    `others` are the video's other questions.
    """
    return [*defects(question, others), *_answer_leaks(question)]


def defects(question: Question, others: Sequence[Question] = ()) -> list[str]:
    """List the warnings for which a model's draft is refused."""
    messages = []
    if _has_duplicate_options(question):
        messages.append("Two options are the same.")
    if question.closed and question.position is None:
        messages.append("No option is marked as right.")
    if question.gated and not question.false_premise:
        messages.append("No false premise is recorded, so the judge works from the caption.")
    all_text = "\n".join([question.text, question.answer, *question.options])
    if mention := _MENTIONS_CAPTION.search(all_text):
        messages.append(f"It says “{mention[0]}”, but a viewer has only the video.")
    for other in others:
        if _is_near_duplicate(question.text, other.text):
            messages.append(f"It nearly repeats “{shorten(other.text, 60, placeholder=' …')}”.")
            break
    return messages


@lru_cache(maxsize=1024)
def words(text: str) -> tuple[str, ...]:
    """Split a text into case-folded words, without punctuation."""
    return tuple(split_words(text))


def _has_duplicate_options(question: Question) -> bool:
    distinct = {" ".join(option.casefold().split()).rstrip(".") for option in question.options}
    return len(distinct) < len(question.options)


def _answer_leaks(question: Question) -> Iterator[str]:
    wrong_options = [option for option in question.options if option != question.answer]
    if wrong_options and question.position is not None:
        longest = max(map(len, wrong_options))
        limit = max(longest * _LONG_ANSWER_RATIO, longest + _LONG_ANSWER_EXTRA_CHARACTERS)
        if len(question.answer) >= limit:
            yield "The right option is much the longest."
    # A question that names a wrong option too, as in "left or right?", gives nothing away.
    names_wrong_option = any(_appears_in(option, question.text) for option in wrong_options)
    if not (question.gated or names_wrong_option) and _appears_in(question.answer, question.text):
        yield "The question gives its answer away."


def _appears_in(answer: str, text: str) -> bool:
    telling_words = content_words(answer)
    return bool(telling_words) and telling_words <= set(words(text))


def _is_near_duplicate(first_text: str, second_text: str) -> bool:
    first = words(first_text)
    second = words(second_text)
    # This upper bound is far quicker than the full match, and rules out nearly every pair.
    shared = sum(word in second for word in first)
    if not first or 2 * shared < _DUPLICATE_SIMILARITY * (len(first) + len(second)):
        return False
    return SequenceMatcher(None, first, second, autojunk=False).ratio() >= _DUPLICATE_SIMILARITY
