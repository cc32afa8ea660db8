"""The answers that go with an export's questions."""

from collections import Counter
from collections.abc import Iterator

from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.store import results, runs
from cfgtui.store.content import Question
from cfgtui.store.items import Item
from cfgtui.store.results import Result, Status

_WRITTEN = (Status.SCORED, Status.FAILED, Status.UNSCORED)


def answers_of(selection: Selection, run: str) -> Iterator[tuple[Item[Question], Result]]:
    """Stale and held-out ones are counted, and not given."""
    db = selection.project.db
    found = {each.question_key: each for each in results.of_run(db, runs.named(db, run).id)}
    for item in selection.questions:
        if (result := found.get(item.key)) and result.status in _WRITTEN:
            yield item, result
        elif result:
            selection.left_out.setdefault("answers", Counter())[result.status.value] += 1
