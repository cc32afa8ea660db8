"""The public names that a back end in another package needs. docs/backends.md explains them."""

from cfgtui.engine.models.backend import Backend, Capacity
from cfgtui.engine.models.costs import make_usage
from cfgtui.engine.models.interface import HaltedError, Model, Prompt, Reply, UnavailableError
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.folder.settings import ModelSpec

__all__ = [
    "Backend",
    "Capacity",
    "Frames",
    "HaltedError",
    "Model",
    "ModelSpec",
    "Prompt",
    "Reply",
    "UnavailableError",
    "Usage",
    "UserError",
    "make_usage",
]
