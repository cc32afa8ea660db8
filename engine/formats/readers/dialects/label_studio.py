"""Label Studio's JSON export, in which each task has its `data` and its annotations."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from cfgtui.engine.formats.readers.rows import Row, Table, normalize_name
from cfgtui.store.errors import UserError

_TEXT_KEY_BY_REGION_TYPE = {"textarea": "text", "choices": "choices"}
_ROWS_SAMPLED = 20


def detect(table: Table) -> bool:
    """Return whether one of the first rows is a Label Studio task."""
    return table.typed and any(_is_task(row.values) for row in table.rows[:_ROWS_SAMPLED])


def _is_task(record: Mapping[str, Any]) -> bool:
    if _annotated_regions(record):
        return True
    if not isinstance(record.get("data"), dict):
        return False
    if "annotations" in record or "predictions" in record:
        return True
    return record.keys() <= {"id", "data", "meta"}


def reshape(table: Table) -> Table:
    """Make a row of each task's data, overlaid by the texts and choices of its annotation."""
    rows = [Row(row.location, _task_fields(row.values)) for row in table.rows]
    has_sentence = any(" " in str(value).strip() for row in rows for value in row.values.values())
    if not has_sentence:
        types = {region["type"] for row in table.rows for region in _annotated_regions(row.values)}
        contents = f"{', '.join(sorted(types))} regions" if types else "tasks with no text"
        raise UserError(
            f"{table.path} holds no questions: it is Label Studio's, with only {contents}."
        )
    return replace(table, rows=rows)


def _annotated_regions(task: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the regions of the task's ground truth, or else of its latest annotation."""
    annotations = task.get("annotations")
    if not isinstance(annotations, list):
        annotations = [task.get("annotation")]
    submitted = [
        annotation
        for annotation in annotations
        if isinstance(annotation, dict) and not annotation.get("was_cancelled")
    ]
    if not submitted:
        return []
    regions = sorted(submitted, key=_precedence)[-1].get("result")
    return regions if isinstance(regions, list) else []


def _precedence(annotation: Mapping[str, Any]) -> tuple[bool, str]:
    return bool(annotation.get("ground_truth")), str(annotation.get("updated_at"))


def _task_fields(task: Mapping[str, Any]) -> dict[str, Any]:
    fields = {"id": task["id"]} if "id" in task else {}
    for name, value in (task.get("data") or {}).items():
        if normalize_name(name).startswith("video") and isinstance(value, str):
            value = _path_from_url(value)
        elif isinstance(value, list):  # Dynamic choices are objects, each with a `value`.
            value = [
                choice.get("value") if isinstance(choice, dict) else choice for choice in value
            ]
        fields[name] = value
    for region in _annotated_regions(task):
        if text_key := _TEXT_KEY_BY_REGION_TYPE.get(region["type"]):
            fields[region["from_name"]] = "\n".join(region["value"][text_key])
    return fields


def _path_from_url(url: str) -> str:
    """Return the path of the file that a URL serves. Local storage puts it in the parameter `d`."""
    if not url.startswith(("/data/", "http://", "https://", "s3://", "gs://")):
        return url
    parts = urlsplit(url)
    query = parse_qs(parts.query)
    return query["d"][0] if "d" in query else unquote(parts.path)
