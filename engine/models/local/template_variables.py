"""The variables that a local model's `extra_body` gives to its chat template."""

import json
from pathlib import Path
from typing import Any

from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec

TRAINED_WITH_FILE = "cfgtui-template-variables.json"
"""The file in a tuned model's folder that holds the variables that it was trained with."""

_RESERVED = ("messages", "add_generation_prompt", "continue_final_message", "tokenize")


def template_variables(spec: ModelSpec) -> dict[str, Any]:
    """The chat template's variables. Raise UserError for a field that only a server would take.

    A tuned model keeps those that it was trained with, unless its entry sets them.
    """
    fields = dict(spec.extra_body)
    variables = fields.pop("chat_template_kwargs", {})
    if not isinstance(variables, dict):
        raise UserError(
            f"{spec.id}: extra_body.chat_template_kwargs must be a table, "
            "such as { enable_thinking = false }."
        )
    if unknown := sorted(fields.keys() - {"reasoning_effort"}):
        raise UserError(
            f"{spec.id} is a local model, whose extra_body takes only chat_template_kwargs and "
            f"reasoning_effort. Remove {', '.join(unknown)}, or serve the model."
        )
    if reserved := [name for name in _RESERVED if name in variables]:
        raise UserError(
            f"{spec.id}: cfgtui sets {reserved[0]} itself. Remove it from chat_template_kwargs."
        )
    return _trained_with(Path(spec.id, TRAINED_WITH_FILE)) | fields | variables


def _trained_with(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
