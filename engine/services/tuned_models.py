"""Report on a fine-tuning experiment, and merge its adapter into the base model."""

from pathlib import Path
from typing import TYPE_CHECKING

from cfgtui.engine import models
from cfgtui.engine.training.design import find_design
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

if TYPE_CHECKING:
    from cfgtui.engine.training.findings import Findings


def finetune_findings(project: Project, name: str) -> "Findings":
    """Return an experiment's training losses, and the audits of its tuned model so far."""
    from cfgtui.engine.training.findings import experiment_findings  # It loads polars.

    if find_design(project.db, name) is None:
        raise UserError(f"There is no experiment named {name!r}.")
    return experiment_findings(project, name)


def merge(project: Project, name: str, out: str | Path, *, trust_remote_code: bool = False) -> Path:
    """Write a tuned model to a new folder as full weights, which vLLM can serve. Return the folder.

    `name` is that of an experiment, or of one of its adapters, such as "mine/control-1". With
    `trust_remote_code`, the code that comes with the base model may run.
    """
    model = models.resolve_model(project, name, trust_remote_code=trust_remote_code)
    models.require_extra("Merging", "train", "peft")
    # This loads torch, which the line above has checked for.
    from cfgtui.engine.training.adapter_merging import merge_adapter

    merge_adapter(model, Path(out))
    return Path(out)
