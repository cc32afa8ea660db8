"""Inspect's logs, as JSON or as the samples of an .eval file. An epoch is a repeat."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.rows import Row, Table
from cfgtui.store.errors import UserError

_VERDICTS = {"C": True, "I": False, "P": False, "N": False, 1: True, 0: False}


def recognises(table: Table) -> bool:
    return table.has("eval", "plan") or table.has("id", "epoch", "input", "target")


def as_rows(table: Table) -> Table:
    rows = table.rows
    if table.has("eval"):
        samples = rows[0].values.get("samples") or ()
        rows = [Row(f"sample {number}", each) for number, each in enumerate(samples, 1)]
    if not rows:
        raise UserError(f"{table.path} is an Inspect log that was written without its samples.")
    return replace(table, rows=[Row(row.place, _values(row.values)) for row in rows])


def _values(sample: Mapping[str, Any]) -> dict[str, Any]:
    """The first scorer gives the verdict, and all are kept as tags."""
    scores = sample.get("scores") or {}
    scorer = next(iter(scores), None)
    choice: Mapping[str, Any] = next(iter((sample.get("output") or {}).get("choices") or ()), {})
    turns = [each for each in sample.get("messages") or () if each["role"] == "assistant"]
    usage, target = list((sample.get("model_usage") or {}).values()), sample["target"]
    value, metadata = scores[scorer]["value"] if scorer else None, sample.get("metadata") or {}
    return {
        **{name: each for name, each in metadata.items() if not isinstance(each, list | dict)},
        **{f"scores.{name}": each["value"] for name, each in scores.items()},
        "question_key": sample["id"],
        "repeat": sample["epoch"],
        "question": _text(sample["input"]),
        "options": sample.get("choices") if len(sample.get("choices") or ()) > 1 else None,
        "reference": "; ".join(target) if isinstance(target, list) else target,
        "reply": _text(choice.get("message", {}).get("content", "")),
        "error": (sample.get("error") or {}).get("message"),
        "correct": None if isinstance(value, list | dict) else _VERDICTS.get(value),
        "judge": scorer,
        "turns": len(turns),
        "tool_calls": sum(len(each.get("tool_calls") or ()) for each in turns),
        "seconds": sample.get("working_time") or sample.get("total_time"),
        **{
            name: sum(each.get(name, 0) for each in usage) if usage else None
            for name in ("total_tokens", "input_tokens", "output_tokens")
        },
    }


def _text(content: Any) -> str:
    """Of a string, a list of parts, or a list of messages."""
    if isinstance(content, str):
        return content
    parts = (part for part in content if part.get("role") != "system")
    return "\n".join(filter(None, (_text(p.get("text", p.get("content", ""))) for p in parts)))
