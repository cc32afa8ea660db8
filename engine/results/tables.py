"""Read runs' results as polars tables, with a row for each answer."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from cfgtui.engine.analysis.pairs import (
    DENIAL_COLUMN,
    HUMAN_COLUMNS,
    RECORDING_COLUMN,
    SCORE_COLUMNS,
)
from cfgtui.store.dataset import videos
from cfgtui.store.dataset.content import NO_TASK
from cfgtui.store.evaluation import denials, gradings, runs, stored_results
from cfgtui.store.evaluation.answers import COST_FIELDS
from cfgtui.store.evaluation.gradings import Grading
from cfgtui.store.evaluation.results import ResultStatus
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.evaluation.stored_results import COUNTED_COLUMNS, TEXT_COLUMNS, USUAL_VALUES
from cfgtui.store.folder.project import Project

_LABEL_COLUMNS = (
    "run",
    "video_name",
    "task_type",
    "question_state",
    "status",
    "outcome",
    "judged_by",
    "marked_by",
    "path",
    "tags",
)
FLAG_COLUMNS = (
    "closed",
    "gated",
    "correct",
    "gate_passed",
    "judged_correct",
    "marked_blind",
    "without_options",
)
NUMERIC_COLUMNS = (*SCORE_COLUMNS, *COST_FIELDS, "reply_words")
ALL_COLUMNS = ("question_key", *_LABEL_COLUMNS, *FLAG_COLUMNS, *NUMERIC_COLUMNS, "answer_id")
"""Every column except the long texts.

Reading `tags` gives a column for each tag, and reading `task_type` also gives `tier`. In a
project with clips, reading `video_name` also gives `recording_name`. Where there are blind
marks, reading `answer_id` also gives `human_correct` and `human_score`, and where denials are
marked, `denied_true_premise`.
"""

# The types in which columns leave SQLite, which has no booleans.
_TYPES: dict[str, pl.DataType] = (
    dict.fromkeys(("question_key", *TEXT_COLUMNS), pl.String())
    | dict.fromkeys(_LABEL_COLUMNS, pl.Categorical())
    | dict.fromkeys(FLAG_COLUMNS, pl.Int8())
    | dict.fromkeys(NUMERIC_COLUMNS, pl.Float64())
    | {"answer_id": pl.Int64()}
)
_RESERVED_NAMES = {*_TYPES, *HUMAN_COLUMNS, DENIAL_COLUMN, "tier"}
_LARGEST_EXACT_FLOAT = 2**53


def read_runs(
    project: Project,
    selected_runs: Sequence[Run],
    columns: Sequence[str] = ALL_COLUMNS,
) -> pl.DataFrame:
    """Read these columns of the runs' results. They must include `question_key`.

    Labels that repeat, such as the task, are categorical. A held-out question has a row even if
    it was never asked, so that reports can count it.
    """
    with project.db.read():
        tables = [_read_run(project, run, columns) for run in selected_runs]
        run_ids = [run.id for run in selected_runs]
        marks = gradings.by_people(project.db, run_ids) if "answer_id" in columns else []
        denied = denials.of_runs(project.db, run_ids) if "answer_id" in columns else {}
        recordings = videos.recording_names(project.db)
    table = _finish_columns(project, pl.concat(tables, rechunk=True))
    if "tags" in table:
        table = table.drop("tags").with_columns(_tag_columns(table["tags"]))
    if marks:
        table = table.join(_mean_marks(marks), "answer_id", how="left", maintain_order="left")
    if denied:
        is_denial = pl.col("answer_id").replace_strict(denied, default=None)
        table = table.with_columns(is_denial.alias(DENIAL_COLUMN))
    if recordings and "video_name" in table:
        names = pl.col("video_name").cast(pl.String).replace_strict(recordings, default=None)
        if RECORDING_COLUMN in table:  # Imported results may bring it as a tag.
            names = names.fill_null(pl.col(RECORDING_COLUMN).cast(pl.String))
        table = table.with_columns(names.alias(RECORDING_COLUMN))
    return table


def read_counted_columns(project: Project, run: Run) -> pl.DataFrame:
    """Read a run's `COUNTED_COLUMNS`, for the answers that it has, in no order.

    Few combinations of them occur. So SQLite counts each from an index, and polars repeats it
    that many times, which is far quicker than reading every row.
    """
    schema = {name: _TYPES[name] for name in COUNTED_COLUMNS} | {"count": pl.Int64()}
    counts = _to_table(stored_results.count_distinct(project.db, run.id), schema)
    row_numbers = counts.select(pl.int_range(pl.len()).repeat_by("count").explode())
    repeated = counts.drop("count")[row_numbers.to_series().drop_nulls()]
    return _finish_columns(project, repeated)


def tag_names(table: pl.DataFrame) -> list[str]:
    """Return the names of the table's columns that are tags."""
    return [name for name in table.columns if name not in _RESERVED_NAMES]


