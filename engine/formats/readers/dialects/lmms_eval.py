"""The samples that lmms-eval and lm-eval log. Each task adds its metrics under names of its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.formats.readers.nesting import flattened
from cfgtui.engine.formats.readers.rows import Row, Table

_DROPPED = (
    "arguments",
    "resps",
    "filtered_resps",
    "token_counts",
    "metrics",
    "input",
    "input_media",
)
_VERDICTS = ("exact_match", "acc", "accuracy", "correct", "is_correct")
_RIGHT = dict.fromkeys(("1", "1.0", "True"), True) | dict.fromkeys(("0", "0.0", "False"), False)
_INSIDE = {
    "question_key": ("question_key",),
    "video_name": ("video_name", "videoID", "video_id", "video"),
    "task_type": ("task_type", "question_type"),
    "question": ("question",),
}


def as_rows(table: Table) -> Table:
    return replace(table, rows=[Row(row.place, _values(row.values)) for row in table.rows])


def _values(sample: Mapping[str, Any]) -> dict[str, Any]:
    flat = flattened({k: v for k, v in sample.items() if k not in _DROPPED and "_hash" not in k})
    by_last_name = {name.rpartition(".")[2]: value for name, value in flat.items()}
    found = {
        field: next((by_last_name[name] for name in names if name in by_last_name), None)
        for field, names in _INSIDE.items()
    }
    reply = sample["filtered_resps"]
    while isinstance(reply, list) and len(reply) == 1:
        (reply,) = reply
    counts = [each for each in sample.get("token_counts") or () if each]
    return (
        flat
        | found
        | {
            "question_key": found["question_key"] or sample["doc_id"],
            "question": found["question"] or sample.get("input"),
            "reply": None if isinstance(reply, list) else reply,  # else likelihoods of the options
            "target": str(sample.get("target", "")),
            "correct": _verdict({k: v for k, v in flat.items() if not k.startswith("doc.")}),
            **{
                name: sum(each[name] for each in counts)
                for name in ("input_tokens", "output_tokens")
                if counts and all(each.get(name) is not None for each in counts)
            },
        }
    )


def _verdict(metrics: Mapping[str, Any]) -> bool | None:
    """A metric on another scale is left as a tag, for --map."""
    named = {name.rpartition(".")[2]: value for name, value in metrics.items()}
    for name in _VERDICTS:
        if str(named.get(name)) in _RIGHT:
            return _RIGHT[str(named[name])]
    if "pred_answer" in named and str(named.get("score")) in _RIGHT:
        return _RIGHT[str(named["score"])]
    if "pred_answer" in named and "answer" in named:
        return str(named["pred_answer"]).casefold() == str(named["answer"]).casefold()
    return None
