"""What a fine-tuning experiment has found: its losses and its audits."""

import json
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.models import lineage
from cfgtui.engine.results.auditing import audit
from cfgtui.engine.training import control_arm, design
from cfgtui.engine.training.control_arm import DataProfile
from cfgtui.store.evaluation import experiments
from cfgtui.store.folder.project import Project


@dataclass(frozen=True)
class Findings:
    train_videos: int
    test_videos: int
    makeup: dict[str, DataProfile]
    """By arm."""
    losses: dict[str, list[float]]
    """By adapter, at each step."""
    audits: dict[str, Audit]
    """By the baseline that the tuned model is set against."""


def experiment_findings(project: Project, name: str) -> Findings:
    found = design.find_design(project.db, name)
    assert found
    makeup = {"tuned": control_arm.profile_examples(found.examples)}
    described = experiments.descriptions(project.db, name)
    if found.control and described.keys() >= set(found.train_videos):
        like = control_arm.control_examples(
            found.examples, described, prompts.load_template(project, "answer")
        )
        makeup["control"] = control_arm.profile_examples(like)
    files = (
        lineage.adapter_folder(project, name, *arm) / lineage.LOSSES_FILE for arm in found.arms()
    )
    losses = {file.parent.name: json.loads(file.read_bytes()) for file in files if file.exists()}
    baselines = ["base"] * bool(found.judge) + ["control"] * found.control
    audits = {each: audit(project, f"{name}-{each}", f"{name}-tuned") for each in baselines}
    return Findings(len(found.train_videos), len(found.test_videos), makeup, losses, audits)
