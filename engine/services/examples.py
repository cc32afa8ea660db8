"""Draw a few of an audit's pairs at random, with their texts and frames, to show in a report."""

from contextlib import suppress
from dataclasses import dataclass

from PIL import Image

from cfgtui.engine.analysis.pairs import Pairing, PairOutcome
from cfgtui.engine.video import sampling
from cfgtui.engine.video.locating import open_file
from cfgtui.store.dataset import items
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import results
from cfgtui.store.evaluation.results import Result
from cfgtui.store.folder.project import Project

_OF_EACH_OUTCOME = 3
_FRAMES = 4
_MAX_PIXELS = 320 * 240


@dataclass(frozen=True)
class ExamplePair:
    """Two answers to one question. It has no frames if the video cannot be read."""

    outcome: PairOutcome
    sides: tuple[Result, Result]
    frames: tuple[Image.Image, ...]


def example_pairs(project: Project, pairing: Pairing, seed: int) -> list[ExamplePair]:
    """Return some pairs that B fixed, and some that it broke. Both sides must be runs."""
    examples = []
    for outcome in (PairOutcome.FIXED, PairOutcome.BROKEN):
        pairs = pairing.pairs.filter(pair_outcome=outcome.value).select(
            "a.answer_id", "b.answer_id"
        )
        for answer_ids in pairs.sample(min(_OF_EACH_OUTCOME, pairs.height), seed=seed).iter_rows():
            a, b = (results.get(project.db, answer_id) for answer_id in answer_ids)
            if a and b and a.question:
                examples.append(ExamplePair(outcome, (a, b), _frames(project, a.question_key)))
    return examples


def _frames(project: Project, key: str) -> tuple[Image.Image, ...]:
    if item := items.find_question(project.db, key):
        with suppress(UserError):
            view = open_file(project, item.video_id).views[0]
            return sampling.sample_frames(view, item.content.clip, _FRAMES, _MAX_PIXELS).pictures
    return ()