def keep_verified(table: pl.DataFrame, *, verified: bool) -> pl.DataFrame:
    """If `verified`, keep only verified questions. Held-out ones stay, so as to be counted."""
    if not verified:
        return table
    is_held_out = pl.col("status") == ResultStatus.HELD_OUT.value
    return table.filter((pl.col("question_state") == "verified") | is_held_out)


def _mean_marks(marks: Sequence[Grading]) -> pl.DataFrame:
    """Average people's marks on each answer. A failed gate makes a score 0, as for the judge."""
    rows = [
        (
            mark.answer_id,
            mark.right,
            mark.mean_score and mark.mean_score * (mark.gate_passed is not False),
        )
        for mark in marks
    ]
    schema = {"answer_id": pl.Int64(), **dict.fromkeys(HUMAN_COLUMNS, pl.Float64())}
    return pl.DataFrame(rows, schema, orient="row").group_by("answer_id").mean()


def _read_run(project: Project, run: Run, columns: Sequence[str]) -> pl.DataFrame:
    # Fetching values takes most of the time, and most runs lack several of the costs.
    costs = [name for name in columns if name in COST_FIELDS]
    same_in_every_row: dict[str, object] = {
        "run": run.name,
        "without_options": int(bool(run.settings.get("without_options"))),
        **dict.fromkeys(stored_results.empty_columns(project.db, run.id, costs), None),
    }
    schema = {name: _TYPES[name] for name in columns if name not in same_in_every_row}
    batches = stored_results.read_columns(project.db, run.id, list(schema))
    table = pl.concat([pl.DataFrame(schema=schema), *(_to_table(rows, schema) for rows in batches)])
    table = table.with_columns(
        pl.col(name).fill_null(usual) for name, usual in USUAL_VALUES.items() if name in schema
    )
    table = _with_constants(table, same_in_every_row).select(columns)

    held_out_keys = list(runs.held_out_questions(project.db, run.id))
    if not held_out_keys:
        return table
    unasked = pl.DataFrame({"question_key": held_out_keys}).join(table, "question_key", how="anti")
    known = {"run": run.name, "status": ResultStatus.HELD_OUT.value, "tags": "{}"}
    return pl.concat([table, _with_constants(unasked, known)], how="diagonal").select(columns)


def _to_table(
    rows: Sequence[tuple[object, ...]], schema: Mapping[str, pl.DataType]
) -> pl.DataFrame:
    if not rows:
        return pl.DataFrame(schema=schema)
    # polars builds a table twice as fast from columns as from rows.
    columns = zip(*rows, strict=True)
    return pl.DataFrame(dict(zip(schema, columns, strict=True)), schema=schema)


def _with_constants(table: pl.DataFrame, values: Mapping[str, object]) -> pl.DataFrame:
    return table.with_columns(
        pl.lit(value, _TYPES[name]).alias(name) for name, value in values.items()
    )


def _finish_columns(project: Project, table: pl.DataFrame) -> pl.DataFrame:
    """Turn the flags into booleans, and add each task's tier."""
    table = table.with_columns(
        pl.col(flag).cast(pl.Boolean) for flag in FLAG_COLUMNS if flag in table
    )
    if "task_type" not in table:
        return table
    tier_of_task = project.settings.tier_of_task
    task = pl.col("task_type")
    return table.with_columns(
        task.fill_null(NO_TASK),
        tier=task.replace_strict(tier_of_task, default=None, return_dtype=pl.Categorical),
    )


def _tag_columns(tags_as_json: pl.Series) -> list[pl.Series]:
    """Make a column for each tag. It is numeric if all its values are numbers, and else text."""
    # Many rows have the same tags, so each distinct JSON text is parsed only once.
    distinct_tags: list[dict[str, Any]] = [
        json.loads(text) for text in tags_as_json.unique().sort()
    ]
    position_of_row = tags_as_json.rank("dense") - 1
    columns = []
    for tag in dict.fromkeys(tag for tags in distinct_tags for tag in tags):
        values = [tags.get(tag) for tags in distinct_tags]
        name = f"tag_{tag}" if tag in _RESERVED_NAMES else tag
        if all(value is None or _is_exact_number(value) for value in values):
            column = pl.Series(name, values, pl.Float64, strict=False)
        else:
            column = pl.Series(name, [_as_label(value) for value in values], pl.Categorical)
        columns.append(column.gather(position_of_row))
    return columns


def _is_exact_number(value: Any) -> bool:
    """Say whether a float holds the value exactly, which it does not for a 19-digit id."""
    return type(value) in (int, float) and abs(value) < _LARGEST_EXACT_FLOAT


def _as_label(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)
