"""Queue a fine-tuning experiment: its training, and the runs that evaluate it."""

import re
from dataclasses import dataclass, replace

from cfgtui.engine import models
from cfgtui.engine.formats.writing import write_atomically
from cfgtui.engine.jobs.kinds.describe import DescribeSettings
from cfgtui.engine.jobs.kinds.train import TrainSettings
from cfgtui.engine.jobs.planning.plan import Plan, queue_jobs
from cfgtui.engine.jobs.planning.runs import plan_judging, plan_run
from cfgtui.engine.jobs.settings import JudgeSettings
from cfgtui.engine.models import lineage
from cfgtui.engine.models.lineage import Lineage
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.training.checkpoints import steps_left
from cfgtui.engine.training.design import ExperimentDesign, Recipe, find_design, make_design
from cfgtui.store.dataset import videos
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import experiments
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import EvaluationProtocol, ModelSpec
from cfgtui.store.job_queue.jobs import JobKind


@dataclass(frozen=True, kw_only=True)
class RecipeOverrides:
    """The parts of a `Recipe` that a request sets. None keeps the stored value, or the default."""

    model: ModelSpec | None = None
    test_share: float | None = None
    seed: int | None = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    rank: int | None = None
    frames: int | None = None
    fps: float | None = None
    max_pixels: int | None = None
    max_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class ExperimentScope:
    """How much of an experiment to carry out. Unlike the recipe, it can grow later."""

    seeds: int = 1
    control: bool = False
    judge: ModelSpec | None = None
    """With a judge, or with a control arm, the test videos are answered, judged and audited."""
    gpus: int = 1


def plan_experiment(
    project: Project, name: str, overrides: RecipeOverrides, scope: ExperimentScope
) -> list[Plan]:
    """Start an experiment, resume it, or extend it with more seeds, a control arm or a judge."""
    models.require_extra("Fine-tuning", "train", "peft")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name) or name in project.settings.models:
        raise UserError(
            f"{name!r} cannot name a tuned model. Use a new name of letters and digits."
        )
    with project.db.write():
        design = _decide_design(project, name, overrides, scope)
        experiments.save_design(project.db, name, design.model_dump_json())
        plans = []
        if design.control:
            plans.append(_plan_descriptions(project, name, design))
        plans.append(_plan_training(project, name, design, scope.gpus))
        if design.judge:
            plans += _plan_evaluation(project, name, design, design.judge)
    return plans


def judge_of_experiment(project: Project, name: str) -> ModelSpec | None:
    """Return the judge of an experiment, if the experiment exists and has one."""
    design = find_design(project.db, name)
    return design.judge if design else None


def _decide_design(
    project: Project, name: str, overrides: RecipeOverrides, scope: ExperimentScope
) -> ExperimentDesign:
    """Return the stored design with the request applied to it, or else a new design."""
    previous = find_design(project.db, name)
    if previous is None and overrides.model is None:
        raise UserError(f"There is no experiment named {name!r} to resume. Give --model.")
    fields = previous.recipe.model_dump() if previous else {}
    fields |= {option: value for option, value in vars(overrides).items() if value is not None}
    recipe = Recipe.from_options(fields)
    base_lineage = lineage.of_model(project, recipe.model)
    is_adapter = base_lineage is not None and not base_lineage.merged
    if is_adapter or not models.backend_of(recipe.model).trainable:
        raise UserError(
            "Fine-tuning needs a whole local model. Use hf:ID_OR_FOLDER, or `cfgtui merge`."
        )

    changes = _describe_changes(previous.recipe, recipe) if previous else []
    if previous and not changes:
        design = previous
    elif previous and (previous.judge or _has_trained(project, name)):
        raise UserError(
            f"{name!r} was begun with {'; '.join(changes)}. Use a new name for other settings."
        )
    else:
        # An experiment with no weights and no runs yet may be corrected, as after a misspelt model.
        design = make_design(project, recipe)

    judge = scope.judge or design.judge
    if judge is None and scope.control:
        judge = recipe.model
    return design.model_copy(
        update={
            "recipe": recipe,
            "seeds": max(design.seeds, scope.seeds),
            "control": design.control or scope.control,
            "judge": judge,
        }
    )


