"""Executors, which run the `perform` step of jobs for the worker."""

import logging
import threading
import time
from collections.abc import Generator, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from typing import Protocol

from cfgtui.engine import models
from cfgtui.engine.jobs.kinds.catalog import HANDLERS
from cfgtui.engine.models import consent
from cfgtui.engine.models.backend import Capacity
from cfgtui.engine.models.interface import HaltedError, Model, Prompt, Reply
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue.jobs import JobKind

log = logging.getLogger("cfgtui.engine")


class ProcessDiedError(Exception):
    """The process that was performing the job has died."""


@dataclass(frozen=True)
class JobResult:
    """One result of a job, with the model's replies since the result before it."""

    value: object
    """What the job's `store` step takes."""
    replies: list[Reply]

    @property
    def usd(self) -> float | None:
        """What the replies cost, or None if the cost of any is unknown."""
        costs = [reply.usage.cost_usd for reply in self.replies if not reply.error]
        return None if None in costs else sum(cost or 0 for cost in costs)

    @property
    def path(self) -> str | None:
        """How the model was run, or None if it gave no reply."""
        return next((reply.path for reply in self.replies if reply.path), None)

    @property
    def warnings(self) -> list[str]:
        """The replies' warnings, each once."""
        return list(dict.fromkeys(warning for reply in self.replies for warning in reply.warnings))


class Executor(Protocol):
    """Performs jobs, perhaps several at a time."""

    @property
    def spec(self) -> ModelSpec | None:
        """The model that its jobs share, or None if it serves a single job."""

    def has_room(self, remaining: Sequence[int]) -> bool:
        """Whether it can take another job, given how many results each running job has left."""

    def is_writing(self) -> bool:
        """Whether its model is known to have taken a prompt in, and to be writing the reply."""

    def perform(self, kind: JobKind, inputs: Sized) -> Iterator[JobResult]:
        """Yield a job's results. This is called on the job's own thread."""

    def set_halted(self, halted: bool) -> None:
        """Halt or resume. Halted jobs yield the results in flight, and then raise HaltedError."""

    def close(self) -> None:
        """Release the model."""


class _Haltable:
    def __init__(self) -> None:
        self._halted = threading.Event()

    def set_halted(self, halted: bool) -> None:
        """Halt or resume the jobs."""
        if halted:
            self._halted.set()
        else:
            self._halted.clear()


class LocalExecutor(_Haltable):
    """Performs jobs in this process, with a model that is loaded here or reached from here."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.spec = spec
        self._declared_capacity = models.backend_of(spec).capacity(spec)
        self._load_lock = threading.Lock()
        self._model: Model | UserError | None = None

    def has_room(self, remaining: Sequence[int]) -> bool:
        """Whether the running jobs leave some of the back end's capacity unused."""
        capacity = self.capacity()
        return len(remaining) < capacity.jobs or sum(remaining) < capacity.prompts

    def capacity(self) -> Capacity:
        """What the back end declares, or what a model that sizes its own batches can take now."""
        current = getattr(self._model, "capacity", None)
        return current() if current else self._declared_capacity

    def is_writing(self) -> bool:
        """Whether a model that keeps its own batch has a reply under way."""
        return bool(getattr(self._model, "is_writing", False))

    def perform(self, kind: JobKind, inputs: Sized) -> Iterator[JobResult]:
        """Yield a job's results. The model is loaded before any frames take up memory."""
        model = _RecordingModel(self.load())
        for value in HANDLERS[kind].perform(inputs, model):
            yield JobResult(value, model.take_replies())

    def close(self) -> None:
        """Release the model, with its GPU memory and any server that it started."""
        if self._model is not None and not isinstance(self._model, UserError):
            models.close_model(self._model)
        self._model = None
        models.free_gpu_memory()

    def load(self) -> Model:
        """Return the model, which the first call loads."""
        with self._load_lock:
            if self._model is None:
                log.info("Loading %s.", self.spec.label)
                started = time.monotonic()
                try:
                    self._require_consent()
                    self._model = models.load_model(self.spec, self._halted)
                    log.info("Loaded it in %.1f s.", time.monotonic() - started)
                except UserError as error:
                    self._model = error  # so that the other running jobs need not try again
            if isinstance(self._model, UserError):
                raise self._model
            return self._model

    def _require_consent(self) -> None:
        consent.require_consent(self.spec)


class ExclusiveExecutor(_Haltable):
    """Performs one job that needs the machine to itself and loads its own model, as in training."""

    spec = None

    def has_room(self, remaining: Sequence[int]) -> bool:
        """Whether no job is running."""
        return not remaining

    def is_writing(self) -> bool:
        """Return False, as it has no model."""
        return False

    def perform(self, kind: JobKind, inputs: Sized) -> Iterator[JobResult]:
        """Yield the job's results. No model can halt the job, so it is halted between them."""
        values = HANDLERS[kind].perform(inputs, _NoModel())
        assert isinstance(values, Generator)
        for value in values:
            yield JobResult(value, replies=[])
            if self._halted.is_set():
                values.close()
                raise HaltedError

    def close(self) -> None:
        """Do nothing, as it has no model to release."""


@dataclass
class _RecordingModel:
    """Records a job's replies, so that every kind of job is charged in the same way."""

    model: Model
    replies: list[Reply] = field(default_factory=list)

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        # A generator would keep the frames in memory until the last reply.
        return map(self._record, self.model.ask(prompts, frames))

    def take_replies(self) -> list[Reply]:
        replies, self.replies = self.replies, []
        return replies

    def _record(self, numbered_reply: tuple[int, Reply]) -> tuple[int, Reply]:
        self.replies.append(numbered_reply[1])
        return numbered_reply


class _NoModel:
    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        raise TypeError("An exclusive job must load its own model.")
