"""The job that trains one adapter, in a process of its own. Each result is one step."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.models import lineage
from cfgtui.engine.models.interface import Model
from cfgtui.engine.models.settings import JobSettings
from cfgtui.engine.models.video_input import open_video_input
from cfgtui.engine.training import control_arm, design
from cfgtui.engine.training.checkpoints import (
    REPORT_PREFIX,
    TrainInputs,
)
from cfgtui.engine.training.design import Arm
from cfgtui.store import permissions
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import experiments
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import leases
from cfgtui.store.job_queue.jobs import JobSpec


class TrainSettings(JobSettings):
    tuning: str
    arm: Arm
    seed: int
    gpus: int


def gather(project: Project, job_spec: JobSpec) -> TrainInputs:
    settings = TrainSettings.model_validate_json(job_spec.settings)
    found = design.find_design(project.db, settings.tuning)
    assert found
    examples = found.examples
    if settings.arm == "control":
        described = experiments.descriptions(project.db, settings.tuning)
        examples = control_arm.control_examples(
            examples, described, prompts.load_template(project, "answer")
        )
    films = {id: open_video_input(project, id, found.recipe) for id in found.train_videos}
    if problems := [each.video for each in films.values() if isinstance(each.video, str)]:
        raise UserError(problems[0])
    folder = lineage.adapter_folder(project, settings.tuning, settings.arm, settings.seed)
    recipe = found.recipe.model_copy(update={"model": settings.model})
    return TrainInputs(recipe, examples, films, folder, settings.seed, found.steps, settings.gpus)


def perform(inputs: TrainInputs, _: Model) -> Iterator[str]:
    """The last step is told only once the adapter is whole."""
    name, note, error = inputs.folder.name, "", None
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", f"--num_processes={inputs.gpus}"]
    with TemporaryDirectory() as scratch:
        (given := Path(scratch, "inputs")).write_bytes(pickle.dumps(inputs))
        command = [sys.executable, "-P", *launch * (inputs.gpus > 1)]
        command += ["-m", "cfgtui.engine.training.trainer", str(given), str(os.getpid())]
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            errors="replace",
            process_group=0,
        ) as child:
            assert child.stdout
            try:
                for line in (line for line in child.stdout if line.startswith(REPORT_PREFIX)):
                    news = json.loads(line.removeprefix(REPORT_PREFIX))
                    if not (error := news.get("error")):
                        note = f"{name} loss {news['loss']:.3f}"
                        yield from [note] * (news["step"] < inputs.steps)
                child.wait()
            finally:
                if child.returncode is None:
                    os.killpg(child.pid, signal.SIGTERM)
    if child.returncode:
        remedy = "See `cfgtui engine logs`; `cfgtui engine retry` resumes it."
        raise UserError(error or f"The training of {name} died. {remedy}")
    for checkpoint in inputs.folder.glob("checkpoint-*"):
        shutil.rmtree(checkpoint)
    for path in inputs.folder.iterdir():
        permissions.inherit_group_access(path)
    yield note


def store(db: Database, job_spec: JobSpec, note: str) -> None:
    leases.set_note(db, job_spec, note)


HANDLER = JobHandler(gather, perform, store, exclusive=True)
