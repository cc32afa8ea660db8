"""What a back end declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING

from cfgtui.store.folder.settings import ModelSpec

if TYPE_CHECKING:
    from cfgtui.engine.models.interface import Model

MAX_LOCAL_JOBS = 128
"""The most jobs that one copy of a local model works on at once."""


@dataclass(frozen=True)
class Capacity:
    """How much work one copy of a model can take at once. It is full when both are reached."""

    jobs: int = 2
    """With two, one video is decoded while the model works on another."""
    prompts: int = 0
    """How many prompts must be pending to keep it busy, however many jobs that takes."""


@dataclass(frozen=True, kw_only=True)
class Backend:
    """A way to run models. Declaring one should import none of its heavy libraries."""

    load: Callable[[ModelSpec, Event], "Model"]
    """Loads a model, or connects to it. While the event is set, asking it raises HaltedError."""
    check: Callable[[ModelSpec], str] = lambda spec: f"The back end {spec.backend} is installed."
    """Describes a model without running it, or raises UserError if it cannot be reached."""
    capacity: Callable[[ModelSpec], Capacity] = lambda spec: Capacity(jobs=1)
    runs_locally: bool = False
    """Whether it loads the weights onto the devices of this machine, or of a Ray node."""
    loading_note: str | None = None
    """What a job shows while it waits for its first result, if that can take long."""
    trainable: bool = False
    """Whether its models can be fine-tuned here."""
    price_setting: str = "usd_per_million_tokens"
    """The model setting that gives it a price."""
    extra: str | None = None
    """The extra of cfgtui that installs `packages`."""
    packages: tuple[str, ...] = ()
