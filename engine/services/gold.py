"""Mark verified questions as gold items, which test verifiers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from cfgtui.engine.annotation import search
from cfgtui.store.dataset import item_filters, items
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random
from cfgtui.store.review import gold
from cfgtui.store.review.gold import GoldItem


@dataclass(frozen=True, kw_only=True)
class GoldRequest:
    """Which questions are meant: those with these keys, or else those that match the filter."""

    keys: Sequence[str] = ()
    item_filter: ItemFilter = field(default_factory=ItemFilter)
    count: int | None = None
    """When adding, take only this many of them, from videos that are drawn at random."""


def add_gold(project: Project, request: GoldRequest) -> list[str]:
    """Mark verified questions as gold, and return the keys of those that were not yet."""
    db = project.db
    if not (request.keys or request.item_filter or request.count):
        raise UserError("Name the questions, or give a filter or --count.")
    with db.write():
        questions = _questions_of(project, request)
        for item in questions if request.keys else ():
            if item.state is not ItemState.VERIFIED:
                raise UserError(
                    f"{item.key} is {item.state}. Only a verified question can be gold."
                )
        verified = [item for item in questions if item.state is ItemState.VERIFIED]
        if not verified:
            raise UserError("None of these questions is verified, and only those can be gold.")
        marked_ids = gold.usable_ids(db)
        # Whole videos are taken, because ordinary work also comes a video at a time.
        by_video = defaultdict(list)
        for item in verified:
            if item.id not in marked_ids:
                by_video[stable_random("mark", item.video_id)].append(item)
        chosen = [item for lot in sorted(by_video) for item in by_video[lot]][: request.count]
        gold.mark(db, chosen, project.person.name)
    return [item.key for item in chosen]


def remove_gold(project: Project, request: GoldRequest) -> int:
    """Make gold items ordinary again, and count them. Answers to them then count in no score."""
    if not (request.keys or request.item_filter):
        raise UserError("Name the questions, or give a filter.")
    with project.db.write():
        return gold.unmark(project.db, [item.id for item in _questions_of(project, request)])


def list_gold(project: Project) -> list[GoldItem]:
    """Return the gold items, with how often each was answered and missed."""
    return gold.list_all(project.db)


def _questions_of(project: Project, request: GoldRequest) -> list[Item[Question]]:
    matching_ids = item_filters.item_ids(
        project.db, search.validate_filter(project, request.item_filter)
    )
    by_key = {item.key: item for item in items.questions(project.db)}
    for key in request.keys:
        if key not in by_key:
            raise UserError(f"There is no question {key!r}. `cfgtui items` lists the keys.")
    named = (by_key[key] for key in dict.fromkeys(request.keys or by_key))
    return [item for item in named if item.id in matching_ids]
