"""Dynamic-SAGE's result rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.numbers import read_number
from cfgtui.engine.formats.readers.rows import Row, Table, as_text

_RENAMED_COLUMNS = {
    "video_id": "video_name",
    "raw_question": "question",
    "evaluation_reasoning": "judge_reason",
    "wall_clock_seconds": "seconds",
}
# The `id` hashes a local path, so it cannot pair two runs. The video and the question do that.
_DROPPED_COLUMNS = (
    "id",
    "index",
    "question",
    "answer",
    "path",
    "video_path",
    "full_answer",
    "correct_answer",
)
# The agent's harness writes these in place of an answer. The first follows a crash or a timeout.
_FAILURE = re.compile(r"Could not produce an answer after \d+ attempts")
_GIVING_UP = re.compile(r"Could not produce (an|a supported) answer", re.IGNORECASE)
_TOOL_TOKENS = ("gpt_tool_total_tokens", "gemini_tool_total_tokens", "tool_api_total_tokens")


def reshape(table: Table) -> Table:
    """Rename the columns to result fields, and add up each row's tokens and dollars."""
    rows = [Row(row.location, _result_fields(row.values)) for row in table.rows]
    warnings = table.warnings
    has_verdicts = table.has_columns("is_correct")
    unjudged = sum(
        has_verdicts and row.values.get("is_correct") is None and _is_answered(row) for row in rows
    )
    if unjudged:
        warnings += (
            f"Answers on which the file's judge failed, which stay unscored: {unjudged:,}. "
            "Dynamic-SAGE's own accuracy counts them as wrong.",
        )
    return replace(table, rows=rows, warnings=warnings)


def _is_answered(row: Row) -> bool:
    return bool(row.values["reply"]) and not _GIVING_UP.match(row.values["reply"])


def _result_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    fields = {
        _RENAMED_COLUMNS.get(name, name): value
        for name, value in record.items()
        if name not in _DROPPED_COLUMNS and not isinstance(value, list | dict)
    }
    answer = record.get("answer")
    reply = "\n".join(map(str, answer)) if isinstance(answer, list) else as_text(answer)
    fields["reply"] = reply
    fields |= _reference_fields(record)
    if _FAILURE.match(reply):
        fields |= {"error": reply, "is_correct": None}
    elif _GIVING_UP.match(reply):
        fields |= {"out_of_turns": True, "is_correct": None}
    elif reply and _judge_failed(record):
        fields["is_correct"] = None
    logged_tokens = _sum_columns(record, ["total_tokens_logged"])
    fields["tokens"] = (
        _sum_columns(record, _TOOL_TOKENS) if logged_tokens is None else logged_tokens
    )
    tool_costs = [name for name in record if name.endswith("_tool_estimated_cost_usd")]
    fields["cost_usd"] = _sum_columns(record, ["gpu_cost_usd", "tool_api_cost_usd", *tool_costs])
    return fields


def _reference_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    """`full_answer` is the reference's text, and `correct_answer` at most its letter or index."""
    choices = record.get("answer_choices")
    fields = {"reference": as_text(record.get("full_answer")) or record.get("correct_answer")}
    if isinstance(choices, dict):
        fields["options"] = list(choices.values())
    return fields


def _judge_failed(record: Mapping[str, Any]) -> bool:
    """A judge that gave no usable reply is recorded as a verdict of false with no reasoning."""
    has_no_reasoning = record.get("evaluation_reasoning", "absent") is None
    return has_no_reasoning and record.get("is_correct") is False


def _sum_columns(record: Mapping[str, Any], names: Iterable[str]) -> float | None:
    """Add up the columns that have a value, or return None if none has."""
    numbers = (read_number(record.get(name), ".") for name in names)
    known = [number for number in numbers if number is not None]
    return sum(known) if known else None
