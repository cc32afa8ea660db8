"""What a tuned model was made from. It is kept in the model's folder, and travels with it."""

import re
from pathlib import Path

from pydantic import ValidationError

from cfgtui.store.errors import UserError, describe_validation_error
from cfgtui.store.folder.project import MODELS_FOLDER, Project
from cfgtui.store.folder.settings import ModelSpec, StrictModel

LINEAGE_FILE = "cfgtui-lineage.json"
LOSSES_FILE = "losses.json"
"""It is written last, so an adapter that has it is whole."""


class Lineage(StrictModel):
    base: str
    fingerprints: tuple[str, ...]
    """Of the videos that it was trained on."""
    merged: bool = False


def read(folder: str | Path) -> Lineage | None:
    path = Path(folder, LINEAGE_FILE)
    try:
        return Lineage.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError as error:
        raise UserError(f"{path} is damaged: {describe_validation_error(error)}.") from error


def of_model(project: Project, spec: ModelSpec) -> Lineage | None:
    if spec.finetuned is None:
        return read(spec.id) if spec.backend == "hf" else None
    if (folder := find_adapter(project, spec.finetuned)) is None:
        raise UserError(f"finetuned = {spec.finetuned!r}: no model of that name was tuned here.")
    return read(folder)


def adapter_folder(project: Project, name: str, arm: str = "tuned", seed: int = 1) -> Path:
    return project.folder / MODELS_FOLDER / name / f"{arm}-{seed}"


def find_adapter(project: Project, name: str) -> Path | None:
    """NAME, or one arm and seed of it, such as NAME/control-2."""
    if found := re.fullmatch(r"(\w[\w.-]*)(?:/(tuned|control)-(\d+))?", name):
        folder = adapter_folder(project, found[1], found[2] or "tuned", int(found[3] or 1))
        return folder if (folder / LINEAGE_FILE).is_file() else None
    return None
