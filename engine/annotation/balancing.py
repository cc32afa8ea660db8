"""Spread the right options evenly over their positions, so that no letter is a better guess."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from cfgtui.store.dataset import items, option_orders
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random

_POSITIONAL = re.compile(
    r"(?i:\b(?:of the|the) (?:above|below)\W*$|\boptions?\b)|\b[A-E](?:,| and| or) [A-E]\b"
)
_AT_ONCE = 2000  # so that nobody's save waits long


@dataclass(frozen=True)
class BalanceReport:
    seed: int
    reordered: int
    left_alone: list[str]
    """Questions with an option such as "None of the above"."""
    stale_answers: int


def balance(project: Project, seed: int | None = None, *, force: bool = False) -> BalanceReport:
    """Questions that this seed has placed stay where they are, and new ones fill the gaps."""
    db, seed = project.db, project.settings.balance_seed if seed is None else seed
    with db.read():
        closed = [i for i in items.questions(db) if i.state.live and i.content.position is not None]
        placed, at_stake = (
            option_orders.revisions_with_seed(db, seed),
            option_orders.count_dependent_answers(db),
        )
    fixed = {i.key for i in closed if any(map(_POSITIONAL.search, i.content.options))}
    counts, moves = Counter[object](), []

    def stays(item: Item[Question]) -> bool:
        return item.key in fixed or item.revision_id in placed

    for item in sorted(closed, key=lambda item: (not stays(item), stable_random(seed, item.key))):
        question, size = item.content, len(item.content.options)
        # The verified questions are what is exported, so they are even by themselves too.
        verified = item.state is ItemState.VERIFIED
        groups = ((size, verified, question.task), (size, verified), (size,))
        if not stays(item):
            _, _, at = min(
                ([counts[g, at] for g in groups], stable_random(seed, item.key, at), at)
                for at in range(size)
            )
            others = list(question.options)
            others.remove(question.answer)
            others.sort(key=partial(stable_random, seed, item.key))
            question = replace(question, options=(*others[:at], question.answer, *others[at:]))
            moves.append((item, question))
        counts.update((group, question.position) for group in groups)

    changed = [item.key for item, question in moves if question != item.content]
    stale = sum(at_stake.get(key, 0) for key in changed)
    if stale and not force:
        raise UserError(
            f"Answers that reordering would make stale, as they saw another order: {stale:,}. "
            "Add --force to go on. A release made with `cfgtui freeze` keeps them."
        )
    for start in range(0, len(moves), _AT_ONCE):
        with db.write():
            for item, question in moves[start : start + _AT_ONCE]:
                option_orders.save(db, item, question, seed)
    return BalanceReport(seed, len(changed), sorted(fixed), stale)
