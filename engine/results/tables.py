"""Runs' results as polars frames, read whole or kept up to date."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from cfgtui.engine.analysis.pairs import SCORE_COLUMNS
from cfgtui.store.dataset.content import NO_TASK
from cfgtui.store.evaluation import results, runs
from cfgtui.store.evaluation.answers import COST_FIELDS
from cfgtui.store.evaluation.results import Moment, ResultStatus
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project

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
    | dict.fromkeys((*SCORE_COLUMNS, *COST_FIELDS, "reply_words"), pl.Float64())
    | {"answer_id": pl.Int64()}
)
_COMPACT = _STORED | dict.fromkeys(_TEXT, pl.Categorical())
_ALWAYS_HELD = ("closed", "correct", "score")  # or scoring a compared run would read it again
SCHEMA: dict[str, pl.DataType] = {name: kind for name, kind in _STORED.items() if name != "tags"}
SCHEMA |= dict.fromkeys(_FLAGS, pl.Boolean()) | {"tier": pl.String()}
"""The columns that every frame has. Its tags follow them."""


def read_runs(
    project: Project, chosen: Sequence[Run], *, text: bool = False, compact: bool = False
) -> pl.DataFrame:
    """`compact` gives categories in place of strings, in half the memory, and in no order."""
    schema = (_COMPACT if compact else _STORED) | dict.fromkeys(_PROSE if text else (), pl.String())
    with project.db.read():
        parts = [_with_held_out(project, run, _read(project, run, schema)) for run in chosen]
    rows = pl.concat(parts, rechunk=False)
    return _finished(project, rows if compact else rows.sort("question_key", "run"))


def tag_names(frame: pl.DataFrame) -> list[str]:
    return [name for name in frame.columns if name not in {*SCHEMA, *_PROSE}]


class LiveResults:
    """Reads again only the questions that something has happened to. For one thread.

    To stay small it holds only the columns that it was asked for, with text as categories.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self._known: dict[int, tuple[Moment, pl.DataFrame]] = {}

    def of(self, run: Run, columns: Sequence[str]) -> pl.DataFrame:
        """In no order. Asking for "tags" gives a column for each tag."""
        wanted = ["question_key", "task_type", "status", *columns]
        with self.project.db.read():
            rows = _with_held_out(self.project, run, self._current(run, wanted).select(wanted))
        return _finished(self.project, rows).with_columns(run=pl.lit(run.name, pl.Categorical))

    def forget(self) -> None:
        """Make room for something large. The next to ask waits for a whole read."""
        self._known.clear()

    def _current(self, run: Run, wanted: Sequence[str]) -> pl.DataFrame:
        db, now = self.project.db, results.now(self.project.db)
        then, rows = self._known.pop(run.id, (None, None))
        held = _ALWAYS_HELD if rows is None else rows.columns
        schema = {name: _COMPACT[name] for name in (*held, *wanted)}
        if then is None or rows is None or then.rest != now.rest or rows.width < len(schema):
            rows = None
        elif keys := results.keys_touched(db, then):
            kept = rows.filter(~pl.col("question_key").is_in(keys))
            rows = pl.concat([kept, _read(self.project, run, schema, keys)], rechunk=True)
        # An answer that is taken back leaves no new record.
        if rows is None or rows.height != results.count(db, run.id):
            rows = _read(self.project, run, schema).rechunk()
        self._known[run.id] = (now, rows)
        return rows


def _read(
    project: Project, run: Run, schema: Mapping[str, pl.DataType], keys: Sequence[str] | None = None
) -> pl.DataFrame:
    batches = results.table(project.db, run.id, list(schema), keys)
    parts = [pl.DataFrame(rows, schema=schema, orient="row") for rows in batches]
    return pl.concat([pl.DataFrame(schema=schema), *parts], rechunk=False)


def _with_held_out(project: Project, run: Run, rows: pl.DataFrame) -> pl.DataFrame:
    """Such questions are not asked, and are still counted."""
    if not (keys := list(runs.held_out_questions(project.db, run.id))):
        return rows
    held = pl.Series("question_key", keys, rows.schema["question_key"]).to_frame()
    known = {"run": run.name, "status": ResultStatus.HELD_OUT.value, "tags": "{}"}
    unasked = held.join(rows, "question_key", "anti").with_columns(
        pl.lit(value, rows.schema[name]).alias(name)
        for name, value in known.items()
        if name in rows
    )
    return pl.concat([rows, unasked], how="diagonal")


def _finished(project: Project, rows: pl.DataFrame) -> pl.DataFrame:
    tiers = {code: tier for tier, tasks in project.settings.tiers.items() for code in tasks}
    task, text = pl.col("task_type"), rows.schema["task_type"]
    frame = rows.with_columns(
        *(pl.col(flag).cast(pl.Boolean) for flag in _FLAGS if flag in rows),
        task.fill_null(NO_TASK),
        tier=task.replace_strict(tiers, default=None, return_dtype=text),
    )
    return frame.drop("tags").with_columns(_tag_columns(frame)) if "tags" in frame else frame


def _tag_columns(frame: pl.DataFrame) -> list[pl.Series]:
    """A tag is a numeric column if all its values are numbers, and else text."""
    distinct, places = frame["tags"].unique().sort(), frame["tags"].rank("dense") - 1
    rows: list[dict[str, Any]] = [json.loads(tags) for tags in distinct]
    columns = []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        title = f"tag_{name}" if name in (*SCHEMA, "tags", *_PROSE) else name
        if all(v is None or (type(v) in (int, float) and abs(v) < 2**53) for v in values):
            column = pl.Series(title, values, pl.Float64, strict=False)
        else:
            texts = [v if v is None or isinstance(v, str) else json.dumps(v) for v in values]
            column = pl.Series(title, texts, frame.schema["tags"])
        columns.append(column.gather(places))
    return columns


def keep_verified(frame: pl.DataFrame, *, verified: bool) -> pl.DataFrame:
    wanted = (pl.col("question_state") == "verified") | (
        pl.col("status") == ResultStatus.HELD_OUT.value
    )
    return frame.filter(wanted) if verified else frame
