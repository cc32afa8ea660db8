"""Dynamic-SAGE's result rows. Their `id` hashes a local path, so it cannot pair two runs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.numbers import read_number
from cfgtui.engine.formats.readers.rows import Row, Table

_RENAMED = {
    "video_id": "video_name",
    "raw_question": "question",
    "evaluation_reasoning": "judge_reason",
    "wall_clock_seconds": "seconds",
}
_DROPPED = ("id", "index", "question", "answer", "path", "video_path", "full_answer")
_TOOL_TOKENS = ("gpt_tool_total_tokens", "gemini_tool_total_tokens", "tool_api_total_tokens")


def as_rows(table: Table) -> Table:
    return replace(table, rows=[Row(row.place, _values(row.values)) for row in table.rows])


def _values(row: Mapping[str, Any]) -> dict[str, Any]:
    money = [name for name in row if name.endswith("_tool_estimated_cost_usd")]
    tokens, answer = _sum(row, ["total_tokens_logged"]), row.get("answer")
    kept = {
        _RENAMED.get(name, name): value
        for name, value in row.items()
        if name not in _DROPPED and not isinstance(value, list | dict)
    }
    return kept | {
        "reply": "\n".join(map(str, answer)) if isinstance(answer, list) else answer,
        "tokens": _sum(row, _TOOL_TOKENS) if tokens is None else tokens,
        "cost_usd": _sum(row, ["gpu_cost_usd", "tool_api_cost_usd", *money]),
    }


def _sum(row: Mapping[str, Any], names: Iterable[str]) -> float | None:
    numbers = (read_number(row.get(name), ".") for name in names)
    known = [number for number in numbers if number is not None]
    return sum(known) if known else None
