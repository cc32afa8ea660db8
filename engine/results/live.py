"""Results for a screen that stays open: a run is read again only when it has changed."""

from collections.abc import Sequence

import polars as pl

from cfgtui.engine.results.auditing import mismatches_between
from cfgtui.engine.results.tables import read_runs
from cfgtui.store.evaluation import gradings, runs, stored_results
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project

_MAX_CACHED_RUNS = 2  # A screen compares two.


class LiveResults:
    """A cache of the tables of the runs that were read last. It belongs to one thread."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._cache: dict[int, tuple[object, pl.DataFrame]] = {}
        """By run id, the version and columns that were read, and the table. The newest is last."""
        self._mismatches: tuple[object, list[str]] = (None, [])
        """The versions of the runs that were compared last, and their mismatched keys."""

    def mismatched_keys(self, a: Run, b: Run) -> list[str]:
        """Return the keys under which two runs hold different questions."""
        db = self.project.db
        with db.read():
            state = [(run.id, stored_results.version(db, run.id)) for run in (a, b)]
            if state != self._mismatches[0]:
                mismatches = mismatches_between(self.project, [[a], [b]])
                self._mismatches = (state, [mismatch.question_key for mismatch in mismatches])
        return self._mismatches[1]

    def read(self, run: Run, columns: Sequence[str]) -> pl.DataFrame:
        """Return these columns of a run's results as they are now, as `read_runs` would."""
        db = self.project.db
        with db.read():
            held_out_keys = frozenset(runs.held_out_questions(db, run.id))
            versions = (stored_results.version(db, run.id), gradings.marks_version(db))
            state = (versions, held_out_keys, tuple(columns))
            cached_state, table = self._cache.pop(run.id, (None, None))
            if table is None or cached_state != state:
                table = read_runs(self.project, [run], columns)
        self._cache[run.id] = (state, table)
        if len(self._cache) > _MAX_CACHED_RUNS:
            del self._cache[next(iter(self._cache))]
        return table
