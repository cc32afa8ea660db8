"""Label Studio's JSON export: each task's data, with its latest annotation laid over it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from cfgtui.engine.formats.readers.rows import Row, Table, plain_name
from cfgtui.store.errors import UserError

_TEXTUAL = {"textarea": "text", "choices": "choices"}


def recognises(table: Table) -> bool:
    def is_task(row: Mapping[str, Any]) -> bool:
        own = row.keys() & {"annotations", "predictions"} or row.keys() <= {"id", "data", "meta"}
        return (isinstance(row.get("data"), dict) and bool(own)) or bool(_results(row))

    return table.typed and any(is_task(row.values) for row in table.rows[:20])


def as_rows(table: Table) -> Table:
    rows = [Row(row.place, _values(row.values)) for row in table.rows]
    if not any(" " in str(value).strip() for row in rows for value in row.values.values()):
        kinds = sorted({part["type"] for row in table.rows for part in _results(row.values)})
        held = f"{', '.join(kinds)} regions" if kinds else "tasks with no text"
        raise UserError(f"{table.path} holds no questions: it is Label Studio's, with only {held}.")
    return replace(table, rows=rows)


def _results(task: Mapping[str, Any]) -> list[dict[str, Any]]:
    listed = task.get("annotations")
    given = listed if isinstance(listed, list) else [task.get("annotation")]
    kept = [a for a in given if isinstance(a, dict) and not a.get("was_cancelled")]
    latest = sorted(kept, key=lambda a: (bool(a.get("ground_truth")), str(a.get("updated_at"))))
    found = latest[-1].get("result") if latest else None
    return found if isinstance(found, list) else []


def _values(task: Mapping[str, Any]) -> dict[str, Any]:
    values = {"id": task["id"]} if "id" in task else {}
    for name, value in (task.get("data") or {}).items():
        if plain_name(name).startswith("video") and isinstance(value, str):
            value = _file_in(value)
        elif isinstance(value, list):  # dynamic choices
            value = [each.get("value") if isinstance(each, dict) else each for each in value]
        values[name] = value
    for part in _results(task):
        if part["type"] in _TEXTUAL:
            values[part["from_name"]] = "\n".join(part["value"][_TEXTUAL[part["type"]]])
    return values


def _file_in(address: str) -> str:
    if not address.startswith(("/data/", "http://", "https://", "s3://", "gs://")):
        return address
    parts = urlsplit(address)
    return parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
