"""VLMEvalKit's sheets of predictions, with the grades that its evaluation adds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.rows import Row, Table, as_text, normalize_name

_API_FAILURE = "Failed to obtain answer via API"
_UNGRADED_SCORES = ("-1", "-1.0")  # Its video benchmarks use these.
_RENAMED_COLUMNS = {"index": "question_key", "hit": "correct", "log": "judge_reason"}


def detect(table: Table) -> bool:
    """Return whether the table has VLMEvalKit's columns, and no `question_key` of its own."""
    names = set(map(normalize_name, table.columns))
    return {"index", "prediction", "answer"} <= names and "questionkey" not in names


def reshape(table: Table) -> Table:
    """Rename the columns to result fields, and turn failed API calls into errors."""
    rows = [Row(row.location, _result_fields(row.values)) for row in table.rows]
    return replace(table, rows=rows)


def _result_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    fields = {
        _RENAMED_COLUMNS.get(normalize_name(name), name): value for name, value in record.items()
    }
    if as_text(fields.get("score")) in _UNGRADED_SCORES:
        fields["score"] = None
    if _API_FAILURE in as_text(fields.get("prediction")):
        fields["error"] = fields["prediction"]
    return fields
