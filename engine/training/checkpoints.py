"""The training process's inputs, and its progress as read from its checkpoints."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.models import lineage
from cfgtui.engine.models.video_input import VideoInput
from cfgtui.engine.training.design import Example, Recipe

REPORT_PREFIX = "cfgtui-report "
"""Marks the lines of the training process's stdout that are reports for the engine."""


@dataclass(frozen=True)
class TrainInputs:
    """Everything needed to train one adapter. It is pickled for the training process."""

    recipe: Recipe
    examples: list[Example]
    video_inputs: dict[int, VideoInput]
    """The source of each training video's frames, by video id."""
    folder: Path
    """Where the checkpoints and the finished adapter are saved."""
    seed_offset: int
    """The number of this adapter within its arm, which is added to the recipe's seed."""
    steps: int
    gpus: int

    def __len__(self) -> int:
        """Return the amount of work left in the job, which is counted in steps."""
        return steps_left(self.folder, self.steps)


def steps_left(folder: Path, steps: int) -> int:
    """Return how many of `steps` remain for the adapter in this folder.

    The losses file is written last, so at least one step remains until it exists.
    """
    if (folder / lineage.LOSSES_FILE).exists():
        return 0
    steps_done, _ = last_checkpoint(folder)
    return max(1, steps - steps_done)


def last_checkpoint(folder: Path) -> tuple[int, Path]:
    """Return the step and the path of the latest complete checkpoint, or step 0 if there is none.

    The Trainer writes its state file last, so a checkpoint is complete if that file can be parsed.
    """
    checkpoints = [(0, folder)]
    for state_file in folder.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            step = json.loads(state_file.read_bytes())["global_step"]
            checkpoints.append((step, state_file.parent))
    return max(checkpoints)
