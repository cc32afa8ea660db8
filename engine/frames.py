"""Runs' results as polars frames, read whole or kept up to date."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from cfgtui.engine.analysis.pairs import SCALES
from cfgtui.engine.formats.keys import NO_TASK
from cfgtui.store import results, runs
from cfgtui.store.answers import COSTS
from cfgtui.store.project import Project
from cfgtui.store.results import Moment, Status
from cfgtui.store.runs import Run

_TEXT = (
    *("question_key", "run", "video_name", "task_type", "question_state", "status", "outcome"),
    *("judged_by", "marked_by", "path", "tags"),
)
_PROSE = ("question", "reference", "reply", "error")
_FLAGS = (
    *("closed", "gated", "correct", "gate_passed"),
    *("judged_correct", "marked_blind", "without_options"),
)
_STORED = (
    dict.fromkeys(_TEXT, pl.String())
    | dict.fromkeys(_FLAGS, pl.Int8())
    | dict.fromkeys((*SCALES, *COSTS, "reply_words"), pl.Float64())
    | {"answer_id": pl.Int64()}
)
SCHEMA: dict[str, pl.DataType] = {name: kind for name, kind in _STORED.items() if name != "tags"}
SCHEMA |= dict.fromkeys(_FLAGS, pl.Boolean()) | {"tier": pl.String()}
"""The columns that every frame has. Its tags follow them."""


def read_runs(project: Project, chosen: Sequence[Run], *, text: bool = False) -> pl.DataFrame:
    with project.db.read():
        parts = (_with_held_out(project, run, _read(project, run, text=text)) for run in chosen)
        return _finished(project, pl.concat(parts))


def tag_names(frame: pl.DataFrame) -> list[str]:
    return [name for name in frame.columns if name not in {*SCHEMA, *_PROSE}]


class LiveResults:
    """Reads again only the questions that something has happened to. For one thread."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._known: dict[int, tuple[Moment, pl.DataFrame]] = {}

    def of(self, run: Run) -> pl.DataFrame:
        db, rows = self.project.db, None
        with db.read():
            now, known = results.now(db), self._known.get(run.id)
            if known and known[0].rest == now.rest:
                then, rows = known
                if keys := results.keys_touched(db, then):
                    kept = rows.filter(~pl.col("question_key").is_in(keys))
                    rows = pl.concat([kept, _read(self.project, run, keys)], rechunk=True)
            # An answer that is taken back leaves no new record.
            if rows is None or rows.height != results.count(db, run.id):
                rows = _read(self.project, run)
        self._known[run.id] = (now, rows)
        return _finished(self.project, _with_held_out(self.project, run, rows))


def _read(
    project: Project, run: Run, keys: Sequence[str] | None = None, *, text: bool = False
) -> pl.DataFrame:
    schema = _STORED | dict.fromkeys(_PROSE if text else (), pl.String())
    batches = results.table(project.db, run.id, list(schema), keys)
    parts = [pl.DataFrame(rows, schema=schema, orient="row") for rows in batches]
    return pl.concat([pl.DataFrame(schema=schema), *parts], rechunk=True)


def _with_held_out(project: Project, run: Run, rows: pl.DataFrame) -> pl.DataFrame:
    """Such questions are not asked, and are still counted."""
    if not (keys := list(runs.held_out(project.db, run.id))):
        return rows
    unasked = pl.DataFrame({"question_key": keys}).join(rows, "question_key", "anti")
    known = {"run": run.name, "status": Status.HELD_OUT.value, "tags": "{}"}
    return pl.concat(
        [rows, unasked.with_columns(**{k: pl.lit(v) for k, v in known.items()})], how="diagonal"
    )


def _finished(project: Project, rows: pl.DataFrame) -> pl.DataFrame:
    tiers = {code: tier for tier, tasks in project.settings.tiers.items() for code in tasks}
    frame = rows.sort("question_key", "run").with_columns(
        pl.col(_FLAGS).cast(pl.Boolean),
        pl.col("task_type").fill_null(NO_TASK),
        tier=pl.col("task_type").replace_strict(tiers, default=None, return_dtype=pl.String),
    )
    return frame.drop("tags").with_columns(_tag_columns(frame))


def _tag_columns(frame: pl.DataFrame) -> list[pl.Series]:
    """A tag is a numeric column if all its values are numbers, and else text."""
    distinct = frame["tags"].unique().sort()
    places = distinct.search_sorted(frame["tags"])
    rows: list[dict[str, Any]] = [json.loads(tags) for tags in distinct]
    columns = []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        title = f"tag_{name}" if name in (*frame.columns, *_PROSE) else name
        if all(v is None or (type(v) in (int, float) and abs(v) < 2**53) for v in values):
            column = pl.Series(title, values, pl.Float64, strict=False)
        else:
            texts = [v if v is None or isinstance(v, str) else json.dumps(v) for v in values]
            column = pl.Series(title, texts, pl.String)
        columns.append(column.gather(places))
    return columns
