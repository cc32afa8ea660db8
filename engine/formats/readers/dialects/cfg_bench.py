"""CFG-Bench's evaluation files, where each question lists its models' entries in `evaluation`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.rows import Row, Table
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import COST_FIELDS

_OPTIONAL_FIELDS = (*COST_FIELDS, "no_choice", "content_filtered")


def detect(table: Table) -> bool:
    """Return whether any row has a list of evaluations."""
    return any(isinstance(row.values.get("evaluation"), list) for row in table.rows)


def reshape(table: Table, model_names: Sequence[str]) -> Table:
    """Make a result row of each question that one model answered.

    That is the file's only model, or else the first of `model_names` that the file holds.
    """
    entries_by_row = [_entries_by_model(row) for row in table.rows]
    models = list(dict.fromkeys(model for entries in entries_by_row for model in entries))
    if not models:
        raise UserError(f"{table.path} holds questions, and no model's results.")
    candidates = models if len(models) == 1 else [name for name in model_names if name in models]
    if not candidates:
        raise UserError(
            f"{table.path} holds results of {', '.join(models)}. "
            "Choose one with `cfgtui import run --system MODEL`."
        )
    model = candidates[0]
    rows = [
        Row(row.location, _result_fields(row, entries[model]))
        for row, entries in zip(table.rows, entries_by_row, strict=True)
        if model in entries
    ]
    return replace(table, rows=rows)


def _entries_by_model(row: Row) -> dict[str, dict[str, Any]]:
    entries = row.values.get("evaluation")
    if not isinstance(entries, list):
        return {}
    # A rerun appends another entry, so each model's last one counts.
    return {str(entry.get("model")): entry for entry in entries if isinstance(entry, dict)}


def _result_fields(row: Row, entry: dict[str, Any]) -> dict[str, Any]:
    question = {name: value for name, value in row.values.items() if name != "evaluation"}
    grade = entry["eval"] if isinstance(entry.get("eval"), dict) else {}
    reasons = (grade.get("correctness_reasoning"), grade.get("detailedness_reasoning"))
    return question | {
        "reply": entry.get("result", entry.get("open_ended_result")),
        "reason": entry.get("reason", entry.get("open_ended_reason")),
        "error": entry.get("error"),
        "cut_off": entry.get("cut_off"),
        "correct": grade.get("is_correct"),
        "gate_passed": grade.get("gate_passed"),
        "judge": grade.get("judge"),
        **{name: entry[name] for name in _OPTIONAL_FIELDS if name in entry},
        "correctness": grade.get("correctness"),
        "detailedness": grade.get("detailedness"),
        "evidence": grade.get("evidence_spans"),
        "judge_reason": "\n".join(str(reason) for reason in reasons if reason),
    }
