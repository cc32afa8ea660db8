"""Inspect's logs, as one JSON object or as the samples of an .eval file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.rows import Row, Table
from cfgtui.store.errors import UserError

# Inspect's letters stand for correct, incorrect, partial and no answer.
_IS_CORRECT = {"C": True, "I": False, "P": False, "N": False, 1: True, 0: False}


def detect(table: Table) -> bool:
    """Return whether the table is a whole log, or the samples of one."""
    return table.has_columns("eval", "plan") or table.has_columns("id", "epoch", "input", "target")


def reshape(table: Table) -> Table:
    """Make a result row of each sample. Its epoch becomes its repeat."""
    samples = table.rows
    if table.has_columns("eval"):
        logged = table.rows[0].values.get("samples") or ()
        samples = [Row(f"sample {number}", sample) for number, sample in enumerate(logged, 1)]
    if not samples:
        raise UserError(f"{table.path} is an Inspect log that was written without its samples.")
    rows = [Row(sample.location, _result_fields(sample.values)) for sample in samples]
    return replace(table, rows=rows)


def _result_fields(sample: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten a sample. The first scorer decides if it is right. All scores are kept as tags."""
    scores = sample.get("scores") or {}
    first_scorer = next(iter(scores), None)
    first_score = scores[first_scorer]["value"] if first_scorer else None
    completions = (sample.get("output") or {}).get("choices") or ()
    completion: Mapping[str, Any] = next(iter(completions), {})
    turns = [message for message in sample.get("messages") or () if message["role"] == "assistant"]
    usages = list((sample.get("model_usage") or {}).values())
    target = sample["target"]
    metadata = sample.get("metadata") or {}
    options = sample.get("choices") or ()

    fields = {
        **{name: value for name, value in metadata.items() if not isinstance(value, list | dict)},
        **{f"scores.{scorer}": score["value"] for scorer, score in scores.items()},
        "question_key": sample["id"],
        "repeat": sample["epoch"],
        "question": _extract_text(sample["input"]),
        "options": options if len(options) > 1 else None,
        "reference": "; ".join(target) if isinstance(target, list) else target,
        "reply": _extract_text(completion.get("message", {}).get("content", "")),
        "error": (sample.get("error") or {}).get("message"),
        "correct": None if isinstance(first_score, list | dict) else _IS_CORRECT.get(first_score),
        "judge": first_scorer,
        "turns": len(turns),
        "tool_calls": sum(len(turn.get("tool_calls") or ()) for turn in turns),
        "seconds": sample.get("working_time") or sample.get("total_time"),
    }
    for name in ("total_tokens", "input_tokens", "output_tokens"):
        fields[name] = sum(usage.get(name, 0) for usage in usages) if usages else None
    return fields


def _extract_text(content: Any) -> str:
    """Return the text of a string, a list of parts, or a list of messages without the system's."""
    if isinstance(content, str):
        return content
    texts = [
        _extract_text(part.get("text", part.get("content", "")))
        for part in content
        if part.get("role") != "system"
    ]
    return "\n".join(text for text in texts if text)
