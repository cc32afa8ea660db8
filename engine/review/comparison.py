"""Two runs at one moment: their live counts, and which questions are in each group."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from cfgtui.engine.analysis import slices
from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.analysis.overview import LiveCounts
from cfgtui.engine.analysis.pairs import (
    DEFAULT_COST_AXES,
    CostChange,
    Pairing,
    PairOutcome,
    numeric_tags,
    pair_results,
)
from cfgtui.engine.results.auditing import Sides, audit_context_of, pair_runs
from cfgtui.engine.results.live import LiveResults
from cfgtui.engine.results.tables import NUMERIC_COLUMNS, read_runs, tag_names
from cfgtui.store.evaluation import answers, failure_labels, gradings, results, runs
from cfgtui.store.folder.project import Project

_COLUMNS_TO_COUNT = ("question_key", "run", "status", "video_name", "correct", "answer_id")
_COLUMNS_TO_CORRECT = ("closed", "outcome", "judged_by", "judged_correct", "task_type")
_COLUMNS_TO_SLICE = ("task_type", "tags")
_REASONS_NOT_TO_REVIEW = ("only_a", "only_b", "excluded", "held_out", "mismatched")


@dataclass(frozen=True)
class ComparisonRequest:
    """Which two runs to compare, on which cost, and on which of their pairs."""

    runs: tuple[str, str]
    cost: str | None = None
    within: tuple[str, str] | None = None
    """A column and one of its values, such as a task, to compare only that slice."""
    search: str = ""
    """Walk only through the pairs that have this text. The statistics stay those of all pairs."""


@dataclass(frozen=True)
class GroupCell:
    """A cell of the grid of groups. A field that is None matches every pair."""

    outcomes: tuple[PairOutcome, ...] | None = None
    """The empty tuple stands for the pairs that are not scored."""
    cost: CostChange | None = None

    def matches(self, outcome: str | None, cost: str | None) -> bool:
        """Say whether pairs with this outcome and change in cost belong in the cell."""
        if self.cost is not None and self.cost != cost:
            return False
        if self.outcomes is None:
            return True
        if not self.outcomes:
            return outcome is None
        return outcome in self.outcomes


NOT_SCORED = GroupCell(outcomes=())


@dataclass(frozen=True)
class Comparison:
    """The counts of a comparison, with the keys by which a reviewer walks through its cells."""

    request: ComparisonRequest
    counts: LiveCounts
    keys: Mapping[tuple[str | None, str | None], pl.Series]
    """The sorted keys of the pairs, by outcome and change in cost. Both are None if unscored."""

    def count(self, cell: GroupCell) -> int:
        """Return the number of pairs in a cell."""
        return sum(len(keys) for keys in self._key_lists(cell))

    def position(self, cell: GroupCell, key: str) -> int | None:
        """Return a pair's position in a cell, counted from 1, or None if it is not in it."""
        before = sum(bisect_left(keys, key) for keys in self._key_lists(cell))
        up_to_and_including = sum(bisect_right(keys, key) for keys in self._key_lists(cell))
        return up_to_and_including if up_to_and_including > before else None

    def cell_of(self, key: str) -> GroupCell:
        """Return the smallest cell that holds a pair."""
        for outcome, cost in self.keys:
            if outcome and cost:
                cell = GroupCell((PairOutcome(outcome),), CostChange(cost))
                if self.position(cell, key):
                    return cell
        return NOT_SCORED

    def neighbour(self, cell: GroupCell, key: str | None, step: int) -> str | None:
        """Return the cell's key after or before `key`, which need not be in the cell any more.

        With no key, return the cell's first.
        """
        candidates: list[str] = []
        for keys in self._key_lists(cell):
            if key is None:
                index = 0
            elif step > 0:
                index = bisect_right(keys, key)
            else:
                index = bisect_left(keys, key) - 1
            if 0 <= index < len(keys):
                candidates.append(keys[index])
        if not candidates:
            return None
        return min(candidates) if step > 0 else max(candidates)

    def _key_lists(self, cell: GroupCell) -> list[pl.Series]:
        return [keys for (outcome, cost), keys in self.keys.items() if cell.matches(outcome, cost)]


def run_names(project: Project) -> list[str]:
    """Return the names of the runs that can be compared, the oldest first."""
    return [run.name for run in runs.list_all(project.db)]


