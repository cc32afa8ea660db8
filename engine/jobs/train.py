"""The job that trains one adapter, in a process of its own. Each result is one step."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kind import Kind
from cfgtui.engine.jobs.settings import JobSettings
from cfgtui.engine.jobs.watching import Footage, footage
from cfgtui.engine.models import lineage
from cfgtui.engine.models.interface import Model
from cfgtui.engine.training import control, design
from cfgtui.engine.training.design import Arm, Example, Recipe
from cfgtui.store import jobs, sharing, tunings
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.jobs import Work
from cfgtui.store.project import Project

REPORT = "cfgtui-report "
"""Begins the lines that the training process writes for the engine."""


class TrainSettings(JobSettings):
    tuning: str
    arm: Arm
    seed: int
    gpus: int


@dataclass(frozen=True)
class TrainInputs:
    recipe: Recipe
    examples: list[Example]
    footage: dict[int, Footage]
    folder: Path
    seed: int
    steps: int
    gpus: int

    def __len__(self) -> int:
        return steps_left(self.folder, self.steps)


def steps_left(folder: Path, steps: int) -> int:
    return 0 if (folder / lineage.LOSSES).exists() else max(1, steps - last_checkpoint(folder)[0])


def last_checkpoint(folder: Path) -> tuple[int, Path]:
    """Its step, or 0. The Trainer writes its state last, so a kill leaves no other one whole."""
    found = [(0, folder)]
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            found.append((json.loads(state.read_bytes())["global_step"], state.parent))
    return max(found)


def gather(project: Project, work: Work) -> TrainInputs:
    settings = TrainSettings.model_validate_json(work.settings)
    found = design.find(project.db, settings.tuning)
    assert found
    examples = found.examples
    if settings.arm == "control":
        described = tunings.descriptions(project.db, settings.tuning)
        examples = control.examples_like(examples, described, prompts.template(project, "answer"))
    films = {id: footage(project, id, found.recipe) for id in found.train_videos}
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
                for line in (line for line in child.stdout if line.startswith(REPORT)):
                    news = json.loads(line.removeprefix(REPORT))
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
        sharing.inherit(path)
    yield note


def store(db: Database, work: Work, note: str) -> None:
    jobs.annotate(db, work, note)


KIND = Kind(gather, perform, store, alone=True)
