"""What performs jobs with one model, several at a time."""

import logging
import threading
from collections.abc import Callable, Generator, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from typing import Protocol

from cfgtui.engine import models
from cfgtui.engine.jobs.kinds.catalog import HANDLERS
from cfgtui.engine.models.interface import HaltedError, Model, Prompt, Reply
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue.jobs import JobKind

JOBS_PER_MODEL = 2
"""One video is decoded while the model works on another."""

log = logging.getLogger("cfgtui.engine")


class ProcessDiedError(Exception):
    """The process that had the job has died."""


@dataclass(frozen=True)
class JobResult:
    """A job's next result, with the replies that it took since the last."""

    result: object
    replies: list[Reply]

    @property
    def usd(self) -> float | None:
        costs = [reply.usage.cost_usd for reply in self.replies if not reply.error]
        return None if None in costs else sum(cost or 0 for cost in costs)

    @property
    def path(self) -> str | None:
        return next((reply.path for reply in self.replies if reply.path), None)


class Executor(Protocol):
    spec: ModelSpec

    def has_room(self, wanted: Sequence[int]) -> bool:
        """Whether to take a job beside those in hand, which still want that many results each."""

    def perform(self, kind: JobKind, inputs: Sized) -> Iterator[JobResult]:
        """Runs on the job's own thread."""

    def halt(self, halted: bool) -> None:
        """While halted, jobs give what is on its way, and then raise HaltedError."""

    def close(self) -> None: ...


class LocalExecutor:
    """The model is in this process, or is reached from it."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self._halted = threading.Event()
        self._loading = threading.Lock()
        self._model: Model | UserError | None = None

    def has_room(self, wanted: Sequence[int]) -> bool:
        served = self.spec.backend == "openai"
        return len(wanted) < JOBS_PER_MODEL or (served and sum(wanted) < 2 * self.spec.concurrency)

    def perform(self, kind: JobKind, inputs: Sized) -> Iterator[JobResult]:
        meter, alone = _Meter(self.load), HANDLERS[kind].alone
        if not alone:
            self.load()  # before any frames are decoded and held
        results = HANDLERS[kind].perform(inputs, meter)
        for result in results:
            replies, meter.replies = meter.replies, []
            yield JobResult(result, replies)
            if alone and self._halted.is_set():
                assert isinstance(results, Generator)
                results.close()
                raise HaltedError

    def halt(self, halted: bool) -> None:
        if halted:
            self._halted.set()
        else:
            self._halted.clear()

    def close(self) -> None:
        self._model = None

    def load(self) -> Model:
        with self._loading:
            if self._model is None:
                log.info("Loading %s.", self.spec.label)
                try:
                    self._model = models.load_model(self.spec, self._halted)
                except UserError as error:
                    self._model = error  # for the other jobs in hand, which need not try again
            if isinstance(self._model, UserError):
                raise self._model
            return self._model


@dataclass
class _Meter:
    """Keeps a job's replies, so that every kind of job is charged alike."""

    model: Callable[[], Model]
    replies: list[Reply] = field(default_factory=list)

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        return map(self._keep, self.model().ask(prompts, frames))

    def _keep(self, placed: tuple[int, Reply]) -> tuple[int, Reply]:
        self.replies.append(placed[1])
        return placed
