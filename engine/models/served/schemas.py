"""Turn a JSON schema into a `response_format`, as strict as the server will take."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

_STRUCTURE_KEYWORDS = {"type", "enum", "description"}
# OpenAI enforces these, except on fine-tuned models. Some other servers refuse them.
_BOUND_KEYWORDS = {
    "minLength",
    "maxLength",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
}
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


class SchemaLevel(IntEnum):
    """How much of a schema is sent. A server that refuses one level is asked with the next."""

    WHOLE = 0
    WITHOUT_BOUNDS = 1
    ANY_JSON = 2
    NOTHING = 3


def response_format(schema: Mapping[str, Any], level: SchemaLevel) -> dict[str, Any] | None:
    """Return the request's `response_format` at this level, or None if it is to have none."""
    if level is SchemaLevel.NOTHING:
        return None
    if level is SchemaLevel.ANY_JSON:
        return {"type": "json_object"}
    keywords = _STRUCTURE_KEYWORDS | (_BOUND_KEYWORDS if level is SchemaLevel.WHOLE else set())
    json_schema = {"name": "reply", "strict": True, "schema": _make_strict(schema, keywords)}
    return {"type": "json_schema", "json_schema": json_schema}


def _make_strict(schema: Mapping[str, Any], keywords: set[str]) -> dict[str, Any]:
    """Rewrite a schema in the subset that OpenAI's strict mode takes.

    There, every value has a type, and an object has all its properties and no others. So a model
    must also write out an argument that has a default.
    """
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    strict = {keyword: value for keyword, value in schema.items() if keyword in keywords}
    if "const" in schema:
        strict["enum"] = [schema["const"]]
    if "enum" in strict and "type" not in strict:
        types = list(dict.fromkeys(_JSON_TYPES[type(value)] for value in strict["enum"]))
        strict["type"] = types[0] if len(types) == 1 else types
    if "anyOf" in schema:
        strict["anyOf"] = [_make_strict(option, keywords) for option in schema["anyOf"]]
    if "items" in schema:
        strict["items"] = _make_strict(schema["items"], keywords)
    for group in ("properties", "$defs"):
        if group in schema:
            members = schema[group].items()
            strict[group] = {name: _make_strict(member, keywords) for name, member in members}
    if schema.get("type") == "object":
        strict["required"] = list(strict.setdefault("properties", {}))
        strict["additionalProperties"] = False
    return strict
