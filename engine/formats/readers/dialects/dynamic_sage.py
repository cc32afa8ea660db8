"""Dynamic-SAGE's result rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.numbers import read_number
from cfgtui.engine.formats.readers.rows import Row, Table

_RENAMED_COLUMNS = {
    "video_id": "video_name",
    "raw_question": "question",
    "evaluation_reasoning": "judge_reason",
    "wall_clock_seconds": "seconds",
}
# The `id` hashes a local path, so it cannot pair two runs. The video and the question do that.
_DROPPED_COLUMNS = ("id", "index", "question", "answer", "path", "video_path", "full_answer")
_TOOL_TOKENS = ("gpt_tool_total_tokens", "gemini_tool_total_tokens", "tool_api_total_tokens")


def reshape(table: Table) -> Table:
    """Rename the columns to result fields, and add up each row's tokens and dollars."""
    rows = [Row(row.location, _result_fields(row.values)) for row in table.rows]
    return replace(table, rows=rows)


def _result_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    fields = {
        _RENAMED_COLUMNS.get(name, name): value
        for name, value in record.items()
        if name not in _DROPPED_COLUMNS and not isinstance(value, list | dict)
    }
    answer = record.get("answer")
    fields["reply"] = "\n".join(map(str, answer)) if isinstance(answer, list) else answer
    logged_tokens = _sum_columns(record, ["total_tokens_logged"])
    fields["tokens"] = (
        _sum_columns(record, _TOOL_TOKENS) if logged_tokens is None else logged_tokens
    )
    tool_costs = [name for name in record if name.endswith("_tool_estimated_cost_usd")]
    fields["cost_usd"] = _sum_columns(record, ["gpu_cost_usd", "tool_api_cost_usd", *tool_costs])
    return fields


def _sum_columns(record: Mapping[str, Any], names: Iterable[str]) -> float | None:
    """Add up the columns that have a value, or return None if none has."""
    numbers = (read_number(record.get(name), ".") for name in names)
    known = [number for number in numbers if number is not None]
    return sum(known) if known else None