def compare(live: LiveResults, request: ComparisonRequest) -> Comparison:
    """Count the pairs of two runs. This is quick, because it leaves the intervals for later."""
    project = live.project
    with project.db.read():
        sides = _sides(project, request)
        columns = _columns_needed(request)
        if gradings.marks_version(project.db):
            columns += [name for name in _COLUMNS_TO_CORRECT if name not in columns]
        a, b = (live.read(run, columns) for (run,) in sides)
        context = audit_context_of(project, sides)
        mismatched_keys = live.mismatched_keys(*(run for (run,) in sides))
    pairing = _restrict(pair_results(a, b, request.cost, mismatched_keys=mismatched_keys), request)
    keys = _keys_by_group(pairing)
    if request.search:
        found = _search(project, sides, request.search)
        keys = {
            cell: group.filter(group.cast(pl.String).is_in(found)) for cell, group in keys.items()
        }
    return Comparison(request, LiveCounts(pairing, context), keys)


def full_audit(project: Project, request: ComparisonRequest) -> Audit:
    """Audit the comparison in full, with every interval and slice."""
    pairing, context = pair_runs(project, _sides(project, request), request.cost)
    audit = audit_pairs(_restrict(pairing, request), context)
    if request.within:
        audit = replace(
            audit,
            warnings=[f"On {' '.join(request.within)}: {text}" for text in audit.warnings],
            notes=audit.notes[len(audit.warnings) :],
        )
    return audit


def possible_costs(project: Project, request: ComparisonRequest) -> list[str]:
    """Return the standard costs that both runs have, and then the numeric tags."""
    of_a, of_b = (answers.known_costs(project.db, run.id) for (run,) in _sides(project, request))
    a, b = _read_with_tags(project, request)
    return [cost for cost in of_a if cost in of_b] + numeric_tags(pair_results(a, b).pairs)


def possible_slices(project: Project, request: ComparisonRequest) -> list[tuple[str, str]]:
    """Return each column and value to which the comparison can be restricted."""
    a, b = _read_with_tags(project, request)
    pairing = pair_results(a, b)
    tags = sorted({*tag_names(a), *tag_names(b)})
    choices = []
    for column in (*slices.DEFAULT_SLICE_COLUMNS, *tags):
        values = slices.slice_names(pairing, column)
        if len(values) > 1:
            choices += [(column, value) for value in values]
    return choices


def _sides(project: Project, request: ComparisonRequest) -> Sides:
    return [[runs.get(project.db, name)] for name in request.runs]


def _search(project: Project, sides: Sides, text: str) -> list[str]:
    """Return the keys of the pairs with this text in them, or in a failure label on either side."""
    keys = []
    for (run,) in sides:
        keys += results.keys_with_text(project.db, run.id, text)
        for key, label in failure_labels.of_run(project.db, run.id).items():
            if text.casefold() in f"{label.mode}\n{label.note}".casefold():
                keys.append(key)
    return keys


def _columns_needed(request: ComparisonRequest) -> list[str]:
    """Reading takes most of a recount's time, so only the columns in use are read."""
    columns = list(_COLUMNS_TO_COUNT)
    cost_is_a_tag = request.cost is not None and request.cost not in NUMERIC_COLUMNS
    if request.cost in NUMERIC_COLUMNS:
        columns.append(request.cost)
    else:
        columns += DEFAULT_COST_AXES
    if request.within or cost_is_a_tag:
        columns += _COLUMNS_TO_SLICE
    return columns


def _read_with_tags(project: Project, request: ComparisonRequest) -> Sequence[pl.DataFrame]:
    columns = (*_COLUMNS_TO_COUNT, *_COLUMNS_TO_SLICE)
    return [read_runs(project, side, columns) for side in _sides(project, request)]


def _restrict(pairing: Pairing, request: ComparisonRequest) -> Pairing:
    return slices.restrict_to_slice(pairing, *request.within) if request.within else pairing


def _keys_by_group(pairing: Pairing) -> dict[tuple[str | None, str | None], pl.Series]:
    pairs = pairing.pairs.select("question_key", "pair_outcome", "cost_change")
    groups = pairs.partition_by("pair_outcome", "cost_change", as_dict=True)
    keys = {(outcome, cost): rows["question_key"] for (outcome, cost), rows in groups.items()}
    unscored = pairing.left_out_pairs.filter(~pl.col("why").is_in(_REASONS_NOT_TO_REVIEW))
    keys[None, None] = unscored["question_key"]
    return keys
