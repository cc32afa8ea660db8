"""Write a tuned model as whole weights, which vLLM and any other server load."""

from pathlib import Path
from tempfile import TemporaryDirectory

from cfgtui.engine.models import lineage
from cfgtui.engine.models.local import explain_load_errors, loading
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec


def merge_adapter(spec: ModelSpec, out: Path) -> None:
    found = lineage.read(spec.id)
    if found is None or found.merged:
        raise UserError(f"{spec.label} is not an adapter that `cfgtui finetune` made.")
    if out.exists():
        raise UserError(f"{out} already exists. Give a new folder.")
    with explain_load_errors(spec):
        model, chat = loading.load(spec.model_copy(update={"device": "cpu"}), dtype="auto")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".partial-") as scratch:
        model.save_pretrained(whole := Path(scratch, "model"))
        chat.processor.save_pretrained(whole)
        (whole / lineage.LINEAGE_FILE).write_text(
            found.model_copy(update={"merged": True}).model_dump_json()
        )
        whole.replace(out)
