"""Merges an adapter into its base model, so that vLLM or any other server can load it."""

import json
from pathlib import Path

from cfgtui.engine.models import lineage
from cfgtui.engine.models.local import explain_load_errors, loading
from cfgtui.engine.models.local.template_variables import TRAINED_WITH_FILE
from cfgtui.store.errors import UserError
from cfgtui.store.folder.protection import check_outputs
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.folder.staging import errors_naming, staging_folder


def merge_adapter(spec: ModelSpec, out: Path) -> None:
    """Save the tuned model's full weights, processor and lineage in the new folder `out`."""
    adapter_lineage = lineage.read_lineage(spec.id)
    if adapter_lineage is None or adapter_lineage.merged:
        raise UserError(f"{spec.label} is not an adapter that `cfgtui finetune` made.")
    if out.exists():
        raise UserError(f"{out} already exists. Give a new folder.")
    check_outputs([out])
    with explain_load_errors(spec):
        # Loading an adapter merges it into the base model's weights.
        model, chat = loading.load(spec.model_copy(update={"device": "cpu"}), dtype="auto")
    merged_lineage = adapter_lineage.model_copy(update={"merged": True})

    # The folder is renamed into place, so that an interrupted merge leaves no partial model there.
    with errors_naming(out), staging_folder(out.parent) as staging:
        model.save_pretrained(staging)
        chat.processor.save_pretrained(staging)
        if chat.template_variables:
            (staging / TRAINED_WITH_FILE).write_text(json.dumps(chat.template_variables))
        (staging / lineage.LINEAGE_FILE).write_text(merged_lineage.model_dump_json())
        staging.replace(out)
