"""VLMEvalKit's sheets of predictions, with the verdicts that its evaluation adds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.rows import Row, Table, as_text, plain_name

_FAILED = "Failed to obtain answer via API"
_RENAMED = {"index": "question_key", "hit": "correct", "log": "judge_reason"}


def recognises(table: Table) -> bool:
    names = set(map(plain_name, table.columns))
    return {"index", "prediction", "answer"} <= names and "questionkey" not in names


def as_rows(table: Table) -> Table:
    return replace(table, rows=[Row(row.place, _values(row.values)) for row in table.rows])


def _values(row: Mapping[str, Any]) -> dict[str, Any]:
    values = {_RENAMED.get(plain_name(name), name): value for name, value in row.items()}
    if as_text(values.get("score")) in ("-1", "-1.0"):  # its video benchmarks' mark for no verdict
        values["score"] = None
    if _FAILED in as_text(values.get("prediction")):
        values["error"] = values["prediction"]
    return values
