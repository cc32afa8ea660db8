"""Queue a whole experiment, and report on it. Asking again resumes it, or widens it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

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
from cfgtui.engine.training import design
from cfgtui.engine.training.checkpoints import steps_left
from cfgtui.engine.training.design import ExperimentDesign, Recipe
from cfgtui.store.dataset import videos
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import experiments
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue.jobs import JobKind


@dataclass(frozen=True)
class ExperimentScope:
    seeds: int = 1
    control: bool = False
    judge: ModelSpec | None = None
    """With it, or with a control, the test videos are answered, judged and audited."""
    gpus: int = 1


def plan_experiment(
    project: Project,
    name: str,
    model: ModelSpec | None,
    options: Mapping[str, object],
    scope: ExperimentScope,
) -> list[Plan]:
    db = project.db
    models.require_extra("Fine-tuning", "train", "peft")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name) or name in project.settings.models:
        raise UserError(
            f"{name!r} cannot name a tuned model. Use a new name of letters and digits."
        )
    with db.write():
        found = _settled(project, name, model, options, scope)
        experiments.save_design(db, name, found.model_dump_json())
        plans = [*_training(project, name, found, scope.gpus)]
        if found.judge:
            plans += _evaluation(project, name, found)
    return plans


def _settled(
    project: Project,
    name: str,
    model: ModelSpec | None,
    options: Mapping[str, object],
    scope: ExperimentScope,
) -> ExperimentDesign:
    before = design.find_design(project.db, name)
    given = {k: v for k, v in {**options, "model": model}.items() if v is not None}
    if before is None and model is None:
        raise UserError(f"There is no experiment named {name!r} to resume. Give --model.")
    recipe = Recipe.from_options((before.recipe.model_dump() if before else {}) | given)
    parent = lineage.of_model(project, recipe.model)
    if recipe.model.backend != "hf" or (parent and not parent.merged):
        raise UserError(
            "Fine-tuning needs a whole local model. Use hf:ID_OR_FOLDER, or `cfgtui merge`."
        )
    # An experiment that has trained nothing yet may be corrected, as after a misspelt model.
    folder = lineage.adapter_folder(project, name).parent
    begun = any(folder.glob("*/checkpoint-*")) or any(folder.glob(f"*/{lineage.LOSSES_FILE}"))
    if before and _deciding(before.recipe) != _deciding(recipe):
        if begun or before.judge:
            was, now = _deciding(before.recipe), _deciding(recipe)
            changes = "; ".join(f"{k} {was[k]}, not {now[k]}" for k in was if was[k] != now[k])
            raise UserError(
                f"{name!r} was begun with {changes}. Use a new name for other settings."
            )
        before = None
    found = before or design.make_design(project, recipe)
    return found.model_copy(
        update={
            "recipe": recipe,
            "seeds": max(found.seeds, scope.seeds),
            "control": found.control or scope.control,
            "judge": scope.judge or found.judge or (recipe.model if scope.control else None),
        }
    )


def _deciding(recipe: Recipe) -> dict[str, object]:
    return recipe.model_dump() | {"model": recipe.model.label}


def _training(project: Project, name: str, found: ExperimentDesign, gpus: int) -> Iterator[Plan]:
    db, model = project.db, found.recipe.model
    if found.control:
        watching = found.recipe.model_dump(include=set(FrameSettings.model_fields))
        missing = set(found.train_videos) - experiments.descriptions(db, name).keys()
        keys = {video_id: ["description"] for video_id in sorted(missing)}
        yield Plan(
            None,
            JobKind.DESCRIBE,
            queue_jobs(db, JobKind.DESCRIBE, None, DescribeSettings(tuning=name, **watching), keys),
        )
    parent = lineage.of_model(project, model)
    seen = {videos.get(db, id).fingerprint or "" for id in found.train_videos}
    made = Lineage(
        base=model.id, fingerprints=tuple(sorted(seen.union(parent.fingerprints if parent else ())))
    )
    queued = 0
    for arm, seed in found.arms():
        folder = lineage.adapter_folder(project, name, arm, seed)
        if left := steps_left(folder, found.steps):
            write_atomically({folder / lineage.LINEAGE_FILE: made.model_dump_json().encode()})
            settings = TrainSettings(model=model, tuning=name, arm=arm, seed=seed, gpus=gpus)
            queued += queue_jobs(
                db, JobKind.TRAIN, None, settings, {None: list(map(str, range(left)))}
            )
    split = f"{len(found.examples):,} examples on {len(found.train_videos):,} videos"
    yield Plan(
        None, JobKind.TRAIN, queued, [f"{split}; {len(found.test_videos):,} more are held out."]
    )


def _evaluation(project: Project, name: str, found: ExperimentDesign) -> list[Plan]:
    assert found.judge
    base = found.recipe.model
    watching = found.recipe.model_dump(include=set(FrameSettings.model_fields) - {"model"})
    sides = {f"{name}-base": ("base", base)}
    for arm, seed in found.arms():
        folder = lineage.adapter_folder(project, name, arm, seed)
        sides[f"{name}-{arm}" + f"-{seed}" * (seed > 1)] = (
            arm,
            base.model_copy(update={"id": str(folder)}),
        )
    plans = [
        plan_run(
            project,
            run,
            spec,
            watching,
            system=f"{name}-{arm}",
            verified=True,
            video_ids=found.test_videos,
        )
        for run, (arm, spec) in sides.items()
    ]
    # The notes on held-out questions are the same for every run, and are told with the training.
    plans = [Plan(each.run, each.kind, each.queued) for each in plans]
    judging = JudgeSettings(model=found.judge)
    return plans + [plan_judging(project, run, judging) for run in sides]