def _describe_changes(previous: Recipe, current: Recipe) -> list[str]:
    """Describe each difference that could change the weights, as in "epochs 2, not 3"."""
    old_values = previous.model_dump() | {"model": previous.model.label}
    new_values = current.model_dump() | {"model": current.model.label}
    return [
        f"{name} {old_value}, not {new_values[name]}"
        for name, old_value in old_values.items()
        if old_value != new_values[name]
    ]


def _has_trained(project: Project, name: str) -> bool:
    folder = lineage.adapter_folder(project, name).parent
    return any(folder.glob("*/checkpoint-*")) or any(folder.glob(f"*/{lineage.LOSSES_FILE}"))


def _plan_descriptions(project: Project, name: str, design: ExperimentDesign) -> Plan:
    """Queue the generic descriptions of the training videos, which the control arm learns."""
    frame_options = design.recipe.model_dump(include=set(FrameSettings.model_fields))
    settings = DescribeSettings(tuning=name, **frame_options)
    undescribed = set(design.train_videos) - experiments.descriptions(project.db, name).keys()
    keys_by_video = {video_id: ["description"] for video_id in sorted(undescribed)}
    queued = queue_jobs(project.db, JobKind.DESCRIBE, None, settings, keys_by_video)
    return Plan(None, JobKind.DESCRIBE, queued)


def _plan_training(project: Project, name: str, design: ExperimentDesign, gpus: int) -> Plan:
    """Queue the remaining training steps of each arm and seed."""
    lineage_json = _adapter_lineage(project, design).model_dump_json().encode()
    queued = 0
    for arm, seed in design.arms():
        folder = lineage.adapter_folder(project, name, arm, seed)
        steps = [str(step) for step in range(steps_left(folder, design.steps))]
        if not steps:
            continue
        write_atomically({folder / lineage.LINEAGE_FILE: lineage_json})
        settings = TrainSettings(
            model=design.recipe.model, tuning=name, arm=arm, seed=seed, gpus=gpus
        )
        queued += queue_jobs(project.db, JobKind.TRAIN, None, settings, {None: steps})
    note = (
        f"{len(design.examples):,} examples on {len(design.train_videos):,} videos; "
        f"{len(design.test_videos):,} more are held out."
    )
    notes = [note]
    batch_size = design.recipe.batch_size
    if batch_size % gpus:
        actual_size = gpus * max(1, batch_size // gpus)
        notes.append(
            f"--batch-size {batch_size} does not divide among {gpus} GPUs, so each step has "
            f"{actual_size} examples, and training covers {actual_size / batch_size:.0%} "
            "of --epochs."
        )
    return Plan(None, JobKind.TRAIN, queued, notes)


def _adapter_lineage(project: Project, design: ExperimentDesign) -> Lineage:
    """Note the recordings that the adapters train on, and any that their base trained on."""
    base = design.recipe.model
    recording_keys = videos.recording_keys(project.db)
    fingerprints = {recording_keys[video_id] for video_id in design.train_videos}
    if base_lineage := lineage.of_model(project, base):
        fingerprints.update(base_lineage.fingerprints)
    return Lineage(base=base.id, fingerprints=tuple(sorted(fingerprints)))


def _plan_evaluation(
    project: Project, name: str, design: ExperimentDesign, judge: ModelSpec
) -> list[Plan]:
    """Queue a run on the test videos for the base model and each adapter, and their judging."""
    frame_options = design.recipe.model_dump(include=set(FrameSettings.model_fields) - {"model"})
    # The test asks as the training did, whatever the project's protocol.
    options = {**frame_options, "protocol": EvaluationProtocol.DEFAULT}

    def plan_test_run(run: str, system: str, model: ModelSpec) -> Plan:
        plan = plan_run(
            project,
            run,
            model,
            options,
            system=system,
            verified=True,
            video_ids=design.test_videos,
        )
        # Every run would repeat what the training's note says about the held-out videos.
        return replace(plan, notes=())

    base = design.recipe.model
    base_run = f"{name}-base"
    run_names = [base_run]
    plans = [plan_test_run(base_run, base_run, base)]
    for arm, seed in design.arms():
        system = f"{name}-{arm}"
        run = system if seed == 1 else f"{system}-{seed}"
        folder = lineage.adapter_folder(project, name, arm, seed)
        run_names.append(run)
        plans.append(plan_test_run(run, system, base.model_copy(update={"id": str(folder)})))
    judge_settings = JudgeSettings(model=judge, protocol=project.settings.protocol)
    return plans + [plan_judging(project, run, judge_settings) for run in run_names]
