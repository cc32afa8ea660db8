"""What the training process is given, and how far it has got."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.models import lineage
from cfgtui.engine.models.video_input import VideoInput
from cfgtui.engine.training.design import Example, Recipe

REPORT_PREFIX = "cfgtui-report "
"""Begins the lines that the training process writes for the engine."""


@dataclass(frozen=True)
class TrainInputs:
    recipe: Recipe
    examples: list[Example]
    video_input: dict[int, VideoInput]
    folder: Path
    seed: int
    steps: int
    gpus: int

    def __len__(self) -> int:
        return steps_left(self.folder, self.steps)


def steps_left(folder: Path, steps: int) -> int:
    return (
        0 if (folder / lineage.LOSSES_FILE).exists() else max(1, steps - last_checkpoint(folder)[0])
    )


def last_checkpoint(folder: Path) -> tuple[int, Path]:
    """Its step, or 0. The Trainer writes its state last, so a kill leaves no other one whole."""
    found = [(0, folder)]
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            found.append((json.loads(state.read_bytes())["global_step"], state.parent))
    return max(found)
