"""Collects the results of a fine-tuning experiment for its report."""

import json
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.models import lineage
from cfgtui.engine.results.auditing import pair_runs
from cfgtui.engine.results.run_lookup import resolve_runs
from cfgtui.engine.training import control_arm
from cfgtui.engine.training.control_arm import DataProfile
from cfgtui.engine.training.design import ExperimentDesign, find_design
from cfgtui.store.evaluation import experiments
from cfgtui.store.folder.project import Project


@dataclass(frozen=True)
class Findings:
    """An experiment's data, its training losses, and how the tuned model compares."""

    train_videos: int
    test_videos: int
    makeup: dict[str, DataProfile]
    """A summary of the training examples, by arm."""
    losses: dict[str, list[float]]
    """The loss at each step, by the name of the adapter."""
    audits: dict[str, Audit]
    """The tuned model's comparison with each baseline, under "base" and "control"."""


def experiment_findings(project: Project, name: str) -> Findings:
    """Return the results so far of the experiment with this name, which must exist."""
    design = find_design(project.db, name)
    assert design
    baselines = []
    if design.judge:
        baselines.append("base")
    if design.control:
        baselines.append("control")
    return Findings(
        train_videos=len(design.train_videos),
        test_videos=len(design.test_videos),
        makeup=_data_profiles(project, name, design),
        losses=_losses(project, name, design),
        audits={
            baseline: _audit_systems(project, f"{name}-{baseline}", f"{name}-tuned")
            for baseline in baselines
        },
    )


def _audit_systems(project: Project, baseline: str, tuned: str) -> Audit:
    sides = [resolve_runs(project, baseline), resolve_runs(project, tuned)]
    pairing, context = pair_runs(project, sides)
    return audit_pairs(pairing, context)


def _data_profiles(project: Project, name: str, design: ExperimentDesign) -> dict[str, DataProfile]:
    """Summarise each arm's examples. The control has none until all its videos are described."""
    profiles = {"tuned": control_arm.profile_examples(design.examples)}
    descriptions = experiments.descriptions(project.db, name)
    if design.control and descriptions.keys() >= set(design.train_videos):
        answer_template = prompts.load_template(project, "answer")
        examples = control_arm.control_examples(design.examples, descriptions, answer_template)
        profiles["control"] = control_arm.profile_examples(examples)
    return profiles


def _losses(project: Project, name: str, design: ExperimentDesign) -> dict[str, list[float]]:
    """Read the losses of the adapters that have finished training."""
    losses = {}
    for arm, seed in design.arms():
        folder = lineage.adapter_folder(project, name, arm, seed)
        losses_file = folder / lineage.LOSSES_FILE
        if losses_file.exists():
            losses[folder.name] = json.loads(losses_file.read_bytes())
    return losses
