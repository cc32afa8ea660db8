"""What a tuned model was made from. It is kept in the model's folder, and travels with it."""

import re
from pathlib import Path

from pydantic import ValidationError

from cfgtui.store.errors import UserError, explain
from cfgtui.store.project import MODELS_FOLDER, Project
from cfgtui.store.settings import ModelSpec, Strict

FILE = "cfgtui-lineage.json"
LOSSES = "losses.json"
"""It is written last, so an adapter that has it is whole."""


class Lineage(Strict):
    base: str
    fingerprints: tuple[str, ...]
    """Of the videos that it was trained on."""
    merged: bool = False


def read(folder: str | Path) -> Lineage | None:
    path = Path(folder, FILE)
    try:
        return Lineage.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError as error:
        raise UserError(f"{path} is damaged: {explain(error)}.") from error


def of(project: Project, spec: ModelSpec) -> Lineage | None:
    if spec.finetuned is None:
        return read(spec.id) if spec.backend == "hf" else None
    if (folder := adapter_named(project, spec.finetuned)) is None:
        raise UserError(f"finetuned = {spec.finetuned!r}: no model of that name was tuned here.")
    return read(folder)


def adapter_folder(project: Project, name: str, arm: str = "tuned", seed: int = 1) -> Path:
    return project.folder / MODELS_FOLDER / name / f"{arm}-{seed}"


def adapter_named(project: Project, name: str) -> Path | None:
    """NAME, or one arm and seed of it, such as NAME/control-2."""
    if found := re.fullmatch(r"(\w[\w.-]*)(?:/(tuned|control)-(\d+))?", name):
        folder = adapter_folder(project, found[1], found[2] or "tuned", int(found[3] or 1))
        return folder if (folder / FILE).is_file() else None
    return None
