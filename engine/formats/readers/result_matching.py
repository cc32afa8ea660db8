"""Check a result row against the project's question, and find the options that its letters mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from cfgtui.engine.formats.readers.options import Options, find_by_letter
from cfgtui.engine.results.mismatches import Mismatch, find_mismatch, plain_text
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, option_orders, videos
from cfgtui.store.dataset.content import OPTION_LETTERS, Question
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.evaluation.stated_questions import StatedQuestion

LETTERS = tuple(OPTION_LETTERS)
"""Stands in for the options of a row that gives its reference as a letter, and lists none."""

_LETTER_AND_TEXT = re.compile(r"\(?([A-Z])[.):]\s*(\S.*)", re.DOTALL)


class OptionOrder(StrEnum):
    """Which order of the options a file's letters refer to. Each is a value for `--map options`."""

    CURRENT = "@current"
    ORIGINAL = "@original"
    UNKNOWN = "@none"
    """The file has an order of its own, so a letter is only set against the row's reference."""


@dataclass(frozen=True)
class ProjectQuestion:
    """One of the project's questions, with the orders in which its options have been shown."""

    content: Question
    video_name: str
    orders: Sequence[Options]
    """The original order is first, and the current one last."""
    has_lost_orders: bool = False
    graded_hash: str = ""
    """As it is stored, which differs from the content's once its task has been renamed."""
    archived: bool = False


@dataclass(frozen=True)
class Match:
    """What a row's question turns out to be."""

    stated: StatedQuestion
    """The row's question, with its reference as an option's text if that is known."""
    options: Options
    """The options to read the reply against. With none, it is read as an open answer."""
    mismatch: Mismatch | None = None
    other_orders: Sequence[Options] = ()
    """Further orders that the reply's letter could just as well refer to."""


def read_project_questions(db: Database) -> dict[str, ProjectQuestion]:
    """Return the project's questions by key."""
    with db.read():
        video_names = {video.id: video.name for video in videos.list_all(db, with_archived=True)}
        earlier_options = option_orders.earlier_options(db)
        rebalanced = option_orders.keys_balanced_repeatedly(db)
        all_questions = items.questions(db, with_archived=True)
        graded_hashes = items.graded_hashes(db)
    questions = {}
    for item in all_questions:
        current = item.content.options
        earlier = dict.fromkeys(earlier_options.get(item.key, ()))
        orders = [order for order in earlier if sorted(order) == sorted(current)]
        if orders[-1:] != [current]:
            orders.append(current)
        questions[item.key] = ProjectQuestion(
            item.content,
            video_names[item.video_id],
            orders,
            item.key in rebalanced,
            graded_hashes[item.id],
            item.state is ItemState.ARCHIVED,
        )
    return questions


def match_question(
    key: str,
    stated: StatedQuestion,
    question: ProjectQuestion | None,
    order: OptionOrder | None = None,
) -> Match:
    """Match a row with the question that its key names. `order` is what the user said, if so."""
    if stated.options:
        stated = replace(stated, reference=_option_named(stated.options, stated.reference))
    if question is None:
        return _on_its_own(stated)

    content = question.content
    if content.closed and not stated.options:
        match = _with_projects_options(stated, question, order)
    else:
        # An answer is right if its choice equals the project's reference, to the letter.
        options = tuple(_spelled_as_in(content.options, option) for option in stated.options)
        reference = _spelled_as_in(content.options, stated.reference)
        match = Match(replace(stated, reference=reference), options)

    expected = StatedQuestion(question.video_name, content.text, content.options, content.answer)
    mismatch = find_mismatch(key, expected, match.stated) or _other_form(key, content, match.stated)
    return replace(_on_its_own(stated), mismatch=mismatch) if mismatch else match


def _on_its_own(stated: StatedQuestion) -> Match:
    options = stated.options or LETTERS
    # A reference that is none of the options cannot tell a right choice from a wrong one.
    if stated.reference and stated.reference in options:
        return Match(stated, options)
    return Match(stated, ())


def _other_form(key: str, content: Question, stated: StatedQuestion) -> Mismatch | None:
    """Find the differences that show only because all the project's options are known."""
    if stated.options and not content.closed:
        return Mismatch(key, "options", "", " | ".join(stated.options))
    reference = stated.reference
    is_another_option = reference in content.options or reference in LETTERS
    if is_another_option and plain_text(reference) != plain_text(content.answer):
        return Mismatch(key, "reference", content.answer, reference)
    return None


def _with_projects_options(
    stated: StatedQuestion, question: ProjectQuestion, order: OptionOrder | None
) -> Match:
    """Find the order that a row without options was asked in, from its reference's letter."""
    answer = question.content.answer
    orders = {
        OptionOrder.CURRENT: question.orders[-1:],
        OptionOrder.ORIGINAL: question.orders[:1],
        OptionOrder.UNKNOWN: (),
        None: question.orders[::-1],
    }[order]
    current = question.content.options
    position, reference = _split_reference(stated.reference, question.content)
    if position is None:
        stated = replace(stated, reference=_spelled_as_in(current, reference))
        first, *others = orders or question.orders[::-1]
        return Match(stated, first, other_orders=others)

    matched = replace(stated, reference=_spelled_as_in(current, reference) or answer)
    fitting = [options for options in orders if options[position : position + 1] == (answer,)]
    if fitting:
        return Match(matched, fitting[0])
    is_any_order = order is OptionOrder.UNKNOWN or (order is None and question.has_lost_orders)
    if position < len(current) and (reference or is_any_order):
        # The places of the wrong options are unknown, so their letters stand in for them.
        return Match(matched, (*LETTERS[:position], answer, *LETTERS[position + 1 : len(current)]))
    return Match(replace(stated, reference=reference or LETTERS[position]), current)


def _split_reference(reference: str, question: Question) -> tuple[int | None, str]:
    """Return the position and the text that a reference such as "B", "left" or "B. left" gives."""
    if reference == question.answer:
        return None, reference
    if lettered := _LETTER_AND_TEXT.fullmatch(reference):
        return LETTERS.index(lettered[1]), lettered[2]
    position = find_by_letter(LETTERS, reference)
    return position, reference if position is None else ""


def _option_named(options: Options, reference: str) -> str:
    """Return the option that a reference names by text or by letter, or else the reference."""
    if reference in options:
        return reference
    position = find_by_letter(options, reference)
    return _spelled_as_in(options, reference) if position is None else options[position]


def _spelled_as_in(options: Options, text: str) -> str:
    if not text or text in options:
        return text
    plain = plain_text(text)
    return next((option for option in options if plain_text(option) == plain), text)
