"""Write questions, or runs' results, as one table: JSON Lines, CSV, xlsx or Parquet."""

import codecs
import io
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.exports.selection import ExportOptions, Selection
from cfgtui.engine.formats.writing import to_csv, to_json_lines, without_nulls
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import COST_FIELDS, Outcome

Records = Sequence[Mapping[str, Any]]
Schema = Mapping[str, type]
"""The columns to write, in order, with the type of each. A record's other fields are ignored."""

_SHARED_SCHEMA: Schema = {
    "question_key": str,
    "video_name": str,
    "task_type": str,
    "question": str,
    "options": list,
}
_QUESTION_SCHEMA: Schema = {
    **_SHARED_SCHEMA,
    "correct_answer": str,
    "gated": bool,
    "false_premise": str,
    "really": str,
    "clip_start": float,
    "clip_end": float,
    "evidence_start": float,
    "evidence_end": float,
    "tags": dict,
    "video_tags": dict,
    "caption": str,
}
_RESULT_SCHEMA: Schema = {
    "run": str,
    **_SHARED_SCHEMA,
    "reference": str,
    "reply": str,
    "error": str,
    "cut_off": bool,
    "out_of_turns": bool,
    "correct": bool,
    "gate_passed": bool,
    "correctness": float,
    "detailedness": float,
    "score": float,
    "judge": str,
    **dict.fromkeys(COST_FIELDS, float),
    "tags": dict,
    "no_choice": bool,
    "content_filtered": bool,
}
_MAX_XLSX_RECORDS = 1_048_575
_MAX_XLSX_CELL_CHARACTERS = 32_767


def build_files(extension: str, selection: Selection, out: Path) -> dict[Path, bytes]:
    """Return a table for each split: of the results if runs were named, and else of questions."""
    has_runs = bool(selection.options.runs)
    out = table_path(extension, selection.options, out)
    files = {}
    for split_name, split in selection.splits():
        path = out.with_stem(f"{out.stem}.{split_name}") if split_name else out
        records, schema = _result_table(split) if has_runs else question_table(split)
        files[path] = ENCODERS[extension](records, schema)
    return files


def table_path(extension: str, options: ExportOptions, out: Path) -> Path:
    """Return the file that a table goes to if it is not split. `out` may be that, or its folder."""
    if out.is_dir() or not out.suffix:
        stem = "results" if options.runs else "questions"
        return out / f"{stem}.{extension}"
    return out


def question_table(selection: Selection) -> tuple[Records, Schema]:
    """Return a record for each question, with its video's caption, and the records' schema."""
    captions = {item.video_id: item.content.text for item in selection.captions}
    records = [
        selection.question_record(item) | {"caption": captions.get(item.video_id)}
        for item in selection.questions
    ]
    schema = {**_QUESTION_SCHEMA, **selection.video_schema}
    return records, {**schema, "state": str} if selection.options.all_states else schema


def _result_table(selection: Selection) -> tuple[Records, Schema]:
    records = [
        {
            **selection.question_record(item),
            **vars(result),
            **vars(result.usage),
            "cut_off": result.outcome is Outcome.CUT_OFF,
            "out_of_turns": result.outcome is Outcome.OUT_OF_TURNS,
            "no_choice": result.outcome is Outcome.NO_CHOICE,
            "content_filtered": result.outcome is Outcome.CONTENT_FILTERED,
            "judge": result.judged_by,
        }
        for run_name in selection.options.runs
        for item, result in selection.run_results(run_name)
    ]
    names = [name for name in ("recording_name", "video_files") if name in selection.video_schema]
    return records, {**_RESULT_SCHEMA, **{name: selection.video_schema[name] for name in names}}


def _encode_json_lines(records: Records, schema: Schema) -> bytes:
    return to_json_lines(
        without_nulls({name: record[name] for name in schema}) for record in records
    )


def _encode_csv(records: Records, schema: Schema) -> bytes:
    rows = _to_rows(records, schema, json_types=(list, dict))
    # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
    return codecs.BOM_UTF8 + to_csv(list(schema), rows)


def _encode_xlsx(records: Records, schema: Schema) -> bytes:
    import xlsxwriter

    if len(records) > _MAX_XLSX_RECORDS:
        raise UserError(f"A sheet holds {_MAX_XLSX_RECORDS:,} rows. Use csv or parquet.")
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        # A fixed date gives the same bytes each time.
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, list(schema))
        rows = _to_rows(records, schema, json_types=(list, dict))
        for row, (record, cells) in enumerate(zip(records, rows, strict=True), 1):
            for column, cell in enumerate(cells):
                if isinstance(cell, str) and len(cell) > _MAX_XLSX_CELL_CHARACTERS:
                    raise UserError(
                        f"{record['question_key']} has a field longer than a sheet's cell. "
                        "Use csv or parquet."
                    )
                if cell is not None:
                    _write_cell(sheet, row, column, cell)
    return buffer.getvalue()


def _write_cell(sheet: Any, row: int, column: int, cell: object) -> None:
    """Write a cell by its type, so that text never becomes a formula, a link or a number."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif not isinstance(cell, str):
        sheet.write_number(row, column, cell)
    elif cell.startswith("<r>") and cell.endswith("</r>"):
        # XlsxWriter would copy such text into the file as XML, unless it comes in fragments.
        sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
    else:
        sheet.write_string(row, column, cell)


def encode_parquet(records: Records, schema: Schema) -> bytes:
    """Encode records as Parquet. Lists stay lists, and objects become JSON text."""
    import polars as pl

    dtypes = {
        str: pl.String(),
        dict: pl.String(),
        bool: pl.Boolean(),
        float: pl.Float64(),
        list: pl.List(pl.String),
    }
    rows = _to_rows(records, schema, json_types=(dict,))
    columns = [
        pl.Series(name, [row[index] for row in rows], dtypes[column_type])
        for index, (name, column_type) in enumerate(schema.items())
    ]
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_parquet(buffer)
    return buffer.getvalue()


def _to_rows(records: Records, schema: Schema, json_types: tuple[type, ...]) -> list[list[object]]:
    """Put each record's values in the schema's order, with those of `json_types` as JSON text."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    json_columns = [index for index, kind in enumerate(schema.values()) if kind in json_types]
    rows = []
    for record in records:
        row = [record[name] for name in schema]
        for index in json_columns:
            if row[index] is not None:
                row[index] = encode(row[index])
        rows.append(row)
    return rows


ENCODERS = {
    "jsonl": _encode_json_lines,
    "csv": _encode_csv,
    "xlsx": _encode_xlsx,
    "parquet": encode_parquet,
}
"""The function that encodes a table, for each file extension."""
