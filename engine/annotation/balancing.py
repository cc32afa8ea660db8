"""Spread the right options evenly over their positions, so that no letter is a better guess."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from cfgtui.store.dataset import changes, items, option_orders
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import stored_results
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random

_REFERS_TO_OTHER_OPTIONS = re.compile(
    r"""(?ix:
        \b(?:of|all|both|none|neither)\ the\ (?:above|below|foregoing|preceding)\b
        | \b(?:the|all|both|none|neither|as|of)\ (?:above|below)(?:\W*$|\ (?:is|are)\b)
        | \b(?:all|both|none|neither|either|any)\ of\ (?:these|those|them|the\ (?:previous|others?))
            (?:\W*$|\ (?:is|are)\b)
        | \b(?:mentioned|listed|stated|described|given)\ (?:above|below)\b | \babove-?mentioned\b
        | \b(?:above|below|previous|other|these|first|second|last)\ (?:\w+\ )?
            (?:answers?|choices?|statements?)\b
        | \boptions?\b | \b(?:answers?|choices?)\ \(?[b-j1-9]\b
        | \([a-j]\)\s?(?:,|&|and|n?or)\s?\([a-j]\) | \b(?:both|neither)\ [a-j]\ (?:and|nor)\ [a-j]\b
        | 以上(?:都|均|皆|全|所有|选项|答案|说法|すべて|の) | 上述 | 上記
        | \b(?:l[ao]s|[ad]as)\ anteriores\b | \bci-dessus\b | \b(?:oben\ ?genannt|obig)en?\b
    )|\b[A-J](?:,\s?|\s?[&+和]\s?|\ and\ |\ n?or\ )[A-J]\b"""
)

_Group = tuple[object, ...]


@dataclass(frozen=True)
class BalanceReport:
    """What a balancing changed."""

    seed: int
    reordered: int
    left_alone: list[str]
    """The keys of questions with an option such as "None of the above"."""
    stale_answers: int
    change: int | None = None
    """The id with which `undo` takes it back. It is None if nothing was changed."""


def balance(project: Project, seed: int | None = None, *, force: bool = False) -> BalanceReport:
    """Reorder the options of the live closed questions.

    Questions that were already ordered with this seed stay as they are, and new ones fill the
    gaps. Unless `force` is set, nothing is changed if that would make any answer stale.
    """
    db = project.db
    if seed is None:
        seed = project.settings.balance_seed
    with db.read():
        questions = [
            item
            for item in items.questions(db)
            if item.state.live and item.content.position is not None
        ]
        ordered_revisions = option_orders.revisions_with_seed(db, seed)
        answer_counts = option_orders.count_dependent_answers(db)

    left_alone = {item.key for item in questions if _depends_on_order(item.content)}
    fixed_keys = left_alone | {
        item.key for item in questions if item.revision_id in ordered_revisions
    }
    new_orders = _choose_orders(questions, fixed_keys, seed)

    changed_keys = [item.key for item, reordered in new_orders if reordered != item.content]
    stale_answers = sum(answer_counts.get(key, 0) for key in changed_keys)
    if stale_answers and not force:
        raise UserError(
            "Answers that reordering would make stale, as they saw another order: "
            f"{stale_answers:,}. "
            "Add --force to go on. A release made with `cfgtui freeze` keeps them."
        )
    with (
        changes.recording(
            db, ChangeKind.BALANCE, f"balance by seed {seed}", project.person
        ) as change,
        stored_results.changing_questions(db, len(new_orders)),
    ):
        for item, reordered in new_orders:
            option_orders.save(db, item, reordered, seed)
    return BalanceReport(seed, len(changed_keys), sorted(left_alone), stale_answers, change.id)


def _depends_on_order(question: Question) -> bool:
    return any(_REFERS_TO_OTHER_OPTIONS.search(option) for option in question.options)


def _choose_orders(
    questions: Sequence[Item[Question]], fixed_keys: Collection[str], seed: int
) -> list[tuple[Item[Question], Question]]:
    """Pair each question that may change with its reordered content.

    The fixed questions are counted first. Each of the others then takes the least used position.
    """

    def fixed_first(item: Item[Question]) -> tuple[bool, float]:
        return item.key not in fixed_keys, stable_random(seed, item.key)

    counts: Counter[tuple[_Group, int | None]] = Counter()
    new_orders = []
    for item in sorted(questions, key=fixed_first):
        question = item.content
        groups = _groups_of(item)
        if item.key not in fixed_keys:
            position = _least_used_position(item, groups, counts, seed)
            question = _with_answer_at(item, position, seed)
            new_orders.append((item, question))
        counts.update((group, question.position) for group in groups)
    return new_orders


def _groups_of(item: Item[Question]) -> list[_Group]:
    """List the groups within which positions should be even, the most specific first."""
    option_count = len(item.content.options)
    # The verified questions are what is exported, so they must be even by themselves too.
    verified = item.state is ItemState.VERIFIED
    return [(option_count, verified, item.content.task), (option_count, verified), (option_count,)]


def _least_used_position(
    item: Item[Question],
    groups: Sequence[_Group],
    counts: Counter[tuple[_Group, int | None]],
    seed: int,
) -> int:
    def usage(position: int) -> tuple[list[int], float]:
        tie_breaker = stable_random(seed, item.key, position)
        return [counts[group, position] for group in groups], tie_breaker

    return min(range(len(item.content.options)), key=usage)


def _with_answer_at(item: Item[Question], position: int, seed: int) -> Question:
    """Shuffle the wrong options, and insert the right one at `position`."""
    question = item.content
    options = list(question.options)
    options.remove(question.answer)
    options.sort(key=partial(stable_random, seed, item.key))
    options.insert(position, question.answer)
    return replace(question, options=tuple(options))
