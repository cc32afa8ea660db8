"""Write questions, or runs' results, as one table: JSON Lines, CSV, xlsx or Parquet."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.exports.answers import answers_of
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.formats.writing import to_csv, to_json_lines, without_nulls
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import COST_FIELDS, Outcome

Records = Sequence[Mapping[str, Any]]
Schema = Mapping[str, type]

_ASKED = dict.fromkeys(("question_key", "video_name", "task_type", "question"), str) | {
    "options": list
}
_QUESTIONS: Schema = {
    **_ASKED,
    **{"correct_answer": str, "gated": bool, "false_premise": str, "really": str},
    **dict.fromkeys(("clip_start", "clip_end", "evidence_start", "evidence_end"), float),
    **{"tags": dict, "video_tags": dict, "caption": str},
}
_GRADES = {"correct": bool, "gate_passed": bool} | dict.fromkeys(
    ("correctness", "detailedness", "score"), float
)
_RESULTS: Schema = {
    **{"run": str, **_ASKED, "reference": str, "reply": str, "error": str, "cut_off": bool},
    "out_of_turns": bool,
    **_GRADES,
    **{"judge": str, **dict.fromkeys(COST_FIELDS, float), "tags": dict},
}
_SHEET_ROWS, _CELL_CHARACTERS = 1_048_575, 32_767


def writer(kind: str) -> Callable[[Selection, Path], dict[Path, bytes]]:
    def files(whole: Selection, out: Path) -> dict[Path, bytes]:
        if out.is_dir() or not out.suffix:
            out /= f"{'results' if whole.wanted.runs else 'questions'}.{kind}"
        return {
            out.with_stem(f"{out.stem}.{split}") if split else out: WRITERS[kind](
                *(_results if whole.wanted.runs else questions)(part)
            )
            for split, part in whole.splits()
        }

    return files


def questions(part: Selection) -> tuple[Records, Schema]:
    captions = {item.video_id: item.content.text for item in part.captions}
    records = [
        part.record(item) | {"caption": captions.get(item.video_id)} for item in part.questions
    ]
    return records, {**_QUESTIONS, **({"state": str} if part.wanted.everything else {})}


def _results(part: Selection) -> tuple[Records, Schema]:
    records = [
        part.record(item)
        | vars(result)
        | vars(result.usage)
        | {each.value: result.outcome is each for each in (Outcome.CUT_OFF, Outcome.OUT_OF_TURNS)}
        | {"judge": result.judged_by}
        for run in part.wanted.runs
        for item, result in answers_of(part, run)
    ]
    return records, _RESULTS


def _json_lines(records: Records, schema: Schema) -> bytes:
    return to_json_lines(
        without_nulls({name: record[name] for name in schema}) for record in records
    )


def _csv(records: Records, schema: Schema) -> bytes:
    # Without the mark, Excel reads UTF-8 as Windows-1252.
    return "\ufeff".encode() + to_csv(list(schema), _cells(records, schema, (list, dict)))


def _xlsx(records: Records, schema: Schema) -> bytes:
    import xlsxwriter

    if len(records) > _SHEET_ROWS:
        raise UserError(f"A sheet holds {_SHEET_ROWS:,} rows. Use csv or parquet.")
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # for the same bytes each time
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        write = {str: sheet.write_string, bool: sheet.write_boolean}
        rows: list[Sequence[object]] = [list(schema), *_cells(records, schema, (list, dict))]
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if isinstance(cell, str) and len(cell) > _CELL_CHARACTERS:
                    key = records[row - 1]["question_key"]
                    raise UserError(
                        f"{key} has a field longer than a sheet's cell. Use csv or parquet."
                    )
                if isinstance(cell, str) and cell.startswith("<r>") and cell.endswith("</r>"):
                    sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])  # or it is XML
                elif cell is not None:
                    write.get(type(cell), sheet.write_number)(row, column, cell)
    return out.getvalue()


def parquet(records: Records, schema: Schema) -> bytes:
    import polars as pl

    kinds = {
        str: pl.String(),
        dict: pl.String(),
        bool: pl.Boolean(),
        float: pl.Float64(),
        list: pl.List(pl.String),
    }
    columns = list(zip(*_cells(records, schema, (dict,)), strict=True)) or [()] * len(schema)
    series = (
        pl.Series(name, list(its), kinds[schema[name]])
        for name, its in zip(schema, columns, strict=True)
    )
    pl.DataFrame(list(series)).write_parquet(out := io.BytesIO())
    return out.getvalue()


def _cells(records: Records, schema: Schema, as_json: tuple[type, ...]) -> list[list[object]]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return [
        [
            encode(record[name]) if kind in as_json and record[name] is not None else record[name]
            for name, kind in schema.items()
        ]
        for record in records
    ]


WRITERS = {"jsonl": _json_lines, "csv": _csv, "xlsx": _xlsx, "parquet": parquet}
