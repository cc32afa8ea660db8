"""What a tuned model was made from. It is kept in the model's folder, and travels with it."""

import re
from pathlib import Path

from pydantic import ValidationError

from cfgtui.store.errors import UserError, describe_validation_error
from cfgtui.store.folder.project import MODELS_FOLDER, Project
from cfgtui.store.folder.settings import ModelSpec, StrictModel

LINEAGE_FILE = "cfgtui-lineage.json"
LOSSES_FILE = "losses.json"
"""Training writes this file last, so an adapter that has it is complete."""

_ADAPTER_NAME = re.compile(r"(?P<name>\w[\w.-]*)(?:/(?P<arm>tuned|control)-(?P<seed>\d+))?")


class Lineage(StrictModel):
    """A tuned model's base model and training videos."""

    base: str
    fingerprints: tuple[str, ...]
    """The fingerprints of the videos that it was trained on."""
    merged: bool = False
    """Whether the folder has full weights, and not an adapter for `base`."""


def read_lineage(folder: str | Path) -> Lineage | None:
    """The lineage in a model's folder, or None if the model was not tuned with cfgtui."""
    path = Path(folder, LINEAGE_FILE)
    try:
        return Lineage.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError as error:
        raise UserError(f"{path} is damaged: {describe_validation_error(error)}.") from error


def of_model(project: Project, spec: ModelSpec) -> Lineage | None:
    """The lineage of a local model, or of the tuned model that a served one is a copy of."""
    if spec.finetuned is None:
        return read_lineage(spec.id) if spec.backend == "hf" else None
    folder = find_adapter(project, spec.finetuned)
    if folder is None:
        raise UserError(f"finetuned = {spec.finetuned!r}: no model of that name was tuned here.")
    return read_lineage(folder)


def adapter_folder(project: Project, name: str, arm: str = "tuned", seed: int = 1) -> Path:
    """Where an experiment keeps the adapter of one arm and seed."""
    return project.folder / MODELS_FOLDER / name / f"{arm}-{seed}"


def find_adapter(project: Project, name: str) -> Path | None:
    """The folder of the adapter named NAME or NAME/ARM-SEED, such as NAME/control-2, if any."""
    match = _ADAPTER_NAME.fullmatch(name)
    if match is None:
        return None
    folder = adapter_folder(
        project, match["name"], match["arm"] or "tuned", int(match["seed"] or 1)
    )
    return folder if (folder / LINEAGE_FILE).is_file() else None
