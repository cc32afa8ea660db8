"""Warnings about a question. None of them stops a person's save."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from textwrap import shorten

from cfgtui.store.dataset.content import Question

_MUCH_LONGER = 1.6  # times the longest wrong option
_LONGER_BY = 15  # characters
_ALIKE = 0.85  # of the words, in order
_SOURCE = re.compile(
    r"\b(?:captions?|annotations?|annotators?"
    r"|(?:according to|based on|in|from) the (?:description|text above))\b",
    re.IGNORECASE,
)
_FILLERS = frozenset(
    """a an the i me my you your it its is are am be do does to of in on at with by and so that
    this one""".split()  # noqa: SIM905
)


def warnings(question: Question, others: Sequence[Question] = ()) -> list[str]:
    """`others` are the video's other questions."""
    return [*defects(question, others), *_leaks(question)]


def defects(question: Question, others: Sequence[Question] = ()) -> list[str]:
    """The warnings for which a model's draft is refused."""
    return list(_defects(question, others))


@lru_cache(maxsize=1024)
def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.casefold()))


def _defects(question: Question, others: Sequence[Question]) -> Iterator[str]:
    options = question.options
    if len({" ".join(option.casefold().split()).rstrip(".") for option in options}) < len(options):
        yield "Two options are the same."
    if question.closed and question.position is None:
        yield "No option is marked as right."
    if question.gated and not question.false_premise:
        yield "No false premise is recorded, so the judge works from the caption."
    if mention := _SOURCE.search("\n".join([question.text, question.answer, *options])):
        yield f"It says “{mention[0]}”, but a viewer has only the video."
    if twin := next((other for other in others if _alike(question.text, other.text)), None):
        yield f"It nearly repeats “{shorten(twin.text, 60, placeholder=' …')}”."


def _leaks(question: Question) -> Iterator[str]:
    wrong = [option for option in question.options if option != question.answer]
    if wrong and question.position is not None:
        longest = max(map(len, wrong))
        if len(question.answer) >= max(longest * _MUCH_LONGER, longest + _LONGER_BY):
            yield "The right option is much the longest."
    # Neither is given away by a question that offers both, as in "left or right?".
    offered = any(_stands_in(option, question.text) for option in wrong)
    if not (question.gated or offered) and _stands_in(question.answer, question.text):
        yield "The question gives its answer away."


def _stands_in(answer: str, text: str) -> bool:
    telling = set(words(answer)) - _FILLERS
    return bool(telling) and telling <= set(words(text))


def _alike(one: str, other: str) -> bool:
    a, b = words(one), words(other)
    # The bound is far quicker than the match, and rules out nearly every pair.
    if not a or 2 * sum(word in b for word in a) < _ALIKE * (len(a) + len(b)):
        return False
    return SequenceMatcher(None, a, b, autojunk=False).ratio() >= _ALIKE
