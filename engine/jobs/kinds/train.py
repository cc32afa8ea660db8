"""The job that trains one adapter, in a process of its own. Each result is one step."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.models import consent, lineage
from cfgtui.engine.models.interface import Model
from cfgtui.engine.models.settings import JobSettings
from cfgtui.engine.models.video_input import open_video_input
from cfgtui.engine.training import control_arm, design
from cfgtui.engine.training.checkpoints import REPORT_PREFIX, TrainInputs
from cfgtui.engine.training.design import Arm
from cfgtui.store import permissions
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import experiments
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import leases
from cfgtui.store.job_queue.jobs import JobSpec


class TrainSettings(JobSettings):
    """Which adapter of an experiment to train, and on how many GPUs."""

    tuning: str
    """The name of the experiment."""
    arm: Arm
    seed: int
    gpus: int


def gather(project: Project, job_spec: JobSpec) -> TrainInputs:
    """Collect the arm's examples and their videos. Raise UserError if any is unavailable."""
    settings = TrainSettings.model_validate_json(job_spec.settings)
    consent.require_consent(settings.model)
    experiment = design.find_design(project.db, settings.tuning)
    assert experiment
    examples = experiment.examples
    if settings.arm == "control":
        descriptions = experiments.descriptions(project.db, settings.tuning)
        template = prompts.load_template(project, "answer")
        examples = control_arm.control_examples(examples, descriptions, template)
    video_inputs = {}
    for video_id in experiment.train_videos:
        video_input = open_video_input(project, video_id, experiment.recipe)
        if isinstance(video_input.video, str):
            raise UserError(video_input.video)
        video_inputs[video_id] = video_input
    folder = lineage.adapter_folder(project, settings.tuning, settings.arm, settings.seed)
    recipe = experiment.recipe.model_copy(update={"model": settings.model})
    return TrainInputs(
        recipe, examples, video_inputs, folder, settings.seed, experiment.steps, settings.gpus
    )


def perform(inputs: TrainInputs, _: Model) -> Iterator[str]:
    """Run the trainer, and yield a note with the loss for each step.

    The last step is yielded only once the adapter is complete.
    """
    name = inputs.folder.name
    note = ""
    error = None
    with _start_trainer(inputs) as trainer:
        assert trainer.stdout
        for line in trainer.stdout:
            if not line.startswith(REPORT_PREFIX):
                continue
            report = json.loads(line.removeprefix(REPORT_PREFIX))
            error = report.get("error")
            if not error:
                note = f"{name} loss {report['loss']:.3f}"
                if report["step"] < inputs.steps:
                    yield note
        trainer.wait()
    if trainer.returncode:
        remedy = "See `cfgtui engine logs`; `cfgtui engine retry` resumes it."
        raise UserError(error or f"The training of {name} died. {remedy}")
    for checkpoint in inputs.folder.glob("checkpoint-*"):
        shutil.rmtree(checkpoint)
    for path in inputs.folder.iterdir():
        permissions.inherit_group_access(path)
    yield note


def store(db: Database, job_spec: JobSpec, note: str) -> None:
    """Show the step's loss in the job's progress. The trainer saves the weights itself."""
    leases.set_note(db, job_spec, note)


@contextmanager
def _start_trainer(inputs: TrainInputs) -> Iterator["subprocess.Popen[str]"]:
    """Start the training process. If it still runs on leaving, end it with its children."""
    with TemporaryDirectory() as scratch:
        inputs_path = Path(scratch, "inputs")
        inputs_path.write_bytes(pickle.dumps(inputs))
        command = [sys.executable, "-P"]
        if inputs.gpus > 1:
            command += ["-m", "accelerate.commands.launch"]
            command += ["--multi_gpu", f"--num_processes={inputs.gpus}"]
        command += ["-m", "cfgtui.engine.training.trainer", str(inputs_path), str(os.getpid())]
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            errors="replace",
            process_group=0,
        ) as trainer:
            try:
                yield trainer
            finally:
                if trainer.returncode is None:
                    os.killpg(trainer.pid, signal.SIGTERM)


HANDLER = JobHandler(gather, perform, store, exclusive=True)
