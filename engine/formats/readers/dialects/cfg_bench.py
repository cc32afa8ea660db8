"""Reshape CFG-Bench's evaluation files, where each item lists its models' entries, as rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.rows import Row, Table
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import COST_FIELDS


def recognises(table: Table) -> bool:
    return any(isinstance(row.values.get("evaluation"), list) for row in table.rows)


def as_rows(table: Table, wanted: Sequence[str]) -> Table:
    """The entries of the file's only model, or else of the first wanted one that it holds."""
    entries = [
        (row, entry)
        for row in table.rows
        if isinstance(listed := row.values.get("evaluation"), list)
        for entry in listed
        if isinstance(entry, dict)
    ]
    models = list(dict.fromkeys(str(entry.get("model")) for _, entry in entries))
    if not models:
        raise UserError(f"{table.path} holds questions, and no model's results.")
    model = models[0] if len(models) == 1 else next((m for m in wanted if m in models), None)
    if model is None:
        raise UserError(
            f"{table.path} holds results of {', '.join(models)}. "
            "Choose one with `cfgtui import run --system MODEL`."
        )
    # A rerun appends an entry to its item, so the last one stands.
    latest = {id(row): (row, entry) for row, entry in entries if str(entry.get("model")) == model}
    return replace(table, rows=[Row(row.place, _values(row, e)) for row, e in latest.values()])


def _values(row: Row, entry: dict[str, Any]) -> dict[str, Any]:
    graded = entry["eval"] if isinstance(entry.get("eval"), dict) else {}
    reasons = (graded.get("correctness_reasoning"), graded.get("detailedness_reasoning"))
    return {name: value for name, value in row.values.items() if name != "evaluation"} | {
        "reply": entry.get("result", entry.get("open_ended_result")),
        "error": entry.get("error"),
        "cut_off": entry.get("cut_off"),
        "correct": graded.get("is_correct"),
        "gate_passed": graded.get("gate_passed"),
        "judge": graded.get("judge"),
        **{cost: entry[cost] for cost in COST_FIELDS if cost in entry},
        "correctness": graded.get("correctness"),
        "detailedness": graded.get("detailedness"),
        "evidence": graded.get("evidence_spans"),
        "judge_reason": "\n".join(str(reason) for reason in reasons if reason),
    }
