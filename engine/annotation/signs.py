"""The signs of a faulty question that need nobody's answer to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from cfgtui.engine.analysis.words import content_words, quoted
from cfgtui.engine.annotation import checks
from cfgtui.store.dataset.content import Question
from cfgtui.store.review.suspects import SecondOpinion

# The weights are judgments, on the scale of log-odds that votes have. None is fitted to data.
_DEFECT = 1.0
_UNSUPPORTED = 1.0
_SECOND_OPINION = 2.0

_STEM_LETTERS = 4
_MIN_WORDS_TO_SUPPORT = 3


@dataclass(frozen=True)
class Sign:
    """A reason to suspect a question or, with a weight below 0, to trust it."""

    text: str
    weight: float
    answer: str | None = None
    """The answer that it points to."""


def find_signs(
    question: Question, caption: str | None, opinions: Sequence[SecondOpinion]
) -> Iterator[Sign]:
    """Yield the question's defects, any lack of support in its caption, and second opinions."""
    if not question.gated or question.false_premise:  # Many imports record no false premise.
        yield from (Sign(defect, _DEFECT) for defect in checks.defects(question))
    if caption and not question.gated:
        yield from _unsupported(question, _stems(caption))
    for opinion in opinions:
        if opinion.faulty:
            answer = f" It answers {quoted(opinion.answer)}." if opinion.answer else ""
            text = f"The model {opinion.model} finds it faulty.{answer} {opinion.reason}"
            yield Sign(text.strip(), _SECOND_OPINION, opinion.answer)
        else:
            text = f"The model {opinion.model} agrees with the reference. {opinion.reason}"
            yield Sign(text.strip(), -_SECOND_OPINION)


def _unsupported(question: Question, caption: frozenset[str]) -> Iterator[Sign]:
    reference = _stems(question.answer) - _stems(question.text)
    if len(reference) >= _MIN_WORDS_TO_SUPPORT and reference.isdisjoint(caption):
        yield Sign("The caption has none of the reference's own words.", _UNSUPPORTED)
        return
    for option in question.options:
        own, lacking = _stems(option) - reference, reference - _stems(option)
        if lacking and lacking.isdisjoint(caption) and own and own <= caption:
            text = f"The caption has the words of {quoted(option)}, and lacks the reference's."
            yield Sign(text, _UNSUPPORTED)
            return


@lru_cache(maxsize=1024)
def _stems(text: str) -> frozenset[str]:
    """Cut words short, so that "lifts" matches "lifting"."""
    return frozenset(word[:_STEM_LETTERS] for word in content_words(text))
