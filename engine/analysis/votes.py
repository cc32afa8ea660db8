"""Weigh everyone's answers as evidence that a question's reference answer is wrong.

A voice is a system with all its repeats, or a person. It counts for more the more often it is
right on such questions, and for less the more it errs as the question's other voices do.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl

from cfgtui.engine.analysis.resampling import Floats
from cfgtui.store.dataset.content import Question

_PRIOR_ANSWERS = 10
"""A voice's skill and likeness start from a guess, which weighs as much as this many answers."""
_FORM_ANSWERS = 50
_LEAST_WEIGHT = 0.05  # A voice that is no better than chance still breaks ties.
_WRONG_IF_FAULTY = 0.9
"""How often an answer to an open question with a wrong reference is taken to be graded wrong."""
_OPEN_WEIGHT = 0.5  # Failing an open question is also what a hard question causes.


@dataclass(frozen=True)
class WeighedVotes:
    """The evidence on each question, by its number."""

    scores: Floats
    """The weight against the reference, less that for it, on a scale of log-odds."""
    rivals: dict[int, str]
    """The option that outweighs the reference, where one does."""


def weigh_votes(votes: pl.DataFrame, asked: Sequence[Question]) -> WeighedVotes:
    """Weigh a table with `question` and `voice` as numbers, `correct`, `choice` and `prior`.

    `choice` is the wrong option that was chosen, if that is known. `prior` is the accuracy that is
    expected of the voice.
    """
    size = len(asked)
    if votes.is_empty():
        return WeighedVotes(np.zeros(size), {})
    questions, voices = (votes[name].to_numpy().astype(np.intp) for name in ("question", "voice"))
    correct = votes["correct"].to_numpy()
    shape = (size, voices.max() + 1)
    cells = np.ravel_multi_index((questions, voices), shape)
    repeats = np.bincount(cells, minlength=size * shape[1])
    share = 1 / repeats[cells]
    options = np.array([len(question.options) for question in asked])[questions]
    is_closed = options > 1

    # A voice's skill on a kind of question starts from its skill on all of that form.
    skill = votes["prior"].to_numpy()
    for kinds, answers in ((is_closed, _PRIOR_ANSWERS), (_kinds(asked)[questions], _FORM_ANSWERS)):
        groups = kinds * shape[1] + voices
        right, given = (
            np.bincount(groups, weights)[groups] for weights in (share * correct, share)
        )
        skill = (right + answers * skill) / (given + answers)
    surprise = np.bincount(cells, share * (correct - skill), len(repeats)).reshape(shape)
    share /= _crowding(surprise, (repeats > 0).reshape(shape).astype(float))[questions, voices]

    rivals = np.maximum(1, options - 1)
    weight = share * np.maximum(_LEAST_WEIGHT, np.log(rivals * skill / (1 - skill)))
    if_open = np.where(correct, (1 - _WRONG_IF_FAULTY) / skill, _WRONG_IF_FAULTY / (1 - skill))
    has_choice = votes["choice"].is_not_null().to_numpy() & is_closed & ~correct
    if_closed = np.where(correct, -weight, np.where(has_choice, 0, weight / rivals))
    evidence = np.where(is_closed, if_closed, _OPEN_WEIGHT * share * np.log(if_open))
    scores = np.bincount(questions, evidence, size).astype(float)

    strongest = (
        votes.select("question", "choice", weight=pl.Series(weight))
        .filter(has_choice)
        .group_by("question", "choice")
        .agg(pl.sum("weight").round(9))
        .sort("weight", "choice")
        .unique("question", keep="last")
    )
    numbers = strongest["question"].to_numpy()
    scores[numbers] += strongest["weight"].to_numpy()
    ahead = strongest.filter(scores[numbers] > 0)
    return WeighedVotes(scores, dict(ahead.select("question", "choice").iter_rows()))


def _kinds(asked: Sequence[Question]) -> npt.NDArray[np.intp]:
    """Number the kinds of question: each task and form, by quarters of length."""
    lengths = [len(one.text) + sum(map(len, one.options)) for one in asked]
    quarters = np.searchsorted(np.quantile(lengths, [0.25, 0.5, 0.75]), lengths)
    forms = np.unique([f"{one.task} {one.closed}" for one in asked], return_inverse=True)[1]
    return 4 * forms + quarters


def _crowding(surprise: Floats, present: Floats) -> Floats:
    """Return how many voices like each one a question has, itself included.

    Two voices are as alike as the square of the correlation of their errors.
    """
    squares = (surprise**2).T @ present
    correlation = surprise.T @ surprise / np.maximum(1e-12, np.sqrt(squares * squares.T))
    shared = present.T @ present
    likeness = np.maximum(0, correlation) ** 2 * shared / (shared + _PRIOR_ANSWERS)
    np.fill_diagonal(likeness, 1)
    crowding: Floats = present @ likeness
    return crowding
