"""The samples that lmms-eval and lm-eval log. Each task adds its metrics under names of its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.nesting import flatten
from cfgtui.engine.formats.readers.rows import Row, Table

_DROPPED_COLUMNS = (
    "arguments",
    "resps",
    "filtered_resps",
    "token_counts",
    "metrics",
    "input",
    "input_media",
)
_RIGHT_OR_WRONG_METRICS = ("exact_match", "acc", "accuracy", "correct", "is_correct")
_IS_CORRECT = {"1": True, "1.0": True, "True": True, "0": False, "0.0": False, "False": False}
_NESTED_ALIASES = {
    "question_key": ("question_key",),
    "video_name": ("video_name", "videoID", "video_id", "video"),
    "task_type": ("task_type", "question_type"),
    "question": ("question",),
}
"""The fields that are looked for at any depth of a sample, each with its names, best first."""


def reshape(table: Table) -> Table:
    """Make a result row of each logged sample."""
    rows = [Row(row.location, _result_fields(row.values)) for row in table.rows]
    return replace(table, rows=rows)


def _result_fields(sample: Mapping[str, Any]) -> dict[str, Any]:
    flat = flatten(
        {
            name: value
            for name, value in sample.items()
            if name not in _DROPPED_COLUMNS and "_hash" not in name
        }
    )
    fields = dict(flat)
    leaves = _by_leaf_name(flat)
    for field, names in _NESTED_ALIASES.items():
        fields[field] = next((leaves[name] for name in names if name in leaves), None)
    fields["question_key"] = fields["question_key"] or sample["doc_id"]
    fields["question"] = fields["question"] or sample.get("input")
    fields["reply"] = _unwrap_reply(sample["filtered_resps"])
    fields["target"] = str(sample.get("target", ""))
    metrics = {name: value for name, value in flat.items() if not name.startswith("doc.")}
    fields["correct"] = _is_correct(_by_leaf_name(metrics))

    token_counts = [counts for counts in sample.get("token_counts") or () if counts]
    for name in ("input_tokens", "output_tokens"):
        if token_counts and all(counts.get(name) is not None for counts in token_counts):
            fields[name] = sum(counts[name] for counts in token_counts)
    return fields


def _by_leaf_name(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Key dotted columns by their last part, so that "doc.question" becomes "question"."""
    return {name.rpartition(".")[2]: value for name, value in flat.items()}


def _unwrap_reply(responses: Any) -> Any:
    """Return the only response. Several are the likelihoods of the options, and not a reply."""
    while isinstance(responses, list) and len(responses) == 1:
        responses = responses[0]
    return None if isinstance(responses, list) else responses


def _is_correct(metrics: Mapping[str, Any]) -> bool | None:
    """Find a metric that says right or wrong. One on another scale stays a tag, for `--map`."""
    for name in _RIGHT_OR_WRONG_METRICS:
        if str(metrics.get(name)) in _IS_CORRECT:
            return _IS_CORRECT[str(metrics[name])]
    if "pred_answer" not in metrics:
        return None
    if str(metrics.get("score")) in _IS_CORRECT:
        return _IS_CORRECT[str(metrics["score"])]
    if "answer" in metrics:
        return str(metrics["pred_answer"]).casefold() == str(metrics["answer"]).casefold()
    return None
