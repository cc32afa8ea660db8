"""The answers that go with an export's questions."""

from collections import Counter
from collections.abc import Iterator

from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.evaluation import results, runs
from cfgtui.store.evaluation.results import Result, ResultStatus

_WRITTEN = (ResultStatus.SCORED, ResultStatus.FAILED, ResultStatus.UNSCORED)


def answers_of(selection: Selection, run: str) -> Iterator[tuple[Item[Question], Result]]:
    """Stale and held-out ones are counted, and not given."""
    db = selection.project.db
    found = {each.question_key: each for each in results.of_run(db, runs.get(db, run).id)}
    for item in selection.questions:
        if (result := found.get(item.key)) and result.status in _WRITTEN:
            yield item, result
        elif result:
            selection.left_out.setdefault("answers", Counter())[result.status.value] += 1
